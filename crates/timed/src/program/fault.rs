//! Errors in a model that show only when its code runs.

use crate::model::EdgeId;
use crate::zone::Constraint;

/// What stops the evaluation of a model's code.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub edge: Option<EdgeId>,
    /// What the clocks satisfy when it happens.
    pub guard: Vec<Constraint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// The model does something that has no meaning.
    Error,
    /// The engine cannot tell what the model does.
    Unsupported,
}

pub(crate) type Eval<T> = Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    fn new(kind: FaultKind, message: String) -> Box<Self> {
        Box::new(Self { kind, message, edge: None, guard: Vec::new() })
    }

    #[cold]
    pub fn error(message: impl Into<String>) -> Box<Self> {
        Self::new(FaultKind::Error, message.into())
    }

    #[cold]
    pub fn unsupported(message: impl Into<String>) -> Box<Self> {
        Self::new(FaultKind::Unsupported, message.into())
    }

    #[cold]
    pub fn on(mut self: Box<Self>, edge: EdgeId) -> Box<Self> {
        self.edge.get_or_insert(edge);
        self
    }
}
