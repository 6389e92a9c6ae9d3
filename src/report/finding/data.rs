//! What a finding about data or duties adds, as JSON and as text.

use flowproof_model::{Breach, ElementId, ElementKind, Workflow};
use serde::Serialize;

use crate::report::text::{MAX_STEPS, Page, ends};

#[derive(Serialize)]
pub struct BreachJson<'a> {
    party: Option<&'a str>,
    data: Option<&'a str>,
    /// The second item of a Chinese wall.
    #[serde(skip_serializing_if = "Option::is_none")]
    other_data: Option<&'a str>,
    path: Vec<&'a str>,
}

pub fn json<'a>(workflow: &'a Workflow, breach: &Breach) -> BreachJson<'a> {
    let item = |at: usize| breach.data.get(at).map(|&item| workflow.item_element(item).id.as_str());
    BreachJson {
        party: breach.party.map(|party| workflow.party_element(party).id.as_str()),
        data: item(0),
        other_data: item(1),
        path: breach.path.iter().map(|&element| workflow.elements[element].id.as_str()).collect(),
    }
}

pub fn write(page: &mut Page, workflow: &Workflow, breach: &Breach) {
    let show = |&id: &ElementId| {
        let element = &workflow.elements[id];
        match (element.kind, &element.name) {
            (ElementKind::MessageFlow, None) => "(message)".to_owned(),
            (ElementKind::MessageFlow, Some(name)) => format!("{name} (message)"),
            (ElementKind::DataStore, _) => format!("{} (store)", workflow.title(id)),
            _ => workflow.title(id).into(),
        }
    };
    let mut rest = &breach.path[..];
    let mut ways = Vec::new();
    for &item in breach.data.iter().rev() {
        let start = rest.iter().rposition(|&element| element == workflow.diagram.items[item].element);
        let (earlier, way) = rest.split_at(start.unwrap_or(0));
        ways.push(way);
        rest = earlier;
    }
    for way in ways.into_iter().rev().filter(|way| !way.is_empty()) {
        page.list(2, "Path:", " ->", ends(way.iter().map(show).collect(), MAX_STEPS));
    }
}
