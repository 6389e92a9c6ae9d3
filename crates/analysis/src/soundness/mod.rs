//! Soundness: every case can end properly, and every task can take place.

pub mod buffers;
mod cause;
mod dead_tasks;
mod findings;
mod waits;

use flowproof_budget::Budget;
use flowproof_model::{Ending, Role, Workflow};
use flowproof_net::termination::{self, Limit, Outcome, Reductions, Requirements, Symptom};
use flowproof_net::{Allowance, IdVec, PlaceId, TransitionId};

use crate::Check;
pub use findings::pumped_places;

/// How many markings to spend on a search whose result is only a help.
const BRIEFLY: usize = 1000;

/// What is known of a workflow that can always end and keeps the limits of its places.
pub struct Proof {
    requirements: Requirements,
    fired: IdVec<TransitionId, bool>,
}

impl Proof {
    /// Whether `place` never holds two tokens.
    pub fn is_safe(&self, place: PlaceId) -> bool {
        self.requirements.limits[place] == Limit::One
    }

    /// Whether from every reachable marking some run empties `place`.
    pub fn always_drains(&self, place: PlaceId) -> bool {
        let finals = &self.requirements.finals;
        !finals.is_empty() && finals.iter().all(|pattern| pattern[place] == Some(0))
    }

    /// Whether `t` is known to fire in some run.
    pub fn fires(&self, t: TransitionId) -> bool {
        self.fired[t]
    }

    fn from(requirements: Requirements, outcome: Outcome) -> Option<Self> {
        outcome.holds().then_some(Self { requirements, fired: outcome.fired })
    }
}

/// What soundness demands of the net.
pub fn requirements(workflow: &Workflow) -> Requirements {
    let limit = |role| match role {
        Role::Buffer => Limit::Buffer,
        Role::Control | Role::End if workflow.ending != Ending::Never => Limit::One,
        _ => Limit::Bounded,
    };
    let at_end = |place| match workflow.places[place].role {
        Role::Control | Role::Counter => Some(0),
        Role::Resource => Some(workflow.net.initial()[place]),
        Role::End | Role::Memory | Role::Buffer => None,
    };
    Requirements {
        limits: workflow.places.iter().map(|place| limit(place.role)).collect(),
        finals: match &workflow.ending {
            Ending::ByRoles => vec![workflow.places.ids().map(at_end).collect()],
            Ending::Declared(markings) => {
                markings.iter().map(|marking| marking.iter().copied().map(Some).collect()).collect()
            }
            Ending::Never => Vec::new(),
        },
    }
}

/// The outcome for a workflow whose structure proves that it can always end. That leaves only what can fire, which a
/// short search tells exactly, and else walks tell in part.
fn by_structure(
    workflow: &Workflow,
    requirements: &Requirements,
    allowance: Allowance<'_>,
) -> Option<Outcome> {
    workflow.diagram.always_ends.then(|| {
        let mut outcome = termination::check(
            &workflow.net,
            requirements,
            Reductions::default(),
            allowance.at_most(BRIEFLY / 4),
        );
        if outcome.gave_up.take().is_some() {
            outcome.others_are_dead = false;
            dead_tasks::cover(workflow, &mut outcome.fired, allowance.budget);
        }
        outcome
    })
}

/// The proof, if it is cheap to get. Other analyses are much faster with it, and right without it.
pub fn quick_proof(workflow: &Workflow, budget: &Budget) -> Option<Proof> {
    if workflow.ending == Ending::Never {
        return None;
    }
    let requirements = requirements(workflow);
    let allowance = Allowance::all(budget).at_most(BRIEFLY + 16 * workflow.transitions.len());
    let outcome = by_structure(workflow, &requirements, allowance).unwrap_or_else(|| {
        termination::check(&workflow.net, &requirements, Reductions::default(), allowance)
    });
    Proof::from(requirements, outcome)
}

/// Adds the verdict on soundness to `check`.
pub fn check(workflow: &Workflow, allowance: Allowance<'_>, check: &mut Check) -> Option<Proof> {
    let requirements = requirements(workflow);
    let explored = match by_structure(workflow, &requirements, allowance) {
        Some(outcome) => buffers::Explored { outcome, assumption: None },
        None => buffers::explore(workflow, &requirements, allowance),
    };
    let (mut outcome, exact) = (explored.outcome, explored.assumption.is_none());
    check.assumptions.extend(explored.assumption);

    // The search stops at a second token, which may be only the start of an endless pile.
    let has = |wanted: fn(Symptom) -> bool| outcome.evidence.iter().any(|found| wanted(found.symptom));
    if has(|symptom| matches!(symptom, Symptom::Overflow(_))) && !has(|symptom| symptom == Symptom::Pump) {
        outcome.evidence.extend(termination::find_pump(&workflow.net, allowance.at_most(BRIEFLY)));
    }
    if findings::drop_doubtful(workflow, &requirements, &mut outcome.evidence) {
        let reason =
            "a case gets stuck with the number of instances that is assumed, but might not with more";
        let mut findings = findings::from_evidence(workflow, &requirements, &outcome.evidence);
        match findings.iter().any(|finding| finding.rule.is_error()) {
            true => check.sound = Some(false),
            false => check.undecided.push(format!("Soundness is undecided: {reason}.")),
        }
        check.findings.append(&mut findings);
        return None;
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
    check.findings.append(&mut findings);
    match open {
        Some(reason) if !flawed => check.undecided.push(format!("Soundness is undecided: {reason}.")),
        _ => check.sound = Some(!flawed),
    }
    Proof::from(requirements, outcome).filter(|_| exact)
}
