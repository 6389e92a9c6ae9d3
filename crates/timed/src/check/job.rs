//! What a query asks of a search of the reachable states.

use crate::abstraction::Precision;
use crate::model::{Objective, Query};
use crate::program::{Code, Test};
use crate::search::{NodeId, ZoneGraph};
use crate::zone::Entry;

pub(super) enum Job {
    /// A state in which a formula holds.
    Find(Test),
    /// The extreme of an integer where a formula holds.
    Extreme(Objective, Test, Code),
    Count,
}

/// Jobs share a search only with those that demand as much, so a cheap one never waits for a finer zone graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    Discrete,
    Clocks,
    Bisimulation,
}

impl Demand {
    pub const ALL: [Self; 3] = [Self::Discrete, Self::Clocks, Self::Bisimulation];

    pub fn precision(self) -> Precision {
        if self == Self::Bisimulation { Precision::Bisimulation } else { Precision::Reachability }
    }
}

impl Job {
    pub fn demand(&self) -> Demand {
        match self {
            Self::Count | Self::Find(Test::Data(_)) | Self::Extreme(_, Test::Data(_), _) => Demand::Discrete,
            Self::Find(test) | Self::Extreme(_, test, _) if !test.mentions_deadlock() => Demand::Clocks,
            _ => Demand::Bisimulation,
        }
    }

    pub fn formulas(&self) -> Vec<&Test> {
        match self {
            Self::Find(test) | Self::Extreme(_, test, _) => vec![test],
            Self::Count => Vec::new(),
        }
    }
}

/// A job and the query that it is for. The count has none.
pub(super) type Request<'a> = (&'a Job, Option<&'a Query>);

/// A job that is not decided yet.
pub(super) struct Open<'a> {
    pub position: usize,
    pub job: &'a Job,
    pub query: Option<&'a Query>,
    pub best: Option<(i64, NodeId)>,
}

impl Open<'_> {
    pub fn beats_best(&self, objective: Objective, value: i64) -> bool {
        self.best.is_none_or(
            |(best, _)| if objective == Objective::Supremum { value > best } else { value < best },
        )
    }

    /// Whether to look at the source of `graph` could change anything.
    pub fn is_interested<E: Entry>(&self, graph: &mut ZoneGraph<'_, E>) -> bool {
        let (Job::Find(test) | Job::Extreme(_, test, _)) = self.job else {
            return false;
        };
        match (graph.satisfies(test), self.job) {
            (Ok(true), Job::Extreme(objective, _, quantity)) if !graph.approximate => graph
                .machine
                .memory
                .value(quantity)
                .ok()
                .is_none_or(|value| self.beats_best(*objective, value)),
            (holds, _) => holds.unwrap_or(true),
        }
    }
}
