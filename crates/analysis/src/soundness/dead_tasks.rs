//! Tasks that no run contains.

use flowproof_index::IdVec;
use flowproof_model::{TaskId, Workflow};
use flowproof_net::termination::Outcome;
use flowproof_net::{Allowance, Concurrency, GaveUp, Net, Run, TransitionId, reach, refute};

use crate::behaviour::proof::BRIEFLY;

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

fn run_to(net: &Net, t: TransitionId, allowance: Allowance<'_>) -> Result<Option<Run>, GaveUp> {
    // Merely to set up a search for each task of a long process takes too long once the time is up.
    allowance.budget.poll(0, 0)?;
    match reach(net, net.initial(), t, allowance.at_most(BRIEFLY + net.transitions().len())) {
        Err(GaveUp::Markings(_)) if refute(net, t, allowance.budget)? => Ok(None),
        Err(GaveUp::Markings(_)) => reach(net, net.initial(), t, allowance),
        settled => settled,
    }
}
