//! From a workflow and its policy to a [`TimedNet`].
//!
//! Each transition first becomes the step with its own index. The passes below add what a race of clocks alone
//! would get wrong.

use flowproof_index::{Id, IdVec, Rows, distinct};
use flowproof_model::{ElementKind, Interval, Policy, Repeats, Resource, Role, Tempo, Workflow};
use flowproof_net::{Arc, PlaceId, Tokens, TransitionId};
use hashbrown::HashMap;

use super::pace::{Kind, Pace, paces, subject};
use super::{Bag, Phase, Step, StepId, Test, TimedNet};
use crate::behaviour::occurrences::Occurrences;

mod claims;

impl TimedNet {
    /// The behaviour of `workflow` under the durations, repeats and resources of `policy`.
    pub fn new(workflow: &Workflow, policy: &Policy) -> Self {
        let mut initial = Bag::default();
        workflow.net.initial().entries().for_each(|(place, &tokens)| initial.set(place, tokens));
        let net = Self {
            steps: IdVec::new(),
            initial,
            missing: Vec::new(),
            assumptions: Vec::new(),
            unbatched: Vec::new(),
            added: Vec::new(),
            busy: workflow.places.iter().map(|it| matches!(it.role, Role::Control | Role::Counter)).collect(),
            ending: workflow.ending.clone(),
            hold: None,
            wanting: Rows::default(),
            hindered: Rows::default(),
            writers: Rows::default(),
        };
        let mut this = Translator {
            workflow,
            paces: paces(workflow, &policy.timing),
            net,
            shadows: Vec::new(),
            copies: HashMap::new(),
            bells: HashMap::new(),
        };
        let occurrences = Occurrences::new(workflow);
        this.unbatch(&policy.resources, &occurrences);
        this.net.steps = workflow.net.transitions().map(|t| this.plain(t)).collect();
        policy.resources.iter().for_each(|resource| this.share(resource, &occurrences));
        this.lapse();
        let openers = this.openers();
        this.ring();
        let begin = |it: &Repeats| it.elements.iter().flat_map(|&it| occurrences.beginnings(it)).collect();
        let limited: Vec<Vec<_>> = policy.timing.repeats.iter().map(begin).collect();
        this.claim(&limited.concat());
        this.open(&openers);
        for (repeats, beginnings) in policy.timing.repeats.iter().zip(&limited) {
            this.limit(repeats, beginnings, beginnings.iter().any(|&t| occurrences.fails(t)));
        }
        this.finish(&openers)
    }
}

struct Translator<'a> {
    workflow: &'a Workflow,
    paces: IdVec<TransitionId, Pace>,
    net: TimedNet,
    /// Each place that a transition empties because it takes away what the place is about.
    shadows: Vec<(TransitionId, PlaceId)>,
    /// How many instances of each task that queues for a resource can run side by side.
    copies: HashMap<TransitionId, Tokens>,
    /// The step that takes the time of each task which has a transition for each value and must claim a resource.
    bells: HashMap<TransitionId, StepId>,
}

fn own(t: TransitionId) -> StepId {
    StepId::from_index(t.index())
}

impl Translator<'_> {
    fn place(&mut self, meaning: String, tokens: Tokens) -> PlaceId {
        let place = self.net.busy.push(false);
        self.net.added.push(meaning);
        self.net.initial.set(place, tokens);
        place
    }

    fn label(&self, t: TransitionId) -> &str {
        subject(self.workflow, t).map_or("event", |it| self.workflow.elements[it].label())
    }

    fn plain(&self, t: TransitionId) -> Step {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let is_read = |&place: &PlaceId| {
            net.takes(t, place) == net.gives(t, place)
                && net.resets(t).binary_search(&place).is_err()
                && !self.renews(t, place)
        };
        let moved = |arcs: &[Arc]| arcs.iter().copied().filter(|arc| !is_read(&arc.place)).collect();
        let inhibitors = net.inhibitors(t).iter().copied().map(Test::lacks);
        let mut step = Step {
            transition: t,
            phase: Phase::Fire,
            delay: self.paces[t].delay(),
            tests: net.inputs(t).iter().copied().map(Test::holds).chain(inhibitors).collect(),
            takes: moved(net.inputs(t)),
            resets: net.resets(t).to_vec(),
            gives: moved(net.outputs(t)),
        };
        if let Tempo::Batch(tickets) = &workflow.transitions[t].tempo
            && !self.copies.contains_key(&t)
        {
            step.gives.retain(|arc| !tickets.contains(&arc.place));
            step.resets.extend(tickets);
        }
        step
    }

    /// Whether `t`, which takes a token from `place` and gives it back, does more than look at it: a task of a
    /// net holds it, and an event whose flow leads back to its own activity starts that afresh.
    fn renews(&self, t: TransitionId, place: PlaceId) -> bool {
        let (diagram, element) = (&self.workflow.diagram, self.workflow.places[place].element);
        let flows_back = || {
            let source = self.workflow.transitions[t].element;
            diagram.sequence_flows.iter().any(|flow| Some(flow.source) == source && flow.target == element)
        };
        match self.workflow.elements[element].kind {
            ElementKind::Place => self.paces[t].kind == Kind::Work,
            _ => !self.is_paced(t) && flows_back(),
        }
    }

    fn is_paced(&self, t: TransitionId) -> bool {
        self.workflow.diagram.pacing.binary_search_by_key(&t, |it| it.0).is_ok()
    }

    fn share(&mut self, resource: &Resource, occurrences: &Occurrences<'_>) {
        let place = self.place(format!("{} free", resource.name), resource.capacity);
        let (acquiring, releasing) = crate::behaviour::ifnet::claims(resource, occurrences);
        for t in acquiring {
            let step = &mut self.net.steps[own(t)];
            step.tests.push(Test::holds(place.into()));
            step.takes.push(place.into());
        }
        releasing.into_iter().for_each(|t| self.net.steps[own(t)].gives.push(place.into()));
    }

    /// An option is given up just when nothing else keeps a scope from ending.
    fn lapse(&mut self) {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let lapses: Vec<_> =
            net.transitions().filter(|&t| workflow.transitions[t].tempo == Tempo::Lapse).collect();
        let mut is_option = IdVec::filled(net.places().len(), false);
        lapses.iter().flat_map(|&t| self.net.steps[own(t)].drained()).for_each(|it| is_option[it] = true);
        for t in lapses {
            let step = self.net.steps[own(t)].clone();
            let waiting = distinct(step.takes.iter().flat_map(|arc| net.inhibited_by(arc.place)).copied());
            let mut ways = waiting.into_iter().map(|other| {
                let mut way = step.clone();
                way.tests.extend(net.inputs(other).iter().copied().map(Test::holds));
                let rest = net.inhibitors(other).iter().filter(|arc| !is_option[arc.place]);
                way.tests.extend(rest.copied().map(Test::lacks));
                way
            });
            self.net.steps[own(t)] = ways.next().unwrap_or_else(|| {
                let rest = net.places().filter(|&it| self.net.busy[it] && !is_option[it]);
                let rest = rest.map(|it| Test::lacks(it.into()));
                Step { tests: step.tests.iter().cloned().chain(rest).collect(), ..step.clone() }
            });
            ways.for_each(|way| _ = self.net.steps.push(way));
        }
    }

    /// The events of which one begins the case, if nothing happens before. The wait for it is no part of the case.
    fn openers(&self) -> Vec<TransitionId> {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let kind = |t| subject(workflow, t).map(|it| workflow.elements[it].kind);
        let is_glue = |&t: &TransitionId| {
            self.paces[t].kind == Kind::Instant
                && workflow.transitions[t].tempo != Tempo::Lapse
                && !matches!(kind(t), Some(ElementKind::StartEvent | ElementKind::SilentStep))
                && net.inputs(t).iter().all(|arc| net.consumers(arc.place).len() == 1)
        };
        let mut marking = net.initial().clone();
        for _ in 0..MAX_OPENING {
            let Some(t) = net.enabled(&marking).find(is_glue) else { break };
            net.fire(&mut marking, t);
        }
        let mut first: Vec<_> = net.enabled(&marking).collect();
        first.retain(|&t| workflow.transitions[t].tempo != Tempo::Lapse);
        let all_wait = first.iter().all(|&t| self.paces[t].kind == Kind::Wait);
        first.retain(|&t| {
            let is_unknown = workflow.transitions[t].tempo == Tempo::Awaited && self.paces[t].known.is_none();
            all_wait
                && (kind(t) == Some(ElementKind::StartEvent)
                    || (is_unknown && kind(t) == Some(ElementKind::Task)))
        });
        first
    }

    fn open(&mut self, openers: &[TransitionId]) {
        let net = &self.workflow.net;
        let busy = net.places().filter(|&it| self.net.busy[it]).map(|it| (it, 1));
        let is_running = Test { terms: busy.collect(), at_least: 1 };
        let unopened = (!openers.is_empty()).then(|| self.place("not begun".into(), 1));
        for id in self.net.steps.ids() {
            let (step, busy) = (&mut self.net.steps[id], &self.net.busy);
            let t = step.transition;
            if self.paces[t].kind != Kind::Wait || (step.is_instant() && !openers.contains(&t)) {
                continue;
            }
            let mut first = Step { delay: Interval::INSTANT, ..step.clone() };
            // The world need not start a process, and cannot once the case is over.
            if net.inputs(t).iter().all(|arc| !busy[arc.place] && net.initial()[arc.place] > 0) {
                step.tests.push(is_running.clone());
            }
            if let Some(unopened) = unopened.filter(|_| openers.contains(&t) && !step.is_instant()) {
                step.tests.push(Test::lacks(unopened.into()));
                first.tests.push(Test::holds(unopened.into()));
                first.takes.push(unopened.into());
                self.net.steps.push(first);
            } else if let Some(unopened) = unopened.filter(|_| openers.contains(&t)) {
                step.resets.push(unopened);
            }
        }
    }

    /// An event that starts an instance has a transition for each slot, and one clock for them all.
    /// So has a step with a transition for each value of a variable, which may change while it runs.
    fn ring(&mut self) {
        let (workflow, net, diagram) = (self.workflow, &self.workflow.net, &self.workflow.diagram);
        let is_value = |place| workflow.place_element(place).kind == ElementKind::DataObject;
        let mut bells = HashMap::new();
        for t in net.transitions() {
            let has_slots = self.paces[t].kind == Kind::Wait && self.is_paced(t);
            let has_values =
                self.paces[t].kind != Kind::Instant && net.inputs(t).iter().any(|arc| is_value(arc.place));
            if !has_slots && !has_values {
                continue;
            }
            // A task that acquires a resource must claim it first, as work does.
            let acquired =
                self.net.steps[own(t)].tests[net.inputs(t).len() + net.inhibitors(t).len()..].to_vec();
            let claims = self.paces[t].kind == Kind::Work && !acquired.is_empty();
            self.paces[t].kind = if claims { Kind::Work } else { Kind::Wait };
            let is_needed = |arc: &Arc| !diagram.only_paces(t, arc.place) && !is_value(arc.place);
            let needs = Vec::from_iter(net.inputs(t).iter().copied().filter(is_needed));
            let (rung, bell) =
                *bells.entry((subject(self.workflow, t), needs.clone())).or_insert_with(|| {
                    let rung = self.place(format!("{} due", self.label(t)), 0);
                    let tests =
                        needs.iter().copied().map(Test::holds).chain(acquired.into_iter().filter(|_| claims));
                    let tests = tests.chain([Test::lacks(rung.into())]).collect();
                    let (takes, resets, gives) = (Vec::new(), Vec::new(), vec![rung.into()]);
                    let delay = self.paces[t].delay();
                    let bell = self.net.steps.push(Step {
                        transition: t,
                        phase: Phase::Ring,
                        delay,
                        tests,
                        takes,
                        resets,
                        gives,
                    });
                    for &Arc { place, .. } in &needs {
                        let takers = net.consumers(place).iter().filter(|&&it| net.can_decrease(it, place));
                        self.shadows.extend(takers.chain(net.resetters(place)).map(|&it| (it, rung)));
                    }
                    (rung, bell)
                });
            self.bells.extend(claims.then_some((t, bell)));
            let step = &mut self.net.steps[own(t)];
            step.delay = Interval::INSTANT;
            step.tests.push(Test::holds(rung.into()));
            step.takes.push(rung.into());
        }
    }

    /// A task that `may_fail` is counted by its outcomes, since a failure follows the start that a success has too.
    fn limit(&mut self, repeats: &Repeats, beginnings: &[TransitionId], may_fail: bool) {
        let Some(&element) = repeats.elements.first() else { return };
        let left =
            self.place(format!("{} repeats left", self.workflow.elements[element].label()), repeats.most);
        for id in self.net.steps.ids() {
            let step = &mut self.net.steps[id];
            let has_start = self.paces[step.transition].kind == Kind::Work && !may_fail;
            let first = if has_start { Phase::Start } else { Phase::Fire };
            if step.phase == first && beginnings.contains(&step.transition) {
                let mut excess = Step { phase: Phase::Excess, ..step.clone() };
                excess.tests.push(Test::lacks(left.into()));
                step.tests.push(Test::holds(left.into()));
                step.takes.push(left.into());
                self.net.steps.push(excess);
            }
        }
        let times = if repeats.most == 1 { "once".into() } else { format!("{} times", repeats.most) };
        let name = self.workflow.mention(element);
        self.net.assumptions.push(format!("In one case, {name} begins at most {times}."));
    }

    fn finish(self, openers: &[TransitionId]) -> TimedNet {
        let Self { workflow, paces, mut net, shadows, copies, .. } = self;
        net.unbatched = copies.into_keys().collect();
        let shadows = Rows::grouped(paces.len(), shadows.iter().copied());
        for step in net.steps.as_mut_slice() {
            if step.phase == Phase::Fire {
                step.resets.extend(&shadows[step.transition]);
            }
            step.resets.sort_unstable();
            step.resets.dedup();
        }
        // Of several events that can begin a case only one occurs, unless they start different processes.
        let inputs = |t| workflow.net.inputs(t);
        let is_sole = openers.iter().all(|&t| inputs(t) == inputs(openers[0]));
        let unknown = paces.ids().filter(|t| paces[*t].known.is_none() && !(is_sole && openers.contains(t)));
        net.missing = distinct(unknown.filter_map(|t| subject(workflow, t)));
        net.missing.sort_unstable();
        net.index();
        net
    }
}

/// How many steps of glue may come before the event that begins a case.
const MAX_OPENING: usize = 64;
