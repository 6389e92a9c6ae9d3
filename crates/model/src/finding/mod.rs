//! What the analyses find.

mod data;
mod deadline;
mod inference;
mod interference;
mod isolation;

use flowproof_net::Run;

use crate::ElementId;
pub use data::Breach;
pub use deadline::{Entry, Span, Timeline};
pub use inference::{Conclusion, Gap, Grounds, Inference, Remedy, Sighting};
pub use interference::{Influence, Leak, Link, Triple};
pub use isolation::{Exposure, Instance};

/// The answer to everything that was asked of one model. Of several answers the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// All of it is proved.
    Pass,
    /// Nothing is violated, but something is undecided.
    Unknown,
    /// Something is violated.
    Fail,
}

impl Verdict {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
        }
    }
}

/// The kinds of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    /// A case can get stuck before its end.
    Deadlock,
    /// A case can keep running and never end.
    Livelock,
    /// Control can be in one spot twice at once.
    LackOfSynchronisation,
    /// An end can be reached twice.
    ImproperEnd,
    /// Work can pile up without limit.
    Unbounded,
    /// A task can never take place.
    DeadTask,
    /// A case can end with a message that nobody received. Only a warning.
    UndeliveredMessage,
    /// A task reveals one of a higher level.
    Interference,
    /// An observer can tell whether a secret takes place.
    Secret,
    /// A secret takes place always or never. Only a warning.
    ConstantSecret,
    /// One case can notice another through a resource.
    Isolation,
    /// A case can end while it holds a resource. Only a warning.
    UnreturnedResource,
    /// A case can return a resource that it does not hold. Only a warning.
    UnheldResource,
    /// An item reaches a party that may not learn it.
    ReadUp,
    /// An item reaches one that is less protected.
    WriteDown,
    /// One party performs tasks that are to be separate, or several those that are bound.
    Duty,
    /// A party learns two items that are to be kept apart.
    ChineseWall,
    /// A case can take longer than a deadline allows.
    Deadline,
    /// A case of a log does not fit the model.
    Conformance,
}

impl Rule {
    /// Its stable id.
    pub fn id(self) -> &'static str {
        match self {
            Self::Deadlock => "deadlock",
            Self::Livelock => "livelock",
            Self::LackOfSynchronisation => "lack-of-synchronisation",
            Self::ImproperEnd => "improper-end",
            Self::Unbounded => "unbounded",
            Self::DeadTask => "dead-task",
            Self::UndeliveredMessage => "undelivered-message",
            Self::Interference => "interference",
            Self::Secret => "secret",
            Self::ConstantSecret => "constant-secret",
            Self::Isolation => "isolation",
            Self::UnreturnedResource => "unreturned-resource",
            Self::UnheldResource => "unheld-resource",
            Self::ReadUp => "read-up",
            Self::WriteDown => "write-down",
            Self::Duty => "duty",
            Self::ChineseWall => "chinese-wall",
            Self::Deadline => "deadline",
            Self::Conformance => "conformance",
        }
    }

    /// What a report calls a finding of this kind: `error` or `warning`.
    pub fn severity(self) -> &'static str {
        if self.is_error() { "error" } else { "warning" }
    }

    /// Whether a finding of this kind fails the model.
    pub fn is_error(self) -> bool {
        !matches!(
            self,
            Self::UndeliveredMessage | Self::ConstantSecret | Self::UnreturnedResource | Self::UnheldResource
        )
    }
}

/// One cause of trouble.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Its kind.
    pub rule: Rule,
    /// What happens, in the user's own names.
    pub message: String,
    /// What in the model probably causes it.
    pub cause: Option<String>,
    /// The elements that it is about, the most telling first.
    pub elements: Vec<ElementId>,
    /// A run that shows it, replayed on the workflow's net.
    pub witness: Witness,
    /// What only its rule has to say.
    pub details: Details,
}

/// The part of a [`Finding`] that depends on its rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Details {
    /// Nothing more, as for the rules of soundness.
    None,
    /// For [`Rule::Interference`].
    Interference(Leak),
    /// For [`Rule::Secret`].
    Secret(Box<Inference>),
    /// For [`Rule::Isolation`].
    Isolation(Exposure),
    /// For the warnings about a resource: its name.
    Resource(String),
    /// For the rules on data and duties.
    Data(Breach),
    /// For [`Rule::Deadline`].
    Deadline(Box<Span>),
}

/// A run from the start of a case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// Its steps.
    pub run: Run,
    /// Steps that follow and can repeat for ever.
    pub cycle: Run,
    /// A step that was possible after this many steps of the run, and would have prevented what follows.
    pub forgone: Option<(usize, ElementId)>,
}
