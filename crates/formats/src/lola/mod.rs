//! Petri nets in LoLA's text format, with Anica's labels.

mod lexer;
mod read;

use flowproof_model::{Diagnostic, Policy, Workflow};

pub use read::read;

/// Writes the net of a workflow, with the policy's labels.
pub fn write(_workflow: &Workflow, _policy: &Policy) -> Result<String, Diagnostic> {
    Err(Diagnostic::new("no writer yet"))
}
