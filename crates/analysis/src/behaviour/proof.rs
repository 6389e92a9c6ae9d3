//! What soundness demands of a net, and the proof of it that other analyses lean on.

use flowproof_budget::Budget;
use flowproof_index::IdVec;
use flowproof_model::{ElementId, Ending, Role, Workflow};
use flowproof_net::termination::{self, Limit, Outcome, Reductions, Requirements};
use flowproof_net::{Allowance, PlaceId, TransitionId, Walk};

/// How many markings to spend on a search whose result is only a help.
pub const BRIEFLY: usize = 1000;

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

    /// The proof, if `outcome` is one.
    pub fn from(requirements: Requirements, outcome: Outcome) -> Option<Self> {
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
pub fn by_structure(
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
            cover(workflow, &mut outcome.fired, allowance.budget);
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

/// Adds to `fired` what some walks fire. Each step is the one taken least so far, but one that fails or cancels
/// goes last, since it keeps other tasks from taking place.
fn cover(workflow: &Workflow, fired: &mut IdVec<TransitionId, bool>, budget: &Budget) {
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
