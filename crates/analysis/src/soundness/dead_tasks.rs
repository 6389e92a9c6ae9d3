//! Tasks that no run contains.

use flowproof_budget::Budget;
use flowproof_model::{ElementId, TaskId, Workflow};
use flowproof_net::termination::Outcome;
use flowproof_net::{Allowance, Concurrency, GaveUp, IdVec, Net, Run, TransitionId, Walk, reach, refute};

use super::BRIEFLY;

/// The tasks that are provably dead, and why others stay open. Adds what it sees firing to `outcome`.
pub(super) fn find(
    workflow: &Workflow,
    outcome: &mut Outcome,
    allowance: Allowance<'_>,
) -> (Vec<TaskId>, Option<GaveUp>) {
    let net = &workflow.net;
    let task_of = |t| workflow.transitions[t].task;
    let mut in_doubt: IdVec<TaskId, bool> = workflow.tasks.iter().map(|task| task.must_be_possible).collect();
    net.transitions()
        .filter(|&t| outcome.fired[t])
        .filter_map(task_of)
        .for_each(|task| in_doubt[task] = false);

    let mut gave_up = None;
    if !outcome.others_are_dead && in_doubt.contains(&true) {
        let concurrency = match Concurrency::of(net, allowance.budget) {
            Ok(concurrency) => concurrency,
            Err(limit) => return (Vec::new(), Some(limit.into())),
        };
        // The last steps tend to come last in a file, and a run to one of them vouches for many others.
        for t in net.transitions().rev().filter(|&t| concurrency.may_fire(t)) {
            let Some(task) = task_of(t).filter(|&task| in_doubt[task]) else { continue };
            match run_to(net, t, allowance) {
                Ok(None) => {}
                Ok(Some(run)) => {
                    for step in run.into_iter().chain([t]) {
                        outcome.fired[step] = true;
                        task_of(step).into_iter().for_each(|task| in_doubt[task] = false);
                    }
                }
                Err(reason) => (gave_up, in_doubt[task]) = (Some(reason), false),
            }
        }
    }
    (in_doubt.ids().filter(|&task| in_doubt[task]).collect(), gave_up)
}

/// Adds to `fired` what some walks fire. Each step is the one taken least so far, but one that fails or cancels
/// goes last, since it keeps other tasks from taking place.
pub(super) fn cover(workflow: &Workflow, fired: &mut IdVec<TransitionId, bool>, budget: &Budget) {
    const FRUITLESS_WALKS: usize = 4;
    let net = &workflow.net;
    let is_failure = |it: ElementId| workflow.diagram.failures.binary_search(&it).is_ok();
    let fails: IdVec<TransitionId, bool> =
        workflow.transitions.iter().map(|it| it.element.is_some_and(is_failure)).collect();
    let (mut walk, mut taken, mut fruitless) = (Walk::new(net), IdVec::filled(fails.len(), 0_u32), 0);
    while fruitless < FRUITLESS_WALKS && budget.poll(0, 0).is_ok() {
        fruitless += 1;
        for _ in 0..4 * fails.len() {
            let Some(&t) =
                walk.enabled().iter().min_by_key(|&&t| (fails[t], taken[t], !net.resets(t).is_empty()))
            else {
                break;
            };
            walk.fire(t);
            taken[t] += 1;
            if !std::mem::replace(&mut fired[t], true) && workflow.transitions[t].task.is_some() {
                fruitless = 0;
            }
        }
        walk.restart();
    }
}

fn run_to(net: &Net, t: TransitionId, allowance: Allowance<'_>) -> Result<Option<Run>, GaveUp> {
    // Merely to set up a search for each task of a long process takes too long once the time is up.
    allowance.budget.poll(0, 0)?;
    match reach(net, net.initial(), t, allowance.at_most(BRIEFLY + net.transitions().len())) {
        Err(GaveUp::Markings(_)) if refute(net, t, allowance.budget)? => Ok(None),
        Err(GaveUp::Markings(_)) => reach(net, net.initial(), t, allowance),
        settled => settled,
    }
}
