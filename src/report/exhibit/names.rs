//! What the page needs to speak of the ids in reports.

use flowproof_model::{ElementKind, Workflow};
use serde_json::{Value, json};

use crate::Process;

/// Every element, with the party that performs it or that it is a part of.
pub(super) fn of(workflow: &Workflow) -> Value {
    let mut performers = workflow.performers();
    workflow.parties.iter().for_each(|party| performers[party.element] = party.parent);
    let elements = workflow.elements.entries().map(|(id, element)| {
        use ElementKind as Kind;
        let kind = match element.kind {
            Kind::Party => "party",
            Kind::Task => "task",
            Kind::SequenceFlow | Kind::MessageFlow => "flow",
            Kind::ExclusiveGateway | Kind::EventGateway | Kind::ParallelGateway => "gateway",
            Kind::InclusiveGateway | Kind::ComplexGateway => "gateway",
            _ => "other",
        };
        let party = performers[id].map(|party| &workflow.party_element(party).id);
        let name = element.name.as_ref().map(|_| workflow.title(id));
        json!({"id": element.id, "name": name, "noun": workflow.noun(id), "kind": kind, "party": party})
    });
    elements.collect()
}

pub(super) fn labels(process: &Process) -> Value {
    let (policy, lattice) = (process.policy(), &process.policy().lattice);
    let tasks = policy.labels.entries().map(|(task, label)| {
        let label = label.map(|label| label.name(lattice));
        json!({"id": process.workflow().task_element(task).id, "label": label, "cost": policy.costs[task].to_string()})
    });
    let mut levels = Vec::from_iter(lattice.levels());
    levels.sort_by_cached_key(|&level| lattice.levels().filter(|&lower| lattice.leq(lower, level)).count());
    json!({"levels": Vec::from_iter(levels.into_iter().map(|it| lattice.name(it))), "tasks": Vec::from_iter(tasks)})
}
