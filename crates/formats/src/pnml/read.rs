//! Turns the parts of a PNML net into a workflow.

use flowproof_index::IdVec;
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, ElementId, ElementKind, Party, PartyId, TaskId, Workflow};
use flowproof_net::{Arcs, Marking, PlaceId, TransitionId};
use hashbrown::HashMap;

use super::capacity::{self, Capacity};
use super::label::{Counter, Label, flag, refuse_unknown, tool_data};
use super::outline::{Outline, StepId, Target};
use super::timing::{self, Timing};
use super::{INVISIBLE, TOOL, arc, coloured, unsupported};
use crate::plain::{PlainNet, check_final_markings};
use crate::xml::Node;
use crate::{ReadError, Source};

const PLACE_LABELS: &[&str] =
    &["initialMarking", "marking", "finalMarking", "capacity", "type", "tagged", "invariant"];

#[rustfmt::skip]
const TRANSITION_LABELS: &[&str] = &[
    "type", "transitiontype", "silent", "invisible", "guard", "condition", "readVariable", "writeVariable",
    "timed", "rate", "rateType", "priority", "infiniteServer", "delay", "subjectgraphics",
];

/// The most transitions that Yasper's XOR nodes may become in one net.
const MAX_CHOICES: usize = 1_000_000;

/// Reads a net.
pub fn read(source: &Source) -> Result<Workflow, ReadError> {
    let document = source.xml()?;
    let outline = Outline::new(document.root())?;
    if outline.is_ifnet {
        return super::ifnet::read(&outline);
    }
    let mut reader = Reader::default();
    for (place, &node) in outline.places.entries() {
        reader.place(place, node)?;
    }
    let arcs = arc::gather(&outline, &mut reader.counter)?;
    for ((step, &node), arcs) in outline.steps.entries().zip(arcs) {
        refuse_behaviour(node)?;
        match outline.subprocesses.contains_key(&step) {
            true => check_border(&outline, step, &arcs)?,
            false => reader.transition(node, arcs)?,
        }
    }
    let finals = reader.finals(&outline)?;
    let meaning = outline.net.children_named("toolspecific").find(|it| it.attribute("tool") == Some(TOOL));
    let mut workflow = reader.net.finish(finals, meaning, outline.net.position())?;
    capacity::enforce(&mut workflow, &reader.capacities)?;
    timing::refuse_preemption(&mut workflow, &reader.timings)?;
    Ok(workflow)
}

#[derive(Default)]
struct Reader<'d> {
    net: PlainNet,
    counter: Counter,
    capacities: Vec<Capacity<'d>>,
    timings: IdVec<TransitionId, (Timing, Node<'d>)>,
    /// The final marking that the places themselves state.
    final_by_place: Marking,
    /// WoPeD's operators and roles, by id and by name.
    operators: HashMap<&'d str, TaskId>,
    roles: HashMap<&'d str, PartyId>,
    /// The place that lets one of Yasper's emitors fire once.
    new_case: Option<PlaceId>,
    choices: usize,
}

impl<'d> Reader<'d> {
    fn element(&mut self, kind: ElementKind, node: Node<'_>) -> Result<ElementId, Diagnostic> {
        let id = node.required("id")?;
        let name =
            Label::of(node, "name").filter(|name| name.value != id).map(|name| name.value.into_owned());
        Ok(self.net.element(kind, id, name, node.position()))
    }

    fn place(&mut self, place: PlaceId, node: Node<'d>) -> Result<(), ReadError> {
        refuse_unknown(node, PLACE_LABELS)?;
        if node.attribute("color").is_some_and(|colour| !colour.is_empty() && !colour.starts_with('#')) {
            return Err(coloured(node));
        }
        if let Some(kind) = Label::of(node, "type").filter(|it| !it.is("channel") && !it.is("internal")) {
            return Err(match kind.node.child("structure") {
                Some(_) => coloured(kind.node),
                None => unsupported(kind.node, format_args!("a place of the type {}", quoted(&kind.value))),
            });
        }
        if Label::of(node, "invariant").is_some_and(|bound| !bound.value.ends_with("inf")) {
            return Err(unsupported(node, "a timed place with an age invariant"));
        }
        let initial = ["initialMarking", "marking", "tokens"].iter().find_map(|name| Label::of(node, name));
        let tokens = self.counter.count(initial)?.unwrap_or(0);
        let element = self.element(ElementKind::Place, node)?;
        self.net.place(element, tokens);
        self.final_by_place.push(self.counter.count(Label::of_any_tool(node, "finalMarking"))?.unwrap_or(0));
        // Editors write 0, -1 or a word for "none".
        let is_none = |label: &Label<'_>| ["-1", "inf", "infinity", "∞"].iter().any(|word| label.is(word));
        let capacity = Label::of_any_tool(node, "capacity").filter(|label| !is_none(label));
        if let Some(tokens @ 1..) = self.counter.count(capacity)? {
            self.capacities.push(Capacity { place, tokens, node });
        }
        Ok(())
    }

    fn transition(&mut self, node: Node<'d>, mut arcs: Arcs) -> Result<(), ReadError> {
        let is_silent = flag(node, "invisible")
            || flag(node, "silent")
            || ["activity", "name"]
                .iter()
                .filter_map(|it| Label::of_any_tool(node, it))
                .any(|it| it.is(INVISIBLE));
        let element =
            self.element(if is_silent { ElementKind::SilentStep } else { ElementKind::Task }, node)?;
        let task = (!is_silent).then(|| self.task(node, element));
        if flag(node, "emitor") {
            arcs.inputs.push(self.new_case(node).into());
        }
        let timing = Timing::of(node)?;
        let mut add = |arcs| {
            self.net.transition(element, task, arcs);
            self.timings.push((timing, node));
        };
        if !Label::of(node, "type").is_some_and(|kind| kind.is("xor")) {
            add(arcs);
            return Ok(());
        }
        // Yasper's XOR takes from one input and gives to one output.
        if !arcs.inhibitors.is_empty() || !arcs.resets.is_empty() {
            return Err(unsupported(node, "an XOR transition with inhibitor or reset arcs"));
        }
        self.choices += arcs.inputs.len() * arcs.outputs.len();
        if self.choices > MAX_CHOICES {
            return Err(node
                .error(format!("the XOR transitions offer more than {MAX_CHOICES} choices"))
                .into());
        }
        let one_of = |side: &[_]| -> Vec<Option<_>> {
            side.iter().copied().map(Some).chain(side.is_empty().then_some(None)).collect()
        };
        for input in one_of(&arcs.inputs) {
            for output in one_of(&arcs.outputs) {
                add(Arcs {
                    inputs: input.into_iter().collect(),
                    outputs: output.into_iter().collect(),
                    ..Arcs::default()
                });
            }
        }
        Ok(())
    }

    /// The task of the transition `node`. WoPeD saves an XOR operator as a transition for each branch.
    fn task(&mut self, node: Node<'d>, element: ElementId) -> TaskId {
        let operator =
            tool_data(node, "operator").and_then(|it| it.attribute("id")).filter(|id| !id.is_empty());
        if let Some((&id, &task)) = operator.and_then(|id| self.operators.get_key_value(id)) {
            let first = self.net.elements[self.net.tasks[task].element].clone();
            if first.id != id {
                self.net.tasks[task].element =
                    self.net.element(ElementKind::Task, id, first.name, first.position);
            }
            return task;
        }
        let party = self.party(node);
        let task = self.net.task(element, party, None);
        self.operators.extend(operator.map(|id| (id, task)));
        task
    }

    fn party(&mut self, node: Node<'d>) -> Option<PartyId> {
        let resource = tool_data(node, "transitionResource")?;
        let names = ["roleName", "organizationalUnitName"].map(|name| resource.attribute(name));
        let role = names.into_iter().flatten().find(|name| !name.trim().is_empty())?;
        Some(*self.roles.entry(role).or_insert_with(|| {
            let element = self.net.element(ElementKind::Party, role, None, resource.position());
            self.net.parties.push(Party { element, parent: None })
        }))
    }

    fn new_case(&mut self, emitor: Node<'_>) -> PlaceId {
        *self.new_case.get_or_insert_with(|| {
            let id = emitor.attribute("id").unwrap_or_default();
            let element =
                self.net.element(ElementKind::Place, id, Some("new case".into()), emitor.position());
            self.net.assumptions.push("One case is checked, so an emitor fires once.".into());
            self.final_by_place.push(0);
            self.net.place(element, 1)
        })
    }

    fn finals(&mut self, outline: &Outline<'_>) -> Result<Vec<Marking>, ReadError> {
        let places = self.net.places.len();
        let mut finals = Vec::new();
        for &declared in &outline.finals {
            check_final_markings(finals.len() + 1, places, declared)?;
            refuse_unknown(declared, &["place"])?;
            let mut marking: Marking = IdVec::filled(places, 0);
            for entry in declared.children_named("place") {
                let Target::Place(place) = outline.target(entry, "idref")? else {
                    return Err(entry.error("a final marking puts tokens in a transition").into());
                };
                marking[place] = self.counter.count(Label::inside(entry))?.unwrap_or(1);
            }
            finals.push(marking);
        }
        if !finals.contains(&self.final_by_place) {
            finals.push(std::mem::take(&mut self.final_by_place));
        }
        // Editors save a marking without tokens when none was chosen.
        finals.retain(|marking| marking.iter().any(|&tokens| tokens > 0));
        Ok(finals)
    }
}

/// Refuses what would make the transition `node` fire otherwise than its arcs say.
fn refuse_behaviour(node: Node<'_>) -> Result<(), ReadError> {
    if let Some(port) = node.children().find(|it| matches!(it.name(), "send" | "receive" | "synchronize")) {
        return Err(unsupported(port, "an open net, which exchanges messages through ports,"));
    }
    refuse_unknown(node, TRANSITION_LABELS)?;
    let guards = ["guard", "condition"].iter().filter_map(|name| Label::of_any_tool(node, name));
    let structured = node.child("condition").filter(|it| it.child("structure").is_some());
    if let Some(guard) =
        guards.filter(|guard| !guard.is("true")).map(|guard| guard.node).chain(structured).next()
    {
        return Err(unsupported(guard, "a guard on a transition"));
    }
    if flag(node, "urgent") {
        return Err(unsupported(node, "an urgent transition"));
    }
    let mut kinds = ["type", "transitiontype"].iter().filter_map(|name| Label::of(node, name));
    match kinds.find(|kind| !["and", "xor", "regular", "normal"].iter().any(|known| kind.is(known))) {
        Some(kind) => {
            Err(unsupported(kind.node, format_args!("a transition of the type {}", quoted(&kind.value))))
        }
        None => Ok(()),
    }
}

/// A subprocess page takes over the arcs of its transition, so it must repeat just the places that they touch.
fn check_border(outline: &Outline<'_>, step: StepId, arcs: &Arcs) -> Result<(), ReadError> {
    let touched = arcs.inputs.iter().chain(&arcs.outputs);
    let is_plain =
        arcs.inhibitors.is_empty() && arcs.resets.is_empty() && touched.clone().all(|arc| arc.weight == 1);
    match is_plain && outline.subprocesses[&step] == touched.map(|arc| arc.place).collect() {
        true => Ok(()),
        false => Err(unsupported(outline.steps[step], "a subprocess whose page does not match its arcs")),
    }
}
