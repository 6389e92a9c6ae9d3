//! The whole graph of a toy's states, and the answer to each kind of query by brute force.

use std::collections::{HashSet, VecDeque};

use flowproof_timed::model::{EdgeId, Network};
use flowproof_timed::{Ending, Simulation, Simulator, Trace};
use rustc_hash::FxHashMap;

use crate::rules::{Joint, Rules, State};
use crate::toy::Formula;

const MOST_STATES: usize = 8_000;

pub struct Oracle<'a> {
    pub rules: Rules<'a>,
    pub states: Vec<State>,
    numbers: FxHashMap<State, usize>,
    initial: usize,
    delays: Vec<Option<usize>>,
    actions: Vec<Vec<(Joint, usize)>>,
    deadlocks: Vec<bool>,
}

impl<'a> Oracle<'a> {
    /// There is none if the toy has no state, or too many.
    pub fn new(rules: Rules<'a>) -> Option<Self> {
        let mut states = rules.initial();
        let mut numbers: FxHashMap<_, _> = states.iter().cloned().zip(0..).collect();
        let (initial, mut delays, mut actions) = (states.len(), Vec::new(), Vec::new());
        while let Some(state) = states.get(delays.len()).cloned() {
            let mut number = |state: State| {
                *numbers.entry(state).or_insert_with_key(|state| {
                    states.push(state.clone());
                    states.len() - 1
                })
            };
            delays.push(rules.delay(&state).map(&mut number));
            actions.push(
                rules.transitions(&state).into_iter().map(|(joint, next)| (joint, number(next))).collect(),
            );
            if states.len() > MOST_STATES {
                return None;
            }
        }
        let mut oracle = Self { rules, states, numbers, initial, delays, actions, deadlocks: Vec::new() };
        let stuck = |state| oracle.future(state).all(|later| oracle.actions[later].is_empty());
        oracle.deadlocks = (0..oracle.states.len()).map(stuck).collect();
        (initial > 0).then_some(oracle)
    }

    /// A state and those that waiting leads to.
    fn future(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |&state| self.delays[state].filter(|&next| next != state))
    }

    pub fn holds(&self, state: usize, formula: &Formula) -> bool {
        self.rules.holds(&self.states[state], formula, self.deadlocks[state])
    }

    pub fn satisfying(&self, formula: &Formula) -> impl Iterator<Item = usize> {
        (0..self.states.len()).filter(|&state| self.holds(state, formula))
    }

    pub fn discrete_states(&self) -> u64 {
        self.states.iter().map(|state| (&state.locations, &state.variables)).collect::<HashSet<_>>().len()
            as u64
    }

    /// For each state whether `keep` holds all along some maximal run from it.
    pub fn keeping(&self, keep: &Formula) -> Vec<bool> {
        let mut good: Vec<_> = (0..self.states.len()).map(|state| self.holds(state, keep)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for state in (0..good.len()).rev() {
                let mut next =
                    self.actions[state].iter().map(|action| action.1).chain(self.delays[state]).peekable();
                if good[state] && next.peek().is_some() && !next.any(|next| good[next]) {
                    (good[state], changed) = (false, true);
                }
            }
        }
        good
    }

    pub fn can_keep(&self, keep: &Formula) -> bool {
        self.keeping(keep)[..self.initial].contains(&true)
    }

    /// The fewest transitions that lead to `goal`.
    pub fn distance(&self, goal: &Formula) -> Option<usize> {
        let mut queue: VecDeque<_> = (0..self.initial).map(|state| (state, 0)).collect();
        let mut seen = HashSet::new();
        while let Some((state, distance)) = queue.pop_front() {
            for later in self.future(state).filter(|&later| seen.insert(later)) {
                if self.holds(later, goal) {
                    return Some(distance);
                }
                queue.extend(self.actions[later].iter().map(|action| (action.1, distance + 1)));
            }
        }
        None
    }

    fn locate(&self, run: &Simulation<'_>) -> usize {
        let snapshot = run.snapshot();
        let common: i128 = snapshot.clocks.iter().map(|(_, value)| value.fraction().1).product();
        let numerators =
            snapshot.clocks.iter().map(|(_, value)| value.fraction()).map(|(n, d)| n * (common / d));
        self.numbers[&State {
            locations: snapshot.locations.iter().map(|at| at.index()).collect(),
            variables: snapshot.variables.iter().map(|&(_, value)| value).collect(),
            region: self
                .rules
                .grain
                .region(&numerators.collect::<Vec<_>>(), common * i128::from(self.rules.toy.scale)),
        }]
    }

    /// Checks that a trace is a run that ends as it says, and returns all the states that it passes through.
    ///
    /// On the way this checks the transitions that the simulator offers.
    pub fn follow(&self, network: &Network, trace: &Trace) -> Vec<usize> {
        let simulator = Simulator::new(network);
        let mut run = simulator.start_at(&trace.start).unwrap().expect("it starts in an initial state");
        let joint =
            |edges: &[EdgeId]| edges.iter().map(|edge| (edge.process.index(), edge.index)).collect::<Joint>();
        let (mut passed, mut here) = (Vec::new(), self.locate(&run));
        assert!(here < self.initial);
        let steps = trace.steps.iter().map(|step| (step.delay, Some(step)));
        for (delay, step) in steps.chain([(trace.last_delay, None)]) {
            let offered = run.transitions().unwrap();
            let possible =
                self.future(here).flat_map(|later| &self.actions[later]).map(|action| action.0.clone());
            assert_eq!(offered.iter().map(|t| joint(&t.edges)).collect::<HashSet<_>>(), possible.collect());
            assert!(run.wait(delay));
            let there = self.locate(&run);
            let waited = self.future(here).position(|later| later == there).expect("time may pass that far");
            passed.extend(self.future(here).take(waited + 1));
            here = there;
            let Some(step) = step else { break };
            assert!(offered.iter().any(|t| t.edges == step.edges && t.window.contains(delay)));
            assert_eq!(run.take(&step.edges).unwrap().as_ref(), Some(step));
            here = self.locate(&run);
            assert!(self.actions[there].contains(&(joint(&step.edges), here)));
        }
        assert_eq!(run.snapshot(), trace.end);
        match trace.ending {
            Ending::Reached => {}
            Ending::Deadlock => assert!(self.deadlocks[here]),
            Ending::WaitsForever => assert!(self.future(here).all(|later| self.delays[later].is_some())),
            Ending::Loop { first, .. } => assert!(first < trace.steps.len()),
        }
        if matches!(trace.ending, Ending::WaitsForever) {
            passed.extend(self.future(here));
        }
        passed
    }
}
