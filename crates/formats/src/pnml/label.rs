//! What a file says about a net, a node or an arc. Every editor spells that in its own way.

use std::borrow::Cow;

use flowproof_net::Tokens;

use super::{coloured, unsupported};
use crate::ReadError;
use crate::plain::parse_tokens;
use crate::xml::Node;

/// Children that never affect behaviour, in lower case. Other tools' `toolspecific` data is meant to be passed over.
#[rustfmt::skip]
const DECORATION: &[&str] = &[
    "annotation", "arcpath", "comment", "description", "documentation", "graphics", "label", "labels", "name",
    "note", "orientation", "toolspecific",
];

/// Children that only coloured nets have, in lower case.
#[rustfmt::skip]
const COLOUR: &[&str] = &[
    "capacities", "colorinscription", "declaration", "hlinitialmarking", "hlinscription", "initialcolormarking",
    "tokencolors",
];

/// A value that is not empty, and the element that holds it.
pub(super) struct Label<'d> {
    pub node: Node<'d>,
    pub value: Cow<'d, str>,
}

impl<'d> Label<'d> {
    /// The label `name` of `owner`: a child, else an attribute.
    pub fn of(owner: Node<'d>, name: &str) -> Option<Self> {
        match owner.children().find(|child| child.name().eq_ignore_ascii_case(name)) {
            Some(child) => Self::inside(child),
            None => Self::new(owner, owner.attribute(name)?.into()),
        }
    }

    /// The same, but also where some tool keeps it in its own data.
    pub fn of_any_tool(owner: Node<'d>, name: &str) -> Option<Self> {
        Self::of(owner, name).or_else(|| {
            owner.children_named("toolspecific").find_map(|tool| {
                let property = tool.children_named("property").find(|it| it.attribute("key") == Some(name));
                property.map_or_else(|| Self::of(tool, name), Self::inside)
            })
        })
    }

    /// The value that `node` holds.
    pub fn inside(node: Node<'d>) -> Option<Self> {
        let value = match node.child("text").or_else(|| node.child("value")) {
            Some(holder) => holder.text(),
            None => node.attribute("value").map_or_else(|| node.text(), Cow::from),
        };
        Self::new(node, value)
    }

    fn new(node: Node<'d>, value: Cow<'d, str>) -> Option<Self> {
        let value: Cow<'d, str> = match value {
            Cow::Borrowed(value) => value.trim().into(),
            Cow::Owned(value) => value.trim().to_owned().into(),
        };
        (!value.is_empty()).then_some(Self { node, value })
    }

    /// Whether the value is `word`, in any letter case.
    pub fn is(&self, word: &str) -> bool {
        self.value.eq_ignore_ascii_case(word)
    }

    fn number(&self, text: &str) -> Result<Tokens, ReadError> {
        parse_tokens(text.trim()).map_err(|message| self.node.error(message).into())
    }
}

/// Whether the label `name` of `owner` is `true`.
pub(super) fn flag(owner: Node<'_>, name: &str) -> bool {
    Label::of_any_tool(owner, name).is_some_and(|label| label.is("true"))
}

/// The element `name` in any tool's data on `owner`.
pub(super) fn tool_data<'d>(owner: Node<'d>, name: &str) -> Option<Node<'d>> {
    owner.children_named("toolspecific").find_map(|tool| tool.child(name))
}

/// Refuses colours, and what [`refuse_all_but`] does.
pub(super) fn refuse_unknown(owner: Node<'_>, known: &[&str]) -> Result<(), ReadError> {
    let lists = owner.children().filter(|&child| is_among(child, known)).filter_map(|it| it.child("colors"));
    let mut lists = lists.filter(|list| list.children().next().is_some());
    lists.next().map_or_else(|| refuse_all_but(owner, known), |list| Err(coloured(list)))
}

/// Refuses any child of `owner` that is neither `known` nor decoration, since it may change behaviour.
pub(super) fn refuse_all_but(owner: Node<'_>, known: &[&str]) -> Result<(), ReadError> {
    for child in owner.children().filter(|&child| !is_among(child, known)) {
        if is_among(child, COLOUR) {
            return Err(coloured(child));
        } else if !is_among(child, DECORATION) && !is_empty(child) {
            return Err(unsupported(child, format_args!("<{}> in <{}>", child.name(), owner.name())));
        }
    }
    Ok(())
}

fn is_among(node: Node<'_>, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(node.name()))
}

/// Whether `node` is a label whose text was left blank. A bare `<urgent/>` is not: it is there to say something.
fn is_empty(node: Node<'_>) -> bool {
    let mut parts = node.children().filter(|part| part.name() != "graphics").peekable();
    parts.peek().is_some()
        && parts.all(|part| matches!(part.name(), "text" | "value"))
        && Label::inside(node).is_none()
}

/// Reads numbers of tokens. PIPE gives one for each colour, as in `Default,1,Red,0`, which is a plain number as
/// long as the whole net uses one colour.
#[derive(Default)]
pub(super) struct Counter {
    colour: Option<String>,
}

impl Counter {
    pub fn count(&mut self, label: Option<Label<'_>>) -> Result<Option<Tokens>, ReadError> {
        let Some(label) = label else { return Ok(None) };
        if label.value.contains("#(") || label.value.contains("cap(") {
            return Err(unsupported(label.node, "an arc weight that depends on the marking"));
        }
        let parts: Vec<_> = label.value.split(',').map(str::trim).collect();
        let (pairs, odd) = parts.as_chunks::<2>();
        if !odd.is_empty() || pairs[0][0].parse::<f64>().is_ok() {
            return label.number(&label.value).map(Some);
        }
        let mut total: Tokens = 0;
        for &[colour, count] in pairs {
            let count = label.number(count)?;
            if count > 0 && self.colour.get_or_insert_with(|| colour.to_owned()) != colour {
                return Err(coloured(label.node));
            }
            total = total.saturating_add(count);
        }
        Ok(Some(total))
    }
}
