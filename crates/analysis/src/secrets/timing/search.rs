//! The subset construction in time. From each sighting a stopwatch runs, and at each later one a lap is taken.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use flowproof_model::Conclusion;
use flowproof_net::symbolic::Set;
use hashbrown::{HashMap, HashSet};

use super::prelude::Prelude;
use super::runs::{Runs, State};
use super::times::{Span, Times};
use crate::secrets::Obstacle;
use crate::secrets::knowledge::{Knowledge, Possible, Seen};
use crate::secrets::search::Terms;

/// How many more beliefs are visited after the first finding.
const LINGER: usize = 256;

/// A time between two sightings that settles the secret.
#[derive(Clone)]
pub struct Telling {
    pub seen: Vec<Seen>,
    pub ends: (usize, usize),
    pub span: Span,
    pub conclusion: Conclusion,
    /// Whether any time would do, since the durations allow this observation for one conclusion only.
    pub by_order: bool,
}

#[derive(Clone, Copy)]
enum Watch {
    Idle,
    Running(usize),
    Lapped(usize, usize),
}

struct Belief {
    seen: Vec<Seen>,
    watch: Watch,
    states: Vec<State>,
    /// What the observer would believe without a clock.
    untimed: Set,
}

/// Adds to `found` the first telling time for each last sighting and conclusion. What the order of the sightings
/// has settled already, according to `untimed`, is left to the other channels.
pub fn search(
    runs: &mut Runs<'_>,
    untimed: &mut Knowledge<'_>,
    terms: Terms<'_>,
    found: &mut Vec<Telling>,
) -> Result<(), Obstacle> {
    let start = runs.initial();
    if runs.fate(&start)? != [true; 2] {
        return Ok(());
    }
    let prelude = Prelude::new(runs)?;
    let mut open = VecDeque::from([Belief {
        seen: Vec::new(),
        watch: Watch::Idle,
        states: vec![start],
        untimed: untimed.start()?,
    }]);
    let (mut known, mut patience) = (HashSet::new(), usize::MAX);
    while let Some(belief) = open.pop_front().filter(|_| patience > 0) {
        patience -= 1;
        for (sign, states) in runs.next(&belief.states, matches!(belief.watch, Watch::Lapped(..)))? {
            let without_clock = untimed.after(belief.untimed, sign)?;
            if matches!(untimed.possible(without_clock, sign.is_none())?, Possible::Only(_)) {
                continue;
            }
            let (at, seen) = (belief.seen.len(), [&belief.seen[..], &[sign]].concat());
            let changed = |change: fn(State) -> State| states.iter().cloned().map(change).collect::<Vec<_>>();
            let mut next = vec![(belief.watch, states.clone())];
            match (belief.watch, prelude.spares(&states)) {
                (Watch::Idle, (false, _)) => next.push((Watch::Running(at), changed(start_watch))),
                (Watch::Running(from), (_, false)) => next.push((Watch::Lapped(from, at), changed(take_lap))),
                _ => {}
            }
            if let Some((Watch::Lapped(from, to), lapped)) = next.last() {
                let laps = runs.laps(lapped)?;
                for conclusion in Conclusion::BOTH {
                    let (own, others) = (&laps[conclusion as usize], &laps[conclusion.opposite() as usize]);
                    let is_new =
                        found.iter().all(|it| (it.seen.last(), it.conclusion) != (Some(&sign), conclusion));
                    if let Some(span) = own.beyond(others).filter(|_| is_new) {
                        let (seen, ends, by_order) = (seen.clone(), (*from, *to), others.is_empty());
                        found.push(Telling { seen, ends, span, conclusion, by_order });
                        if !(terms.accepts)(sign) {
                            patience = patience.min(if terms.first_only { 0 } else { LINGER });
                        }
                    }
                }
            }
            let is_done = match belief.watch {
                Watch::Idle => is_forgotten(runs, &states) || at > 0 && is_settled(runs, &states),
                _ => is_spent(runs, &states),
            };
            for (watch, states) in next.into_iter().filter(|_| sign.is_some() && !is_done) {
                let states = canonical(states);
                if known.insert((std::mem::discriminant(&watch), without_clock, states.clone())) {
                    open.push_back(Belief { seen: seen.clone(), watch, states, untimed: without_clock });
                }
            }
        }
    }
    Ok(())
}

fn start_watch(mut state: State) -> State {
    state.class.start_watch();
    state
}

fn take_lap(mut state: State) -> State {
    state.class.take_lap();
    state.settle()
}

fn canonical(mut states: Vec<State>) -> Vec<State> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    states.sort_by_cached_key(|state| hasher.hash_one(state));
    states.dedup();
    states
}

/// Whether the secret is past, and the same in all `states`.
fn is_settled(runs: &Runs<'_>, states: &[State]) -> bool {
    states.iter().all(|state| runs.is_past(state) && state.flag == states[0].flag)
}

/// Whether the secret is past, and each of `states` is possible with it and without.
fn is_forgotten(runs: &Runs<'_>, states: &[State]) -> bool {
    let all: HashSet<_> = states.iter().map(|state| (&state.class, state.settled, state.flag)).collect();
    states
        .iter()
        .all(|state| runs.is_past(state) && all.contains(&(&state.class, state.settled, !state.flag)))
}

/// Whether this stopwatch can tell nothing more than it has, and than one that starts now will.
fn is_spent(runs: &Runs<'_>, states: &[State]) -> bool {
    if is_forgotten(runs, states) {
        return true;
    }
    if !states.iter().all(|state| state.class.is_detached()) {
        return false;
    }
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    states
        .iter()
        .for_each(|state| groups.entry((state.class.untimed(), state.flag)).or_default().extend(state.lap()));
    let groups: HashMap<_, Times> =
        groups.into_iter().map(|(key, laps)| (key, Times::from_iter(laps))).collect();
    let Some(((class, _), times)) = groups.iter().next() else { return true };
    let is_noise = groups.values().all(|others| others == times);
    let has_one_future = groups.keys().all(|key| key.0 == *class);
    let is_twinned = |((class, flag), times): (&(_, bool), &Times)| {
        groups.get(&(Clone::clone(class), !flag)) == Some(times)
    };
    is_noise
        || states.iter().all(|state| runs.is_past(state)) && (has_one_future || groups.iter().all(is_twinned))
}
