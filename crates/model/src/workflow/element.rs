//! The things in a source file that findings speak of.

use flowproof_index::id_type;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementKind {
    /// A place of a Petri net.
    Place,
    /// A transition of a Petri net that is a task.
    Task,
    /// A transition of a Petri net that stands for no task.
    SilentStep,
    /// A pool, lane or role.
    Party,
    /// A process or a choreography as a whole.
    Process,
    /// An activity that holds or calls others.
    Subprocess,
    /// An event that starts a process, a subprocess or a handler.
    StartEvent,
    /// An event on the way.
    IntermediateEvent,
    /// An event that can occur while an activity runs.
    BoundaryEvent,
    /// An event that ends a path.
    EndEvent,
    /// A gateway that takes one branch.
    ExclusiveGateway,
    /// A gateway that takes the branch whose event comes first.
    EventGateway,
    /// A gateway that takes all branches, and waits for all.
    ParallelGateway,
    /// A gateway that takes some branches, and waits for those that were taken.
    InclusiveGateway,
    /// A gateway with a rule of its own.
    ComplexGateway,
    /// An arrow along which control passes.
    SequenceFlow,
    /// An arrow along which messages pass.
    MessageFlow,
    /// Data that belongs to one case.
    DataObject,
    /// Data that outlives a case.
    DataStore,
}

impl ElementKind {
    /// The word for it in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Place => "place",
            Self::Task => "task",
            Self::SilentStep => "silent step",
            Self::Party => "party",
            Self::Process => "process",
            Self::Subprocess => "subprocess",
            Self::StartEvent => "start event",
            Self::IntermediateEvent => "event",
            Self::BoundaryEvent => "boundary event",
            Self::EndEvent => "end event",
            Self::ExclusiveGateway => "exclusive gateway",
            Self::EventGateway => "event-based gateway",
            Self::ParallelGateway => "parallel gateway",
            Self::InclusiveGateway => "inclusive gateway",
            Self::ComplexGateway => "complex gateway",
            Self::SequenceFlow => "sequence flow",
            Self::MessageFlow => "message flow",
            Self::DataObject => "data object",
            Self::DataStore => "data store",
        }
    }
}
