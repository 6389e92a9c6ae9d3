//! The edges of an explored state space, and the parts of it that no run can leave.

use fixedbitset::FixedBitSet;
use flowproof_index::graph::Components;
use hashbrown::HashMap;

use crate::search::store::StateId;
use crate::{Id, IdVec, Rows, Run, TransitionId};

/// The states that were expanded and may be doomed, with their successors. Every other state counts as an exit.
#[derive(Default)]
pub(super) struct Graph {
    edges: Vec<(StateId, TransitionId, StateId)>,
    /// The states that are known to lead to an exit, whose edges are not kept.
    saved: FixedBitSet,
}

impl Graph {
    pub fn add(&mut self, from: StateId, step: TransitionId, to: StateId) {
        self.edges.push((from, step, to));
    }

    /// Says that `state` has got all its edges. Without any it is an exit too.
    pub fn close(&mut self, state: StateId, is_exit: bool) {
        let first = self.edges.iter().rposition(|edge| edge.0 != state).map_or(0, |last| last + 1);
        let own = &self.edges[first..];
        if is_exit || own.is_empty() || own.iter().any(|edge| self.saved.contains(edge.2.index())) {
            self.edges.truncate(first);
            self.saved.grow_and_insert(state.index());
        }
    }

    /// The edges, and what finding the traps will add.
    pub fn bytes(&self) -> usize {
        self.edges.capacity() * 12 + self.edges.len() * 4
    }

    /// For each terminal component without an exit, a state in it and a cycle from that state.
    pub fn traps(&self, states: usize) -> Vec<(StateId, Run)> {
        let doomed = self.doomed(states);
        if !doomed.contains(&true) {
            return Vec::new();
        }
        let inside = self.edges.iter().filter(|edge| doomed[edge.0]);
        let successors = Rows::grouped(states, inside.clone().map(|&(from, step, to)| (from, (step, to))));
        let edges = inside.map(|&(from, _, to)| (from, to));
        let nodes = edges.clone().map(|(from, to)| from.max(to).index() + 1).max().unwrap_or(0);
        let Components { members, of } = Components::<StateId>::new(nodes, edges);
        let mut traps = Vec::new();
        for component in members.ids() {
            let mut ways_on = members[component].iter().flat_map(|&state| &successors[state]);
            let is_terminal = ways_on.all(|&(_, to)| of[to] == component);
            let first =
                members[component].iter().copied().min().filter(|&first| is_terminal && doomed[first]);
            traps.extend(first.map(|first| (first, shortest_cycle(&successors, first))));
        }
        traps.sort_unstable();
        traps
    }

    /// The states from which no exit can be reached.
    fn doomed(&self, states: usize) -> IdVec<StateId, bool> {
        let mut doomed = IdVec::filled(states, false);
        self.edges.iter().for_each(|edge| doomed[edge.0] = true);
        let predecessors = Rows::grouped(states, self.edges.iter().map(|&(from, _, to)| (to, from)));
        let mut saved: Vec<StateId> = doomed.ids().filter(|&state| !doomed[state]).collect();
        while let Some(state) = saved.pop() {
            saved.extend(predecessors[state].iter().filter(|&&before| std::mem::take(&mut doomed[before])));
        }
        doomed
    }
}

fn shortest_cycle(successors: &Rows<StateId, (TransitionId, StateId)>, start: StateId) -> Run {
    let mut reached_by = HashMap::new();
    let mut queue = std::collections::VecDeque::from([start]);
    while let Some(from) = queue.pop_front().filter(|_| !reached_by.contains_key(&start)) {
        for &(step, to) in &successors[from] {
            reached_by.entry(to).or_insert_with(|| {
                queue.push_back(to);
                (from, step)
            });
        }
    }
    let back = std::iter::successors(Some(reached_by[&start]), |(from, _)| {
        (*from != start).then(|| reached_by[from])
    });
    let mut cycle: Run = back.map(|(_, step)| step).collect();
    cycle.reverse();
    cycle
}
