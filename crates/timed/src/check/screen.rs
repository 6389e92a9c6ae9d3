//! Rules out a formula with `deadlock` in it by looking at the discrete states alone.
//!
//! `deadlock` needs a fine zone graph. But the discrete states are the same in the coarse one, which can be far
//! smaller, and often no valuation at all that their invariants allow satisfies the formula.

use crate::abstraction::Abstraction;
use crate::model::Query;
use crate::program::Test;
use crate::search::{Context, Purpose, Search, Stop, ZoneGraph};
use crate::semantics::Stay;
use crate::zone::{Entry, Polyhedron};

/// A search of the coarse graph that goes on beside that of the fine one, until either has the answer.
pub(super) struct Screen<'a, E> {
    goal: &'a Test,
    search: Search<'a, E>,
}

pub(super) enum Screening {
    Undecided,
    Unreachable,
    /// Only the fine graph can tell.
    Suspect,
}

impl<'a, E: Entry> Screen<'a, E> {
    /// `coarse` preserves reachability.
    pub fn start(
        context: &'a Context<'a>,
        coarse: &'a Abstraction,
        query: &'a Query,
        goal: &'a Test,
    ) -> Result<Self, Stop> {
        let purpose = Purpose { queries: vec![query], counts: false, exhaustive: true };
        Ok(Self {
            goal,
            search: Search::start(context, coarse, super::exhaustive_order(context), Some(purpose))?,
        })
    }

    /// Goes on until `visits` nodes have been visited in all. Faults are left to the fine search.
    pub fn advance(&mut self, visits: u64) -> Screening {
        let goal = self.goal;
        let is_suspect = |graph: &mut ZoneGraph<'_, E>| {
            let mut stay = Stay::default();
            let cases = graph
                .machine
                .settle(&mut stay)
                .and_then(|_| graph.machine.cases(goal, &Polyhedron(&stay.invariant)));
            !stay.rates.is_empty() || !cases.is_ok_and(|cases| cases.is_empty())
        };
        while self.search.visited() < visits {
            match self.search.next(&is_suspect, visits) {
                Ok(None) => return Screening::Unreachable,
                Ok(Some(_)) if !is_suspect(&mut self.search.graph) => {}
                _ => return Screening::Suspect,
            }
        }
        Screening::Undecided
    }
}
