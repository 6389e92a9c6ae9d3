//! What soundness demands of each place of a plain net, and when its cases end.

use flowproof_model::words::quoted;
use flowproof_model::{Ending, Role, Workflow};
use flowproof_net::{Marking, Net, PlaceId, conserved_places};

use crate::names;

/// Sets the start, the roles and the ending of `workflow` from its structure and the declared `finals`.
pub(super) fn infer(workflow: &mut Workflow, finals: Vec<Marking>) {
    if workflow.net.initial().iter().all(|&tokens| tokens == 0) {
        mark_source(workflow);
    }
    let net = &workflow.net;
    let is_marked = |place| net.initial()[place] > 0;
    let ends: Vec<_> = net.places().filter(|&p| is_sink(net, p) && !net.producers(p).is_empty()).collect();
    let has_start = net.places().any(|place| is_marked(place) && is_source(net, place));
    let mut resources = resources(net, &ends, has_start);

    // A case may also end by a transition that leaves nothing behind.
    let leaves_nothing = |t| net.outputs(t).iter().all(|arc| resources.binary_search(&arc.place).is_ok());
    let can_end = !ends.is_empty() || (has_start && net.transitions().any(leaves_nothing));
    let is_cyclic = !can_end && finals.is_empty();
    let holds_several =
        |marking: &Marking| marking.entries().any(|(place, &tokens)| tokens > 1 && !is_isolated(net, place));
    let counts = !net.is_ordinary() || holds_several(net.initial()) || finals.iter().any(holds_several);

    for place in net.places() {
        workflow.places[place].role = match is_sink(net, place) {
            true if counts || net.producers(place).is_empty() => Role::Memory,
            true => Role::End,
            false if counts || is_cyclic => Role::Counter,
            false => Role::Control,
        };
    }
    if is_cyclic {
        resources.clear();
        workflow.assumptions.push(
            "The net has no end, so it is checked for deadlocks, dead tasks and unboundedness only.".into(),
        );
    } else if counts {
        workflow.assumptions.push(
            "The net has arc weights or several tokens in a place, so two tokens in one place are no flaw."
                .into(),
        );
    }
    if !resources.is_empty() {
        resources.iter().for_each(|&place| workflow.places[place].role = Role::Resource);
        let list = names::list(resources.iter().map(|&place| workflow.place_element(place).label()));
        workflow.assumptions.push(format!("Taken to be resources, which must be back at the end: {list}."));
    }
    workflow.ending = match finals.is_empty() {
        true if is_cyclic => Ending::Never,
        true => Ending::ByRoles,
        false => Ending::Declared(finals),
    };
}

/// Editors often save a workflow net without its token.
fn mark_source(workflow: &mut Workflow) {
    let net = &workflow.net;
    let sources: Vec<_> = net.places().filter(|&place| is_source(net, place)).collect();
    let assumption = if let [source] = sources[..] {
        let mut builder = net.to_builder();
        builder.mark(source, 1);
        workflow.net = builder.build();
        let name = quoted(workflow.place_element(source).label());
        format!("The net has no tokens, so a case starts with one in {name}, its only source place.")
    } else {
        "The net has no tokens and no single source place to put one in, so it starts empty.".into()
    };
    workflow.assumptions.push(assumption);
}

/// The places that start marked and are refilled, unless a case starts from them. Sorted.
fn resources(net: &Net, ends: &[PlaceId], has_start: bool) -> Vec<PlaceId> {
    let mut refilled: Vec<_> = net
        .places()
        .filter(|&place| net.initial()[place] > 0 && !net.producers(place).is_empty() && !is_sink(net, place))
        .collect();
    if has_start {
        return refilled;
    }
    // Some of them are then the start, to which rework loops back. Its tokens drain into an end.
    if ends.is_empty() || refilled.len() < 2 {
        return Vec::new();
    }
    let conserved = conserved_places(net, ends);
    refilled.retain(|&place| conserved[place]);
    refilled
}

fn is_source(net: &Net, place: PlaceId) -> bool {
    net.producers(place).is_empty() && !net.consumers(place).is_empty()
}

/// Whether no token ever leaves `place`.
fn is_sink(net: &Net, place: PlaceId) -> bool {
    net.consumers(place).is_empty() && net.resetters(place).is_empty()
}

fn is_isolated(net: &Net, place: PlaceId) -> bool {
    is_sink(net, place) && net.producers(place).is_empty()
}
