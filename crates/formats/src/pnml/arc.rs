//! The arcs of each transition, of all the kinds that editors draw.

use flowproof_index::IdVec;
use flowproof_model::words::quoted;
use flowproof_net::{Arc, Arcs};

use super::label::{Counter, Label, flag, refuse_unknown};
use super::outline::{Outline, StepId, Target};
use super::unsupported;
use crate::ReadError;
use crate::xml::Node;

#[derive(Clone, Copy)]
enum Kind {
    Normal,
    Inhibitor,
    Reset,
    /// Needs tokens and leaves them there.
    Read,
}

/// The arcs of every step in `outline`.
pub(super) fn gather(outline: &Outline<'_>, counter: &mut Counter) -> Result<IdVec<StepId, Arcs>, ReadError> {
    let mut all: IdVec<StepId, Arcs> = IdVec::filled(outline.steps.len(), Arcs::default());
    let mut reads = Vec::new();
    for &node in &outline.arcs {
        refuse_unknown(node, &["inscription", "weight", "type", "arctype", "tagged"])?;
        let (place, step, is_input) = match (outline.target(node, "source")?, outline.target(node, "target")?)
        {
            (Target::Place(place), Target::Step(step)) => (place, step, true),
            (Target::Step(step), Target::Place(place)) => (place, step, false),
            (Target::Place(_), _) => return Err(node.error("this arc joins two places").into()),
            (Target::Step(_), _) => {
                kind(node)?;
                return Err(node.error("this arc joins two transitions").into());
            }
        };
        let arc = Arc { place, weight: counter.count(weight(node)?)?.unwrap_or(1) };
        let arcs = &mut all[step];
        // Tools disagree on the direction in which the special arcs are drawn.
        match kind(node)? {
            Kind::Normal if is_input => arcs.inputs.push(arc),
            Kind::Normal => arcs.outputs.push(arc),
            Kind::Inhibitor if arc.weight == 0 => {
                return Err(node.error("an inhibitor arc needs a weight of at least 1").into());
            }
            Kind::Inhibitor => arcs.inhibitors.push(arc),
            Kind::Reset => arcs.resets.push(place),
            Kind::Read => reads.push((step, arc)),
        }
    }
    for (step, read) in reads {
        // A normal arc from the same place may take the very tokens that are read.
        let arcs = &mut all[step];
        let taken = arcs.inputs.iter().filter(|arc| arc.place == read.place);
        let more =
            Arc { weight: taken.fold(read.weight, |left, arc| left.saturating_sub(arc.weight)), ..read };
        arcs.inputs.push(more);
        if !arcs.resets.contains(&read.place) {
            arcs.outputs.push(more);
        }
    }
    Ok(all)
}

fn kind(arc: Node<'_>) -> Result<Kind, ReadError> {
    if flag(arc, "tagged") {
        return Err(unsupported(arc, "a tagged arc"));
    }
    let Some(label) = Label::of_any_tool(arc, "arctype").or_else(|| Label::of_any_tool(arc, "type")) else {
        return Ok(if flag(arc, "inhibitor") { Kind::Inhibitor } else { Kind::Normal });
    };
    Ok(match label.value.to_ascii_lowercase().as_str() {
        // TAPAAL's timed and transport arcs differ by the age of tokens only, which `weight` looks at.
        "normal" | "regular" | "ordinary" | "timed" | "transport" => Kind::Normal,
        "inhibitor" | "inhibition" | "tapninhibitor" => Kind::Inhibitor,
        "reset" | "clear" => Kind::Reset,
        "read" | "test" | "biflow" | "double" => Kind::Read,
        _ => {
            return Err(unsupported(label.node, format_args!("an arc of the type {}", quoted(&label.value))));
        }
    })
}

fn weight(arc: Node<'_>) -> Result<Option<Label<'_>>, ReadError> {
    let inscription = Label::of(arc, "inscription");
    // In TAPAAL the inscription bounds the age of tokens. Without an upper bound, waiting always helps.
    let (interval, inscription) = match inscription {
        Some(label) if label.value.starts_with(['[', '(']) => (Some(label), None),
        other => (None, other),
    };
    if interval.is_some_and(|interval| !interval.value.contains("inf)")) {
        return Err(unsupported(arc, "a timed arc with an upper bound"));
    }
    let weight = Label::of(arc, "weight");
    Ok(match inscription {
        // An element is the standard's label, whereas TAPAAL's attribute is always 1.
        Some(label) if label.node != arc => Some(label),
        other => weight.or(other),
    })
}
