//! How each element of a workflow is drawn.

use flowproof_index::IdVec;
use flowproof_model::{ElementId, ElementKind, PartyId, Policy, TaskId, Workflow};

use super::{Node, Shape};

/// Makes the node for an element.
pub(super) struct Nodes<'a> {
    pub workflow: &'a Workflow,
    policy: Option<&'a Policy>,
    tasks: IdVec<ElementId, Option<TaskId>>,
    performers: IdVec<ElementId, Option<PartyId>>,
}

impl<'a> Nodes<'a> {
    pub fn new(workflow: &'a Workflow, policy: Option<&'a Policy>) -> Self {
        let mut tasks = IdVec::filled(workflow.elements.len(), None);
        workflow.tasks.entries().for_each(|(id, task)| tasks[task.element] = Some(id));
        Self { workflow, policy, tasks, performers: workflow.performers() }
    }

    pub fn of(&self, id: ElementId) -> Node {
        use ElementKind as Kind;
        let (workflow, element) = (self.workflow, &self.workflow.elements[id]);
        let shape = match element.kind {
            Kind::Place | Kind::StartEvent | Kind::IntermediateEvent | Kind::BoundaryEvent => Shape::Circle,
            Kind::EndEvent => Shape::Ring,
            Kind::SilentStep => Shape::Bar,
            Kind::ExclusiveGateway => Shape::Diamond('×'),
            Kind::ParallelGateway => Shape::Diamond('+'),
            Kind::InclusiveGateway => Shape::Diamond('○'),
            Kind::EventGateway => Shape::Diamond('◇'),
            Kind::ComplexGateway => Shape::Diamond('∗'),
            _ => Shape::Box,
        };
        let needs_name = shape == Shape::Box || element.kind == Kind::Place || self.tasks[id].is_some();
        let name = if needs_name { Some(element.label()) } else { element.name.as_deref() };
        let party =
            self.performers[id].filter(|_| shape == Shape::Box).map(|it| workflow.party_element(it).label());
        let noun = (shape == Shape::Box && element.kind != Kind::Task).then(|| workflow.noun(id));
        let label = self
            .policy
            .zip(self.tasks[id])
            .and_then(|(policy, task)| Some(format!("[{}]", policy.labels[task]?.name(&policy.lattice))));
        let notes = party.into_iter().chain(noun).map(str::to_owned).chain(label).collect();
        Node { id: Some(element.id.clone()), shape, name: name.unwrap_or_default().into(), notes, tokens: 0 }
    }
}
