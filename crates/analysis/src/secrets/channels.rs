//! The four channels behind one question.

use std::cell::RefCell;

use flowproof_budget::Budget;
use flowproof_model::{Channel, Conclusion, ElementId, Grounds, Policy, Workflow};
use hashbrown::HashMap;

use super::imprints::Imprints;
use super::knowledge::Possible;
use super::order::Setting;
use super::sight::{Sight, starts};
use super::view::{Reading, View};
use super::{Disclosed, Obstacle, Question, counts, data, ties, timing};
use crate::data::Propagation;

/// A secret, by its elements, in one reading.
type Subject = (Vec<ElementId>, Reading);

/// What is prepared once for all secrets and observers of a workflow.
pub struct Channels<'a> {
    /// The workflow with all its runs.
    free: View,
    /// With those in which decisions agree that test one condition, if it has such, and those decisions.
    tied: Option<(View, Vec<ElementId>)>,
    /// `None` if the model has no data.
    pub propagation: Option<Result<Propagation<'a>, Obstacle>>,
    pub budget: &'a Budget,
    workflow: &'a Workflow,
    policy: &'a Policy,
    imprints: RefCell<HashMap<Subject, Result<Imprints, Obstacle>>>,
}

/// All that the channels say to one question.
#[derive(Default)]
pub struct Answers {
    /// What is true of the secret in every case, if anything is.
    pub constant: Option<Conclusion>,
    pub disclosed: Vec<(Reading, Disclosed)>,
    pub open: Vec<(Channel, Obstacle)>,
}

/// What was prepared, or why it could not be.
pub fn ready<T>(prepared: &Result<T, Obstacle>) -> Result<&T, Obstacle> {
    prepared.as_ref().map_err(Obstacle::clone)
}

impl<'a> Channels<'a> {
    pub fn new(workflow: &'a Workflow, policy: &'a Policy, budget: &'a Budget) -> Self {
        let tied = match ties::tie(workflow, budget) {
            Ok(tied) => tied.map(|it| (View::new(&it.workflow, policy, budget), it.decisions)),
            Err(limit) => Some((View::blocked(limit.into()), Vec::new())),
        };
        let has_data = !workflow.diagram.accesses.is_empty();
        Self {
            free: View::new(workflow, policy, budget),
            tied,
            propagation: has_data.then(|| Ok(Propagation::new(workflow, policy, budget)?)),
            budget,
            workflow,
            policy,
            imprints: RefCell::default(),
        }
    }

    /// The readings of the secret that is made of `elements`, the plain one first.
    pub fn readings(&self, elements: &[ElementId]) -> Vec<Reading> {
        let is_interruptible = !starts(self.workflow, elements).is_empty();
        let all = [(false, false), (false, true), (true, false), (true, true)];
        let all = all.into_iter().map(|(tied, started)| Reading { tied, started });
        all.filter(|it| (!it.tied || self.tied.is_some()) && (!it.started || is_interruptible)).collect()
    }

    pub fn view(&self, reading: Reading) -> &View {
        self.tied.as_ref().filter(|_| reading.tied).map_or(&self.free, |it| &it.0)
    }

    /// Whether all finished runs agree on the secret of `question`, in every reading.
    pub fn is_constant(&self, question: &Question<'_>) -> bool {
        self.readings(&question.secret.elements).iter().filter(|it| !it.tied).all(|reading| {
            let question = question.read(reading.started);
            ready(&self.free.plain).and_then(|plain| plain.is_constant(&question, self.budget)) == Ok(true)
        })
    }

    /// What the secret that is made of `elements` leaves behind in data.
    pub fn imprints(
        &self,
        propagation: &Propagation<'_>,
        elements: &[ElementId],
        reading: Reading,
    ) -> Result<Imprints, Obstacle> {
        let (model, plain) = ((self.workflow, self.policy), self.view(reading).plain.as_ref().ok());
        let find = || Imprints::new(model, (elements, reading.started), (plain, propagation), self.budget);
        self.imprints.borrow_mut().entry((elements.to_vec(), reading)).or_insert_with(find).clone()
    }

    /// Why `sight` may tell something that no channel has found, if it may.
    pub fn doubt(&self, sight: &Sight) -> Option<(Channel, Obstacle)> {
        counts::doubt(self.workflow, sight, self.free.timed.is_some())
    }

    /// Adds what the answers rest on to `assumptions`.
    pub fn assume(&self, assumptions: &mut Vec<String>) {
        let View { plain, timed, .. } = &self.free;
        let mut own = Vec::from_iter(plain.iter().filter_map(|plain| plain.stage.assumption.clone()));
        own.extend(timed.iter().flatten().flat_map(|net| net.assumptions.clone()));
        own.push(String::from(match timed {
            None => "Time was not considered for secrets, since the policy has no [durations].",
            Some(_) => "For timing leaks, only the times between pairs of steps were compared, each at its completion.",
        }));
        let diagram = &self.workflow.diagram;
        let flows = diagram.sequence_flows.iter().chain(&diagram.guarded_branches);
        let mut conditions = flows.filter(|flow| flow.condition.is_some());
        if conditions.next().is_some_and(|first| conditions.any(|flow| flow.source != first.source)) {
            own.push(
                "For secrets, decisions count as independent unless they test the same condition.".into(),
            );
        }
        own.retain(|assumption| !assumptions.contains(assumption));
        assumptions.append(&mut own);
    }

    pub fn ask(&self, question: &Question<'_>) -> Answers {
        let (mut answers, mut varies) = (Answers::default(), false);
        for reading in self.readings(&question.secret.elements) {
            let constant = self.ask_in(reading, &question.read(reading.started), &mut answers);
            varies |= constant.is_none() && !reading.tied;
            answers.constant = answers.constant.or(constant).filter(|_| !varies);
        }
        if let Some((_, decisions)) = &self.tied {
            let names = self.workflow.mention_all(decisions);
            for (_, disclosed) in answers.disclosed.iter_mut().filter(|it| it.0.tied) {
                disclosed.reason += &format!(", given that {names} agree where they test the same condition");
            }
        }
        if varies && answers.disclosed.iter().all(|it| question.excuse(&it.1).is_some()) {
            let is_timed = self.free.timed.is_some() && question.secret.waiver(Channel::Timing).is_none();
            answers.open.extend(counts::doubt(self.workflow, question.sight, is_timed));
        }
        answers.share_remedy(question);
        answers
    }

    /// Gives what is true of the secret in every case, if anything is.
    fn ask_in(&self, reading: Reading, question: &Question<'_>, answers: &mut Answers) -> Option<Conclusion> {
        let (view, mut constant) = (self.view(reading), None);
        let mut add = |channel, find: &mut dyn FnMut() -> _| answers.add(question, (reading, channel), find);
        let by_order = |setting| ready::<Setting>(setting)?.disclosures(question, self.budget);
        let is_asked = |channel| question.secret.waiver(channel).is_none();
        // The other channels leave to this one what the order tells, so it is decided even if it is accepted.
        add(Channel::Choice, &mut || {
            let (prior, found) = by_order(&view.plain)?;
            constant = if let Possible::Only(always) = prior { Some(always) } else { None };
            if prior == Possible::Neither && !reading.tied { Err(Obstacle::NeverEnds) } else { Ok(found) }
        });
        // A task that still waits for its resource has not started.
        for setting in view
            .contended
            .iter()
            .filter(|_| constant.is_none() && !reading.started && is_asked(Channel::Contention))
        {
            add(Channel::Contention, &mut || Ok(by_order(setting)?.1));
        }
        if let Some(propagation) = self.propagation.as_ref().filter(|_| is_asked(Channel::Data)) {
            add(Channel::Data, &mut || data::disclosures(self, ready(propagation)?, question, reading));
        }
        if let Some(net) = view.timed.as_ref().filter(|_| constant.is_none() && is_asked(Channel::Timing)) {
            let mut unfinished = None;
            add(Channel::Timing, &mut || {
                let net = ready(net)?;
                let found;
                (found, unfinished) = timing::disclosures(ready(&view.plain)?, net, question, self.budget)?;
                Ok(found)
            });
            answers.open.extend(unfinished.map(|obstacle| (Channel::Timing, obstacle)));
        }
        constant
    }
}

impl Answers {
    /// A remedy closes all timing leaks of the question, whichever of them it was found for.
    fn share_remedy(&mut self, question: &Question<'_>) {
        let open = self.disclosed.iter_mut().map(|it| &mut it.1).filter(|it| question.excuse(it).is_none());
        let gaps = Vec::from_iter(open.filter_map(|it| match &mut it.grounds {
            Grounds::Time(gap) => Some(gap),
            _ => None,
        }));
        let remedy = gaps.iter().find_map(|gap| gap.remedy.clone());
        gaps.into_iter().for_each(|gap| gap.remedy.clone_from(&remedy));
    }

    /// Keeps one finding for each channel and conclusion, and all that is accepted.
    fn add(
        &mut self,
        question: &Question<'_>,
        (reading, channel): (Reading, Channel),
        find: &mut dyn FnMut() -> Result<Vec<Disclosed>, Obstacle>,
    ) {
        let is_open = |it: &Disclosed| question.excuse(it).is_none();
        let findings = self.disclosed.iter().filter(|it| it.1.channel == channel && is_open(&it.1)).count();
        let is_settled = findings == Conclusion::BOTH.len() || self.open.iter().any(|it| it.0 == channel);
        if is_settled && reading != Reading::default() {
            return;
        }
        for new in find().unwrap_or_else(|obstacle| {
            self.open.push((channel, obstacle));
            Vec::new()
        }) {
            let is_twin = |(earlier, old): &(Reading, Disclosed)| {
                let is_repeated = *earlier != reading && old.seen.last() == new.seen.last();
                (old.channel, old.conclusion) == (channel, new.conclusion)
                    && (is_repeated || is_open(old) && is_open(&new))
            };
            if !self.disclosed.iter().any(is_twin) {
                self.disclosed.push((reading, new));
            }
        }
    }
}
