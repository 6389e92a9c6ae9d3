//! IF-nets as SEPIA and SWAT save them: black tokens are control, and each other colour is a data item.
//!
//! A place becomes one place for each colour that it can hold.

use flowproof_index::{Id, IdVec};
use flowproof_model::words::quoted;
use flowproof_model::{
    Access, AccessMode, DataItem, Diagnostic, Element, ElementId, ElementKind, ItemId, Place, Preset, Role,
    TaskId, Workflow,
};
use flowproof_net::{Arc, Arcs, NetBuilder, PlaceId, Tokens, TransitionId};
use hashbrown::HashMap;

use super::capacity::{self, Capacity};
use super::label::{Label, flag, refuse_all_but};
use super::outline::{Outline, Target};
use super::unsupported;
use crate::ReadError;
use crate::plain::{PlainNet, parse_tokens};
use crate::xml::Node;

const CONTROL: &str = "black";

#[derive(Default)]
struct Reader {
    net: PlainNet,
    items: IdVec<ItemId, DataItem>,
    colours: HashMap<String, ItemId>,
    accesses: Vec<Access>,
    /// The tasks by their label, which is what side files call an activity, and by whether they declassify.
    activities: HashMap<(String, bool), TaskId>,
    /// The places for data, which follow those for control, each with its initial tokens.
    data_places: Vec<(PlaceId, ItemId, Tokens)>,
    data_place_at: HashMap<(PlaceId, ItemId), usize>,
}

pub(super) fn read(outline: &Outline<'_>) -> Result<Workflow, ReadError> {
    let mut reader = Reader::default();
    if let Some(&marking) = outline.finals.first() {
        return Err(unsupported(marking, "a final marking in an IF-net"));
    }
    let declared = outline.net.descendants().filter(|node| node.name() == "tokencolor");
    declared.filter_map(|node| node.child("color")).try_for_each(|colour| reader.item(colour).map(drop))?;
    let (mut capacities, mut control): (Vec<_>, IdVec<PlaceId, _>) = Default::default();
    for &node in outline.places.iter() {
        refuse_all_but(node, &["initialMarking", "capacities"])?;
        let tokens = node.child("initialMarking").map_or(Ok(0), |marking| black_tokens(marking, 0))?;
        let element = reader.element(ElementKind::Place, node)?;
        control.push(reader.net.place(element, tokens));
    }
    for (place, &node) in outline.places.entries() {
        for (_, at) in reader.coloured(place, node.child("initialMarking"))? {
            reader.data_places[at.index() - control.len()].2 += 1;
        }
        for limit in node.children_named("capacities").flat_map(|it| it.children_named("colorcapacity")) {
            let tokens = number(part(limit, "capacity")?)?;
            let item = reader.item(part(limit, "color")?)?;
            let place = item.map_or(place, |item| reader.data_place(place, item));
            capacities.push(Capacity { place, tokens, node });
        }
    }
    let mut arcs: IdVec<TransitionId, Arcs> = IdVec::filled(outline.steps.len(), Arcs::default());
    let mut carried = vec![Vec::new(); arcs.len()];
    for &node in &outline.arcs {
        refuse_all_but(node, &["inscription"])?;
        let (place, step, mode) = match (outline.target(node, "source")?, outline.target(node, "target")?) {
            (Target::Place(place), Target::Step(step)) => (place, step, AccessMode::Read),
            (Target::Step(step), Target::Place(place)) => (place, step, AccessMode::Write),
            _ => return Err(node.error("this arc does not join a place and a transition").into()),
        };
        let (inscription, arcs) =
            (node.child("inscription"), &mut arcs[TransitionId::from_index(step.index())]);
        let side = if mode == AccessMode::Read { &mut arcs.inputs } else { &mut arcs.outputs };
        side.push(Arc { place, weight: inscription.map_or(Ok(1), |it| black_tokens(it, 1))? });
        for (item, place) in reader.coloured(place, inscription)? {
            side.push(place.into());
            carried[step.index()].push((item, mode));
        }
    }
    for ((&node, arcs), carried) in outline.steps.iter().zip(arcs.iter()).zip(carried) {
        let mut black = arcs.clone();
        black.inputs.retain(|arc| arc.place.index() < control.len());
        black.outputs.retain(|arc| arc.place.index() < control.len());
        reader.transition(node, black, carried)?;
    }
    let mut workflow = reader.finish(outline, arcs)?;
    capacity::enforce(&mut workflow, &capacities)?;
    Ok(workflow)
}

impl Reader {
    fn element(&mut self, kind: ElementKind, node: Node<'_>) -> Result<ElementId, Diagnostic> {
        let id = node.required("id")?;
        let name =
            Label::of(node, "name").filter(|name| name.value != id).map(|name| name.value.into_owned());
        Ok(self.net.element(kind, id, name, node.position()))
    }

    /// The item that the `<color>` `node` names, unless that is the colour of control.
    fn item(&mut self, node: Node<'_>) -> Result<Option<ItemId>, Diagnostic> {
        let name = Label::inside(node).ok_or_else(|| node.error("this colour has no name"))?.value;
        Ok((name != CONTROL).then(|| {
            *self.colours.entry_ref(&*name).or_insert_with(|| {
                let element = self.net.element(ElementKind::DataObject, &name, None, node.position());
                self.items.push(DataItem { element, persistent: false })
            })
        }))
    }

    fn data_place(&mut self, place: PlaceId, item: ItemId) -> PlaceId {
        let at = *self.data_place_at.entry((place, item)).or_insert_with(|| {
            self.data_places.push((place, item, 0));
            self.data_places.len() - 1
        });
        PlaceId::from_index(self.net.places.len() + at)
    }

    /// For each coloured token in a marking or an inscription of `place`: its item, and the place that holds those.
    fn coloured(
        &mut self,
        place: PlaceId,
        label: Option<Node<'_>>,
    ) -> Result<Vec<(ItemId, PlaceId)>, Diagnostic> {
        let mut tokens = Vec::new();
        for colour in label.into_iter().flat_map(colours) {
            tokens.extend(self.item(colour)?.map(|item| (item, self.data_place(place, item))));
        }
        Ok(tokens)
    }

    /// `carried` holds the colours that it takes, as reads, and those that it gives, as writes.
    fn transition(
        &mut self,
        node: Node<'_>,
        arcs: Arcs,
        carried: Vec<(ItemId, AccessMode)>,
    ) -> Result<(), ReadError> {
        refuse_all_but(node, &["transitiontype", "silent", "subjectgraphics", "accessfunctions"])?;
        let declassifies = match Label::of(node, "transitiontype").filter(|kind| !kind.is("regular")) {
            Some(kind) if kind.is("declassification") => true,
            Some(kind) => {
                let message =
                    format!("a transition is regular or a declassification, not {}", quoted(&kind.value));
                return Err(kind.node.error(message).into());
            }
            None => false,
        };
        let is_silent = flag(node, "silent") && !declassifies;
        let by = self.element(if is_silent { ElementKind::SilentStep } else { ElementKind::Task }, node)?;
        let mut uses = if declassifies { carried } else { Vec::new() };
        for function in
            node.children_named("accessfunctions").flat_map(|it| it.children_named("accessfunction"))
        {
            let Some(item) = self.item(part(function, "color")?)? else { continue };
            for mode in part(function, "accessmodes")?.children() {
                match (mode.name(), mode.text().trim().to_ascii_lowercase().as_str()) {
                    ("read", "true" | "1") => uses.push((item, AccessMode::Read)),
                    ("write" | "create", "true" | "1") => uses.push((item, AccessMode::Write)),
                    ("read" | "write" | "create", "false" | "0")
                    | ("delete", "true" | "1" | "false" | "0") => {}
                    _ => {
                        let message = "an access mode is read, write, create or delete, and true or false";
                        return Err(mode.error(message).into());
                    }
                }
            }
        }
        self.accesses.extend(uses.into_iter().map(|(item, mode)| Access { by, item, mode }));
        let task = (!is_silent).then(|| self.activity(by, declassifies));
        self.net.transition(by, task, arcs);
        Ok(())
    }

    /// Transitions with one label are one task, which then has that label as its id.
    fn activity(&mut self, element: ElementId, declassifies: bool) -> TaskId {
        let label = self.net.elements[element].label().to_owned();
        let Some(&task) = self.activities.get(&(label.clone(), declassifies)) else {
            let task = self.net.task(element, None, declassifies.then_some(Preset::Declassify));
            self.activities.insert((label, declassifies), task);
            return task;
        };
        let first = &self.net.elements[self.net.tasks[task].element];
        if first.id != label {
            self.net.tasks[task].element = self.net.element(ElementKind::Task, &label, None, first.position);
        }
        task
    }

    /// Start and end follow from the black tokens alone. Data may be left anywhere when a case ends.
    fn finish(self, outline: &Outline<'_>, arcs: IdVec<TransitionId, Arcs>) -> Result<Workflow, Diagnostic> {
        let mut workflow = self.net.finish(Vec::new(), None, outline.net.position())?;
        let mut net = NetBuilder::default();
        workflow.net.initial().iter().for_each(|&tokens| _ = net.place(tokens));
        for (place, item, tokens) in self.data_places {
            let (original, colour) =
                (workflow.place_element(place), &workflow.elements[self.items[item].element].id);
            let element =
                Element { name: Some(format!("{} ({colour})", original.label())), ..original.clone() };
            workflow.places.push(Place { element: workflow.elements.push(element), role: Role::Memory });
            net.place(tokens);
        }
        arcs.into_iter().for_each(|arcs| _ = net.transition(arcs));
        workflow.net = net.build();
        (workflow.diagram.items, workflow.diagram.accesses) = (self.items, self.accesses);
        workflow.diagram.accesses.sort_unstable();
        workflow.diagram.accesses.dedup();
        Ok(workflow)
    }
}

fn colours(label: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    label.children_named("colors").flat_map(|colours| colours.children_named("color"))
}

/// The number in a marking or an inscription, or `unstated`, plus the black tokens among its colours.
fn black_tokens(label: Node<'_>, unstated: Tokens) -> Result<Tokens, Diagnostic> {
    let listed = colours(label).filter(|colour| colour.text().trim() == CONTROL).count() as Tokens;
    Ok(label.child("text").map_or(Ok(unstated), number)? + listed)
}

fn number(node: Node<'_>) -> Result<Tokens, Diagnostic> {
    parse_tokens(node.text().trim()).map_err(|message| node.error(message))
}

fn part<'d>(owner: Node<'d>, name: &str) -> Result<Node<'d>, Diagnostic> {
    owner.child(name).ok_or_else(|| owner.error(format!("this <{}> lacks its <{name}>", owner.name())))
}
