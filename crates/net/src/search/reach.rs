//! Can a transition ever fire? Greedy best-first search over goal-oriented stubborn sets (Schmidt).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use flowproof_budget::{Budget, Exhausted};

use super::crew::Crew;
use super::store::{StateId, Store};
use super::stubborn::{Preserve, Stubborn};
use crate::structure::invariants::state_equation_refutes;
use crate::{Allowance, Concurrency, GaveUp, Marking, Net, Relaxation, Run, Tokens, TransitionId};

/// A step that is yet to be tried. The one that looks nearest to the goal goes first, and of those the newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    promise: Reverse<u32>,
    from: StateId,
    rank: Reverse<u32>,
    step: TransitionId,
    distance: u32,
}

/// The steps that are worth trying in a new state, and how far the goal seems.
struct Outlook {
    state: StateId,
    /// At first that of the state before. In the end there is none if the goal is out of reach.
    distance: Option<u32>,
    /// The most tokens that have piled up on a place.
    pile: Tokens,
    steps: Vec<TransitionId>,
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
    let (mut store, cursor) = Store::new(net, start);
    let mut batch = vec![Outlook { state: cursor.state, distance: None, pile: 0, steps: Vec::new() }];
    let scout = (cursor, Stubborn::new(net, Preserve::Goal), Relaxation::new(net));
    let (mut crew, mut open, mut size) = (Crew::new(scout, allowance), BinaryHeap::new(), 1);
    allowance.spend(store.len(), || store.bytes())?;
    loop {
        crew.for_each(&mut batch[..size], |(cursor, stubborn, relaxation), outlook| {
            let Outlook { state, distance, pile, steps } = outlook;
            store.seek(cursor, *state);
            stubborn.towards(&cursor.marking, goal, steps);
            // The estimate costs a pass over the net, which only a choice is worth.
            if distance.is_none() || steps.len() > 1 {
                *distance = relaxation.plan_size(store.marked(*state), goal);
            }
            let extra = |place| cursor.marking[place].saturating_sub(start[place].max(1));
            *pile = store.marked(*state).map(extra).max().unwrap_or(0);
        })?;
        for &Outlook { state: from, distance, pile, ref steps } in &batch[..size] {
            let Some(distance) = distance else { continue };
            // Piling up tokens counts as a detour, so that an unbounded net cannot lead the search away for ever.
            let promise = Reverse(distance.saturating_add(pile));
            let candidate = |(&step, rank)| Candidate { promise, from, rank: Reverse(rank), step, distance };
            open.extend(steps.iter().zip(0..).map(candidate));
        }
        let most = crew.plan(store.len());
        size = 0;
        while size < most
            && let Some(candidate) = open.pop()
        {
            let (state, true) = store.fire(candidate.from, candidate.step)? else { continue };
            if store.enables(state, goal) {
                return Ok(Some(store.run_to(state)));
            }
            allowance.spend(store.len(), || store.bytes() + open.capacity() * size_of::<Candidate>())?;
            if batch.len() == size {
                batch.push(Outlook { state, distance: None, pile: 0, steps: Vec::new() });
            }
            (batch[size].state, batch[size].distance) = (state, Some(candidate.distance));
            size += 1;
        }
        if size == 0 {
            return Ok(None);
        }
    }
}

/// Whether the structure of the net shows that `goal` never fires: by pairs of tokens, or by the state equation.
pub fn refute(net: &Net, goal: TransitionId, budget: &Budget) -> Result<bool, Exhausted> {
    Ok(!Concurrency::of(net, budget)?.may_fire(goal) || state_equation_refutes(net, goal, budget.time_left()))
}
