//! The least and the greatest level that the labels leave to each node.

use std::collections::VecDeque;

use flowproof_index::{IdVec, Rows};
use flowproof_model::{Level, TaskId};

use super::implications::{Edge, Implications, Node, task_node};

/// How far the labels push one node.
#[derive(Clone, Copy)]
pub struct Bound {
    pub level: Level,
    /// The edge that last pushed it, and the labelled task where that began.
    pub pushed_by: Option<(Edge, TaskId)>,
}

pub struct Bounds {
    pub least: IdVec<Node, Bound>,
    pub most: IdVec<Node, Bound>,
}

impl Bounds {
    pub fn new(graph: &Implications<'_>) -> Self {
        let lattice = graph.labelling.lattice;
        let any_level = graph.labelling.labels.ids().any(|task| graph.labelling.level(task).is_some());
        let predecessors = if any_level { graph.predecessors() } else { Rows::default() };
        Self {
            least: push(
                graph,
                &graph.successors,
                |edge| edge.to,
                lattice.bottom(),
                |a, b| lattice.join(a, b),
            ),
            most: push(graph, &predecessors, |edge| edge.from, lattice.top(), |a, b| lattice.meet(a, b)),
        }
    }

    /// Whether some labelling within these bounds would break `edge`'s implication for certain, were it one.
    pub fn clash_across(&self, graph: &Implications<'_>, edge: Edge) -> bool {
        !graph.labelling.lattice.leq(self.least[edge.from].level, self.most[edge.to].level)
    }
}

fn push(
    graph: &Implications<'_>,
    edges: &Rows<Node, Edge>,
    far_end: impl Fn(&Edge) -> Node,
    neutral: Level,
    combine: impl Fn(Level, Level) -> Level,
) -> IdVec<Node, Bound> {
    let labelling = graph.labelling;
    let mut bounds = IdVec::filled(graph.len(), Bound { level: neutral, pushed_by: None });
    let mut queue = VecDeque::new();
    for (task, level) in labelling.labels.ids().filter_map(|task| Some((task, labelling.level(task)?))) {
        bounds[task_node(task)].level = level;
        queue.push_back((task_node(task), task, level));
    }
    while let Some((node, origin, level)) = queue.pop_front() {
        for edge in &edges[node] {
            let next = far_end(edge);
            let combined = combine(bounds[next].level, level);
            if combined != bounds[next].level {
                bounds[next] = Bound { level: combined, pushed_by: Some((*edge, origin)) };
                queue.push_back((next, origin, level));
            }
        }
    }
    bounds
}
