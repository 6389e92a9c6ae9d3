//! The names of a process's steps: labels for people, and keys for saved traces.
//!
//! A key is made of ids from the model's file, so that a trace outlives changes to other parts of the model.

use std::collections::HashMap;

use flowproof_analysis::time::{Phase, TimedNet, subject};
use flowproof_index::{Id, IdVec, distinct};
use flowproof_model::{Element, ElementId, Tempo, Workflow};
use flowproof_net::{Arc, TransitionId};

#[derive(Clone)]
pub(super) struct Name {
    pub key: String,
    pub label: String,
    pub element: Option<String>,
}

/// Adds `#2`, `#3` and so on to keys that come again.
pub(super) fn number<'a>(keys: impl Iterator<Item = &'a mut String>) {
    let mut seen = HashMap::new();
    for key in keys {
        let count = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            *key += &format!(" #{count}");
        }
    }
}

/// By transition.
pub(super) fn untimed(workflow: &Workflow) -> Vec<Name> {
    let mut variants = IdVec::<ElementId, u32>::filled(workflow.elements.len(), 0);
    workflow.transitions.iter().filter_map(|it| it.element).for_each(|element| variants[element] += 1);
    let merges = workflow.nameless_merges();
    let name = |t: TransitionId| {
        let ends = |arcs: &[Arc], name: fn(&Element) -> &str| {
            let elements = distinct(arcs.iter().map(|arc| workflow.places[arc.place].element));
            Vec::from_iter(elements.into_iter().map(|it| name(&workflow.elements[it]))).join(", ")
        };
        let (net, transition) = (&workflow.net, &workflow.transitions[t]);
        let [from, to] = [net.inputs(t), net.outputs(t)].map(|arcs| ends(arcs, |it| &it.id));
        let next = match ends(net.outputs(t), Element::label) {
            labels if labels.is_empty() => String::new(),
            labels => format!(" -> {labels}"),
        };
        let branches = &workflow.diagram.branches;
        let taken = branches[branches.partition_point(|it| it.0 < t)..].iter().take_while(|it| it.0 == t);
        let taken = Vec::from_iter(taken.filter_map(|it| workflow.elements[it.1].name.as_deref())).join(", ");
        let (key, label) = match (transition.element, &transition.tempo) {
            (Some(element), _) => {
                let (id, title) = (&workflow.elements[element].id, workflow.title(element));
                let label = match variants[element] {
                    _ if merges.binary_search(&element).is_ok() => format!("(merge){next}"),
                    1 => title.into(),
                    _ if taken.is_empty() => format!("{title}{next}"),
                    _ => format!("{title} ({taken}){next}"),
                };
                (if variants[element] == 1 { id.clone() } else { format!("{id} -> {to}") }, label)
            }
            (None, &Tempo::Leaves(scope)) => {
                (format!("({from}) -> {to}"), format!("end of {}", workflow.elements[scope].label()))
            }
            (None, _) => {
                (format!("({from}) -> {to}"), format!("({}){next}", ends(net.inputs(t), Element::label)))
            }
        };
        Name { key, label, element: subject(workflow, t).map(|it| workflow.elements[it].id.clone()) }
    };
    let mut names: Vec<_> = workflow.net.transitions().map(name).collect();
    number(names.iter_mut().map(|name| &mut name.key));
    names
}

/// By step.
pub(super) fn timed(workflow: &Workflow, net: &TimedNet) -> Vec<Name> {
    let plain = untimed(workflow);
    let name = |step: &flowproof_analysis::time::Step| {
        let name = plain[step.transition.index()].clone();
        let verb = match step.phase {
            Phase::Fire => return name,
            Phase::Start => "start",
            Phase::Ring => "await",
            Phase::Excess => "exceed",
        };
        Name { key: format!("{verb}: {}", name.key), label: format!("{verb} {}", name.label), ..name }
    };
    let mut names: Vec<_> = net.steps.iter().map(name).collect();
    number(names.iter_mut().map(|name| &mut name.key));
    names
}
