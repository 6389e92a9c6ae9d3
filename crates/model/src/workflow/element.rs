//! The things in a source file that findings speak of.

use flowproof_net::id_type;

use crate::Position;

id_type!(
    /// An [`Element`] of a workflow.
    pub ElementId
);

/// Something that the user drew or wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    /// Its id in the source file, or its name where the format has no ids.
    pub id: String,
    /// Its label, if it has one apart from its id.
    pub name: Option<String>,
    /// What it is.
    pub kind: ElementKind,
    /// Where it is defined.
    pub position: Position,
    /// The file that defines it, if that is not the model's own.
    pub file: Option<String>,
}

impl Element {
    /// What to call it when speaking to the user.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

/// The kinds of [`Element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementKind {
    /// A place of a Petri net.
    Place,
    /// A transition of a Petri net that is a task.
    Task,
    /// A transition of a Petri net that stands for no task.
    SilentStep,
    /// A pool, lane or role.
    Party,
}

impl ElementKind {
    /// The word for it in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Place => "place",
            Self::Task => "task",
            Self::SilentStep => "silent step",
            Self::Party => "party",
        }
    }
}
