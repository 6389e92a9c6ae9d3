//! The search for deadlocks, livelocks, overflows and pumps.

use std::collections::VecDeque;

use super::expansion::{Expander, Expansion};
use super::graph::Graph;
use super::{Evidence, Limit, Outcome, Requirements, Symptom};
use crate::search::store::{Cursor, StateId, Store};
use crate::search::stubborn::{Preserve, Stubborn};
use crate::{
    Allowance, Concurrency, GaveUp, IdVec, Marking, Net, PlaceId, Run, TransitionId, Walk, bounded_places,
};

/// Breadth first gives short runs. Past this many states, diving finds deep flaws sooner.
const BREADTH_FIRST_STATES: usize = 2048;
/// Once a flaw is known, the search for others ends at this many states.
const STATES_FOR_FURTHER_FLAWS: usize = 256;
const RANDOM_WALKS: usize = 64;
/// In a net whose runs seldom end, the walks stop after so many steps in all, besides a few for each transition.
const RANDOM_STEPS: usize = 32_768;
const MAX_TRAPS: usize = 8;

/// Which enabled transitions are fired in each state, and what for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Stubborn,
    Every,
    /// Every one, and a final marking counts as reached even if the net can go on from it.
    EveryToLiveFinals,
    /// A stubborn set, looking for nothing but a pump. Finding none proves nothing.
    PumpsOnly,
}

pub(super) fn explore(
    net: &Net,
    requirements: &Requirements,
    order: Order,
    allowance: Allowance<'_>,
) -> Outcome {
    explore_again(net, requirements, order, 0, allowance)
}

/// After a search that has found nothing in `spent` states, and whose quick ways to a flaw need not be repeated.
pub(super) fn explore_again(
    net: &Net,
    requirements: &Requirements,
    order: Order,
    spent: usize,
    allowance: Allowance<'_>,
) -> Outcome {
    let has_dived = spent >= allowance.batches_after;
    let allowance = if has_dived { allowance.in_batches_after(STATES_FOR_FURTHER_FLAWS) } else { allowance };
    match Exploration::new(net, requirements, order, allowance) {
        Ok(exploration) => exploration.run(spent < BREADTH_FIRST_STATES),
        Err(reason) => Outcome { gave_up: Some(reason), ..Outcome::empty(net) },
    }
}

struct Exploration<'a> {
    net: &'a Net,
    requirements: &'a Requirements,
    order: Order,
    allowance: Allowance<'a>,
    /// Places that may grow without bound, for all that is known.
    growing: IdVec<PlaceId, bool>,
    expander: Expander<'a>,
    store: Store<'a>,
    cursor: Cursor,
    open: VecDeque<StateId>,
    graph: Graph,
    fired: IdVec<TransitionId, bool>,
    evidence: Vec<Evidence>,
    /// Places that some evidence is about already.
    blamed: IdVec<PlaceId, bool>,
    flawed: bool,
}

impl<'a> Exploration<'a> {
    fn new(
        net: &'a Net,
        requirements: &'a Requirements,
        mut order: Order,
        allowance: Allowance<'a>,
    ) -> Result<Self, GaveUp> {
        let limits = &requirements.limits;
        let concurrency = Concurrency::of(net, allowance.budget)?;
        let mut growing: IdVec<_, _> =
            net.places().map(|p| limits[p] != Limit::One && !concurrency.is_safe(p)).collect();
        if order != Order::PumpsOnly && growing.contains(&true) {
            let bounded = bounded_places(net, allowance.budget.time_left());
            growing = net.places().map(|place| growing[place] && !bounded[place]).collect();
        }
        let in_doubt = |place| match limits[place] {
            Limit::One => !concurrency.is_safe(place),
            Limit::Bounded => growing[place],
            Limit::Buffer => false,
        };
        let watched: IdVec<_, _> = net.places().map(in_doubt).collect();
        // Stubborn sets keep the greatest counts only in a net that can always stop.
        if order == Order::Stubborn && requirements.finals.is_empty() && watched.contains(&true) {
            order = Order::Every;
        }
        let (store, cursor) = Store::new(net, net.initial());
        let stubborn = Stubborn::new(net, Preserve::Termination { watched: &watched });
        let reduces = matches!(order, Order::Stubborn | Order::PumpsOnly);
        Ok(Self {
            net,
            requirements,
            order,
            allowance,
            growing,
            expander: Expander::new(cursor.clone(), stubborn, reduces, allowance),
            open: VecDeque::from([cursor.state]),
            store,
            cursor,
            graph: Graph::default(),
            fired: IdVec::filled(net.transitions().len(), false),
            evidence: Vec::new(),
            blamed: IdVec::filled(net.places().len(), false),
            flawed: false,
        })
    }

    fn run(mut self, may_walk: bool) -> Outcome {
        let result = self.search(may_walk);
        let complete = result == Ok(true);
        let out_of_time = matches!(result, Err(GaveUp::Budget(_)));
        let traps = if out_of_time { Vec::new() } else { self.graph.traps(self.store.len()) };
        let overflowed = self.evidence.iter().any(|found| matches!(found.symptom, Symptom::Overflow(_)));
        // A reduced search may put a transition off for ever in a cycle, or skip it before a reset.
        let nothing_put_off = self.order != Order::Stubborn
            || traps.is_empty()
                && !self.requirements.finals.is_empty()
                && self.net.places().all(|p| self.net.resetters(p).is_empty());
        let mut cycling = IdVec::filled(self.net.transitions().len(), false);
        for (state, cycle) in traps.into_iter().take(MAX_TRAPS) {
            if cycle.iter().filter(|&&t| std::mem::replace(&mut cycling[t], true)).count() == 0
                || !self.flawed
            {
                self.note(Symptom::Livelock, self.store.run_to(state), cycle);
            }
        }
        Outcome {
            gave_up: result.err().filter(|_| !self.flawed),
            others_are_dead: complete && !overflowed && nothing_put_off,
            evidence: self.evidence,
            fired: self.fired,
        }
    }

    /// Whether every open state was expanded.
    fn search(&mut self, may_walk: bool) -> Result<bool, GaveUp> {
        let net = self.net;
        if let Some(place) = net.places().find(|&place| self.overflows(place, net.initial()[place])) {
            self.note(Symptom::Overflow(place), Run::new(), Run::new());
            return Ok(false);
        }
        // A pump is found by comparing a state with its ancestors, so their line must stay short.
        let may_dive = !self.growing.contains(&true);
        let (mut batch, mut expanded) = (Vec::new(), 0);
        while !self.open.is_empty() {
            let (dive, open) = (may_dive && expanded >= BREADTH_FIRST_STATES, &mut self.open);
            let next = std::iter::from_fn(|| if dive { open.pop_back() } else { open.pop_front() });
            for expansion in self.expander.expand(&self.store, expanded, next, &mut batch)? {
                expanded += 1;
                self.allowance
                    .spend(expanded, || self.store.bytes() + self.graph.bytes() + self.open.capacity() * 4)?;
                if may_walk && expanded == BREADTH_FIRST_STATES {
                    self.walk_at_random()?;
                }
                if self.flawed && expanded > STATES_FOR_FURTHER_FLAWS || !self.visit(expansion)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// False if that revealed a pump.
    fn visit(&mut self, expansion: &Expansion) -> Result<bool, GaveUp> {
        let state = expansion.state;
        if expansion.steps.is_empty() {
            self.store.seek(&mut self.cursor, state);
            self.note_dead(&self.cursor.marking.clone(), |this| this.store.run_to(state));
        }
        let goes_on = self.follow(expansion);
        let is_final = self.order == Order::EveryToLiveFinals && {
            self.store.seek(&mut self.cursor, state);
            self.requirements.is_final(&self.cursor.marking)
        };
        self.graph.close(state, is_final || goes_on != Ok(true) || self.requirements.finals.is_empty());
        goes_on
    }

    fn follow(&mut self, expansion: &Expansion) -> Result<bool, GaveUp> {
        let state = expansion.state;
        for (t, known) in expansion.successors() {
            let (next, is_new) = known.map_or_else(|| self.store.fire(state, t), |next| Ok((next, false)))?;
            self.fired[t] = true;
            self.graph.add(state, t, next);
            if !is_new {
                continue;
            }
            let mut given =
                self.net.outputs(t).iter().map(|arc| (arc.place, self.store.tokens(next, arc.place)));
            if let Some((place, _)) = given.clone().find(|&(place, tokens)| self.overflows(place, tokens)) {
                self.note_about(place, Symptom::Overflow(place), |this| this.store.run_to(next));
                continue;
            }
            if given.any(|(place, tokens)| self.growing[place] && tokens > self.net.initial()[place].max(1))
                && let Some(length) = self.pump_length(next)
            {
                let mut run = self.store.run_to(next);
                let cycle = run.split_off(run.len() - length);
                self.note(Symptom::Pump, run, cycle);
                return Ok(false);
            }
            self.open.push_back(next);
        }
        Ok(true)
    }

    fn overflows(&self, place: PlaceId, tokens: u32) -> bool {
        tokens > 1 && self.requirements.limits[place] == Limit::One
    }

    /// How many of the last steps to `state` can repeat for ever, adding tokens each time (Karp and Miller).
    fn pump_length(&self, state: StateId) -> Option<usize> {
        let (net, store) = (self.net, &self.store);
        store.ancestry(state).zip(1..).find_map(|((ancestor, _), length)| {
            let covers =
                store.difference(ancestor, state).all(|p| store.tokens(ancestor, p) < store.tokens(state, p));
            // More tokens must not stop the cycle, and it must not sweep them away.
            let minds = |t, place| net.inhibited_by(place).contains(&t) || net.resetters(place).contains(&t);
            let repeats = || {
                store
                    .difference(ancestor, state)
                    .all(|p| store.ancestry(state).take(length).all(|(_, t)| !minds(t, p)))
            };
            (covers && repeats()).then_some(length)
        })
    }

    /// Samples whole runs, which meets common flaws in a state space that is too large to search.
    fn walk_at_random(&mut self) -> Result<(), GaveUp> {
        let net = self.net;
        let mut walk = Walk::new(net);
        let mut random = fastrand::Rng::with_seed(0);
        let mut steps = 0;
        for _ in 0..RANDOM_WALKS {
            self.allowance.budget.poll(0, 0)?;
            steps += walk.run().len();
            if steps > RANDOM_STEPS + 32 * net.transitions().len() {
                break;
            }
            walk.restart();
            while !self.flawed && walk.run().len() < 8 * net.transitions().len() {
                let Some(&t) = random.choice(walk.enabled()) else {
                    self.note_dead(walk.marking(), |_| walk.run().to_vec());
                    break;
                };
                walk.fire(t);
                if let Some(arc) =
                    net.outputs(t).iter().find(|arc| self.overflows(arc.place, walk.marking()[arc.place]))
                {
                    self.note_about(arc.place, Symptom::Overflow(arc.place), |_| walk.run().to_vec());
                }
            }
        }
        Ok(())
    }

    /// Dead markings that are stuck on the same place are one flaw.
    fn note_dead(&mut self, marking: &Marking, run: impl Fn(&Self) -> Run) {
        if self.order == Order::PumpsOnly {
            return;
        }
        if self.requirements.is_final(marking) {
            for place in
                marking.ids().filter(|&p| marking[p] > 0 && self.requirements.limits[p] == Limit::Buffer)
            {
                self.note_about(place, Symptom::Leftover(place), &run);
            }
            return;
        }
        let stuck = self.requirements.departures(marking);
        if !self.flawed || !stuck.is_empty() && stuck.iter().all(|&place| !self.blamed[place]) {
            stuck.iter().for_each(|&place| self.blamed[place] = true);
            self.note(Symptom::Deadlock, run(self), Run::new());
        }
    }

    fn note_about(&mut self, place: PlaceId, symptom: Symptom, run: impl Fn(&Self) -> Run) {
        let known = self.blamed[place] && self.evidence.iter().any(|found| found.symptom == symptom);
        if !known {
            self.blamed[place] = true;
            self.note(symptom, run(self), Run::new());
        }
    }

    fn note(&mut self, symptom: Symptom, run: Run, cycle: Run) {
        self.flawed |= !matches!(symptom, Symptom::Leftover(_));
        self.evidence.push(Evidence { symptom, run, cycle });
    }
}
