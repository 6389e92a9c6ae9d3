//! Minimum cuts.

use petgraph::Direction;
use petgraph::algo::maximum_flow::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

/// More than any cut that matters, and small enough to add up.
pub(super) const UNCUTTABLE: u128 = 1 << 96;

/// A flow network over the vertices `0..n`, plus a source and a sink.
pub(super) struct Network {
    graph: DiGraph<(), u128>,
    pub source: usize,
    pub sink: usize,
}

impl Network {
    pub fn new(vertices: usize) -> Self {
        let mut graph = DiGraph::default();
        (0..vertices + 2).for_each(|_| _ = graph.add_node(()));
        Self { graph, source: vertices, sink: vertices + 1 }
    }

    pub fn add(&mut self, from: usize, to: usize, capacity: u128) {
        self.graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), capacity);
    }

    /// Which vertices are on the source's side, in the minimum cut that has the fewest there.
    pub fn source_side(&self) -> Vec<bool> {
        let graph = &self.graph;
        let (_, flows) = dinics(graph, NodeIndex::new(self.source), NodeIndex::new(self.sink));
        let mut side = vec![false; graph.node_count()];
        let mut pending = vec![NodeIndex::new(self.source)];
        while let Some(vertex) = pending.pop() {
            if !std::mem::replace(&mut side[vertex.index()], true) {
                let onward = graph.edges(vertex).filter(|edge| flows[edge.id().index()] < *edge.weight());
                let back = graph
                    .edges_directed(vertex, Direction::Incoming)
                    .filter(|edge| flows[edge.id().index()] > 0);
                pending.extend(onward.map(|edge| edge.target()).chain(back.map(|edge| edge.source())));
            }
        }
        side
    }
}
