//! A weak topological order (Bourdoncle) of the steps that keeps each parallel branch in one piece.
//!
//! A search in this order has seen every way through a branch, and merged them, before it begins the next.

use flowproof_index::{Id, IdVec, Rows};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::time::{StepId, TimedNet};

/// Loops that are nested deeper are left in any order.
const MAX_DEPTH: usize = 64;

pub(super) fn ranks(net: &TimedNet) -> IdVec<StepId, u32> {
    let mut edges = Vec::new();
    for (id, step) in net.steps.entries() {
        // Resources would tie all branches into one loop.
        let given = step.gives.iter().filter(|arc| net.busy[arc.place] || net.initial.get(arc.place) == 0);
        let freed =
            step.takes.iter().filter(|arc| net.busy[arc.place]).flat_map(|arc| &net.hindered[arc.place]);
        edges.extend(given.flat_map(|arc| &net.wanting[arc.place]).chain(freed).map(|&next| (id, next)));
    }
    let mut sorter = Sorter {
        next: Rows::grouped(net.steps.len(), edges.iter().copied()),
        rank: IdVec::filled(net.steps.len(), 0),
        count: 0,
    };
    sorter.sort(&net.steps.ids().collect::<Vec<_>>(), 0);
    sorter.rank
}

struct Sorter {
    next: Rows<StepId, StepId>,
    rank: IdVec<StepId, u32>,
    count: u32,
}

impl Sorter {
    fn number(&mut self, step: StepId) {
        self.rank[step] = self.count;
        self.count += 1;
    }

    /// Numbers `steps`, which are sorted: component by component, always going on with the one just freed.
    fn sort(&mut self, steps: &[StepId], depth: usize) {
        let mut graph = DiGraph::<(), ()>::new();
        steps.iter().for_each(|_| _ = graph.add_node(()));
        for (from, &step) in steps.iter().enumerate() {
            for to in self.next[step].iter().filter_map(|next| steps.binary_search(next).ok()) {
                graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            }
        }
        let components = kosaraju_scc(&graph);
        let mut component = vec![0; steps.len()];
        for (at, nodes) in components.iter().enumerate() {
            nodes.iter().for_each(|node| component[node.index()] = at);
        }
        let mut waits = vec![0; components.len()];
        let mut heads: Vec<_> = components.iter().map(|nodes| nodes[0]).collect();
        for edge in graph.raw_edges() {
            let (from, to) = (component[edge.source().index()], component[edge.target().index()]);
            if from != to {
                waits[to] += 1;
                heads[to] = edge.target();
            }
        }
        // A branch with few ways through it goes first, while there are few states to multiply with. Among those
        // the shortest does, so that a path which just ends is out of the way.
        let mut ways = vec![(0.0_f64, 0); components.len()];
        for (at, nodes) in components.iter().enumerate() {
            let next =
                nodes.iter().flat_map(|&node| graph.neighbors(node)).map(|it| ways[component[it.index()]]);
            let (count, length) = next.fold((0.0, 0), |sum, it| (sum.0 + it.0, it.1.max(sum.1)));
            ways[at] = ((count * if nodes.len() > 1 { 2.0 } else { 1.0 }).max(1.0), length + 1);
        }
        let mut ready: Vec<_> = (0..components.len()).filter(|&at| waits[at] == 0).collect();
        while let Some(at) = ready.pop() {
            self.number(steps[heads[at].index()]);
            let body = components[at].iter().filter(|&&node| node != heads[at]);
            let mut body: Vec<_> = body.map(|node| steps[node.index()]).collect();
            body.sort_unstable_by_key(|step| step.index());
            if body.len() > 1 && depth < MAX_DEPTH {
                self.sort(&body, depth + 1);
            } else {
                body.into_iter().for_each(|step| self.number(step));
            }
            let known = ready.len();
            for next in components[at].iter().flat_map(|&node| graph.neighbors(node)) {
                let to = component[next.index()];
                if to != at {
                    waits[to] -= 1;
                    ready.extend((waits[to] == 0).then_some(to));
                }
            }
            ready[known..].sort_by(|&a, &b| ways[b].0.total_cmp(&ways[a].0).then(ways[b].1.cmp(&ways[a].1)));
        }
    }
}
