//! BPMN 2.0.

use flowproof_model::{Diagnostic, Workflow};

use crate::{ReadError, Source};

/// The files in which a call activity may find its process.
#[derive(Default)]
pub struct Library<'a> {
    _load: Option<Box<dyn Fn() -> Vec<Source> + Send + Sync + 'a>>,
}

impl<'a> Library<'a> {
    /// A library that calls `load` once, when a callee is first missed in a model's own file.
    pub fn new(load: impl Fn() -> Vec<Source> + Send + Sync + 'a) -> Self {
        Self { _load: Some(Box::new(load)) }
    }
}

/// Reads a model.
pub fn read(_source: &Source, _library: &Library<'_>) -> Result<Workflow, ReadError> {
    Err(ReadError::Unsupported(Diagnostic::new("BPMN is not supported")))
}
