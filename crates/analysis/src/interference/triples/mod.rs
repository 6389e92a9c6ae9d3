//! Which transitions can show in which others: the active causal and conflict triples of PBNI+.
//!
//! Triples do not depend on the levels, only on what declassifies. All of them are decided together, cheapest
//! argument first:
//!
//! 1. soundness, where the choice at the place is free (`structure`);
//! 2. random walks, each of which witnesses many triples (`walks`);
//! 3. relaxed reachability, which refutes most of those that are inactive (`structure`);
//! 4. in turns and with growing effort, a decision diagram of all markings (`diagram`) and a reachability query
//!    for each triple that is left (`query`).
//!
//! On a place that never holds two tokens, a triple is active if `low` can follow (causal) or replace (conflict)
//! `high` while nothing else changes the place. On any other place it is active if one sequence can fire both with
//! and without `high`, after which `low` is enabled on one side and held up by the place on the other.

mod decider;
mod diagram;
mod query;
mod structure;
mod walks;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::IdVec;
use flowproof_model::{Influence, Triple, Workflow};
use flowproof_net::{Net, Run, TransitionId};

pub(crate) use decider::Decider;
pub use diagram::by_diagram_alone;

/// Whether a potential triple really occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Some run shows it.
    Active,
    /// No run does.
    Inactive,
    /// Not decided: a limit was reached, or the answer could change nothing.
    Open,
}

/// Whether a place can hold two tokens, which picks the definition for its triples.
#[derive(Clone, Copy, PartialEq)]
enum Capacity {
    One,
    More,
    Unknown,
}

/// The runs that make a triple active.
#[derive(Clone, Debug)]
pub(crate) struct Demonstration {
    /// From the initial marking to one in which `high` is enabled.
    pub before: Run,
    /// From there to `low`: after `high` for a causal triple, in its place for a conflict.
    pub between: Run,
}

/// All potential triples, sorted: `high` can change a place that `low` tests, and neither declassifies.
fn potential(
    workflow: &Workflow,
    declassifiers: &IdVec<TransitionId, bool>,
    budget: &Budget,
) -> Result<Vec<Triple>, Exhausted> {
    /// A triple, its verdict, and its edge in the graphs that are built from it.
    const BYTES_EACH: usize = 64;
    let net = &workflow.net;
    let mut triples = Vec::with_capacity(2 * net.transitions().len());
    for place in net.places() {
        let raising = || net.producers(place).iter().filter(move |&&t| net.can_increase(t, place));
        let lowering = || {
            let only_resetting = net.resetters(place).iter().filter(move |&&t| net.takes(t, place) == 0);
            net.consumers(place).iter().filter(move |&&t| net.can_decrease(t, place)).chain(only_resetting)
        };
        let start = triples.len();
        for (lows, inhibitor) in [(net.consumers(place), false), (net.inhibited_by(place), true)] {
            for (&high, raises) in raising().map(|t| (t, true)).chain(lowering().map(|t| (t, false))) {
                let kind = if raises == inhibitor { Influence::Conflict } else { Influence::Causal };
                let observes =
                    |low| low != high && !declassifiers[low] && !workflow.diagram.only_paces(low, place);
                let lows = lows.iter().filter(|&&low| !declassifiers[high] && observes(low));
                let thousands = triples.len() >> 12;
                triples.extend(lows.map(|&low| Triple { place, kind, high, low, inhibitor }));
                if triples.len() >> 12 != thousands {
                    budget.poll(0, triples.len() * BYTES_EACH)?;
                }
            }
        }
        triples[start..].sort_unstable();
    }
    Ok(triples)
}

/// The weight of the arc through which `low` tests the place.
fn threshold(net: &Net, triple: &Triple) -> u32 {
    let arcs = if triple.inhibitor { net.inhibitors(triple.low) } else { net.inputs(triple.low) };
    arcs.iter().find(|arc| arc.place == triple.place).map_or(0, |arc| arc.weight)
}

/// Whether `t` can change the place of `triple`.
fn writes(net: &Net, t: TransitionId, triple: &Triple) -> bool {
    net.can_increase(t, triple.place) || net.can_decrease(t, triple.place)
}
