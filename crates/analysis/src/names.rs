//! Speaking of a workflow in the user's own names.

use flowproof_model::{ElementId, ElementKind, Link, TaskId, Triple, Workflow};
use flowproof_net::{IdVec, TransitionId};

/// A list in a sentence names at most this many things.
const MAX_LISTED: usize = 5;

/// The element that `t` belongs to, unless it is glue outside any task.
pub(crate) fn step_element(workflow: &Workflow, t: TransitionId) -> Option<ElementId> {
    let transition = &workflow.transitions[t];
    transition.task.map(|task| workflow.tasks[task].element).or(transition.element)
}

/// `triple` in the user's elements. Glue is called by the place where it acts.
pub fn step_link(workflow: &Workflow, triple: &Triple) -> Link {
    let place = workflow.places[triple.place].element;
    let [high, low] = [triple.high, triple.low].map(|t| step_element(workflow, t).unwrap_or(place));
    Link { kind: triple.kind, place, high, low }
}

/// A task as `"Ship order"`, anything else with its kind: `place "collected"`.
pub fn mention(workflow: &Workflow, element: ElementId) -> String {
    let name = workflow.quoted(element);
    match workflow.elements[element].kind {
        ElementKind::Task => name,
        _ => format!("{} {name}", workflow.noun(element)),
    }
}

/// [`mention`] for a task.
pub fn mention_task(workflow: &Workflow, task: TaskId) -> String {
    mention(workflow, workflow.tasks[task].element)
}

/// `a`, `a and b`, `a, b and c`; a long list ends in `and 7 more`.
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let mut parts: Vec<String> =
        items.take(if count > MAX_LISTED { MAX_LISTED - 1 } else { count }).collect();
    let last = if count > parts.len() { Some(format!("{} more", count - parts.len())) } else { parts.pop() };
    match last {
        Some(last) if !parts.is_empty() => format!("{} and {last}", parts.join(", ")),
        only => only.unwrap_or_default(),
    }
}

/// The [`list`] of the [`mention`]s of `elements`.
pub(crate) fn mention_all(workflow: &Workflow, elements: &[ElementId]) -> String {
    list(elements.iter().map(|&element| mention(workflow, element)))
}

/// The gateways without a name that only bring paths together, sorted. Their ids say nothing to a reader.
pub fn nameless_merges(workflow: &Workflow) -> Vec<ElementId> {
    use ElementKind::{ExclusiveGateway, InclusiveGateway, ParallelGateway};
    let mut arrows = IdVec::filled(workflow.elements.len(), (0, 0));
    for flow in &workflow.diagram.sequence_flows {
        arrows[flow.target].0 += 1;
        arrows[flow.source].1 += 1;
    }
    let gateways = workflow.elements.entries().filter(|(_, it)| {
        it.name.is_none() && matches!(it.kind, ExclusiveGateway | InclusiveGateway | ParallelGateway)
    });
    gateways.map(|it| it.0).filter(|&it| matches!(arrows[it], (2.., 1))).collect()
}

/// The first occurrence of each item.
pub fn distinct<T: Copy + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = hashbrown::HashSet::new();
    items.into_iter().filter(|&item| seen.insert(item)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_read_as_english() {
        let list = |count: usize| super::list((1..count + 1).map(|n| n.to_string()));
        assert_eq!([list(0), list(1), list(2)], ["", "1", "1 and 2"]);
        assert_eq!([list(5), list(6)], ["1, 2, 3, 4 and 5", "1, 2, 3, 4 and 2 more"]);
    }
}
