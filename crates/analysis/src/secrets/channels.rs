//! The four channels behind one question.

use std::cell::RefCell;

use flowproof_budget::Budget;
use flowproof_model::{Case, Channel, Conclusion, ElementId, Policy, Workflow};
use hashbrown::HashMap;

use super::imprints::Imprints;
use super::knowledge::Possible;
use super::order::Setting;
use super::stage::Stage;
use super::{Disclosed, Obstacle, Question, data, timing};
use crate::data::Propagation;
use crate::isolation::Unfolding;
use crate::time::{TimedNet, queueing};

/// What is prepared once for all secrets and observers of a workflow.
pub struct Channels<'a> {
    pub plain: Result<Setting, Obstacle>,
    /// The workflow unfolded over its resources, for one case and for two.
    pub contended: Vec<Result<Setting, Obstacle>>,
    /// `None` if the model has no data.
    pub propagation: Option<Result<Propagation<'a>, Obstacle>>,
    /// `None` if the policy has no durations.
    pub timed: Option<Result<TimedNet, Obstacle>>,
    pub budget: &'a Budget,
    workflow: &'a Workflow,
    policy: &'a Policy,
    imprints: RefCell<HashMap<Vec<ElementId>, Result<Imprints, Obstacle>>>,
}

/// All that the channels say to one question.
#[derive(Default)]
pub struct Answers {
    /// What is true of the secret in every case, if anything is.
    pub constant: Option<Conclusion>,
    pub disclosed: Vec<Disclosed>,
    pub open: Vec<(Channel, Obstacle)>,
}

/// What was prepared, or why it could not be.
pub fn ready<T>(prepared: &Result<T, Obstacle>) -> Result<&T, Obstacle> {
    prepared.as_ref().map_err(Obstacle::clone)
}

impl<'a> Channels<'a> {
    pub fn new(workflow: &'a Workflow, policy: &'a Policy, budget: &'a Budget) -> Self {
        let mut contended = Vec::new();
        if !policy.resources.is_empty() {
            let one = (Unfolding::one_case(workflow, &policy.resources), Case::High);
            let two = (Unfolding::two_cases(workflow, &policy.resources), Case::Low);
            contended.extend([one, two].map(|(unfolding, case)| Setting::contended(unfolding, case, budget)));
            contended
                .extend(queueing(workflow, &policy.resources).map(|reason| Err(Obstacle::Other(reason))));
        }
        let has_data = !workflow.diagram.accesses.is_empty();
        Self {
            plain: Stage::new(workflow, &[], budget).map(Setting::plain),
            contended,
            propagation: has_data.then(|| Ok(Propagation::new(workflow, policy, budget)?)),
            timed: policy.timing.has_durations().then(|| timing::net(workflow, policy)),
            budget,
            workflow,
            policy,
            imprints: RefCell::default(),
        }
    }

    /// What the secret that is made of `elements` leaves behind in data.
    pub fn imprints(
        &self,
        propagation: &Propagation<'_>,
        elements: &[ElementId],
    ) -> Result<Imprints, Obstacle> {
        let (model, plain) = ((self.workflow, self.policy), self.plain.as_ref().ok());
        let find = || Imprints::new(model, elements, (plain, propagation), self.budget);
        self.imprints.borrow_mut().entry(elements.to_vec()).or_insert_with(find).clone()
    }

    /// Adds what the answers rest on to `assumptions`.
    pub fn assume(&self, assumptions: &mut Vec<String>) {
        let mut own = Vec::from_iter(self.plain.iter().filter_map(|plain| plain.stage.assumption.clone()));
        own.extend(self.timed.iter().flatten().flat_map(|net| net.assumptions.clone()));
        own.push(String::from(match self.timed {
            None => "Time was not considered for secrets, since the policy has no [durations].",
            Some(_) => "For timing leaks, only the times between pairs of steps were compared, each at its completion.",
        }));
        let mut conditions =
            self.workflow.diagram.sequence_flows.iter().filter(|flow| flow.condition.is_some());
        if conditions.next().is_some_and(|first| conditions.any(|flow| flow.source != first.source)) {
            own.push(
                "For secrets, decisions count as independent: two with one condition may still differ."
                    .into(),
            );
        }
        own.retain(|assumption| !assumptions.contains(assumption));
        assumptions.append(&mut own);
    }

    pub fn ask(&self, question: &Question<'_>) -> Answers {
        let mut answers = Answers::default();
        let by_order = |setting| ready::<Setting>(setting)?.disclosures(question, self.budget);
        let by_choice = by_order(&self.plain).and_then(|(prior, found)| {
            answers.constant = if let Possible::Only(always) = prior { Some(always) } else { None };
            if prior == Possible::Neither { Err(Obstacle::NeverEnds) } else { Ok(found) }
        });
        answers.add(question, Channel::Choice, by_choice);
        let is_variable = answers.constant.is_none();
        for setting in self.contended.iter().filter(|_| is_variable) {
            answers.add(question, Channel::Contention, by_order(setting).map(|(_, found)| found));
        }
        if let Some(propagation) = &self.propagation {
            let found = ready(propagation).and_then(|it| data::disclosures(self, it, question));
            answers.add(question, Channel::Data, found);
        }
        if let Some(net) = self.timed.as_ref().filter(|_| is_variable) {
            let found = ready(net)
                .and_then(|net| timing::disclosures(ready(&self.plain)?, net, question, self.budget));
            answers.add(question, Channel::Timing, found);
        }
        answers
    }
}

impl Answers {
    /// Keeps one finding for each channel and conclusion, and all that is accepted.
    fn add(&mut self, question: &Question<'_>, channel: Channel, found: Result<Vec<Disclosed>, Obstacle>) {
        for new in found.unwrap_or_else(|obstacle| {
            self.open.push((channel, obstacle));
            Vec::new()
        }) {
            let is_open = |it: &Disclosed| question.excuse(it).is_none();
            let is_twin =
                |it: &Disclosed| (it.channel, it.conclusion) == (channel, new.conclusion) && is_open(it);
            if !is_open(&new) || !self.disclosed.iter().any(is_twin) {
                self.disclosed.push(new);
            }
        }
    }
}
