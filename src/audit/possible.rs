//! The violations that a workflow allows although no case of its log shows them.

use flowproof_budget::Budget;
use flowproof_model::{self as model, Label, Rule};

use super::{Details, Observations};
use crate::{Aspect, Process};

/// A mined workflow can be far harder to search than its log, and all that comes of it is warnings.
const MOST_STATES: u64 = 500_000;
const MOST_BYTES: usize = 256 << 20;

pub(super) fn findings(
    process: &Process,
    has_model: bool,
    observed: &mut Observations,
    budget: &Budget,
) -> Vec<model::Finding> {
    let policy = process.policy();
    let has_levels = policy.labels.iter().any(|label| matches!(label, Some(Label::Level(_))));
    if has_levels {
        observed
            .assumptions
            .push("No single case shows interference, so [tasks] is checked on the workflow.".into());
    } else if observed.is_survey {
        return Vec::new();
    }
    let mut aspects = vec![Aspect::Interference, Aspect::Isolation, Aspect::Data, Aspect::Deadlines];
    // What an observer could prove from a mined workflow comes from the miner's guesses, and not from the process.
    aspects.extend(has_model.then_some(Aspect::Secrets));
    // A deadline whose steps cannot follow each other in a mined workflow is no fault of the policy.
    let budget = budget.at_most(MOST_STATES, MOST_BYTES);
    let check = flowproof_analysis::check(process.workflow(), policy, &aspects, &budget);
    if !check.undecided.is_empty() {
        let note =
            "The workflow may allow further violations that no case shows; `flowproof check` says more.";
        observed.assumptions.push(note.into());
    }
    let is_new = |finding: &model::Finding| {
        !observed.findings.iter().any(|seen| covers(process, &seen.details, finding))
    };
    // Duties are between persons, which a workflow does not have.
    check
        .findings
        .into_iter()
        .filter(|it| it.rule.is_error() && it.rule != Rule::Duty && is_new(it))
        .collect()
}

/// Whether what was `seen` in the log is the violation `possible`.
fn covers(process: &Process, seen: &Details, possible: &model::Finding) -> bool {
    let policy = process.policy();
    seen.rule() == possible.rule
        && match (seen, &possible.details) {
            (Details::Data(_, seen), model::Details::Data(possible)) => {
                seen.data.iter().all(|item| possible.data.contains(item))
                    && (seen.data.len() > 1 || seen.path.last() == possible.path.last())
            }
            (Details::Isolation { resource, .. }, model::Details::Isolation(possible)) => {
                policy.resources[*resource].name == possible.resource
            }
            (Details::Secret { secret, channel, .. }, model::Details::Secret(possible)) => {
                let secret = &policy.secrets[*secret];
                *channel == possible.channel
                    && secret.elements.contains(&possible.task)
                    && secret.observer.members(process.workflow()) == possible.observer
            }
            (Details::Deadline { deadline, .. }, model::Details::Deadline(possible)) => {
                let deadline = &policy.timing.deadlines[*deadline];
                let ends = [&deadline.from, &deadline.to].map(|steps| steps.first().copied());
                ends == [possible.from, possible.to] && deadline.within == possible.within
            }
            _ => false,
        }
}
