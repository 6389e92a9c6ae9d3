//! Separation and binding of duty.

use flowproof_budget::Budget;
use flowproof_model::{Duty, DutyKind, ElementId, Rule, Workflow};
use flowproof_net::{Allowance, GaveUp};

use super::propagation::Trail;
use super::{finding, party_name};
use crate::answer::Answer;
use crate::behaviour::occurrences::Occurrences;
use crate::behaviour::sequence::{Journey, Move, run_moving};

/// Reports each pair of tasks that takes place in one case against one of `duties`.
pub(super) fn check(
    workflow: &Workflow,
    duties: &[Duty],
    budget: &Budget,
    answer: &mut Answer,
) -> Result<(), GaveUp> {
    let (performers, occurrences) = (workflow.performers(), Occurrences::new(workflow));
    let occurring = |task: ElementId| {
        let moves =
            occurrences.beginnings(task).into_iter().map(|transition| Move { transition, from: 0, to: 1 });
        Journey { starts: vec![0], moves: moves.collect(), end: 1 }
    };
    for Duty { kind, tasks } in duties {
        let (tasks, nobodys): (Vec<_>, Vec<_>) = tasks.iter().partition(|&&task| performers[task].is_some());
        if !nobodys.is_empty() {
            let tasks = workflow.mention_all(&nobodys);
            answer.undecided.push(format!("A duty is undecided: say in [performers] who performs {tasks}."));
        }
        for (a, b) in
            tasks.iter().enumerate().flat_map(|(at, &a)| tasks[at + 1..].iter().map(move |&b| (a, b)))
        {
            // A task of a process that is called twice is not kept from itself.
            let is_one_task = workflow.elements[a] == workflow.elements[b];
            if is_one_task || (performers[a] == performers[b]) != (*kind == DutyKind::Separate) {
                continue;
            }
            let [first, second] = [a, b].map(|task| workflow.mention(task));
            let [who, other] = [a, b].map(|task| party_name(workflow, performers[task]));
            let Some(found) =
                run_moving(&workflow.net, &[occurring(a), occurring(b)], Allowance::all(budget))?
            else {
                answer
                    .assumptions
                    .push(format!("{first} and {second} never share a case, so their duty is met."));
                continue;
            };
            let message = match kind {
                DutyKind::Separate => {
                    format!("{who} performs both {first} and {second}, which must be separate.")
                }
                DutyKind::Bind => {
                    format!("{who} performs {first} and {other} {second}, but one party must do both.")
                }
            };
            let trail = Trail { path: vec![a, b], run: found.run, outlives_case: false, decision: None };
            answer.findings.push(finding(Rule::Duty, message, performers[a], Vec::new(), trail));
        }
    }
    Ok(())
}
