//! The answer of `audit`, and the phrases that its forms share.

mod html;
mod json;
mod text;

use flowproof_model::log::{Instant, Step};
use flowproof_model::words::count;
use flowproof_model::{Deadline, Duration, ElementId, Verdict};

use crate::audit::{Audit, Finding, Measure, Punctuality};
pub use html::audit_html;
pub use json::{AuditFinding, AuditJson, audit_json};
pub use text::audit_text;

/// Whether there was nothing to judge the log by, so that "pass" would say too much.
fn is_unjudged(audit: &Audit<'_>) -> bool {
    audit.observed.is_survey && audit.observed.fitting.is_none() && audit.verdict() == Verdict::Pass
}

/// `400 cases, 2100 events, 2 errors`.
fn headline(audit: &Audit<'_>) -> String {
    let log = audit.log.events();
    let errors = audit.observed.findings.iter().filter(|finding| finding.is_error).count();
    let warnings = audit.observed.findings.len() - errors + audit.possible.len();
    let counts = [
        (log.cases().len(), "case"),
        (log.events as usize, "event"),
        (errors, "error"),
        (warnings, "warning"),
    ];
    counts
        .iter()
        .filter(|it| it.0 > 0)
        .map(|&(number, noun)| count(number, noun))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The log in a few sentences.
fn overview(audit: &Audit<'_>) -> Vec<String> {
    let (log, summary) = (audit.log.events(), &audit.observed.summary);
    let activities = summary.activities.iter().filter(|activity| activity.steps > 0).count();
    let mut sentences = vec![format!(
        "{} of {activities} {} in {}, with {} and {}.",
        count(log.steps.len(), "step"),
        if activities == 1 { "activity" } else { "activities" },
        count(summary.variants, "variant"),
        count(log.performers.len(), "performer"),
        count(log.attributes.len(), "data attribute"),
    )];
    if let Some(((first, last), durations)) = summary.period.zip(summary.case_durations) {
        let [first, last] =
            [first, last].map(|instant| timestamp(instant).split('T').take(1).collect::<String>());
        let [least, median, most] = durations.map(roughly);
        sentences.push(format!(
            "From {first} to {last}. A case takes {least} to {most}, and {median} in the median."
        ));
    }
    if let Some(fitting) = audit.observed.fitting {
        sentences.push(format!(
            "Cases that fit {}: {fitting} of {}.",
            audit.process.name(),
            log.cases().len()
        ));
    }
    sentences
}

/// In RFC 3339.
fn timestamp(instant: Instant) -> String {
    jiff::Timestamp::from_millisecond(instant.0).map_or_else(|_| "far from today".into(), |it| it.to_string())
}

/// The two largest units of `duration`.
fn roughly(duration: Duration) -> String {
    duration.to_string().split(' ').take(2).collect::<Vec<_>>().join(" ")
}

fn severity(finding: &Finding) -> &'static str {
    if finding.is_error { "error" } else { "warning" }
}

/// The steps of the first case of `finding`, as far as they show it.
fn witness<'a>(audit: &Audit<'a>, finding: &Finding) -> &'a [Step] {
    finding.cases.first().map_or(&[], |&case| &audit.log.events().trace(case)[..finding.shown_after])
}

fn case_names<'a>(audit: &Audit<'a>, finding: &Finding) -> impl ExactSizeIterator<Item = &'a str> {
    let log = audit.log.events();
    finding.cases.iter().map(|&case| log.case_name(case))
}

/// `0.61 of 0.72 bits (p = 0.0005)`.
fn strength(measure: &Measure) -> String {
    match measure.p {
        Some(p) if measure.is_leak => {
            let digits = 1 - p.log10().floor() as i32;
            format!("{} (p = {p:.1$})", measure.amount(), digits as usize)
        }
        Some(_) => format!("no more than chance ({})", measure.amount()),
        None => measure.amount(),
    }
}

/// Each deadline of the policy with how the cases did.
fn deadlines<'a>(audit: &'a Audit<'_>) -> impl Iterator<Item = (&'a Deadline, &'a Punctuality)> {
    audit.process.policy().timing.deadlines.iter().zip(&audit.observed.deadlines)
}

/// How the cases did on `deadline`, if any has its steps.
fn punctuality(audit: &Audit<'_>, deadline: &Deadline, result: &Punctuality) -> Option<String> {
    let name = |elements: &[ElementId], edge: &str| match elements.first() {
        Some(&element) => format!("\"{}\"", audit.process.workflow().elements[element].label()),
        None => format!("the {edge}"),
    };
    let (from, to, (best, worst)) =
        (name(&deadline.from, "start"), name(&deadline.to, "end"), result.extremes?);
    let (cases, late, within) = (count(result.late.all as usize, "case"), result.late.yes, &deadline.limit);
    Some(format!(
        "From {from} to {to} within {within}: {} to {} in {cases}, {late} late.",
        roughly(best),
        roughly(worst)
    ))
}
