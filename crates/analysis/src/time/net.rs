//! Time Petri nets (Merlin) whose guards are linear.

use flowproof_index::{Id, IdVec, Rows, id_type};
use flowproof_model::{ElementId, Ending, Interval, Workflow};
use flowproof_net::{Arc, PlaceId, Tokens, TransitionId};

use crate::behaviour::occurrences::Occurrences;

id_type!(
    /// A [`Step`] of a [`TimedNet`].
    pub StepId
);

/// The marked places with their tokens, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bag(Vec<(PlaceId, Tokens)>);

impl Bag {
    /// The tokens on `place`.
    pub fn get(&self, place: PlaceId) -> Tokens {
        self.0.binary_search_by_key(&place, |it| it.0).map_or(0, |at| self.0[at].1)
    }

    /// The marked places with their tokens.
    pub fn entries(&self) -> &[(PlaceId, Tokens)] {
        &self.0
    }

    pub(crate) fn set(&mut self, place: PlaceId, tokens: Tokens) {
        match (self.0.binary_search_by_key(&place, |it| it.0), tokens) {
            (Ok(at), 0) => _ = self.0.remove(at),
            (Ok(at), _) => self.0[at].1 = tokens,
            (Err(_), 0) => {}
            (Err(at), _) => self.0.insert(at, (place, tokens)),
        }
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(PlaceId) -> bool) {
        self.0.retain(|&(place, _)| keep(place));
    }
}

/// A weighted sum of tokens must reach a bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// The places, each with its weight.
    pub terms: Vec<(PlaceId, i64)>,
    /// The bound.
    pub at_least: i64,
}

impl Test {
    /// The place holds at least the arc's weight.
    pub(crate) fn holds(arc: Arc) -> Self {
        Self { terms: vec![(arc.place, 1)], at_least: arc.weight.into() }
    }

    /// The place holds less than the arc's weight.
    pub(crate) fn lacks(arc: Arc) -> Self {
        Self { terms: vec![(arc.place, -1)], at_least: 1 - i64::from(arc.weight) }
    }

    pub(crate) fn passes(&self, marking: &Bag) -> bool {
        let sum: i64 = self.terms.iter().map(|&(place, weight)| weight * i64::from(marking.get(place))).sum();
        sum >= self.at_least
    }
}

/// What a step is to the workflow's transition that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A task starts, and so claims tokens that others want too. They stay in place until it completes.
    Start,
    /// A timer or an event comes, and the transition fires as soon as it has room.
    Ring,
    /// The transition fires.
    Fire,
    /// It would begin once more than `[repeats]` allows. A run with such a step does not count.
    Excess,
}

/// A transition of the time Petri net. It fires after a delay, counted from when it was last enabled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The workflow's transition.
    pub transition: TransitionId,
    /// Its part in that.
    pub phase: Phase,
    /// It cannot fire sooner, and time cannot pass beyond.
    pub delay: Interval,
    /// It is enabled while all of these pass.
    pub tests: Vec<Test>,
    /// The tokens that it takes. One that it only reads is not among them.
    pub takes: Vec<Arc>,
    /// The places that it then empties, sorted.
    pub resets: Vec<PlaceId>,
    /// The tokens that it then gives.
    pub gives: Vec<Arc>,
}

impl Step {
    /// Whether it takes no time.
    pub fn is_instant(&self) -> bool {
        self.delay == Interval::INSTANT
    }

    /// Whether it can fire in `marking`, time aside.
    pub fn is_enabled(&self, marking: &Bag) -> bool {
        self.tests.iter().all(|test| test.passes(marking))
    }

    /// The places that it takes from or empties.
    pub(crate) fn drained(&self) -> impl Iterator<Item = PlaceId> + Clone {
        self.takes.iter().map(|arc| arc.place).chain(self.resets.iter().copied())
    }

    /// The places that it changes.
    pub(crate) fn written(&self) -> impl Iterator<Item = PlaceId> + Clone {
        self.drained().chain(self.gives.iter().map(|arc| arc.place))
    }

    /// The places that it tests, each with its weight.
    pub(crate) fn terms(&self) -> impl Iterator<Item = (PlaceId, i64)> + Clone {
        self.tests.iter().flat_map(|test| test.terms.iter().copied())
    }
}

/// A workflow with its durations, timers, repeats and resources.
///
/// Its first places are the workflow's own. The [`Phase::Fire`] steps of a run are a run of the workflow, except
/// that instances which run side by side complete in one step.
#[derive(Clone, Debug)]
pub struct TimedNet {
    /// Its transitions.
    pub steps: IdVec<StepId, Step>,
    /// The marking at the start of a case.
    pub initial: Bag,
    /// The tasks, timers and events without a duration. Each lasts anything from no time to for ever.
    pub missing: Vec<ElementId>,
    /// What the results rest on, in the user's words.
    pub assumptions: Vec<String>,
    /// The transitions of a [`flowproof_model::Tempo::Batch`] that stand for one instance all the same.
    pub(crate) unbatched: Vec<TransitionId>,
    /// What the places after the workflow's own stand for.
    pub(crate) added: Vec<String>,
    /// Whether a token on each place means that the case is not over.
    pub(crate) busy: IdVec<PlaceId, bool>,
    pub(crate) ending: Ending,
    /// A place that only holds other steps back. It is emptied once that is all that keeps the case going.
    pub(crate) hold: Option<PlaceId>,
    /// The steps that want tokens on each place.
    pub(crate) wanting: Rows<PlaceId, StepId>,
    /// The steps that tokens on each place hinder.
    pub(crate) hindered: Rows<PlaceId, StepId>,
    /// The steps that change each place.
    pub(crate) writers: Rows<PlaceId, StepId>,
}

/// What firing a step changes.
pub(crate) struct Firing {
    pub marking: Bag,
    /// The steps whose clocks stop, or would if they ran.
    pub stopped: Vec<StepId>,
    /// The steps whose clocks start.
    pub started: Vec<StepId>,
}

impl TimedNet {
    pub(crate) fn index(&mut self) {
        let terms = self.steps.entries().flat_map(|(id, step)| step.terms().map(move |term| (id, term)));
        let rows = |sign| {
            let terms = terms.clone().filter(move |(_, (_, weight))| weight.signum() == sign);
            Rows::grouped(self.busy.len(), terms.map(|(id, (place, _))| (place, id)))
        };
        (self.wanting, self.hindered) = (rows(1), rows(-1));
        let written =
            self.steps.entries().flat_map(|(id, step)| step.written().map(move |place| (place, id)));
        self.writers = Rows::grouped(self.busy.len(), written);
    }

    /// All places: the workflow's, and then those that are added.
    pub fn places(&self) -> impl Iterator<Item = PlaceId> + Clone + use<> {
        self.busy.ids()
    }

    /// The steps that are enabled in `marking`.
    pub fn enabled<'a>(&'a self, marking: &'a Bag) -> impl Iterator<Item = StepId> + 'a {
        self.steps.ids().filter(|&step| self.steps[step].is_enabled(marking))
    }

    /// Whether a case in which nothing is enabled any more has ended properly.
    pub fn is_final(&self, marking: &Bag) -> bool {
        match &self.ending {
            Ending::ByRoles => marking.0.iter().all(|&(place, _)| !self.busy[place]),
            Ending::Declared(finals) => {
                finals.iter().any(|it| it.entries().all(|(place, &tokens)| marking.get(place) == tokens))
            }
            Ending::Never => false,
        }
    }

    /// What `place` stands for, unless it is one of the workflow's.
    pub fn added_place(&self, place: PlaceId) -> Option<&str> {
        let at = place.index().checked_sub(self.busy.len() - self.added.len())?;
        Some(&self.added[at])
    }

    /// Its assumptions, and which steps have no duration.
    pub fn notes(&self, workflow: &Workflow) -> Vec<String> {
        let missing =
            || format!("Without a duration, {} may take any time.", workflow.mention_all(&self.missing));
        self.assumptions.iter().cloned().chain((!self.missing.is_empty()).then(missing)).collect()
    }

    /// The steps that complete one of `elements`.
    pub fn completing(&self, occurrences: &Occurrences<'_>, elements: &[ElementId]) -> Vec<StepId> {
        let ends: Vec<_> = elements.iter().flat_map(|&element| occurrences.completions(element)).collect();
        let completes = |step: &Step| step.phase == Phase::Fire && ends.contains(&step.transition);
        self.steps.ids().filter(|&step| completes(&self.steps[step])).collect()
    }

    /// Whether some transition may fire any number of times in one case, as far as the arcs show.
    pub(crate) fn has_open_loop(&self) -> bool {
        // A place gets finitely many tokens if its givers fire finitely often, as do those then that take from it.
        let mut givers = IdVec::filled(self.busy.len(), 0_usize);
        self.steps.iter().flat_map(|step| &step.gives).for_each(|arc| givers[arc.place] += 1);
        let mut pending = Vec::from_iter(self.places().filter(|&place| givers[place] == 0));
        let mut is_finite = IdVec::filled(self.steps.len(), false);
        while let Some(place) = pending.pop() {
            for &id in &self.wanting[place] {
                let step = &self.steps[id];
                if step.takes.iter().any(|arc| arc.place == place)
                    && !std::mem::replace(&mut is_finite[id], true)
                {
                    for arc in &step.gives {
                        givers[arc.place] -= 1;
                        pending.extend((givers[arc.place] == 0).then_some(arc.place));
                    }
                }
            }
        }
        self.steps.entries().any(|(id, step)| step.phase == Phase::Fire && !is_finite[id])
    }

    /// Whether tokens on `place` count when it is asked whether a case has ended properly.
    pub(crate) fn decides_ending(&self, place: PlaceId) -> bool {
        match self.ending {
            Ending::Declared(_) => self.added_place(place).is_none(),
            Ending::ByRoles | Ending::Never => self.busy[place],
        }
    }

    /// Whether `place` is empty in every final marking.
    pub(crate) fn must_empty(&self, place: PlaceId) -> bool {
        match &self.ending {
            Ending::Declared(finals) => finals.iter().all(|it| it.get(place.index()) == Some(&0)),
            Ending::ByRoles | Ending::Never => self.busy[place],
        }
    }

    pub(crate) fn testers(&self, place: PlaceId) -> impl Iterator<Item = StepId> + Clone {
        self.wanting[place].iter().chain(&self.hindered[place]).copied()
    }

    fn holds_nothing_back(&self, hold: PlaceId, marking: &Bag) -> bool {
        marking.get(hold) > 0 && {
            let mut released = marking.clone();
            released.set(hold, 0);
            self.enabled(&released).next().is_none()
        }
    }

    /// A clock goes on only if its step stays enabled also between the taking and the giving.
    pub(crate) fn fire(&self, before: &Bag, id: StepId) -> Firing {
        let step = &self.steps[id];
        let mut between = before.clone();
        step.takes.iter().for_each(|arc| between.set(arc.place, between.get(arc.place) - arc.weight));
        between.retain(|place| step.resets.binary_search(&place).is_err());
        let mut marking = between.clone();
        for arc in &step.gives {
            marking.set(arc.place, marking.get(arc.place).saturating_add(arc.weight));
        }
        let idle = self.hold.filter(|&hold| self.holds_nothing_back(hold, &marking));
        idle.into_iter().for_each(|hold| marking.set(hold, 0));
        let changed =
            step.drained().filter(|&it| before.get(it) > 0).chain(step.gives.iter().map(|it| it.place));
        let changed = changed.chain(idle);
        let mut stopped: Vec<_> = changed.flat_map(|place| self.testers(place)).chain([id]).collect();
        stopped.sort_unstable();
        stopped.dedup();
        let mut started = Vec::new();
        stopped.retain(|&other| {
            let is_enabled = |marking| self.steps[other].is_enabled(marking);
            if !is_enabled(&marking) {
                return true;
            }
            let restarts = other == id || !is_enabled(before) || !is_enabled(&between);
            started.extend(restarts.then_some(other));
            restarts
        });
        Firing { marking, stopped, started }
    }
}
