//! Soundness: every case can end properly, and every task can take place.

mod cause;
mod dead_tasks;
mod findings;
mod waits;

use flowproof_model::Workflow;
use flowproof_net::Allowance;
use flowproof_net::termination::{self, Symptom};

use crate::answer::Answer;
use crate::behaviour::buffers;
use crate::behaviour::proof::{BRIEFLY, Proof, by_structure, requirements};

/// Is it sound? The proof, if there is one, helps other questions.
pub fn check(workflow: &Workflow, allowance: Allowance<'_>) -> (Answer, Option<Proof>) {
    let mut answer = Answer::default();
    let requirements = requirements(workflow);
    let explored = match by_structure(workflow, &requirements, allowance) {
        Some(outcome) => buffers::Explored { outcome, assumption: None },
        None => buffers::explore(workflow, &requirements, allowance),
    };
    let (mut outcome, exact) = (explored.outcome, explored.assumption.is_none());
    answer.assumptions.extend(explored.assumption);

    // The search stops at a second token, which may be only the start of an endless pile.
    let has = |wanted: fn(Symptom) -> bool| outcome.evidence.iter().any(|found| wanted(found.symptom));
    if has(|symptom| matches!(symptom, Symptom::Overflow(_))) && !has(|symptom| symptom == Symptom::Pump) {
        outcome.evidence.extend(termination::find_pump(&workflow.net, allowance.at_most(BRIEFLY)));
    }
    if findings::drop_doubtful(workflow, &requirements, &mut outcome.evidence) {
        let reason =
            "a case gets stuck with the number of instances that is assumed, but might not with more";
        let mut findings = findings::from_evidence(workflow, &requirements, &outcome.evidence);
        if findings.iter().all(|finding| !finding.rule.is_error()) {
            answer.undecided.push(format!("Soundness is undecided: {reason}."));
        }
        answer.findings.append(&mut findings);
        return (answer, None);
    }
    let mut findings = findings::from_evidence(workflow, &requirements, &outcome.evidence);
    let mut open = outcome.gave_up.map(|reason| reason.to_string());
    if !outcome.holds() && open.is_none() && findings.iter().all(|finding| !finding.rule.is_error()) {
        open =
            Some("a flaw shows when messages beyond the bound are dropped, but not with all of them".into());
    }
    if outcome.holds() || outcome.others_are_dead {
        let (dead, gave_up) = dead_tasks::find(workflow, &mut outcome, allowance);
        findings.extend(findings::dead_tasks(workflow, &dead));
        open = open.or(gave_up.map(|reason| reason.to_string()));
    }

    let flawed = findings.iter().any(|finding| finding.rule.is_error());
    answer.findings.append(&mut findings);
    answer
        .undecided
        .extend(open.filter(|_| !flawed).map(|reason| format!("Soundness is undecided: {reason}.")));
    (answer, Proof::from(requirements, outcome).filter(|_| exact))
}
