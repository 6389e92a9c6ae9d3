//! Can a transition ever fire? Greedy best-first search over goal-oriented stubborn sets (Schmidt).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use flowproof_budget::{Budget, Exhausted};

use super::store::{StateId, Store};
use super::stubborn::{Preserve, Stubborn};
use crate::structure::invariants::state_equation_refutes;
use crate::{Allowance, Concurrency, GaveUp, Marking, Net, Relaxation, Run, TransitionId};

/// A step that is yet to be tried. The one that looks nearest to the goal goes first, and of those the newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    promise: Reverse<u32>,
    from: StateId,
    rank: Reverse<u32>,
    step: TransitionId,
    distance: u32,
}

/// A run from `start` after which `goal` is enabled, or `None` if there is none.
pub fn reach(
    net: &Net,
    start: &Marking,
    goal: TransitionId,
    allowance: Allowance<'_>,
) -> Result<Option<Run>, GaveUp> {
    if net.is_enabled(start, goal) {
        return Ok(Some(Run::new()));
    }
    let mut store = Store::new(net, start);
    let mut stubborn = Stubborn::new(net, Preserve::Goal);
    let mut relaxation = Relaxation::new(net);
    let mut open = BinaryHeap::new();
    let mut steps = Vec::new();
    let mut inherited = None;
    loop {
        allowance.spend(store.len(), || store.bytes() + open.capacity() * size_of::<Candidate>())?;
        stubborn.towards(store.marking(), goal, &mut steps);
        // The estimate costs a pass over the net, which only a choice is worth.
        let distance =
            inherited.filter(|_| steps.len() < 2).or_else(|| relaxation.plan_size(store.marked(), goal));
        if let Some(distance) = distance {
            // Piling up tokens counts as a detour, so that an unbounded net cannot lead the search away for ever.
            let pile =
                store.marked().map(|place| store.marking()[place].saturating_sub(start[place].max(1))).max();
            let promise = Reverse(distance.saturating_add(pile.unwrap_or(0)));
            let from = store.cursor();
            open.extend(steps.iter().zip(0..).map(|(&step, rank)| Candidate {
                promise,
                from,
                rank: Reverse(rank),
                step,
                distance,
            }));
        }
        let state = loop {
            let Some(candidate) = open.pop() else { return Ok(None) };
            store.seek(candidate.from);
            if let (state, true) = store.fire(candidate.step)? {
                inherited = Some(candidate.distance);
                break state;
            }
        };
        store.seek(state);
        if net.is_enabled(store.marking(), goal) {
            return Ok(Some(store.run_to(state)));
        }
    }
}

/// Whether the structure of the net shows that `goal` never fires: by pairs of tokens, or by the state equation.
pub fn refute(net: &Net, goal: TransitionId, budget: &Budget) -> Result<bool, Exhausted> {
    Ok(!Concurrency::of(net, budget)?.may_fire(goal) || state_equation_refutes(net, goal, budget.time_left()))
}
