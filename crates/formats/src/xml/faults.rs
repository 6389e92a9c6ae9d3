//! What is said about XML that is not well formed, by the tree and by the streaming reader of logs alike.

use std::fmt::Display;

use flowproof_model::Diagnostic;

use super::MAX_DEPTH;

pub(crate) fn outside_root() -> Diagnostic {
    Diagnostic::new("there is text outside the root element")
}

pub(crate) fn second_root(name: &str) -> Diagnostic {
    Diagnostic::new(format!("<{name}> is a second root element; a file holds one"))
}

pub(crate) fn too_deep() -> Diagnostic {
    Diagnostic::new(format!("elements are nested more than {MAX_DEPTH} deep"))
}

pub(crate) fn no_tag() -> Diagnostic {
    Diagnostic::new("this < does not begin a tag").with_help("write < as &lt;")
}

pub(crate) fn bad_attribute() -> Diagnostic {
    Diagnostic::new("an attribute here is not written as name=\"value\"")
}

pub(crate) fn bad_reference() -> Diagnostic {
    Diagnostic::new("an & here does not begin one of XML's own references")
        .with_help("write & as &amp;, and an entity such as &nbsp; or one from a DOCTYPE as its text")
}

pub(crate) fn malformed(cause: impl Display) -> Diagnostic {
    Diagnostic::new(format!("this is not well-formed XML: {cause}"))
}
