//! The first tasks on the branches of a decision. The branch shares their label in noninterference, so that
//! a gateway hides no conflict between them.

use flowproof_model::TaskId;
use hashbrown::HashSet;

use super::Translator;
use crate::bpmn::graph::{ContainerId, FlowId, Kind, NodeId};

impl Translator<'_> {
    /// The first tasks along `flow`, up to where the other flows from its source can get as well.
    pub(super) fn first_tasks_along(&self, flow: FlowId) -> Vec<TaskId> {
        let flow = &self.graph.flows[flow];
        self.first_tasks_from(flow.source, flow.target)
    }

    /// The same for the branch that begins at `first`: a target or a boundary event of `decision`.
    pub(super) fn first_tasks_from(&self, decision: NodeId, first: NodeId) -> Vec<TaskId> {
        let graph = self.graph;
        let node = &graph.nodes[first];
        if let Some(task) = node.task.filter(|_| node.incoming.len() == 1) {
            return vec![task];
        }
        let mut siblings = Reach {
            seen: HashSet::from([decision]),
            pending: graph.successors(decision).filter(|&it| it != first).collect(),
        };
        let mut tasks = Vec::new();
        self.first_tasks(vec![first], &mut tasks, &mut |id| {
            id == decision || (graph.nodes[id].incoming.len() > 1 && self.reaches(&mut siblings, id))
        });
        tasks
    }

    /// The first tasks of a pass through `container`.
    pub(super) fn first_tasks_in(&self, container: ContainerId) -> Vec<TaskId> {
        let mut entries = self.graph.entrances(container);
        if entries.is_empty() {
            entries.extend(self.graph.implicit_starts(container));
        }
        let mut tasks = Vec::new();
        self.first_tasks(entries, &mut tasks, &mut |_| false);
        tasks
    }

    fn first_tasks(
        &self,
        mut pending: Vec<NodeId>,
        tasks: &mut Vec<TaskId>,
        stops: &mut dyn FnMut(NodeId) -> bool,
    ) {
        let graph = self.graph;
        let mut seen = HashSet::new();
        // Each node with whether it lies inside a subprocess on the way, where nothing merges with the outside.
        let mut inside = Vec::new();
        while let Some((id, is_inside)) =
            inside.pop().map(|id| (id, true)).or_else(|| Some((pending.pop()?, false)))
        {
            if !seen.insert(id) || (!is_inside && stops(id)) {
                continue;
            }
            let node = &graph.nodes[id];
            tasks.extend(node.task);
            let mut is_passed = node.task.is_none();
            if let Some(body) = node.body {
                let entrances = graph.entrances(body);
                inside.extend(
                    graph.implicit_starts(body).filter(|_| entrances.is_empty()).chain(entrances.clone()),
                );
                is_passed =
                    !graph.nodes_in(body).any(|(_, it)| matches!(it.kind, Kind::Activity | Kind::Receive));
            }
            if is_passed {
                if is_inside { &mut inside } else { &mut pending }.extend(graph.targets(id));
            }
        }
        self.count_visits(seen.len());
    }

    /// Goes on with the breadth-first `search` until it has met `goal` or all that it can.
    fn reaches(&self, search: &mut Reach, goal: NodeId) -> bool {
        while !search.seen.contains(&goal) {
            let Some(id) = search.pending.pop_front() else { return false };
            if search.seen.insert(id) {
                self.count_visits(4);
                search.pending.extend(self.graph.successors(id));
            }
        }
        true
    }
}

struct Reach {
    seen: HashSet<NodeId>,
    pending: std::collections::VecDeque<NodeId>,
}
