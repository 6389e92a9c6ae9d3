//! How long it takes from one step to another.

use flowproof_net::TransitionId;

use crate::{Duration, ElementId};

/// The answer to one deadline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The step that it runs from, unless that is the start of the case.
    pub from: Option<ElementId>,
    /// The step that it runs to, unless that is the end of the case.
    pub to: Option<ElementId>,
    /// The limit.
    pub within: Duration,
    /// As [`Deadline::limit`](crate::Deadline::limit).
    pub limit: String,
    /// The least time that it can take. `None` if every case hangs before.
    pub best: Option<Duration>,
    /// The most time that it can take. `None` if that has no bound.
    pub worst: Option<Duration>,
    /// The steps that the end of the timeline waits for, each with its part of the time, the largest first.
    pub critical: Vec<(ElementId, Duration)>,
    /// The worst run. Where there is none, one that is late or hangs.
    pub timeline: Timeline,
}

impl Span {
    /// Whether no case is late.
    pub fn is_met(&self) -> bool {
        self.worst.is_some_and(|worst| worst <= self.within)
    }
}

/// A run with its times, which count from the start of the case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    /// When the deadline begins to run.
    pub zero: Duration,
    /// The workflow's transitions, in order.
    pub entries: Vec<Entry>,
    /// The same run as steps of the time Petri net, by index, for the simulator. `None` if rounds are left out.
    pub schedule: Option<Vec<(Duration, usize)>>,
}

/// One transition in a [`Timeline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The transition.
    pub transition: TransitionId,
    /// When its task started, or its timer was armed.
    pub began: Duration,
    /// When it fires.
    pub at: Duration,
    /// Whether the deadline's end waits for it.
    pub is_critical: bool,
    /// How many rounds of a loop are left out after it.
    pub rounds_left_out: u64,
}
