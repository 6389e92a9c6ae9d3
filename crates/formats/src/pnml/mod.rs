//! Petri nets in pnml.

use flowproof_model::{Diagnostic, Policy, Workflow};

use crate::{ReadError, Source};

/// Reads a net.
pub fn read(_source: &Source) -> Result<Workflow, ReadError> {
    Err(ReadError::Unsupported(Diagnostic::new("no reader yet")))
}

/// Writes the net of a workflow, with the policy's labels.
pub fn write(_workflow: &Workflow, _policy: &Policy) -> Result<String, Diagnostic> {
    Err(Diagnostic::new("no writer yet"))
}
