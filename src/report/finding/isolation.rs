//! What a finding about a resource adds, as JSON and as text.

use flowproof_model::{Element, Exposure, Influence, Instance, Workflow};
use serde::Serialize;

use crate::report::text::{MAX_STEPS, Page, ends};

#[derive(Serialize)]
pub struct ExposureJson<'a> {
    resource: &'a str,
    kind: &'static str,
    high: &'a str,
    low: &'a str,
    capacity: Option<u32>,
    /// The case of each step of `witness`.
    cases: Vec<&'static str>,
}

/// The steps of both cases that a witness shows.
fn steps<'a>(workflow: &'a Workflow, exposure: &Exposure) -> impl Iterator<Item = (Instance, &'a Element)> {
    exposure
        .run
        .iter()
        .filter_map(|&(case, t)| Some((case, &workflow.elements[workflow.transitions[t].element?])))
}

/// The ids of those steps.
pub fn witness<'a>(workflow: &'a Workflow, exposure: &Exposure) -> Vec<&'a str> {
    steps(workflow, exposure).map(|(_, step)| step.id.as_str()).collect()
}

pub fn json<'a>(workflow: &'a Workflow, exposure: &'a Exposure) -> ExposureJson<'a> {
    ExposureJson {
        resource: &exposure.resource,
        kind: exposure.kind.name(),
        high: &workflow.elements[exposure.high].id,
        low: &workflow.elements[exposure.low].id,
        capacity: exposure.capacity,
        cases: steps(workflow, exposure).map(|(case, _)| case.name()).collect(),
    }
}

/// Writes the run too, since it is that of two cases.
pub fn write(page: &mut Page, workflow: &Workflow, exposure: &Exposure) {
    let show = |(case, step): (Instance, &Element)| format!("{} ({})", step.label(), case.letter());
    let mut run: Vec<_> = steps(workflow, exposure).map(show).collect();
    if let Some(last) = run.last_mut().filter(|_| exposure.kind == Influence::Conflict) {
        *last = format!(
            "{last}, unless {} comes first",
            show((Instance::High, &workflow.elements[exposure.high]))
        );
    }
    if !run.is_empty() {
        page.list(2, "Run:", " ->", ends(run, MAX_STEPS));
    }
    if let Some(capacity) = exposure.capacity {
        page.line(2, &format!("A capacity of {capacity} closes this."));
    }
}
