//! The policy file.

use flowproof_model::{Diagnostic, Policy, Preset, Workflow};

/// A parsed policy file whose names are not yet resolved.
#[derive(Debug, Default)]
pub struct PolicyFile {}

/// Why a policy does not fit a workflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResolveError {
    /// The fault is in the policy file.
    File(Diagnostic),
    /// The fault is in an extra label.
    Extra(Diagnostic),
}

impl PolicyFile {
    /// Parses a policy file.
    pub fn parse(_bytes: &[u8]) -> Result<Self, Diagnostic> {
        Ok(Self {})
    }

    /// Resolves the names against `workflow`. `extra` adds to `[tasks]`, as `--high NAME` does.
    pub fn resolve(&self, workflow: &Workflow, _extra: &[(String, Preset)]) -> Result<Policy, ResolveError> {
        Ok(Policy::empty(workflow.tasks.len()))
    }
}

/// A commented policy file that lists the names in `workflow`, the model called `model_name`.
pub fn starter(_workflow: &Workflow, _model_name: &str) -> String {
    String::new()
}
