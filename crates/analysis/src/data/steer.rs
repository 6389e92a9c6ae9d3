//! A quick try at a run through given steps: always fire what lies nearest to the next of them.
//!
//! It finds nearly every witness in time linear in its length, and spares the search.

use std::collections::VecDeque;

use flowproof_index::IdVec;
use flowproof_net::{Net, Run, TransitionId};
use hashbrown::HashMap;

/// The most distances to keep, over all targets.
const MAX_DISTANCES: usize = 1 << 24;
/// How often one transition may fire on the way to one step.
const MAX_ROUNDS: u8 = 4;
const FAR: u32 = u32::MAX;

pub(super) struct Pilot<'a> {
    net: &'a Net,
    enabled_at_first: Vec<TransitionId>,
    distances: HashMap<TransitionId, IdVec<TransitionId, u32>>,
}

impl<'a> Pilot<'a> {
    pub fn new(net: &'a Net) -> Self {
        Self { net, enabled_at_first: net.enabled(net.initial()).collect(), distances: HashMap::new() }
    }

    /// A run that fires `steps` in order and ends with the last. `None` proves nothing.
    pub fn run_through(&mut self, steps: &[TransitionId]) -> Option<Run> {
        let net = self.net;
        let (mut marking, mut enabled, mut run) =
            (net.initial().clone(), self.enabled_at_first.clone(), Run::new());
        let mut rounds = IdVec::filled(net.transitions().len(), 0u8);
        for &target in steps {
            if self.distances.len() * rounds.len() > MAX_DISTANCES {
                self.distances.clear();
            }
            let distances = self.distances.entry(target).or_insert_with(|| distances_to(net, target));
            rounds.as_mut_slice().fill(0);
            loop {
                let useful = enabled.iter().filter(|&&t| distances[t] != FAR && rounds[t] < MAX_ROUNDS);
                let t = *useful.min_by_key(|&&t| (rounds[t], distances[t]))?;
                net.fire(&mut marking, t);
                run.push(t);
                rounds[t] += 1;
                enabled.retain(|&u| net.is_enabled(&marking, u));
                let mut wake = |woken: &[TransitionId]| {
                    for &u in woken {
                        if net.is_enabled(&marking, u) && !enabled.contains(&u) {
                            enabled.push(u);
                        }
                    }
                };
                net.outputs(t).iter().for_each(|arc| wake(net.consumers(arc.place)));
                net.inputs(t).iter().for_each(|arc| wake(net.inhibited_by(arc.place)));
                net.resets(t).iter().for_each(|&place| wake(net.inhibited_by(place)));
                if t == target {
                    break;
                }
            }
        }
        Some(run)
    }
}

/// How many steps each transition is away from helping to enable `target`.
fn distances_to(net: &Net, target: TransitionId) -> IdVec<TransitionId, u32> {
    let mut distances = IdVec::filled(net.transitions().len(), FAR);
    let [mut filled, mut drained] = [(); 2].map(|()| IdVec::filled(net.places().len(), false));
    let mut queue = VecDeque::from([target]);
    distances[target] = 0;
    while let Some(t) = queue.pop_front() {
        let distance = distances[t] + 1;
        let mut visit = |u: TransitionId| {
            if distances[u] == FAR {
                distances[u] = distance;
                queue.push_back(u);
            }
        };
        for arc in net.inputs(t).iter().filter(|arc| !std::mem::replace(&mut filled[arc.place], true)) {
            net.producers(arc.place)
                .iter()
                .filter(|&&u| net.can_increase(u, arc.place))
                .for_each(|&u| visit(u));
        }
        for arc in net.inhibitors(t).iter().filter(|arc| !std::mem::replace(&mut drained[arc.place], true)) {
            net.consumers(arc.place)
                .iter()
                .filter(|&&u| net.can_decrease(u, arc.place))
                .for_each(|&u| visit(u));
        }
    }
    distances
}
