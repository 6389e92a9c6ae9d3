//! What a log shows of the workflow that was mined from it.

use flowproof_net::TransitionId;

use super::ElementId;
use crate::Interval;

/// Frequencies and durations. Empty for a workflow that was not mined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    /// The branches of all decisions, sorted.
    pub branches: Vec<Frequency>,
    /// For each task with timestamps, the time from when it became possible to its completion. Sorted.
    pub durations: Vec<(ElementId, Interval)>,
}

/// How often a decision took one branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frequency {
    /// The transition that takes the branch.
    pub branch: TransitionId,
    /// How often it did.
    pub taken: u64,
    /// How often the decision was made.
    pub of: u64,
}

impl Observed {
    /// The share of its decisions that took the branch `t`.
    pub fn probability(&self, t: TransitionId) -> Option<f64> {
        let found = self.branches[self.branches.binary_search_by_key(&t, |it| it.branch).ok()?];
        Some(found.taken as f64 / found.of.max(1) as f64)
    }

    /// How long `task` took.
    pub fn duration(&self, task: ElementId) -> Option<Interval> {
        Some(self.durations[self.durations.binary_search_by_key(&task, |it| it.0).ok()?].1)
    }
}
