//! A timed net, prepared for one deadline.

use std::cell::OnceCell;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::{Id, IdVec, Rows};
use flowproof_model::{Deadline, ElementId};
use flowproof_net::{PlaceId, Tokens};

use super::wto::ranks;
use crate::behaviour::occurrences::Occurrences;
use crate::time::{Phase, Step, StepId, TimedNet};

/// How many tokens more than the net is written with may gather on a place.
const SPARE_TOKENS: Tokens = 256;

pub(super) struct Course {
    /// Without the arcs to places that make no difference, such as ends.
    pub net: TimedNet,
    /// Whether the deadline runs from the start of the case.
    pub from_start: bool,
    /// Whether it runs to the end of the case.
    pub to_end: bool,
    pub is_from: IdVec<StepId, bool>,
    pub is_to: IdVec<StepId, bool>,
    /// The steps that are one or the other.
    pub visible: Vec<StepId>,
    /// For each step, those that wipe out all that it does: firing it before one of them changes nothing.
    pub absorbers: Rows<StepId, StepId>,
    pub absorbs_any: IdVec<StepId, bool>,
    /// An order in which a run can be explored branch by branch.
    pub rank: IdVec<StepId, u32>,
    pub max_tokens: Tokens,
    /// For each place, whether each step can lead to one that tests it.
    leading: IdVec<PlaceId, OnceCell<Vec<bool>>>,
}

impl Course {
    pub fn new(
        net: &TimedNet,
        occurrences: &Occurrences<'_>,
        deadline: &Deadline,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let completing = |elements: &[ElementId]| -> IdVec<StepId, bool> {
            let steps = net.completing(occurrences, elements);
            net.steps.ids().map(|step| steps.binary_search(&step).is_ok()).collect()
        };
        let (is_from, is_to) = (completing(&deadline.from), completing(&deadline.to));
        let matters = |place| net.decides_ending(place) || net.testers(place).next().is_some();
        let mut stripped = net.clone();
        for step in stripped.steps.as_mut_slice() {
            step.gives.retain(|arc| matters(arc.place));
            step.resets.retain(|&place| matters(place));
        }
        stripped.index();
        let (net, places) = (stripped, net.busy.len());
        let weights = net.steps.iter().flat_map(|step| &step.gives).map(|arc| arc.weight);
        let most = weights.chain(net.initial.entries().iter().map(|it| it.1)).max().unwrap_or(0);
        let mut course = Self {
            from_start: deadline.from.is_empty(),
            to_end: deadline.to.is_empty(),
            visible: net.steps.ids().filter(|&step| is_from[step] || is_to[step]).collect(),
            is_from,
            is_to,
            absorbers: Rows::default(),
            absorbs_any: IdVec::filled(net.steps.len(), false),
            rank: ranks(&net),
            max_tokens: most.saturating_mul(2).saturating_add(SPARE_TOKENS),
            leading: IdVec::filled(places, OnceCell::new()),
            net,
        };
        course.absorbers = course.find_absorbers(budget)?;
        course.absorbers.items().iter().for_each(|&step| course.absorbs_any[step] = true);
        Ok(course)
    }

    pub fn is_visible(&self, step: StepId) -> bool {
        self.is_from[step] || self.is_to[step]
    }

    pub fn absorbs(&self, canceller: StepId, step: StepId) -> bool {
        self.absorbers[step].binary_search(&canceller).is_ok()
    }

    fn find_absorbers(&self, budget: &Budget) -> Result<Rows<StepId, StepId>, Exhausted> {
        let steps = &self.net.steps;
        let (mut pairs, mut wiped_by) = (Vec::new(), IdVec::filled(self.net.busy.len(), None));
        let cancellers = steps.entries().filter(|(_, it)| it.phase != Phase::Excess && !it.resets.is_empty());
        for (id, canceller) in cancellers {
            budget.poll(0, size_of_val(&pairs[..]))?;
            // Whoever looks at such a place is stopped too, or can be given a new time without harm.
            let is_unharmed = |it| it != id && (steps[it].is_instant() || disables(canceller, &steps[it]));
            for &place in canceller.resets.iter().filter(|&&it| self.net.testers(it).all(is_unharmed)) {
                wiped_by[place] = Some(id);
            }
            let mut inside: Vec<_> =
                canceller.resets.iter().flat_map(|&it| &self.net.wanting[it]).copied().collect();
            inside.sort_unstable();
            inside.dedup();
            inside.retain(|&it| {
                let step = &steps[it];
                it != id
                    && !self.is_visible(it)
                    && step.phase != Phase::Excess
                    && step.written().all(|place| wiped_by[place] == Some(id))
                    && disables(canceller, step)
            });
            pairs.extend(inside.into_iter().map(|step| (step, id)));
        }
        Ok(Rows::grouped(steps.len(), pairs.iter().copied()))
    }

    /// Whether `step` tests `place`, or firing it can lead to a step that does.
    pub fn leads_to(&self, step: StepId, place: PlaceId) -> bool {
        self.leading[place].get_or_init(|| self.before(self.net.testers(place).collect()))[step.index()]
    }

    fn before(&self, mut pending: Vec<StepId>) -> Vec<bool> {
        let steps = &self.net.steps;
        let mut found = vec![false; steps.len()];
        pending.iter().for_each(|step| found[step.index()] = true);
        while let Some(later) = pending.pop() {
            for (place, weight) in steps[later].terms() {
                for &earlier in &self.net.writers[place] {
                    let step = &steps[earlier];
                    let gives = || step.gives.iter().any(|arc| arc.place == place);
                    if !found[earlier.index()]
                        && if weight > 0 { gives() } else { !disables(step, &steps[later]) }
                    {
                        found[earlier.index()] = true;
                        pending.push(earlier);
                    }
                }
            }
        }
        found
    }
}

/// Whether `canceller` empties a place that `step` needs.
fn disables(canceller: &Step, step: &Step) -> bool {
    step.tests.iter().filter(|test| test.at_least > 0).any(|test| {
        test.terms.iter().all(|&(place, weight)| weight < 0 || canceller.resets.binary_search(&place).is_ok())
    })
}
