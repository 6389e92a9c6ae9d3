//! How one step shows in another.

use flowproof_net::{PlaceId, TransitionId};

use crate::{ElementId, TaskId, Workflow};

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

impl Triple {
    /// The same in the user's elements. Glue is called by the place where it acts.
    pub fn link(&self, workflow: &Workflow) -> Link {
        let place = workflow.places[self.place].element;
        let [high, low] = [self.high, self.low].map(|t| workflow.step_element(t).unwrap_or(place));
        Link { kind: self.kind, place, high, low }
    }
}
