//! The explicit search and the decision diagram in turns. Either can be exponentially better than the other, and
//! nothing tells beforehand which.

use std::sync::OnceLock;
use std::thread;

use flowproof_budget::STACK_BYTES;

use super::exploration::{Order, explore, explore_again};
use super::{Outcome, Requirements, diagram};
use crate::{Allowance, GaveUp, Net};

const GROWTH: usize = 16;
const LEAST_FOR_DIAGRAM: usize = 16_384;
/// From this effort on, a diagram takes long enough to be worth a thread.
const WORTH_A_THREAD: usize = 65_536;

pub(super) fn in_turns(
    net: &Net,
    requirements: &Requirements,
    order: Order,
    mut effort: usize,
    allowance: Allowance<'_>,
) -> Outcome {
    let mut outcome = explore(net, requirements, order, allowance.at_most(effort));
    while let Some(GaveUp::Markings(spent)) = outcome.gave_up {
        let decide = move || {
            diagram::decide(net, requirements, order, allowance.at_most(effort.max(LEAST_FOR_DIAGRAM)))
        };
        if effort >= allowance.markings {
            return decide().unwrap_or(outcome);
        }
        let is_long = effort >= WORTH_A_THREAD.min(allowance.batches_after);
        let next = effort.max(1).saturating_mul(GROWTH);
        let search = |allowance: Allowance<'_>| explore_again(net, requirements, order, spent, allowance);
        let (decided, searched) = if is_long && allowance.budget.threads() > 1 {
            side_by_side(decide, search, allowance.at_most(next))
        } else {
            (decide(), None)
        };
        outcome = match decided {
            Ok(outcome) => return outcome,
            Err(GaveUp::Markings(_)) => searched.unwrap_or_else(|| search(allowance.at_most(next))),
            Err(_) => return search(allowance),
        };
        effort = next;
    }
    outcome
}

/// Starts the search's next turn during the diagram's. It counts only if the diagram uses up its own.
fn side_by_side(
    decide: impl Fn() -> Result<Outcome, GaveUp> + Sync,
    search: impl Fn(Allowance<'_>) -> Outcome,
    allowance: Allowance<'_>,
) -> (Result<Outcome, GaveUp>, Option<Outcome>) {
    let rival = OnceLock::new();
    thread::scope(|scope| {
        let diagram = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            let decided = decide();
            _ = rival.set(!matches!(decided, Err(GaveUp::Markings(_))));
            decided
        });
        let Ok(diagram) = diagram else { return (decide(), None) };
        let searched = search(Allowance { rival: Some(&rival), ..allowance });
        (diagram.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), Some(searched))
    })
}
