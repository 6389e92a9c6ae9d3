//! Place capacities, by the complement construction: a second place counts the room that is left.

use flowproof_index::IdVec;
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Element, Ending, Place, Role, Workflow};
use flowproof_net::{Arc, Marking, NetBuilder, PlaceId, Tokens};

use super::unsupported;
use crate::ReadError;
use crate::xml::Node;

/// The most tokens that a place may hold after a firing.
pub(super) struct Capacity<'d> {
    pub place: PlaceId,
    pub tokens: Tokens,
    pub node: Node<'d>,
}

/// Adds a complement for each of `capacities`. Roles must be known by now, as complements look like resources.
pub(super) fn enforce(workflow: &mut Workflow, capacities: &[Capacity<'_>]) -> Result<(), ReadError> {
    if capacities.is_empty() {
        return Ok(());
    }
    let net = &workflow.net;
    let mut builder = NetBuilder::default();
    for &tokens in net.initial().iter() {
        builder.place(tokens);
    }
    let mut complements: IdVec<PlaceId, Option<PlaceId>> = IdVec::filled(net.places().len(), None);
    for capacity @ &Capacity { place, node, .. } in capacities {
        if !net.resetters(place).is_empty() {
            return Err(unsupported(node, "a capacity on a place with a reset arc"));
        }
        complements[place] = Some(builder.place(capacity.room(net.initial(), "initial")?));
        if let Ending::Declared(finals) = &mut workflow.ending {
            for marking in finals {
                marking.push(capacity.room(marking, "final")?);
            }
        }
        let original = &workflow.elements[workflow.places[place].element];
        let element =
            Element { name: Some(format!("free room in {}", original.label())), ..original.clone() };
        workflow.places.push(Place { element: workflow.elements.push(element), role: Role::Memory });
    }
    for t in net.transitions() {
        let mut arcs = net.arcs(t);
        // Only the net effect counts, so a self-loop needs no room.
        let beyond = |arc: &Arc, back: Tokens| {
            Some(Arc { place: complements[arc.place]?, weight: arc.weight.saturating_sub(back) })
        };
        arcs.inputs.extend(net.outputs(t).iter().filter_map(|arc| beyond(arc, net.takes(t, arc.place))));
        arcs.outputs.extend(net.inputs(t).iter().filter_map(|arc| beyond(arc, net.gives(t, arc.place))));
        builder.transition(arcs);
    }
    workflow.net = builder.build();
    Ok(())
}

impl Capacity<'_> {
    fn room(&self, marking: &Marking, which: &str) -> Result<Tokens, Diagnostic> {
        self.tokens.checked_sub(marking[self.place]).ok_or_else(|| {
            let id = quoted(self.node.attribute("id").unwrap_or_default());
            self.node.error(format!("the {which} marking puts more tokens in {id} than its capacity"))
        })
    }
}
