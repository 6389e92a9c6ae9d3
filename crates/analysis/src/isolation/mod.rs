//! Instance isolation: can one case notice another through a resource that they share?
//!
//! Two cases that each hold at most `d` units never wait for a resource with `2d`, which settles most passes on one
//! case alone (`ledger`). The other resources go into the IFnet, whose triples decide (`contention`).

mod contention;
mod ledger;

use std::collections::BTreeMap;

use flowproof_budget::Budget;
use flowproof_index::distinct;
use flowproof_model::{
    Details, Diagnostic, ElementId, Exposure, Finding, Influence, Instance, Policy, Resource, Rule, Witness,
    Workflow,
};
use flowproof_net::{Allowance, Tokens, TransitionId};

use crate::answer::Answer;
use crate::behaviour::ifnet::claims;
use crate::behaviour::occurrences::Occurrences;
use crate::behaviour::sequence::run_through;
use crate::time::queueing;
use contention::{Clash, visible_step};
use ledger::Ledger;

/// The markings to spend on a question about one case whose answer is only a help or a warning.
const BRIEFLY: usize = 20_000;

/// Refuses a resource with an `acquire` that no `release` can follow, or a `release` that follows no `acquire`.
pub fn validate(workflow: &Workflow, policy: &Policy) -> Result<(), Diagnostic> {
    if policy.resources.is_empty() {
        return Ok(());
    }
    let (occurrences, budget) = (Occurrences::new(workflow), Budget::unlimited());
    let never = |first: &[TransitionId], then: &[TransitionId]| {
        let is_one_step = first.iter().any(|t| then.contains(t));
        !is_one_step
            && run_through(&workflow.net, &[first, then], Allowance::all(&budget).at_most(BRIEFLY))
                == Ok(None)
    };
    for resource in &policy.resources {
        let (acquiring, releasing) = claims(resource, &occurrences);
        let (name, shown) = (&resource.name, |step: &ElementId| workflow.mention(*step));
        let unreleased =
            resource.acquire.iter().find(|&&step| never(&occurrences.beginnings(step), &releasing));
        let unacquired = || resource.release.iter().find(|&&step| never(&acquiring, &occurrences.ends(step)));
        let message = (unreleased
            .map(shown)
            .map(|step| format!("no run releases \"{name}\" after {step} acquires it")))
        .or_else(|| {
            unacquired()
                .map(shown)
                .map(|step| format!("no run acquires \"{name}\" before {step} releases it"))
        });
        if let Some(message) = message {
            let help = Some("`release` must be able to follow `acquire`".into());
            return Err(Diagnostic { message, position: resource.position, help });
        }
    }
    Ok(())
}

/// Can one case notice another?
pub(crate) fn check(workflow: &Workflow, policy: &Policy, budget: &Budget) -> Answer {
    let mut answer = Answer::default();
    let (mut scarce, mut demands, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for resource in policy.resources.iter().filter(|resource| resource.isolate) {
        let ledger = Ledger::new(workflow, resource, Allowance::all(budget).at_most(BRIEFLY));
        warnings.extend(imbalances(workflow, resource, &ledger, &mut answer.assumptions));
        let demand = ledger.demand();
        if demand.is_none_or(|demand| resource.capacity < 2 * demand) {
            scarce.push(resource.clone());
            demands.push(demand);
        }
    }
    answer.assumptions.push("Isolation is checked for two cases at a time.".into());
    if !scarce.is_empty() {
        let found = contention::decide(workflow, &scarce, |_| true, true, budget);
        let capacities = closing_capacities(workflow, &scarce, &demands, found.active.keys(), budget);
        answer.undecided.extend(found.undecided.map(|reason| match found.active.is_empty() {
            true => format!("Isolation is undecided: {reason}."),
            false => format!("Cases may notice each other in further ways: {reason}."),
        }));
        answer.assumptions.extend(found.assumption);
        for (clash, run) in found.active {
            answer.findings.push(finding(
                workflow,
                &scarce[clash.resource],
                clash,
                run,
                capacities.get(&clash).copied(),
            ));
        }
    }
    answer.findings.append(&mut warnings);
    let isolated = policy.resources.iter().filter(|resource| resource.isolate);
    if let Some(reason) = queueing(workflow, isolated).filter(|_| answer.holds() == Some(true)) {
        answer.undecided.push(format!("Isolation is undecided: {reason}."));
    }
    answer
}

/// For each of `clashes` the least capacity of its resource at which it is proved gone.
fn closing_capacities<'a>(
    workflow: &Workflow,
    resources: &[Resource],
    demands: &[Option<Tokens>],
    clashes: impl Iterator<Item = &'a Clash> + Clone,
    budget: &Budget,
) -> BTreeMap<Clash, Tokens> {
    let mut closing = BTreeMap::new();
    for (index, demand) in demands.iter().enumerate() {
        let Some(enough) = demand.map(|demand| 2 * demand) else { continue };
        let mut open: Vec<Clash> = clashes.clone().copied().filter(|clash| clash.resource == index).collect();
        let mut raised = resources.to_vec();
        while !open.is_empty() {
            raised[index].capacity += 1;
            let capacity = raised[index].capacity;
            let mut left = BTreeMap::new();
            if capacity < enough {
                let found =
                    contention::decide(workflow, &raised, |clash| open.contains(clash), false, budget);
                if found.undecided.is_some() {
                    break;
                }
                left = found.active;
            }
            closing.extend(
                open.extract_if(.., |clash| !left.contains_key(clash)).map(|clash| (clash, capacity)),
            );
        }
    }
    closing
}

fn finding(
    workflow: &Workflow,
    resource: &Resource,
    clash: Clash,
    run: Vec<(Instance, TransitionId)>,
    capacity: Option<Tokens>,
) -> Finding {
    let (name, [high, low]) = (&resource.name, [clash.high, clash.low].map(|step| workflow.mention(step)));
    let (kind, message) = match clash.is_causal {
        false => (
            Influence::Conflict,
            format!(
                "While one case holds \"{name}\", taken in {high}, another can tell, because it cannot perform {low}."
            ),
        ),
        true => (
            Influence::Causal,
            format!(
                "When one case returns \"{name}\" in {high}, another can tell, because it can then perform {low}."
            ),
        ),
    };
    let own = run.iter().filter(|step| step.0 == Instance::Low).map(|step| step.1).collect();
    let (high, low) = (clash.high, clash.low);
    Finding {
        rule: Rule::Isolation,
        message,
        cause: None,
        elements: distinct([low, high]),
        witness: Witness { run: own, ..Witness::default() },
        details: Details::Isolation(Exposure { resource: name.clone(), kind, high, low, capacity, run }),
    }
}

/// The warnings about runs that acquire `resource` more often than they release it, or less.
fn imbalances(
    workflow: &Workflow,
    resource: &Resource,
    ledger: &Ledger<'_>,
    notes: &mut Vec<String>,
) -> Vec<Finding> {
    let name = &resource.name;
    let (kept, vain) = (ledger.never_returned(), ledger.released_in_vain());
    if kept.is_err() || vain.is_err() {
        notes.push(format!("Whether every case returns \"{name}\" as often as it takes it was not decided."));
    }
    let warning = |rule, message, step, run| Finding {
        rule,
        message,
        cause: None,
        elements: vec![step],
        witness: Witness { run, ..Witness::default() },
        details: Details::Resource(name.clone()),
    };
    let kept = kept.ok().flatten().map(|run| {
        let mut steps = run.iter().rev().filter_map(|&t| workflow.step_element(t));
        let step = steps.find(|step| resource.acquire.contains(step)).unwrap_or(resource.acquire[0]);
        let message = format!(
            "A case can end without returning \"{name}\", which it takes in {}.",
            workflow.mention(step)
        );
        warning(Rule::UnreturnedResource, message, step, run)
    });
    let vain = vain.ok().flatten().and_then(|run| {
        let step = visible_step(workflow, *run.last()?);
        let message = format!(
            "{} can return \"{name}\" without holding it, which adds a unit.",
            workflow.mention(step)
        );
        Some(warning(Rule::UnheldResource, message, step, run))
    });
    kept.into_iter().chain(vain).collect()
}
