//! From a process tree to a workflow.
//!
//! Every branch of a decision is a silent transition of its own, so that tasks never race for a token and the
//! analyses of time see a choice.

use flowproof_index::IdVec;
use flowproof_model::log::EventLog;
use flowproof_model::{
    Diagram, Element, ElementId, ElementKind, Ending, Frequency, Place, Position, Role, Task, TaskId,
    Transition, Workflow,
};
use flowproof_net::{Arcs, NetBuilder, PlaceId, TransitionId};

use super::{NodeId, Operator, Tree};
use crate::binding::add_task;

pub(super) fn of(tree: &Tree, log: &EventLog) -> Workflow {
    let mut builder = Builder { tree, log, pending: Vec::new(), parts: Parts::default() };
    let (source, sink) = (builder.place("start", Role::Control), builder.place("end", Role::End));
    builder.parts.net.mark(source, 1);
    // A loop that begins the process must not lead back to the source.
    let mut first = tree.root();
    while tree.nodes[first].operator == Operator::Sequence {
        first = tree.nodes[first].children[0];
    }
    let mut from = source;
    if tree.nodes[first].operator == Operator::Loop {
        from = builder.inner_place();
        builder.transition([source], [from], None);
    }
    builder.pending.push((tree.root(), from, sink));
    while let Some((node, from, to)) = builder.pending.pop() {
        let before = builder.pending.len();
        builder.block(node, from, to);
        // The first child comes first, so that tasks are numbered as one reads them.
        builder.pending[before..].reverse();
    }
    let Parts { net, elements, places, transitions, tasks, diagram } = builder.parts;
    let (net, parties, assumptions) = (net.build(), IdVec::new(), log.assumptions.clone());
    // Other tools expect the final marking of a mined net in its file.
    let ending = Ending::Declared(vec![places.ids().map(|place| u32::from(place == sink)).collect()]);
    let mut workflow =
        Workflow { net, elements, places, transitions, tasks, parties, diagram, ending, assumptions };
    for at in 0..workflow.diagram.observed.branches.len() {
        let branch = workflow.diagram.observed.branches[at].branch;
        workflow.transitions[branch].leads_to = first_tasks(&workflow, branch);
    }
    workflow
}

/// The tasks that follow `branch` through silent steps, before it merges with another.
fn first_tasks(workflow: &Workflow, branch: TransitionId) -> Vec<TaskId> {
    let (net, mut tasks, mut pending) = (&workflow.net, Vec::new(), vec![branch]);
    while let Some(t) = pending.pop() {
        let places =
            net.outputs(t).iter().map(|arc| arc.place).filter(|&place| net.producers(place).len() == 1);
        for &next in
            places.flat_map(|place| net.consumers(place)).filter(|&&next| net.inputs(next).len() == 1)
        {
            match workflow.transitions[next].task {
                Some(task) => tasks.push(task),
                None => pending.push(next),
            }
        }
    }
    tasks.sort_unstable();
    tasks
}

#[derive(Default)]
struct Parts {
    net: NetBuilder,
    elements: IdVec<ElementId, Element>,
    places: IdVec<PlaceId, Place>,
    transitions: IdVec<TransitionId, Transition>,
    tasks: IdVec<TaskId, Task>,
    diagram: Diagram,
}

struct Builder<'b> {
    tree: &'b Tree,
    log: &'b EventLog,
    /// Blocks that are still to be built between two places.
    pending: Vec<(NodeId, PlaceId, PlaceId)>,
    parts: Parts,
}

impl Builder<'_> {
    fn block(&mut self, id: NodeId, from: PlaceId, to: PlaceId) {
        let nodes = &self.tree.nodes;
        let children = &nodes[id].children;
        match nodes[id].operator {
            Operator::Activity(activity) => {
                let Parts { elements, tasks, .. } = &mut self.parts;
                let task = add_task(elements, tasks, &self.log.activities[activity], true);
                self.transition([from], [to], Some(task));
            }
            Operator::Skip => _ = self.transition([from], [to], None),
            Operator::Sequence => {
                let mut before = from;
                for (at, &child) in children.iter().enumerate() {
                    let after = if at + 1 == children.len() { to } else { self.inner_place() };
                    self.pending.push((child, std::mem::replace(&mut before, after), after));
                }
            }
            Operator::Choice => {
                let total = children.iter().map(|&child| nodes[child].passes).sum();
                children.iter().for_each(|&child| self.branch(child, from, to, total));
            }
            Operator::Parallel => {
                let sides: Vec<_> =
                    children.iter().map(|&it| (it, self.inner_place(), self.inner_place())).collect();
                self.transition([from], sides.iter().map(|side| side.1), None);
                self.transition(sides.iter().map(|side| side.2), [to], None);
                self.pending.extend(sides);
            }
            Operator::Loop => {
                let (decision, total) = (self.inner_place(), nodes[children[0]].passes);
                self.pending.push((children[0], from, decision));
                children[1..].iter().for_each(|&child| self.branch(child, decision, from, total));
                let repeats: u64 = children[1..].iter().map(|&child| nodes[child].passes).sum();
                self.decide(decision, to, total.saturating_sub(repeats), total);
            }
        }
    }

    fn branch(&mut self, id: NodeId, decision: PlaceId, to: PlaceId, of: u64) {
        let node = &self.tree.nodes[id];
        let mut first = to;
        if node.operator != Operator::Skip {
            first = self.inner_place();
            self.pending.push((id, first, to));
        }
        self.decide(decision, first, node.passes, of);
    }

    fn decide(&mut self, from: PlaceId, to: PlaceId, taken: u64, of: u64) {
        let branch = self.transition([from], [to], None);
        self.parts.diagram.observed.branches.push(Frequency { branch, taken, of });
    }

    fn transition(
        &mut self,
        inputs: impl IntoIterator<Item = PlaceId>,
        outputs: impl IntoIterator<Item = PlaceId>,
        task: Option<TaskId>,
    ) -> TransitionId {
        let element = task.map(|task| self.parts.tasks[task].element);
        self.parts.transitions.push(Transition {
            element,
            task,
            leads_to: Vec::new(),
            tempo: Default::default(),
        });
        self.parts.net.transition(Arcs::moving(inputs, outputs))
    }

    fn inner_place(&mut self) -> PlaceId {
        self.place(&format!("p{}", self.parts.places.len() - 1), Role::Control)
    }

    fn place(&mut self, id: &str, role: Role) -> PlaceId {
        let position = Position { line: 1, column: 1 };
        let place = Element { id: id.to_owned(), name: None, kind: ElementKind::Place, position, file: None };
        let element = self.parts.elements.push(place);
        self.parts.places.push(Place { element, role });
        self.parts.net.place(0)
    }
}
