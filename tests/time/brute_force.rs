//! Best and worst case against every run in whole hours. The firing rule here is written anew, from its definition.

use std::collections::HashMap;

use flowproof::Process;
use flowproof::model::Duration;
use flowproof::net::{Id, PlaceId};
use flowproof_analysis::behaviour::Occurrences;
use flowproof_analysis::time::{Class, Phase, Step, StepId, TimedNet};

use crate::drawing::Drawing;

const MOST_STATES: usize = 6000;

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    marking: Vec<i64>,
    /// For each enabled step, the hours for which it has been.
    clocks: Vec<Option<i64>>,
    is_running: bool,
}

/// The states after `from`, with moves that take 0 or 1 hours.
#[derive(Default)]
struct Space {
    moves: Vec<(usize, usize, i64)>,
    running: Vec<usize>,
    starts: Vec<usize>,
    goals: Vec<usize>,
    /// Where the case ends without `to`, or goes past `[repeats]`.
    voids: Vec<usize>,
    size: usize,
}

fn is_enabled(step: &Step, marking: &[i64]) -> bool {
    let sum =
        |terms: &[(PlaceId, i64)]| terms.iter().map(|(it, weight)| weight * marking[it.index()]).sum::<i64>();
    step.tests.iter().all(|test| sum(&test.terms) >= test.at_least)
}

fn fire(net: &TimedNet, state: &State, at: usize) -> State {
    let (step, mut between) = (&net.steps.iter().as_slice()[at], state.marking.clone());
    step.takes.iter().for_each(|arc| between[arc.place.index()] -= i64::from(arc.weight));
    step.resets.iter().for_each(|place| between[place.index()] = 0);
    let mut marking = between.clone();
    step.gives.iter().for_each(|arc| marking[arc.place.index()] += i64::from(arc.weight));
    let clock = |(other, step): (usize, &Step)| {
        let kept = state.clocks[other].filter(|_| other != at && is_enabled(step, &between));
        is_enabled(step, &marking).then_some(kept.unwrap_or(0))
    };
    State { clocks: net.steps.iter().enumerate().map(clock).collect(), marking, ..*state }
}

fn explore(process: &Process) -> Option<Space> {
    let (workflow, deadline) = (process.workflow(), process.policy().timing.deadlines.first().unwrap());
    let (net, occurrences) = (TimedNet::new(workflow, process.policy()), Occurrences::new(workflow));
    let [from, to] = [&deadline.from, &deadline.to].map(|steps| net.completing(&occurrences, steps));
    let whole = |time: Duration| time.millis() / Duration::HOUR.millis();
    let marking: Vec<_> = net.places().map(|place| net.initial.get(place).into()).collect();
    let clocks = net.steps.iter().map(|step| is_enabled(step, &marking).then_some(0)).collect();
    let mut states = vec![State { marking, clocks, is_running: deadline.from.is_empty() }];
    let mut numbers = HashMap::from([(states[0].clone(), 0)]);
    let mut space = Space { starts: Vec::from_iter(states[0].is_running.then_some(0)), ..Space::default() };
    while let Some(state) = states.get(space.size).cloned() {
        let at = space.size;
        space.size += 1;
        let mut number = |next: State| {
            *numbers.entry(next).or_insert_with_key(|next| {
                states.push(next.clone());
                states.len() - 1
            })
        };
        let enabled = net.steps.iter().zip(&state.clocks).enumerate();
        let enabled: Vec<_> = enabled.filter_map(|(at, (step, clock))| Some((at, step, (*clock)?))).collect();
        space.running.extend(state.is_running.then_some(at));
        if enabled.is_empty() {
            use flowproof::model::Role::{Control, Counter};
            let mut busy = workflow.places.entries().filter(|(_, it)| matches!(it.role, Control | Counter));
            if state.is_running && busy.all(|(place, _)| state.marking[place.index()] == 0) {
                if deadline.to.is_empty() { &mut space.goals } else { &mut space.voids }.push(at);
            }
        } else if enabled
            .iter()
            .all(|(_, step, clock)| step.delay.most.is_none_or(|most| *clock < whole(most)))
        {
            let mut next = state.clone();
            for &(at, step, clock) in &enabled {
                next.clocks[at] = Some((clock + 1).min(whole(step.delay.most.unwrap_or(step.delay.least))));
            }
            let next = number(next);
            space.moves.extend(state.is_running.then_some((at, next, 1)));
        }
        for &(index, step, _) in enabled.iter().filter(|(_, step, clock)| *clock >= whole(step.delay.least)) {
            let completes = |steps: &[StepId]| steps.contains(&StepId::from_index(index));
            if step.phase == Phase::Excess {
                space.voids.push(at);
            } else if state.is_running && completes(&to) {
                space.goals.push(at);
            } else if state.is_running {
                space.moves.push((at, number(fire(&net, &state, index)), 0));
            } else {
                let next = number(State { is_running: completes(&from), ..fire(&net, &state, index) });
                space.starts.extend(completes(&from).then_some(next));
            }
        }
        if states.len() > MOST_STATES {
            return None;
        }
    }
    Some(space)
}

impl Space {
    /// For each state the least or, with the `sign` -1, the most hours to one of `targets`, times that sign.
    /// `None` if that has no bound.
    fn distances(&self, targets: &[usize], sign: i64) -> Option<Vec<Option<i64>>> {
        let mut distances = vec![None; self.size];
        targets.iter().for_each(|&target| distances[target] = Some(0));
        // No path without a cycle takes this long in models of this size.
        while distances.iter().flatten().all(|&distance| distance > -300) {
            let mut is_settled = true;
            for &(from, to, hours) in self.moves.iter().rev() {
                let new = distances[to].map(|distance| distance + sign * hours);
                if new.is_some() && (distances[from].is_none() || new < distances[from]) {
                    (distances[from], is_settled) = (new, false);
                }
            }
            if is_settled {
                return Some(distances);
            }
        }
        None
    }

    /// Best and worst case, unless the deadline makes no sense.
    fn answer(&self) -> Option<(Option<i64>, Option<i64>)> {
        let least = |distances: Vec<Option<i64>>| self.starts.iter().filter_map(|&it| distances[it]).min();
        let exits = self.distances(&[&self.goals[..], &self.voids].concat(), 1)?;
        let hangs = self.running.iter().any(|&state| exits[state].is_none());
        let best = self.distances(&self.goals, 1).and_then(least);
        let worst = self.distances(&self.goals, -1).and_then(least).map(|it| -it);
        (hangs || best.is_some()).then_some((best, worst.filter(|_| !hangs)))
    }
}

#[test]
fn best_and_worst_case_equal_brute_force() {
    let (mut bounded, mut unbounded, mut refused) = (0, 0, 0);
    let mut wrong = Vec::new();
    for seed in crate::seeds(400) {
        let (sketch, policy) = Drawing::draw(seed);
        let process = crate::process(&sketch, &policy);
        let Some(space) = explore(&process) else { continue };
        let (expected, check) = (space.answer(), crate::check(&process));
        // The net has one step for all parallel instances, so it cannot queue them for a resource.
        if sketch.contains(":each") && check.undecided.iter().any(|it| it.contains("parallel instances")) {
            continue;
        }
        let context = format!("seed {seed}: {sketch}\n{policy}\n{:?}", check.undecided);
        let found = check.deadlines.first().map(crate::hours);
        if found != expected {
            wrong.push(format!("{found:?} for {expected:?} at {context}"));
            continue;
        }
        assert_eq!(check.refusal.is_some(), expected.is_none(), "{context}");
        if let Some((span, worst)) = check.deadlines.first().and_then(|span| Some((span, span.worst?))) {
            let last = span.timeline.entries.last().unwrap();
            assert_eq!(last.at - span.timeline.zero, worst, "{context}");
            let critical = span.critical.iter().fold(Duration::ZERO, |sum, &(_, time)| sum + time);
            assert!(span.from.is_some() || critical == worst, "{context}");
        }
        *match expected {
            Some((_, Some(_))) => &mut bounded,
            Some((_, None)) => &mut unbounded,
            None => &mut refused,
        } += 1;
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong[..wrong.len().min(5)].join("\n\n"));
    assert!(bounded > 120 && unbounded > 30 && refused > 10, "{bounded} {unbounded} {refused}");
}

#[test]
fn the_watch_of_a_class_shows_exactly_the_possible_times() {
    let policy = "[durations]\nA = '1h..2h'\nB = '1h..9h'\non = '3h'\nC = '10h'";
    let process = crate::process("start > A > B > xor > end  on:to=B:timer > C > xor", policy);
    let net = TimedNet::new(process.workflow(), process.policy());
    let (mut pending, mut readings) = (vec![Class::initial(&net)], Vec::new());
    pending[0].start_watch();
    while let Some(class) = pending.pop() {
        readings.extend(class.enabled().next().is_none().then(|| class.watch().unwrap().to_string()));
        pending.extend(class.successors(&net).into_iter().map(|(_, next)| next));
    }
    readings.sort();
    assert_eq!(readings, ["14h..15h", "2h..5h"]);
}
