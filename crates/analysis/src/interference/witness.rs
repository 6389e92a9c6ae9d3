//! One run that follows a chain as far as a run can.

use flowproof_budget::Budget;
use flowproof_model::{Influence, Witness, Workflow};
use flowproof_net::{Allowance, Marking, Run, TransitionId, reach};

use super::chains::Chain;
use super::implications::Ground;
use super::triples::Decider;

/// The markings to spend, besides a few per transition, on getting from one link to the next.
const EFFORT: usize = 1024;

/// A run that ends in the low task. It shows the last conflict of the chain, or else its first link, and then goes
/// through the later links where it can. Empty if the budget ends first.
pub fn find(workflow: &Workflow, decider: &Decider<'_>, chain: &Chain, budget: &Budget) -> Witness {
    let net = &workflow.net;
    let indices: Vec<usize> = (chain.path.iter())
        .filter_map(|edge| match edge.ground {
            Ground::Triple(index) => Some(index as usize),
            Ground::Tie(_) => None,
        })
        .collect();
    let allowance = Allowance::all(budget).at_most(EFFORT + 4 * net.transitions().len());
    let extend = |(marking, run): &mut (Marking, Run), t: TransitionId| {
        let Ok(Some(way)) = reach(net, marking, t, allowance) else { return false };
        for step in way.into_iter().chain([t]) {
            net.fire(marking, step);
            run.push(step);
        }
        true
    };

    let (mut state, mut forgone) = ((net.initial().clone(), Run::new()), None);
    let first =
        indices.iter().rposition(|&index| decider.triples[index].kind == Influence::Conflict).unwrap_or(0);
    for (at, &index) in indices.iter().enumerate().skip(first) {
        let triple = decider.triples[index];
        if at > first && extend(&mut state, triple.low) {
            continue;
        }
        let Some(shown) = decider.demonstrate(index) else { return Witness::default() };
        let high = Vec::from_iter((triple.kind == Influence::Causal).then_some(triple.high));
        let run = [&shown.before[..], &high, &shown.between, &[triple.low]].concat();
        let Ok(marking) = net.replay(&run) else { return Witness::default() };
        let rival =
            chain.links.iter().rfind(|link| link.kind == Influence::Conflict).filter(|_| high.is_empty());
        (state, forgone) = ((marking, run), rival.map(|link| (shown.before.len(), link.high)));
    }
    // The chain may end in a branch, or in a part of the task that witnesses do not show.
    let of_low = |t: &TransitionId| {
        workflow.transitions[*t].task == Some(chain.low) && workflow.transitions[*t].element.is_some()
    };
    if !state.1.last().is_some_and(of_low) {
        net.transitions().filter(of_low).any(|t| extend(&mut state, t));
    }
    Witness { run: state.1, cycle: Run::new(), forgone }
}
