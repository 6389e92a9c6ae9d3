//! A finding for programs.

use flowproof_model::{ElementId, Finding, Link, TaskId, Workflow};
use flowproof_net::TransitionId;
use serde::Serialize;

use crate::Process;

#[derive(Serialize)]
pub(super) struct FindingJson<'a> {
    rule: &'static str,
    severity: &'static str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'a str>,
    file: &'a str,
    line: Option<u32>,
    witness: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeats_from: Option<usize>,
    elements: Vec<&'a str>,
    #[serde(flatten)]
    leak: Option<LeakJson<'a>>,
}

#[derive(Serialize)]
struct LeakJson<'a> {
    high: &'a str,
    low: &'a str,
    chain: Vec<LinkJson<'a>>,
    also: Vec<Pair<'a>>,
}

#[derive(Serialize)]
struct Pair<'a> {
    high: &'a str,
    low: &'a str,
}

#[derive(Serialize)]
pub(super) struct LinkJson<'a> {
    kind: &'static str,
    place: &'a str,
    high: &'a str,
    low: &'a str,
}

pub(super) fn task_id(workflow: &Workflow, task: TaskId) -> &str {
    &workflow.task_element(task).id
}

pub(super) fn link<'a>(workflow: &'a Workflow, link: &Link) -> LinkJson<'a> {
    let [place, high, low] =
        [link.place, link.high, link.low].map(|element| workflow.elements[element].id.as_str());
    LinkJson { kind: link.kind.name(), place, high, low }
}

pub(super) fn findings<'a>(process: &'a Process, findings: &'a [Finding]) -> Vec<FindingJson<'a>> {
    let workflow = process.workflow();
    let id = |element: ElementId| workflow.elements[element].id.as_str();
    let steps = |run: &'a [TransitionId]| run.iter().filter_map(|&t| workflow.transitions[t].element).map(id);
    let json = |finding: &'a Finding| {
        let (witness, first) =
            (&finding.witness, finding.elements.first().map(|&element| &workflow.elements[element]));
        FindingJson {
            rule: finding.rule.id(),
            severity: if finding.rule.is_error() { "error" } else { "warning" },
            message: &finding.message,
            cause: finding.cause.as_deref(),
            file: first.and_then(|element| element.file.as_deref()).unwrap_or(process.name()),
            line: first.map(|element| element.position.line),
            witness: steps(&witness.run).chain(steps(&witness.cycle)).collect(),
            repeats_from: (!witness.cycle.is_empty()).then(|| steps(&witness.run).count()),
            elements: finding.elements.iter().copied().map(id).collect(),
            leak: finding.leak.as_ref().map(|leak| LeakJson {
                high: task_id(workflow, leak.high),
                low: task_id(workflow, leak.low),
                chain: leak.chain.iter().map(|each| link(workflow, each)).collect(),
                also: leak
                    .also
                    .iter()
                    .map(|&(high, low)| Pair { high: task_id(workflow, high), low: task_id(workflow, low) })
                    .collect(),
            }),
        }
    };
    findings.iter().map(json).collect()
}
