//! Triples on a decision diagram of all reachable markings. One closure serves all triples with the same `high`.

use flowproof_budget::Budget;
use flowproof_index::IdVec;
use flowproof_model::{Influence, Policy, Triple, Workflow};
use flowproof_net::symbolic::{Forest, Set, Space, Step};
use flowproof_net::{Allowance, GaveUp, PlaceId};

use super::query::{Queries, probe_on_safe_place};
use super::structure::is_void_if_safe;
use super::{Activity, Capacity, potential, threshold, writes};
use crate::interference::labelling::Labelling;

/// Every potential triple, decided on a diagram and by no other argument, as a cross-check. A triple stays open
/// if its place can hold two tokens and its `high` changes a place that some step resets.
pub fn by_diagram_alone(
    workflow: &Workflow,
    policy: &Policy,
    budget: &Budget,
) -> Result<Vec<(Triple, Activity)>, GaveUp> {
    let declassifiers = Labelling::new(workflow, policy).declassifiers();
    let triples = potential(workflow, &declassifiers, budget)?;
    let queries = Queries { net: &workflow.net, declassifiers: &declassifiers, capped: Vec::new() };
    let (all, mut activities) = (Vec::from_iter(0..triples.len()), vec![Activity::Open; triples.len()]);
    Survey::new(&queries, Allowance::all(budget))?.decide(&triples, &all, &mut activities)?;
    Ok(triples.into_iter().zip(activities).collect())
}

pub(super) struct Survey<'a> {
    queries: &'a Queries<'a>,
    space: Space<'a>,
    pub capacities: IdVec<PlaceId, Capacity>,
}

impl<'a> Survey<'a> {
    pub fn new(queries: &'a Queries<'a>, allowance: Allowance<'a>) -> Result<Self, GaveUp> {
        let space = Space::explore(queries.net, |t, _| Step::of(&queries.capped_arcs(t)), allowance)?;
        let maxima = space.forest.maxima(space.reachable);
        let capacities = maxima.iter().map(|&most| if most > 1 { Capacity::More } else { Capacity::One });
        Ok(Self { queries, capacities: capacities.collect(), space })
    }

    /// Sets the `activities` of the `triples` at `indices`, as far as the allowance goes.
    pub fn decide(
        &mut self,
        triples: &[Triple],
        indices: &[usize],
        activities: &mut [Activity],
    ) -> Result<(), GaveUp> {
        let is_safe = |triple: &Triple| self.capacities[triple.place] == Capacity::One;
        let key = |triple: &Triple| {
            (is_safe(triple).then_some((triple.place, triple.kind, triple.inhibitor)), triple.high)
        };
        let mut keyed: Vec<_> = indices.iter().map(|&index| (key(&triples[index]), index)).collect();
        keyed.sort_unstable();
        for alike in keyed.chunk_by(|a, b| a.0 == b.0) {
            let group: Vec<Triple> = alike.iter().map(|&(_, index)| triples[index]).collect();
            let active = match alike[0].0.0 {
                Some(_) => self.on_safe_place(&group)?,
                None => self.on_any_place(&group)?,
            };
            for (&(_, index), active) in alike.iter().zip(active) {
                activities[index] = if active { Activity::Active } else { Activity::Inactive };
            }
            self.space.forest.tidy();
        }
        Ok(())
    }

    /// Whether each of `triples`, which differ only in `low`, is active.
    fn on_safe_place(&mut self, triples: &[Triple]) -> Result<Vec<bool>, GaveUp> {
        let (Queries { net, declassifiers, .. }, model) = (self.queries, &triples[0]);
        let Space { forest, steps, reachable, .. } = &mut self.space;
        let probe = forest.step(Step::of(&probe_on_safe_place(net, model)));
        let allowed = net.transitions().filter(|&t| !declassifiers[t] && !writes(net, t, model));
        let (allowed, start) = (forest.group(allowed.map(|t| steps[t])), forest.image(*reachable, probe)?);
        let later = forest.closure(start, allowed)?;
        let is_active = |triple| {
            Ok(!is_void_if_safe(net, triple) && forest.meets(later, Step::testing(net, triple.low))?)
        };
        triples.iter().map(is_active).collect()
    }

    /// Whether each of `triples`, which share their `high`, is active; nothing if the diagram cannot tell.
    ///
    /// The two sides differ by the effect of `high` whatever fires on both, so the side without it stands for both.
    fn on_any_place(&mut self, triples: &[Triple]) -> Result<Vec<bool>, GaveUp> {
        let (Queries { net, declassifiers, capped }, high) = (self.queries, triples[0].high);
        let extra = |place| i64::from(net.gives(high, place)) - i64::from(net.takes(high, place));
        let changed = || net.places().filter(|&place| extra(place) != 0);
        if !net.resets(high).is_empty() || changed().any(|place| !net.resetters(place).is_empty()) {
            return Ok(Vec::new());
        }
        let Space { forest, reachable, .. } = &mut self.space;
        let shown_in = |forest: &mut Forest<'_>, set: Set, triple: &Triple| -> Result<bool, GaveUp> {
            let is_causal = triple.kind == Influence::Causal;
            let limit = i64::from(threshold(net, triple)) - if is_causal { 0 } else { extra(triple.place) };
            let blocking = if triple.inhibitor { limit..i64::MAX } else { 0..limit };
            let blocked = forest.select(set, Step::default().when(triple.place, blocking))?;
            let side = |place| if is_causal { extra(place) } else { 0 };
            forest.meets(blocked, Step::default().when_enabled(&net.arcs(triple.low), side))
        };
        // Most active triples need no sequence, and most inactive ones would make a side unreachable.
        let start = forest.select(*reachable, Step::testing(net, high))?;
        let shift =
            forest.step(changed().fold(Step::default(), |step, place| step.adding(place, extra(place))));
        let (mut active, mut later) = (Vec::new(), None);
        for triple in triples {
            if shown_in(forest, start, triple)? {
                active.push(true);
                continue;
            }
            let pairs =
                if capped.is_empty() { forest.preimage(*reachable, shift, *reachable)? } else { *reachable };
            if !shown_in(forest, pairs, triple)? {
                active.push(false);
                continue;
            }
            if later.is_none() {
                let on_both = |t| Step::of(&self.queries.capped_arcs(t)).when_enabled(&net.arcs(t), extra);
                let steps = net.transitions().filter(|&t| !declassifiers[t]).map(|t| forest.step(on_both(t)));
                let steps: Vec<_> = steps.collect();
                let steps = forest.group(steps);
                later = Some(forest.closure(start, steps)?);
            }
            active.push(shown_in(forest, later.unwrap_or(start), triple)?);
        }
        Ok(active)
    }
}
