//! The answer of `assess`.

mod json;
mod kept;
mod text;

use std::collections::HashMap;

use flowproof_analysis::Activity;
use flowproof_model::{Link, Triple, Workflow};

pub use json::{AssessJson, assess_json};
pub use text::assess_text;

/// An element may be several places or transitions. Of the triples between the same elements, keeps the most active.
fn listed_triples(workflow: &Workflow, all: &[(Triple, Activity)]) -> Vec<(Triple, Activity)> {
    let (mut kept, mut positions) = (Vec::new(), HashMap::new());
    for &(triple, activity) in all {
        let Link { kind, place, high, low } = triple.link(workflow);
        let ids = [place, high, low].map(|it| (&workflow.elements[it].id, &workflow.elements[it].file));
        let at = *positions.entry((kind, ids)).or_insert(kept.len());
        match (kept.get(at), activity) {
            (None, _) => kept.push((triple, activity)),
            (Some((_, Activity::Active)), _) | (_, Activity::Inactive) => {}
            _ => kept[at] = (triple, activity),
        }
    }
    kept
}
