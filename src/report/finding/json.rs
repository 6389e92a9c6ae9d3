//! A finding for programs.

use flowproof_model::{Details, ElementId, Finding};
use flowproof_net::TransitionId;
use serde::Serialize;

use super::{data, deadline, interference, isolation, secret};
use crate::Process;

#[derive(Serialize)]
pub struct FindingJson<'a> {
    pub rule: &'static str,
    pub severity: &'static str,
    pub message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<&'a str>,
    pub file: &'a str,
    pub line: Option<u32>,
    pub witness: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeats_from: Option<usize>,
    pub elements: Vec<&'a str>,
    #[serde(flatten)]
    details: Option<DetailsJson<'a>>,
}

impl FindingJson<'_> {
    /// The same with another severity than that of its rule.
    pub fn with_severity(self, severity: &'static str) -> Self {
        Self { severity, ..self }
    }
}

/// The fields that depend on the rule.
#[derive(Serialize)]
#[serde(untagged)]
enum DetailsJson<'a> {
    Interference(interference::LeakJson<'a>),
    Secret(secret::InferenceJson<'a>),
    Isolation(isolation::ExposureJson<'a>),
    Resource { resource: &'a str },
    Data(data::BreachJson<'a>),
    Deadline(deadline::SpanJson<'a>),
}

fn details<'a>(process: &'a Process, details: &'a Details) -> Option<DetailsJson<'a>> {
    let workflow = process.workflow();
    Some(match details {
        Details::None => return None,
        Details::Interference(leak) => DetailsJson::Interference(interference::json(workflow, leak)),
        Details::Isolation(it) => DetailsJson::Isolation(isolation::json(workflow, it)),
        Details::Secret(it) => DetailsJson::Secret(secret::json(workflow, it)),
        Details::Resource(resource) => DetailsJson::Resource { resource },
        Details::Deadline(span) => DetailsJson::Deadline(deadline::json(workflow, span)),
        Details::Data(breach) => DetailsJson::Data(data::json(workflow, breach)),
    })
}

pub fn findings<'a>(process: &'a Process, findings: &'a [Finding]) -> Vec<FindingJson<'a>> {
    let workflow = process.workflow();
    let id = |element: ElementId| workflow.elements[element].id.as_str();
    let steps = |run: &'a [TransitionId]| run.iter().filter_map(|&t| workflow.transitions[t].element).map(id);
    let json = |finding: &'a Finding| {
        let (witness, first) =
            (&finding.witness, finding.elements.first().map(|&element| &workflow.elements[element]));
        FindingJson {
            rule: finding.rule.id(),
            severity: finding.rule.severity(),
            message: &finding.message,
            cause: finding.cause.as_deref(),
            file: first.and_then(|element| element.file.as_deref()).unwrap_or(process.name()),
            line: first.map(|element| element.position.line),
            witness: match &finding.details {
                Details::Isolation(it) => isolation::witness(workflow, it),
                _ => steps(&witness.run).chain(steps(&witness.cycle)).collect(),
            },
            repeats_from: (!witness.cycle.is_empty()).then(|| steps(&witness.run).count()),
            elements: finding.elements.iter().copied().map(id).collect(),
            details: details(process, &finding.details),
        }
    };
    findings.iter().map(json).collect()
}
