//! The active triples from High to Low in the IFnet.

use std::collections::BTreeMap;

use flowproof_budget::Budget;
use flowproof_index::IdVec;
use flowproof_model::{ElementId, Influence, Instance, Resource, Triple, Workflow};
use flowproof_net::TransitionId;

use crate::behaviour::ifnet::IfNet;
use crate::interference::triples::{Activity, Decider};

/// A triple in the user's terms. Many of the net's may be one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Clash {
    /// Its index among the resources.
    pub resource: usize,
    /// Conflicts sort first: a resource is held before it is returned.
    pub is_causal: bool,
    pub high: ElementId,
    pub low: ElementId,
}

/// What was found.
pub(super) struct Contention {
    /// Each clash, with a run of both cases if that was asked for.
    pub active: BTreeMap<Clash, Vec<(Instance, TransitionId)>>,
    /// Why there may be more.
    pub undecided: Option<String>,
    pub assumption: Option<String>,
}

/// Decides the `wanted` clashes between two cases of `workflow` that share `resources`.
pub(super) fn decide(
    workflow: &Workflow,
    resources: &[Resource],
    wanted: impl Fn(&Clash) -> bool,
    with_runs: bool,
    budget: &Budget,
) -> Contention {
    let ifnet = IfNet::two_cases(workflow, resources);
    let no_declassifiers = IdVec::filled(ifnet.origins.len(), false);
    let mut decider = match Decider::new(&ifnet.workflow, &no_declassifiers, None, budget) {
        Ok(decider) => decider,
        Err(reason) => {
            return Contention { active: BTreeMap::new(), undecided: Some(reason), assumption: None };
        }
    };
    let clash = |triple: &Triple| {
        let resource = ifnet.resources.binary_search(&triple.place).ok()?;
        let [high, low] = [triple.high, triple.low].map(|t| ifnet.origins[t]);
        let clash = Clash {
            resource,
            is_causal: triple.kind == Influence::Causal,
            high: visible_step(workflow, high.transition),
            low: visible_step(workflow, low.transition),
        };
        ((high.case, low.case) == (Instance::High, Instance::Low) && wanted(&clash)).then_some(clash)
    };
    let active = |decider: &Decider<'_>| -> BTreeMap<Clash, usize> {
        decider.indices(Activity::Active).filter_map(|at| Some((clash(&decider.triples[at])?, at))).collect()
    };
    let decided = decider.decide(|decider, open| {
        let known = active(decider);
        open.retain(|&at| clash(&decider.triples[at]).is_some_and(|clash| !known.contains_key(&clash)));
    });
    let run = |at: usize| {
        let triple = decider.triples[at];
        let shown = with_runs.then(|| decider.demonstrate(at))??;
        let high = Vec::from_iter((triple.kind == Influence::Causal).then_some(triple.high));
        let run = [&shown.before[..], &high, &shown.between, &[triple.low]].concat();
        ifnet.workflow.net.replay(&run).ok()?;
        Some(ifnet.steps(&run).collect())
    };
    Contention {
        active: active(&decider)
            .into_iter()
            .map(|(clash, at)| (clash, run(at).unwrap_or_default()))
            .collect(),
        undecided: decided.err(),
        assumption: decider.assumption(),
    }
}

/// The task or event that `t` is part of. The glue that ends a subprocess is known by the place that it empties.
pub(super) fn visible_step(workflow: &Workflow, t: TransitionId) -> ElementId {
    workflow.step_element(t).unwrap_or_else(|| workflow.places[workflow.net.inputs(t)[0].place].element)
}
