//! Tasks that compete for tokens are chosen when they start, not by which would finish first.

use flowproof_index::{Id, IdVec, Rows};
use flowproof_model::{ElementKind, Interval, Resource, Role, Tempo};
use flowproof_net::{Arc, PlaceId, Tokens, TransitionId};

use hashbrown::HashMap;

use super::{Translator, own};
use crate::behaviour::ifnet::claims;
use crate::behaviour::occurrences::Occurrences;
use crate::time::instances::batched;
use crate::time::pace::Kind;
use crate::time::{Phase, Step, Test};

/// How many instances of one task run side by side, at most.
const MAX_INSTANCES: Tokens = 16;

impl Translator<'_> {
    /// Lets a task with a fixed number of parallel instances run them one by one, as `resources` become free.
    pub(super) fn unbatch(&mut self, resources: &[Resource], occurrences: &Occurrences<'_>) {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let count = |t: TransitionId| {
            let Tempo::Batch(tickets) = &workflow.transitions[t].tempo else { return None };
            let [due] = tickets[..] else { return None };
            let is_fixed = workflow.places[due].role == Role::Counter
                && workflow.place_element(due).kind == ElementKind::Task
                && workflow.transitions[t].element == Some(workflow.places[due].element);
            net.producers(due).iter().map(|&entry| net.gives(entry, due)).max().filter(|_| is_fixed)
        };
        for resource in resources {
            let (acquiring, releasing) = claims(resource, occurrences);
            let is_queue = acquiring.iter().any(|&t| batched(workflow, t).is_some());
            let users = acquiring.iter().map(|&t| (t, resource.capacity));
            for (t, most) in users.chain(releasing.iter().map(|&t| (t, Tokens::MAX))).filter(|_| is_queue) {
                if let Some(count) = count(t) {
                    let copies = self.copies.entry(t).or_insert(count);
                    *copies = most.min(*copies);
                }
            }
        }
        self.copies.retain(|_, copies| *copies <= MAX_INSTANCES);
    }

    /// Gives a [`Phase::Start`] to each task that has rivals or is among those `limited` by `[repeats]`.
    pub(super) fn claim(&mut self, limited: &[TransitionId]) {
        let net = &self.workflow.net;
        let plain = self.net.steps.clone();
        let bells = std::mem::take(&mut self.bells);
        let timed = |t| &plain[bells.get(&t).copied().unwrap_or(own(t))];
        let needs = |t| {
            let tests = timed(t).tests.iter().filter(|test| test.at_least > 0);
            tests.map(|test| Arc { place: test.terms[0].0, weight: test.at_least as Tokens })
        };
        let takes = |t, place| plain[own(t)].takes.iter().any(|arc: &Arc| arc.place == place);
        let pairs = net.transitions().flat_map(|t| needs(t).map(move |arc| (arc.place, t)));
        let wanting = Rows::grouped(self.net.busy.len(), pairs);
        let instances = self.instances();
        // For each transition: a place that it wants, a place that is marked while a rival has claimed it, how many.
        let mut claimed: IdVec<TransitionId, Vec<(PlaceId, PlaceId, Tokens)>> =
            IdVec::filled(self.paces.len(), Vec::new());
        let mut shared = HashMap::new();
        for t in net.transitions() {
            if self.paces[t].kind != Kind::Work {
                continue;
            }
            // The transitions for the values of a variable are one task, with one start.
            if let Some(&running) = bells.get(&t).and_then(|bell| shared.get(bell)) {
                self.net.steps[own(t)] = completion(&plain[own(t)], running);
                continue;
            }
            let (mut rivals, mut interrupters) = (Vec::new(), Vec::new());
            for need @ Arc { place, .. } in needs(t) {
                for &other in wanting[place].iter().filter(|&&other| other != t) {
                    let both_work = self.paces[other].kind == Kind::Work;
                    if !self.is_rival(t, other, place) {
                        interrupters.extend(takes(other, place).then_some(other));
                    } else if takes(other, place) || (both_work && takes(t, place)) {
                        rivals.push((other, need));
                    }
                }
                if place.index() < net.places().len() {
                    interrupters.extend(net.resetters(place));
                }
            }
            let is_counted = |arc: &Arc| {
                self.workflow.place_element(arc.place).kind == ElementKind::Place
                    && self.workflow.places[arc.place].role != Role::Control
            };
            let of_net =
                if !net.inputs(t).is_empty() && net.inputs(t).iter().all(is_counted) { instances } else { 1 };
            let copies = self.copies.get(&t).copied().unwrap_or(of_net);
            if rivals.is_empty() && copies == 1 && !limited.contains(&t) {
                continue;
            }
            if copies > 1 {
                rivals.extend(needs(t).map(|need| (t, need)));
            }
            if of_net > 1 {
                let note = format!("Each task has at most {copies} instances running at a time.");
                self.net.assumptions.extend((!self.net.assumptions.contains(&note)).then_some(note));
            }
            let mut earlier = Vec::new();
            for _ in 0..copies {
                let running = self.place(format!("{} running", self.label(t)), 0);
                self.split((timed(t), &plain[own(t)]), running, &earlier);
                if let Some(&bell) = bells.get(&t) {
                    self.net.steps[bell].tests.push(Test::holds(running.into()));
                    shared.insert(bell, running);
                }
                rivals
                    .iter()
                    .for_each(|&(other, need)| claimed[other].push((need.place, running, need.weight)));
                self.shadows.extend(interrupters.iter().map(|&other| (other, running)));
                earlier.push(running);
            }
        }
        for step in self.net.steps.as_mut_slice() {
            let completes = self.paces[step.transition].kind == Kind::Work && step.phase != Phase::Start;
            let claims = &claimed[step.transition];
            // A task that completes has made its own claim at its start.
            for test in step.tests.iter_mut().filter(|test| test.at_least > 0 && !completes) {
                let place = test.terms[0].0;
                let claims = claims.iter().filter(|claim| claim.0 == place);
                test.terms.extend(claims.map(|&(_, running, weight)| (running, -i64::from(weight))));
            }
        }
    }

    /// Adds a start and a completion that meet at `running`, which is the first free one after those `earlier`.
    /// The task starts when `timed` is enabled, and completes as `plain` does.
    fn split(&mut self, (timed, plain): (&Step, &Step), running: PlaceId, earlier: &[PlaceId]) {
        let mut tests = timed.tests.clone();
        tests.push(Test::lacks(running.into()));
        tests.extend(earlier.iter().map(|&place| Test::holds(place.into())));
        let (takes, resets, gives) = (Vec::new(), Vec::new(), vec![running.into()]);
        let (transition, delay) = (plain.transition, Interval::INSTANT);
        self.net.steps.push(Step { transition, phase: Phase::Start, delay, tests, takes, resets, gives });
        let completion = completion(plain, running);
        match earlier {
            [] => self.net.steps[own(transition)] = completion,
            _ => _ = self.net.steps.push(completion),
        }
    }

    /// Whether `other` must leave the token on `place` to `task` once that has started. Otherwise it interrupts.
    fn is_rival(&self, task: TransitionId, other: TransitionId, place: PlaceId) -> bool {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let is_open = place.index() >= workflow.places.len()
            || workflow.places[place].role != Role::Control
            || matches!(workflow.place_element(place).kind, ElementKind::Place | ElementKind::EventGateway);
        is_open
            || match self.paces[other].kind {
                Kind::Work => true,
                Kind::Instant => net.inputs(other).iter().all(|arc| net.takes(task, arc.place) > 0),
                Kind::Wait => false,
            }
    }

    /// A net that is written with several tokens runs a task as often at once as it has tokens for.
    fn instances(&self) -> Tokens {
        let net = &self.workflow.net;
        let given = |place| net.producers(place).iter().map(move |&t| net.gives(t, place));
        let counted = net.places().filter(|&it| matches!(self.workflow.places[it].role, Role::Counter));
        let most = counted.map(|place| given(place).fold(net.initial()[place], Tokens::saturating_add)).max();
        most.unwrap_or(1).clamp(1, MAX_INSTANCES)
    }
}

fn completion(plain: &Step, running: PlaceId) -> Step {
    let mut completion = plain.clone();
    completion.tests.push(Test::holds(running.into()));
    completion.takes.push(running.into());
    completion
}
