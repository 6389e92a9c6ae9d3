//! The policy file: parsed once, then resolved against each workflow.

mod directory;
mod parse;
mod resolve;
mod starter;

use flowproof_model::{Cost, Diagnostic, Label, Lattice, Position};

pub use starter::starter;

/// The value in `[tasks]` that is no level.
const DECLASSIFY: &str = "declassify";

/// A parsed policy file whose names are not yet resolved.
#[derive(Debug, Default)]
pub struct PolicyFile {
    /// `None` for the default.
    lattice: Option<Lattice>,
    tasks: Vec<(Name, Label)>,
    costs: Vec<(Name, Cost)>,
    performers: Vec<(Name, Vec<Name>)>,
    unchecked_sections: Vec<&'static str>,
}

/// A name as the user wrote it.
#[derive(Clone, Debug)]
struct Name {
    text: String,
    /// `None` if it was given on the command line.
    position: Option<Position>,
}

/// Why a policy does not fit a workflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResolveError {
    /// The fault is in the policy file.
    File(Diagnostic),
    /// The fault is in an extra label.
    Extra(Diagnostic),
}

impl Name {
    fn error(&self, message: String, help: Option<String>) -> ResolveError {
        let diagnostic = Diagnostic { message, position: self.position, help };
        if self.position.is_some() { ResolveError::File(diagnostic) } else { ResolveError::Extra(diagnostic) }
    }
}

/// `text` with each run of white space as one space.
fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What is compared when letter case and white space do not count. Upper case first, so that ß equals SS.
fn fold(text: &str) -> String {
    collapse(text).to_uppercase().to_lowercase()
}
