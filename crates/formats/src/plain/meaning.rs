//! What a net stands for, as XML that travels inside a PNML or LoLA file.
//!
//! A net translated from a diagram has glue, tasks of several transitions, and places whose roles cannot be told
//! from the arcs. With this record it gets the same verdicts when it is read back. Elements, parties and tasks are
//! referred to by their number in the record, places and transitions by their id in the file.

use std::fmt::Write as _;

use flowproof_index::{Id, IdVec};
use flowproof_model::words::quoted;
use flowproof_model::{
    Diagnostic, Element, ElementId, ElementKind, Ending, Party, Place, Preset, Role, Task, Transition,
    Workflow,
};
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::HashMap;

use super::Export;
use super::parse_tokens;
use crate::xml::{Node, escape};

const ROLES: [(Role, &str); 6] = [
    (Role::Control, "control"),
    (Role::End, "end"),
    (Role::Counter, "counter"),
    (Role::Memory, "memory"),
    (Role::Resource, "resource"),
    (Role::Buffer, "buffer"),
];

const PRESETS: [(Preset, &str); 3] =
    [(Preset::High, "high"), (Preset::Low, "low"), (Preset::Declassify, "declassify")];

/// The kinds that a place, a transition, a task or a party can come from.
#[rustfmt::skip]
const KINDS: &[ElementKind] = {
    use ElementKind::*;
    &[
        Place, Task, SilentStep, Party, Process, Subprocess, StartEvent, IntermediateEvent, BoundaryEvent, EndEvent,
        ExclusiveGateway, EventGateway, ParallelGateway, InclusiveGateway, ComplexGateway, SequenceFlow, MessageFlow,
        DataObject, DataStore,
    ]
};

/// The record of `export` without its assumptions, an XML element to a line.
pub(super) fn describe(export: &Export<'_>) -> String {
    let workflow = export.workflow;
    let (mut elements, mut lines) = (String::new(), String::new());
    let mut numbers = HashMap::new();
    let mut element = |id: ElementId| {
        let next = numbers.len();
        *numbers.entry(id).or_insert_with(|| {
            let Element { id, name, kind, .. } = &workflow.elements[id];
            let name = attribute("name", name.as_deref().map(escape));
            let _ = writeln!(elements, r#"<element kind="{}" source="{}"{name}/>"#, kind.noun(), escape(id));
            next
        })
    };
    for party in workflow.parties.iter() {
        let parent = attribute("parent", party.parent.map(Id::index));
        let _ = writeln!(lines, r#"<party element="{}"{parent}/>"#, element(party.element));
    }
    for (id, task) in workflow.tasks.entries() {
        let rest = attribute("party", task.party.map(Id::index))
            + &attribute("label", export.presets[id].map(|preset| word(&PRESETS, preset)))
            + &attribute("optional", (!task.must_be_possible).then_some(true));
        let _ = writeln!(lines, r#"<task element="{}"{rest}/>"#, element(task.element));
    }
    for (id, place) in workflow.places.entries() {
        let (node, role) = (escape(&export.places[id]), word(&ROLES, place.role));
        let _ =
            writeln!(lines, r#"<state node="{node}" element="{}" role="{role}"/>"#, element(place.element));
    }
    for (id, transition) in workflow.transitions.entries() {
        let leads_to: Vec<_> = transition.leads_to.iter().map(|task| task.index().to_string()).collect();
        let rest = attribute("element", transition.element.map(&mut element))
            + &attribute("task", transition.task.map(Id::index))
            + &attribute("leadsTo", (!leads_to.is_empty()).then(|| leads_to.join(" ")));
        let _ = writeln!(lines, r#"<step node="{}"{rest}/>"#, escape(&export.transitions[id]));
    }
    for &(t, place) in &workflow.diagram.pacing {
        let (step, state) = (escape(&export.transitions[t]), escape(&export.places[place]));
        let _ = writeln!(lines, r#"<pacing step="{step}" state="{state}"/>"#);
    }
    match &workflow.ending {
        Ending::ByRoles => {}
        Ending::Never => lines += "<cyclic/>\n",
        Ending::Declared(finals) => {
            for marking in finals {
                lines += "<final>";
                for (place, tokens) in marking.entries().filter(|&(_, &tokens)| tokens > 0) {
                    let _ = write!(
                        lines,
                        r#"<tokens state="{}" count="{tokens}"/>"#,
                        escape(&export.places[place])
                    );
                }
                lines += "</final>\n";
            }
        }
    }
    elements + &lines
}

/// The lines of the record that hold `assumptions`.
pub(super) fn describe_assumptions<'a>(assumptions: impl Iterator<Item = &'a String>) -> String {
    assumptions.map(|text| format!("<assumption>{}</assumption>\n", escape(text))).collect()
}

fn attribute(name: &str, value: Option<impl std::fmt::Display>) -> String {
    value.map(|value| format!(r#" {name}="{value}""#)).unwrap_or_default()
}

fn word<T: Copy + PartialEq>(words: &[(T, &'static str)], value: T) -> &'static str {
    words.iter().find(|&&(known, _)| known == value).expect("every value has a word").1
}

/// Replaces all that `workflow` says about its net with what `record` says.
pub(super) fn apply(workflow: &mut Workflow, record: Node<'_>) -> Result<(), Diagnostic> {
    let plain = std::mem::take(&mut workflow.elements);
    let id = |element: ElementId| plain[element].id.as_str();
    let places: HashMap<_, _> =
        workflow.places.entries().map(|(place, it)| (id(it.element), place)).collect();
    let steps: HashMap<_, _> =
        workflow.transitions.entries().filter_map(|(t, it)| Some((id(it.element?), t))).collect();
    // LoLA's format has labels of its own, which the user may have changed.
    let own_label = |t: TransitionId| workflow.tasks[workflow.transitions[t].task?].preset;
    let own_labels: IdVec<TransitionId, _> = workflow.net.transitions().map(own_label).collect();

    let [elements, parties, tasks] =
        ["element", "party", "task"].map(|name| record.children_named(name).count());
    let mut states: IdVec<PlaceId, Option<Place>> = IdVec::filled(workflow.places.len(), None);
    let mut transitions: IdVec<TransitionId, Option<Transition>> =
        IdVec::filled(workflow.transitions.len(), None);
    let mut finals = Vec::new();
    (workflow.tasks, workflow.parties) = Default::default();
    for node in record.children() {
        let source = || node.required("element").and_then(|text| number(node, text, elements));
        match node.name() {
            "element" => drop(workflow.elements.push(element(node)?)),
            "party" => drop(
                workflow
                    .parties
                    .push(Party { element: source()?, parent: optional(node, "parent", parties)? }),
            ),
            "task" => drop(workflow.tasks.push(Task {
                element: source()?,
                party: optional(node, "party", parties)?,
                must_be_possible: node.attribute("optional") != Some("true"),
                preset: node.attribute("label").map(|text| value(node, &PRESETS, text)).transpose()?,
            })),
            "state" => {
                let role = value(node, &ROLES, node.required("role")?)?;
                states[look_up(node, "node", &places)?] = Some(Place { element: source()?, role });
            }
            "step" => {
                let leads_to = node.attribute("leadsTo").unwrap_or("").split_whitespace();
                transitions[look_up(node, "node", &steps)?] = Some(Transition {
                    element: optional(node, "element", elements)?,
                    task: optional(node, "task", tasks)?,
                    leads_to: leads_to.map(|text| number(node, text, tasks)).collect::<Result<_, _>>()?,
                    tempo: Default::default(),
                });
            }
            "pacing" => workflow
                .diagram
                .pacing
                .push((look_up(node, "step", &steps)?, look_up(node, "state", &places)?)),
            "cyclic" => workflow.ending = Ending::Never,
            "final" => {
                super::check_final_markings(finals.len() + 1, states.len(), node)?;
                let mut marking = IdVec::filled(states.len(), 0);
                for tokens in node.children() {
                    let count =
                        parse_tokens(tokens.required("count")?).map_err(|message| tokens.error(message))?;
                    marking[look_up(tokens, "state", &places)?] = count;
                }
                finals.push(marking);
            }
            "assumption" => workflow.assumptions.push(node.text().into_owned()),
            other => return Err(stale(node, &format!("holds an unknown <{other}>"))),
        }
    }
    let incomplete = || stale(record, "does not cover every place and transition");
    workflow.places = states.into_iter().collect::<Option<_>>().ok_or_else(incomplete)?;
    workflow.transitions = transitions.into_iter().collect::<Option<_>>().ok_or_else(incomplete)?;
    workflow.diagram.pacing.sort_unstable();
    if !finals.is_empty() {
        workflow.ending = Ending::Declared(finals);
    }
    check_parties(workflow, record)?;
    take_labels(workflow, &own_labels, record)
}

fn check_parties(workflow: &Workflow, record: Node<'_>) -> Result<(), Diagnostic> {
    let ancestors = |party| std::iter::successors(Some(party), |&party| workflow.parties[party].parent);
    match workflow.parties.ids().any(|party| ancestors(party).nth(crate::xml::MAX_DEPTH).is_some()) {
        true => Err(stale(record, "has a party inside itself")),
        false => Ok(()),
    }
}

fn take_labels(
    workflow: &mut Workflow,
    labels: &IdVec<TransitionId, Option<Preset>>,
    record: Node<'_>,
) -> Result<(), Diagnostic> {
    for (t, label) in labels.entries().filter_map(|(t, &label)| Some((t, label?))) {
        let Some(task) = workflow.transitions[t].task else {
            return Err(stale(record, "says that a transition with a label is silent"));
        };
        if *workflow.tasks[task].preset.get_or_insert(label) != label {
            let name = quoted(workflow.task_element(task).label());
            return Err(stale(
                record,
                &format!("makes one task, {name}, of transitions with different labels"),
            ));
        }
    }
    Ok(())
}

fn element(node: Node<'_>) -> Result<Element, Diagnostic> {
    let noun = node.required("kind")?;
    Ok(Element {
        id: node.required("source")?.to_owned(),
        name: node.attribute("name").map(str::to_owned),
        kind: KINDS.iter().copied().find(|kind| kind.noun() == noun).ok_or_else(|| unknown(node, noun))?,
        position: node.position(),
        file: None,
    })
}

fn value<T: Copy>(node: Node<'_>, words: &[(T, &str)], text: &str) -> Result<T, Diagnostic> {
    words.iter().find(|&&(_, word)| word == text).map(|&(value, _)| value).ok_or_else(|| unknown(node, text))
}

fn number<I: Id>(node: Node<'_>, text: &str, count: usize) -> Result<I, Diagnostic> {
    text.parse().ok().filter(|&index| index < count).map(I::from_index).ok_or_else(|| unknown(node, text))
}

fn optional<I: Id>(node: Node<'_>, name: &str, count: usize) -> Result<Option<I>, Diagnostic> {
    node.attribute(name).map(|text| number(node, text, count)).transpose()
}

fn look_up<I: Copy>(node: Node<'_>, name: &str, ids: &HashMap<&str, I>) -> Result<I, Diagnostic> {
    let id = node.required(name)?;
    ids.get(id).copied().ok_or_else(|| unknown(node, id))
}

fn unknown(node: Node<'_>, text: &str) -> Diagnostic {
    stale(node, &format!("refers to {}, which does not exist", quoted(text)))
}

fn stale(node: Node<'_>, fault: &str) -> Diagnostic {
    node.error(format!("flowproof's record of what this net stands for {fault}"))
        .with_help("convert the original again, or delete the record to check the file as a plain net")
}
