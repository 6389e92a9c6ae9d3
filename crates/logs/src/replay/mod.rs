//! Does a case fit a workflow? Decided exactly, by a search for a run that shows the case's steps and no others.

mod moves;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::IdVec;
use flowproof_model::log::{ActivityId, CaseId, EventLog};
use flowproof_model::{ElementId, Workflow};
use hashbrown::HashSet;

use crate::Binding;
use crate::variants::Variants;
use moves::{Moves, StateId};

/// The most states that are tried for one case beyond a hundred for each step. Silent steps may have no end.
const MAX_STATES: usize = 100_000;

/// The known states are forgotten between cases once they take this much memory.
const MAX_CACHE_BYTES: usize = 256 << 20;

/// How a case relates to a workflow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It is a complete run.
    Fits,
    /// After this many steps its next one is not possible or, if there is none, the workflow cannot end.
    Deviates {
        /// The length of its longest beginning that the workflow allows.
        after: usize,
        /// What could have come next.
        expected: Vec<ElementId>,
    },
    /// The search gave up.
    Unknown,
}

/// How each case of `log` fits `workflow`. Tasks must be in the log; events count only if the log has their names.
pub fn replay(
    log: &EventLog,
    workflow: &Workflow,
    binding: &Binding,
    budget: &Budget,
) -> Result<IdVec<CaseId, Fit>, Exhausted> {
    let (variants, of_cases) = Variants::of(log);
    let mut search = Search { moves: Moves::new(workflow, binding), seen: HashSet::new(), budget };
    let fits: IdVec<_, Fit> =
        variants.iter().map(|(trace, _)| search.fit(trace)).collect::<Result<_, _>>()?;
    Ok(of_cases.iter().map(|&variant| fits[variant].clone()).collect())
}

struct Search<'s> {
    moves: Moves<'s>,
    /// States, each with the number of steps that it has behind it.
    seen: HashSet<(StateId, usize)>,
    budget: &'s Budget,
}

impl Search<'_> {
    fn fit(&mut self, trace: &[ActivityId]) -> Result<Fit, Exhausted> {
        if self.moves.bytes() > MAX_CACHE_BYTES {
            self.moves.forget();
        }
        // Clearing costs as much as the largest search so far.
        self.seen.clear();
        self.seen.shrink_to(4 * trace.len() + 64);
        let mut pending = vec![(self.moves.initial(), 0)];
        let mut furthest = pending[0];
        while let Some((state, done)) = pending.pop() {
            if !self.seen.insert((state, done)) {
                continue;
            }
            if self.seen.len() % 1024 == 1 {
                self.budget.poll(0, self.moves.bytes())?;
                if self.seen.len() > MAX_STATES + 100 * trace.len() {
                    return Ok(Fit::Unknown);
                }
            }
            if done > furthest.1 {
                furthest = (state, done);
            }
            let next = trace.get(done).copied();
            if next.is_none() && self.moves.is_final(state) {
                return Ok(Fit::Fits);
            }
            let successors = self.moves.successors(state, next).iter();
            pending.extend(successors.map(|&(state, is_step)| (state, done + usize::from(is_step))));
        }
        Ok(Fit::Deviates { after: furthest.1, expected: self.moves.possible_steps(furthest.0) })
    }
}
