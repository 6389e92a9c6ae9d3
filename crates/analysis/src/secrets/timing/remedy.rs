//! The delay that closes a timing leak: a step is held back until the latest moment at which it could be ready.

use flowproof_budget::Budget;
use flowproof_index::{Id, distinct};
use flowproof_model::{
    DeadlineId, Duration, Element, ElementId, ElementKind, Interval, Place, Policy, Remedy, Role, Sighting,
    Transition, Workflow,
};
use flowproof_net::{Arcs, PlaceId, TransitionId};

use super::runs::Runs;
use crate::behaviour::occurrences::Occurrences;
use crate::deadlines;
use crate::secrets::order::Setting;
use crate::secrets::sight::{Sight, starts};
use crate::secrets::stage::{Stage, net_of};
use crate::secrets::{Question, ties, timing};
use crate::time::{TimedNet, subject};

/// The most steps that are tried.
const MAX_CANDIDATES: usize = 12;

pub struct Finder<'a> {
    net: &'a TimedNet,
    question: &'a Question<'a>,
    budget: &'a Budget,
    /// The steps that were tried, each with the one from which its delay counts.
    tried: Vec<(ElementId, ElementId)>,
}

impl<'a> Finder<'a> {
    pub fn new(net: &'a TimedNet, question: &'a Question<'a>, budget: &'a Budget) -> Self {
        Self { net, question, budget, tried: Vec::new() }
    }

    /// Tries the steps of `run` from the sighting `from` on, those that the observer does not see first.
    pub fn find(&mut self, run: &[TransitionId], from: Sighting, to: Sighting) -> Option<Remedy> {
        let Question { workflow, sight, occurs, .. } = self.question;
        let is =
            |t: TransitionId, sighting| sight.signs[t].is_some_and(|sign| sight.sightings[sign] == sighting);
        let start = run.iter().position(|&t| is(t, from))?;
        let start = run.iter().position(|&t| occurs[t]).map_or(start, |secret| secret.max(start));
        let between = &run[start + 1..];
        let between = &between[..between.iter().position(|&t| is(t, to)).map_or(between.len(), |at| at + 1)];
        let mut steps: Vec<_> =
            between.iter().filter_map(|&t| Some((subject(workflow, t)?, sight.signs[t]))).collect();
        steps.sort_by_key(|&(step, sign)| {
            let Element { kind, name, .. } = &workflow.elements[step];
            (sign.is_some(), *kind != ElementKind::Task, name.is_none())
        });
        let (after, known) = (from.step()?, self.tried.len());
        let mut candidates = distinct(steps.into_iter().map(|it| (it.0, after)));
        candidates.retain(|it| !self.tried.contains(it));
        self.tried.extend(candidates.into_iter().take(MAX_CANDIDATES));
        self.tried[known..].iter().find_map(|&(step, after)| self.try_holding(step, after))
    }

    fn try_holding(&self, step: ElementId, after: ElementId) -> Option<Remedy> {
        let Question { workflow, policy, secret, .. } = *self.question;
        let not_before = Runs::new(self.net, self.question, self.budget).latest_start(after, step).ok()??;
        let (padded, held, running) = hold(workflow, policy, step, after, not_before);
        let sight = Sight::new(&padded, &secret.observer);
        let question = Question::new(&padded, &held, secret, &sight);
        let tied = ties::tie(&padded, self.budget).ok()?;
        let is_interruptible = !starts(&padded, &secret.elements).is_empty();
        for model in [&padded].into_iter().chain(tied.as_ref().map(|it| &it.workflow)) {
            let plain = Setting::plain(Stage::new(model, &[], self.budget).ok()?);
            // A case that is over without `step` must not seem to last until the delay has passed.
            let net = TimedNet { hold: Some(running), ..timing::net(model, &held).ok()? };
            for started in [false].into_iter().chain(is_interruptible.then_some(true)) {
                if timing::leak(&plain, &net, &question.read(started), self.budget).ok()?.is_some() {
                    return None;
                }
            }
        }
        let count = policy.timing.deadlines.len();
        let [before, now] =
            [(workflow, policy), (&padded, &held)].map(|it| deadlines::check(it.0, it.1, self.budget).spans);
        let is_broken = |at: &DeadlineId| before[at.index()].is_met() && !now[at.index()].is_met();
        let breaks = (before.len() == count && now.len() == count)
            .then(|| policy.timing.deadlines.ids().filter(is_broken).collect());
        Some(Remedy { step, after, not_before, breaks })
    }
}

/// The workflow and policy in which `step` cannot begin until `delay` has passed since `after`, and the
/// place that is marked meanwhile.
fn hold(
    workflow: &Workflow,
    policy: &Policy,
    step: ElementId,
    after: ElementId,
    delay: Duration,
) -> (Workflow, Policy, PlaceId) {
    let (mut padded, mut policy, occurrences) =
        (workflow.clone(), policy.clone(), Occurrences::new(workflow));
    let model = &workflow.elements[step];
    let element = padded.elements.push(Element { kind: ElementKind::IntermediateEvent, ..model.clone() });
    let mut initial = workflow.net.initial().clone();
    let running = initial.push(0);
    padded.places.push(Place { element, role: Role::Control });
    let mut arcs: Vec<Arcs> = workflow.net.transitions().map(|t| workflow.net.arcs(t)).collect();
    for t in occurrences.ends(after) {
        arcs[t.index()].resets.push(running);
        arcs[t.index()].outputs.push(running.into());
    }
    occurrences.beginnings(step).into_iter().for_each(|t| arcs[t.index()].inhibitors.push(running.into()));
    arcs.push(Arcs::moving([running], []));
    padded.transitions.push(Transition {
        element: Some(element),
        task: None,
        leads_to: Vec::new(),
        tempo: Default::default(),
    });
    padded.net = net_of(&initial, arcs);
    padded.diagram.always_ends = false;
    policy.timing.durations.push((element, Interval::exactly(delay)));
    (padded, policy, running)
}
