//! How long things take, and how long they may.

use flowproof_index::{IdVec, id_type};

use crate::{Duration, ElementId, Interval, Position};

id_type!(
    /// A [`Deadline`] of a policy.
    pub DeadlineId
);

/// What a policy says of time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// How long tasks, timers and events take, sorted.
    pub durations: Vec<(ElementId, Interval)>,
    /// How long every other task takes.
    pub other_tasks: Option<Interval>,
    /// The most times that steps begin in one case.
    pub repeats: Vec<Repeats>,
    /// The limits to be checked.
    pub deadlines: IdVec<DeadlineId, Deadline>,
}

impl Timing {
    /// Whether the policy gives any duration.
    pub fn has_durations(&self) -> bool {
        !self.durations.is_empty() || self.other_tasks.is_some()
    }

    /// The duration that is given for `element` itself.
    pub fn duration(&self, element: ElementId) -> Option<Interval> {
        let at = self.durations.binary_search_by_key(&element, |&(element, _)| element).ok()?;
        Some(self.durations[at].1)
    }
}

/// Runs in which a step begins more often than this are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeats {
    /// The step: one element, unless its process is called more than once.
    pub elements: Vec<ElementId>,
    /// How often it may begin.
    pub most: u32,
}

/// A limit on the time from the first completion of one step to the next completion of another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deadline {
    /// The first step, in each of its copies. Empty for the start of the case.
    pub from: Vec<ElementId>,
    /// The second. Empty for the end of the case.
    pub to: Vec<ElementId>,
    /// The limit, which may be reached.
    pub within: Duration,
    /// The limit in a sentence: as the policy has it and, if that differs, as other times are shown: `6mo (168d)`.
    pub limit: String,
    /// Where the policy file declares it.
    pub position: Option<Position>,
}
