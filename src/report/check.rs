//! The answer of `check`.

use flowproof_analysis::secrets::Accepted;
use flowproof_model::words::count;
use flowproof_model::{Channel, Rule};
use serde::Serialize;

use super::finding::deadline;
use super::finding::json::{FindingJson, findings};
use super::finding::text::write_finding;
use super::text::Page;
use crate::{Check, Process};

#[derive(Serialize)]
pub struct CheckJson<'a> {
    pub model: &'a str,
    verdict: &'static str,
    sound: Option<bool>,
    pub findings: Vec<FindingJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<AcceptedJson<'a>>,
    deadlines: Vec<deadline::SpanJson<'a>>,
    assumptions: &'a [String],
    pub undecided: &'a [String],
}

#[derive(Serialize)]
pub struct AcceptedJson<'a> {
    pub reason: &'a str,
    #[serde(flatten)]
    pub finding: FindingJson<'a>,
}

fn accepted<'a>(process: &'a Process, check: &'a Check) -> Vec<AcceptedJson<'a>> {
    let json = |it: &'a Accepted| {
        let finding = findings(process, std::slice::from_ref(&it.finding)).pop()?;
        Some(AcceptedJson { reason: &it.reason, finding: finding.with_severity("note") })
    };
    check.accepted.iter().filter_map(json).collect()
}

/// The result of checking `process`, as JSON.
pub fn check_json<'a>(process: &'a Process, check: &'a Check) -> CheckJson<'a> {
    CheckJson {
        model: process.name(),
        verdict: check.verdict().name(),
        sound: check.sound,
        findings: findings(process, &check.findings),
        accepted: accepted(process, check),
        deadlines: check.deadlines.iter().map(|span| deadline::json(process.workflow(), span)).collect(),
        assumptions: &check.assumptions,
        undecided: &check.undecided,
    }
}

/// What to say of secrets that get out in no way that the policy minds.
fn tolerated(process: &Process, check: &Check) -> String {
    let secrets = &process.policy().secrets;
    let waivers =
        secrets.iter().flat_map(|it| Channel::ALL.map(|channel| it.waiver(channel))).flatten().count();
    let parts = [(check.accepted.len(), "disclosure"), (waivers, "whole channel")];
    let parts = Vec::from_iter(parts.iter().filter(|it| it.0 > 0).map(|&(number, noun)| count(number, noun)));
    if parts.is_empty() { "secrets kept".into() } else { format!("{} accepted", parts.join(" and ")) }
}

/// The result of checking `process`, as text.
pub fn check_text(process: &Process, check: &Check) -> String {
    let leaks = check.findings.iter().filter(|finding| finding.rule == Rule::Interference).count();
    let sound = check.sound.map(|sound| if sound { "sound" } else { "not sound" }.to_owned());
    let secure = check.secure.map(|secure| if secure { "no leaks".to_owned() } else { count(leaks, "leak") });
    let isolated =
        check.isolated.map(|it| if it { "cases isolated" } else { "cases not isolated" }.to_owned());
    let confined =
        check.confined.map(|it| if it { "data rules met" } else { "data rules broken" }.to_owned());
    let secrets = check
        .secrets_kept
        .map(|kept| if kept { tolerated(process, check) } else { "a secret gets out".into() });
    let summary = sound
        .into_iter()
        .chain(secure)
        .chain(isolated)
        .chain(confined)
        .chain(secrets)
        .chain(deadline::summary(&check.deadlines))
        .collect::<Vec<_>>()
        .join(", ");
    let mut page = Page::new(process.name(), check.verdict().name(), &summary);
    check.findings.iter().for_each(|finding| write_finding(&mut page, process, finding));
    for Accepted { finding, reason } in &check.accepted {
        page.gap();
        page.line(1, &format!("accepted[{}]: {}", finding.rule.id(), finding.message));
        page.line(2, &format!("Reason: {reason}"));
    }
    if !check.findings.is_empty() || !check.accepted.is_empty() {
        page.gap();
    }
    for span in check.deadlines.iter().filter(|span| span.is_met()) {
        deadline::write_met(&mut page, process.workflow(), span);
    }
    page.finish(&check.undecided, &check.assumptions)
}
