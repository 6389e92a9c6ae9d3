//! What the analyses find.

use flowproof_net::{PlaceId, Run, TransitionId};

use crate::{ElementId, TaskId};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
        }
    }

    /// Whether a finding of this kind fails the model.
    pub fn is_error(self) -> bool {
        self != Self::UndeliveredMessage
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
    /// The details of an [`Rule::Interference`].
    pub leak: Option<Leak>,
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

/// How a task is revealed to one whose level is not as high.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leak {
    /// The task that is revealed.
    pub high: TaskId,
    /// The task that reveals it.
    pub low: TaskId,
    /// The steps in between, from `high` to `low`.
    pub chain: Vec<Link>,
    /// Further pairs of a revealed and a revealing task that have the same cause.
    pub also: Vec<(TaskId, TaskId)>,
}

/// One step of the user's model influences another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// How.
    pub kind: Influence,
    /// Where.
    pub place: ElementId,
    /// The step that is revealed.
    pub high: ElementId,
    /// The step that reveals it.
    pub low: ElementId,
}

/// The two ways in which one step can show in another (Busi and Gorrieri).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Influence {
    /// It makes the other possible.
    Causal,
    /// It makes the other impossible.
    Conflict,
}

impl Influence {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Causal => "causal",
            Self::Conflict => "conflict",
        }
    }
}

/// A transition `high` that changes a place which another transition, `low`, depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Triple {
    /// The place.
    pub place: PlaceId,
    /// Whether the change is for or against `low`.
    pub kind: Influence,
    /// The transition that changes it.
    pub high: TransitionId,
    /// The transition that depends on it.
    pub low: TransitionId,
    /// Whether `low` depends on it through an inhibitor arc, and not an input arc.
    pub inhibitor: bool,
}

impl Triple {
    /// Whether the change is that `high` adds tokens.
    pub fn raises(&self) -> bool {
        (self.kind == Influence::Causal) != self.inhibitor
    }
}
