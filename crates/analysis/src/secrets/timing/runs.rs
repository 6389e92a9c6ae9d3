//! The timed runs of a workflow, as an observer meets them.

use std::collections::{BTreeMap, VecDeque};

use flowproof_budget::Budget;
use flowproof_index::{Id, IdVec};
use flowproof_model::{Conclusion, Duration, ElementId, Interval};
use flowproof_net::{PlaceId, Run};
use hashbrown::{HashMap, HashSet};

use super::times::{Span, Times, meets};
use crate::behaviour::occurrences::Occurrences;
use crate::secrets::knowledge::Seen;
use crate::secrets::{Obstacle, Question};
use crate::time::{Class, Phase, Step, StepId, TimedNet};

/// The most state classes that one question may take if a loop can make new ones for ever.
const MAX_CLASSES: usize = 400_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub class: Class,
    /// Whether the secret has taken place.
    pub flag: bool,
    /// The lap, once nothing that follows can narrow it. The class then has no stopwatch.
    pub settled: Option<Interval>,
}

impl State {
    pub fn lap(&self) -> Option<Interval> {
        self.settled.or_else(|| self.class.lap())
    }

    /// For a state whose lap has been taken: the same, with the lap settled if it can be.
    pub fn settle(self) -> Self {
        match self.class.lap().filter(|_| self.class.is_detached()) {
            Some(lap) => Self { class: self.class.untimed(), flag: self.flag, settled: Some(lap) },
            None => self,
        }
    }

    pub fn is_over(&self) -> bool {
        self.class.enabled().next().is_none()
    }

    fn outcome(&self) -> Conclusion {
        if self.flag { Conclusion::Proves } else { Conclusion::RulesOut }
    }
}

pub struct Runs<'a> {
    pub net: &'a TimedNet,
    pub question: &'a Question<'a>,
    /// Half of the time that is left, so that other questions get their turn.
    budget: Budget,
    has_open_loop: bool,
    /// The places of the workflow from which the secret can be reached along arcs.
    upstream: IdVec<PlaceId, bool>,
    fates: HashMap<(Class, bool), [bool; 2]>,
    /// Classes from which a run is known to finish.
    finishing: HashSet<Class>,
    classes: usize,
    bytes: usize,
}

impl<'a> Runs<'a> {
    pub fn new(net: &'a TimedNet, question: &'a Question<'a>, budget: &'a Budget) -> Self {
        let plain = &question.workflow.net;
        let mut upstream = IdVec::filled(plain.places().len(), false);
        let mut pending: Vec<_> = plain.transitions().filter(|&t| question.occurs[t]).collect();
        while let Some(t) = pending.pop() {
            for arc in plain.inputs(t) {
                if !std::mem::replace(&mut upstream[arc.place], true) {
                    pending.extend(plain.producers(arc.place));
                }
            }
        }
        // A transition without inputs needs no token to lead there.
        let is_source = |t| {
            plain.inputs(t).is_empty()
                && (question.occurs[t] || plain.outputs(t).iter().any(|arc| upstream[arc.place]))
        };
        if plain.transitions().any(is_source) {
            upstream = IdVec::new();
        }
        let budget = budget.time_left().map_or_else(|| budget.clone(), |left| budget.share(left / 2));
        Self {
            net,
            question,
            budget,
            has_open_loop: net.has_open_loop(),
            upstream,
            fates: HashMap::new(),
            finishing: HashSet::new(),
            classes: 0,
            bytes: 0,
        }
    }

    pub fn initial(&self) -> State {
        State { class: Class::initial(self.net), flag: false, settled: None }
    }

    /// Whether the secret has taken place or surely will not.
    pub fn is_past(&self, state: &State) -> bool {
        let is_upstream = |&(place, _): &(PlaceId, _)| self.upstream.get(place.index()) == Some(&true);
        state.flag || !self.upstream.is_empty() && !state.class.marking().entries().iter().any(is_upstream)
    }

    pub fn successors(&mut self, state: &State) -> Result<Vec<(StepId, Seen, State)>, Obstacle> {
        let all = state.class.successors(self.net);
        self.classes += all.len();
        self.bytes += all.len() * state.class.bytes();
        self.budget.poll(all.len() as u64, self.bytes)?;
        if self.classes > self.question.effort {
            return Err(Obstacle::PutOff);
        }
        if self.classes > MAX_CLASSES && self.has_open_loop {
            return Err(Obstacle::Other(format!(
                "more than {MAX_CLASSES} timed states were needed; bound the loops in [repeats]"
            )));
        }
        let next = |(id, class): (StepId, Class)| {
            let step = Some(&self.net.steps[id]).filter(|step| step.phase == Phase::Fire);
            let flag = state.flag || step.is_some_and(|step| self.question.occurs[step.transition]);
            let sign = step.and_then(|step| self.question.sight.signs[step.transition]);
            (id, sign, State { class, flag, settled: state.settled })
        };
        Ok(all.into_iter().map(next).collect())
    }

    /// Each thing that can be seen next, with the states right after it. `lapped` says that the lap is taken.
    pub fn next(&mut self, states: &[State], lapped: bool) -> Result<BTreeMap<Seen, Vec<State>>, Obstacle> {
        let mut after: BTreeMap<Seen, Vec<State>> = BTreeMap::new();
        let mut tree: Vec<(State, Option<usize>)> =
            states.iter().map(|state| (state.clone(), None)).collect();
        let mut alike: HashMap<_, Vec<usize>> = HashMap::new();
        let mut at = 0;
        while let Some((state, _)) = tree.get(at).cloned() {
            if state.is_over() {
                after.entry(None).or_default().push(state.clone());
            }
            for (_, sign, next) in self.successors(&state)? {
                let mut next = if lapped { next.settle() } else { next };
                if sign.is_some() {
                    after.entry(sign).or_default().push(next);
                    continue;
                }
                let known = alike.entry((next.class.marking().clone(), next.flag, next.settled)).or_default();
                if known.iter().any(|&other| tree[other].0.class.includes(&next.class)) {
                    continue;
                }
                let ancestors = std::iter::successors(Some(at), |&it| tree[it].1);
                if !lapped && !known.is_empty() && ancestors.map(|it| &tree[it].0).any(|it| pumps(it, &next))
                {
                    next.class.relax_watch(true);
                }
                known.push(tree.len());
                tree.push((next, Some(at)));
            }
            at += 1;
        }
        Ok(after)
    }

    /// Whether a run can finish from `state` with the secret, and whether without.
    pub fn fate(&mut self, state: &State) -> Result<[bool; 2], Obstacle> {
        let key = (state.class.clone(), state.flag);
        if let Some(&fate) = self.fates.get(&key) {
            return Ok(fate);
        }
        let (mut fate, mut seen, mut way) = ([false; 2], HashSet::new(), Vec::new());
        let mut pending = vec![(0, State { settled: None, ..state.clone() })];
        while let Some((depth, state)) = pending.pop() {
            let is_past = self.is_past(&state);
            let is_news = !fate[state.outcome() as usize] || !fate[0] && !is_past;
            way.truncate(depth);
            if state.is_over() || is_past && self.finishing.contains(&state.class) {
                fate[state.outcome() as usize] = true;
                self.finishing.extend(way.iter_mut().rev().map_while(Option::take));
            } else if is_news && seen.insert(state.clone()) {
                pending.extend(self.successors(&state)?.into_iter().map(|it| (depth + 1, it.2)));
                way.push(Some(state.class));
            }
        }
        self.fates.insert(key, fate);
        Ok(fate)
    }

    /// The laps of the runs that finish from `states` with the secret, and of those without.
    pub fn laps(&mut self, states: &[State]) -> Result<[Times; 2], Obstacle> {
        let (mut laps, mut seen) = ([Vec::new(), Vec::new()], HashSet::new());
        let mut pending = states.to_vec();
        while let Some(state) = pending.pop() {
            if let Some(lap) = state.settled {
                let fate = self.fate(&state)?;
                laps.iter_mut().zip(fate).filter(|it| it.1).for_each(|it| it.0.push(lap));
            } else if seen.insert(state.clone()) {
                pending.extend(self.successors(&state)?.into_iter().map(|it| it.2.settle()));
            }
        }
        Ok(laps.map(Times::from_iter))
    }

    /// The most time that can pass from `after` until `step` begins, unless that has no bound.
    pub fn latest_start(&mut self, after: ElementId, step: ElementId) -> Result<Option<Duration>, Obstacle> {
        let occurrences = Occurrences::new(self.question.workflow);
        let (starts, goals) = (occurrences.ends(after), occurrences.beginnings(step));
        let (mut latest, mut pending, mut known) = (None, vec![self.initial()], HashSet::new());
        while let Some(state) = pending.pop() {
            for (id, _, mut next) in self.successors(&state)? {
                let Step { transition, phase, delay, .. } = self.net.steps[id];
                if let Some(watch) = next.class.watch().filter(|_| goals.contains(&transition)) {
                    let Some((most, own)) = watch.most.zip(delay.most) else { return Ok(None) };
                    latest = latest.max(Some(most - own));
                    next.class.stop_watch();
                } else if phase == Phase::Fire && starts.contains(&transition) {
                    next.class.start_watch();
                }
                next.flag = false;
                pending.extend(known.insert(next.clone()).then_some(next));
            }
        }
        Ok(latest)
    }

    /// A finished run that shows `seen` first, with a time in `span` between the sightings at `ends`, and of which
    /// `conclusion` is true.
    pub fn witness(
        &mut self,
        seen: &[Seen],
        ends: (usize, usize),
        span: Span,
        conclusion: Conclusion,
    ) -> Result<Run, Obstacle> {
        self.classes = 0;
        let mut tree: Vec<Option<(usize, StepId)>> = vec![None];
        let (mut open, mut known) = (VecDeque::from([(0, 0, self.initial())]), HashSet::new());
        while let Some((node, shown, state)) = open.pop_front() {
            let is_shown = seen[shown.min(seen.len())..].iter().all(Option::is_none);
            if state.is_over()
                && is_shown
                && state.outcome() == conclusion
                && state.lap().is_some_and(|lap| meets(lap, span))
            {
                let steps = std::iter::successors(tree[node], |&(parent, _)| tree[parent])
                    .map(|it| &self.net.steps[it.1]);
                let mut run: Run =
                    steps.filter(|step| step.phase == Phase::Fire).map(|step| step.transition).collect();
                run.reverse();
                return Ok(run);
            }
            for (step, sign, mut next) in self.successors(&state)? {
                let mut shown = shown;
                if sign.is_some() && shown < seen.len() {
                    match shown {
                        _ if seen[shown] != sign => continue,
                        at if at == ends.0 => next.class.start_watch(),
                        at if at == ends.1 => next.class.take_lap(),
                        _ => {}
                    }
                    shown += 1;
                }
                let next = if shown > ends.1 { next.settle() } else { next };
                let is_lost = next.settled.is_some_and(|lap| !meets(lap, span))
                    || next.outcome() != conclusion && self.is_past(&next);
                if !is_lost && known.insert((shown, next.clone())) {
                    open.push_back((tree.len(), shown, next));
                    tree.push(Some((node, step)));
                }
            }
        }
        Err(Obstacle::Unconfirmed)
    }
}

/// Whether the steps from `before` to `after` are a loop whose rounds give the stopwatch every later value.
fn pumps(before: &State, after: &State) -> bool {
    let Some((old, new)) = before.class.watch().zip(after.class.watch()) else { return false };
    before.flag == after.flag
        && before.class.marking() == after.class.marking()
        && old.contains(new.least)
        && old.most.zip(new.most).is_some_and(|(old, new)| old < new)
        && before.class.is_detached()
        && after.class.is_detached()
        && before.class.untimed() == after.class.untimed()
}
