//! The graph in which an edge says "the level here is at most the level there".
//!
//! Each task is one node, whatever its number of transitions, and so is each silent transition. Active triples are
//! edges, and a decision's branch is tied both ways to the first tasks on it.

use flowproof_index::{Id, IdVec, Rows, id_type};
use flowproof_model::{ElementId, Influence, Link, TaskId, Triple};
use flowproof_net::TransitionId;

use super::labelling::Labelling;

id_type!(pub Node);

/// Why one node's level is at most another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// The triple at this index.
    Triple(u32),
    /// One is this branch, and the other a task that it leads to.
    Tie(TransitionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: Node,
    pub to: Node,
    pub ground: Ground,
}

pub struct Implications<'a> {
    pub labelling: &'a Labelling<'a>,
    triples: &'a [Triple],
    pub successors: Rows<Node, Edge>,
}

impl<'a> Implications<'a> {
    /// The graph of the `triples` at `indices`.
    pub fn new(
        labelling: &'a Labelling<'a>,
        triples: &'a [Triple],
        indices: impl Iterator<Item = usize>,
    ) -> Self {
        let workflow = labelling.workflow;
        let mut graph = Self { labelling, triples, successors: Rows::default() };
        let mut edges: Vec<Edge> = indices.map(|index| graph.edge(index)).collect();
        for (t, transition) in workflow.transitions.entries() {
            for &task in transition.leads_to.iter().filter(|&&task| !labelling.declassifies(task)) {
                let (branch, task, ground) = (graph.node(t), task_node(task), Ground::Tie(t));
                edges.extend([
                    Edge { from: branch, to: task, ground },
                    Edge { from: task, to: branch, ground },
                ]);
            }
        }
        edges.retain(|edge| edge.from != edge.to);
        let silent = workflow.transitions.iter().any(|transition| transition.task.is_none());
        let nodes = workflow.tasks.len() + if silent { workflow.transitions.len() } else { 0 };
        graph.successors = Rows::grouped(nodes, edges.iter().map(|&edge| (edge.from, edge)));
        graph
    }

    pub fn len(&self) -> usize {
        self.successors.ids().len()
    }

    pub fn predecessors(&self) -> Rows<Node, Edge> {
        Rows::grouped(self.len(), self.successors.items().iter().map(|&edge| (edge.to, edge)))
    }

    /// The edge that the triple at `index` would be.
    pub fn edge(&self, index: usize) -> Edge {
        let Triple { high, low, .. } = self.triples[index];
        Edge { from: self.node(high), to: self.node(low), ground: Ground::Triple(index as u32) }
    }

    pub fn task(&self, node: Node) -> Option<TaskId> {
        (node.index() < self.labelling.workflow.tasks.len()).then(|| TaskId::from_index(node.index()))
    }

    fn node(&self, t: TransitionId) -> Node {
        let workflow = self.labelling.workflow;
        workflow.transitions[t].task.map_or(Node::from_index(workflow.tasks.len() + t.index()), task_node)
    }

    /// Drops from `indices` the triples whose edge follows from this graph already.
    pub fn drop_implied(&self, indices: &mut Vec<usize>) {
        indices.sort_by_key(|&index| self.edge(index).from);
        let mut reached_from = IdVec::filled(self.len(), None);
        indices.retain(|&index| {
            let Edge { from, to, .. } = self.edge(index);
            // A search from an earlier node may have passed here, so only a search of its own counts.
            let mut pending =
                Vec::from_iter((reached_from[from].replace(from) != Some(from)).then_some(from));
            while let Some(node) = pending.pop() {
                let next = self.successors[node].iter().map(|edge| edge.to);
                pending.extend(next.filter(|&next| reached_from[next].replace(from) != Some(from)));
            }
            reached_from[to] != Some(from)
        });
        indices.sort_unstable();
    }

    /// `path` in the user's elements. A branch is called by the task that it is tied to, and glue is passed over.
    pub fn links(&self, path: &[Edge]) -> Vec<Link> {
        let workflow = self.labelling.workflow;
        let element = |node: Node| -> Option<ElementId> {
            match self.task(node) {
                Some(task) => Some(workflow.tasks[task].element),
                None => {
                    workflow.transitions[TransitionId::from_index(node.index() - workflow.tasks.len())]
                        .element
                }
            }
        };
        let mut links = Vec::new();
        let Some(mut high) = path.first().and_then(|edge| element(edge.from)) else { return links };
        let mut pending: Option<(Influence, ElementId)> = None;
        for (at, edge) in path.iter().enumerate() {
            if let Ground::Triple(index) = edge.ground {
                let Triple { kind, place, .. } = self.triples[index as usize];
                // Of several steps through glue, a conflict tells most.
                if pending.is_none_or(|(known, _)| known < kind) {
                    pending = Some((kind, workflow.places[place].element));
                }
            }
            let is_branch = self.task(edge.to).is_none()
                && (matches!(edge.ground, Ground::Tie(_))
                    || path.get(at + 1).is_some_and(|next| matches!(next.ground, Ground::Tie(_))));
            let Some(low) =
                element(edge.to).filter(|&low| !is_branch && (low != high || at + 1 == path.len()))
            else {
                continue;
            };
            // Two tasks at the head of one branch reveal each other through the decision.
            let through_branch = || match edge.ground {
                Ground::Tie(branch) => Some((
                    Influence::Causal,
                    workflow.places[workflow.net.inputs(branch).first()?.place].element,
                )),
                Ground::Triple(_) => None,
            };
            links.extend(pending.take().or_else(through_branch).map(|(kind, place)| Link {
                kind,
                place,
                high,
                low,
            }));
            high = low;
        }
        links
    }
}

pub fn task_node(task: TaskId) -> Node {
    Node::from_index(task.index())
}
