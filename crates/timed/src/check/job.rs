//! What a query asks of a search of the reachable states.

use std::cell::LazyCell;

use crate::abstraction::{Precision, Ranges};
use crate::model::{Objective, Query};
use crate::program::{Code, Program, Test};
use crate::search::{NodeId, Purpose, ZoneGraph};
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
    /// A value that no state can beat.
    pub utmost: Option<i64>,
}

impl<'a> Open<'a> {
    pub fn all(program: &Program<'_>, jobs: &[Request<'a>]) -> Vec<Self> {
        let quantity = |(job, _): &Request<'_>| match job {
            Job::Extreme(_, _, quantity) => Some(Test::Data(quantity.clone())),
            _ => None,
        };
        let quantities: Vec<_> = jobs.iter().filter_map(quantity).collect();
        let mut ranges = LazyCell::new(|| Ranges::new(program, &Vec::from_iter(&quantities)));
        let open = |(position, &(job, query)): (usize, &Request<'a>)| {
            let utmost = match job {
                Job::Extreme(Objective::Supremum, _, quantity) => Some(ranges.value(quantity).max),
                Job::Extreme(Objective::Infimum, _, quantity) => Some(ranges.value(quantity).min),
                _ => None,
            };
            Self { position, job, query, best: None, utmost }
        };
        jobs.iter().enumerate().map(open).collect()
    }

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

pub(super) fn purpose<'a>(open: &[Open<'a>]) -> Purpose<'a> {
    let queries = open.iter().filter_map(|open| open.query).collect();
    Purpose { queries, counts: open.iter().any(|open| matches!(open.job, Job::Count)), exhaustive: false }
}

/// The positions of the jobs in groups, if some have so much more symmetry alone that to search for each is quicker.
pub(super) fn apart(program: &Program<'_>, open: &[Open<'_>]) -> Option<Vec<Vec<usize>>> {
    let saving = |open: &[Open<'_>]| purpose(open).symmetry(program).map_or(0.0, |it| it.log_order());
    let together = saving(open);
    let (mut groups, mut rest, mut cost) = (Vec::new(), Vec::new(), 0.0);
    for job in open {
        match saving(std::slice::from_ref(job)) - together {
            gain if gain > 0.0 => {
                groups.push(vec![job.position]);
                cost += (-gain).exp();
            }
            _ => rest.push(job.position),
        }
    }
    // A symmetry saves less than its order, since many states are their own images.
    let pays = !groups.is_empty() && cost < 0.25;
    groups.extend((!rest.is_empty()).then_some(rest));
    pays.then_some(groups)
}
