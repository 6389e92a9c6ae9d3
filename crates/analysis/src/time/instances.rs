//! Where the net is too coarse for resources: it has one step, or a few, for all instances that run side by side.

use flowproof_model::{ElementKind, Resource, Tempo, Workflow};

use crate::names::{mention, step_element};
use crate::occurrences::Occurrences;

/// Why it cannot be said how long the instances of some activity queue for one of `resources`, if that is so.
pub(crate) fn queueing<'a>(
    workflow: &Workflow,
    resources: impl IntoIterator<Item = &'a Resource>,
) -> Option<String> {
    let is_batch = |t| matches!(workflow.transitions[t].tempo, Tempo::Batch(_));
    let batches = Vec::from_iter(
        workflow.transitions.ids().filter(|&t| is_batch(t)).map(|t| step_element(workflow, t)),
    );
    let has_copies =
        batches.iter().any(|it| it.is_none_or(|it| workflow.elements[it].kind != ElementKind::Task));
    let occurrences = Occurrences::new(workflow);
    resources.into_iter().find_map(|resource| {
        let is_repeated = |&&step: &&_| {
            batches.contains(&Some(step)) || has_copies && occurrences.beginnings(step).len() > 1
        };
        let step = mention(workflow, *resource.acquire.iter().find(is_repeated)?);
        Some(format!(
            "parallel instances of {step} compete for \"{}\"; draw them as parallel branches",
            resource.name
        ))
    })
}
