//! An audit for programs.

use flowproof_model::log::ActivityId;
use flowproof_model::{ElementId, Influence};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{case_names, deadlines, severity, timestamp, witness};
use crate::audit::{Audit, Details, Finding, Measure};
use crate::report::finding::data;
use crate::report::finding::json::{FindingJson, findings};
use crate::report::json::seconds;

#[derive(Serialize)]
pub struct AuditJson<'a> {
    pub model: &'a str,
    verdict: &'static str,
    /// A mined workflow is sound by construction, and a model is not checked.
    sound: Option<bool>,
    cases: usize,
    events: u64,
    steps: usize,
    variants: usize,
    fitting: Option<usize>,
    period: Option<[String; 2]>,
    pub findings: Vec<AuditFinding<'a>>,
    deadlines: Vec<Value>,
    channels: Vec<Value>,
    activities: Vec<Value>,
    assumptions: &'a [String],
    pub undecided: &'a [String],
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum AuditFinding<'a> {
    Observed(ObservedJson<'a>),
    Possible {
        #[serde(flatten)]
        finding: Box<FindingJson<'a>>,
        observed: bool,
    },
}

#[derive(Serialize)]
pub struct ObservedJson<'a> {
    pub rule: &'static str,
    pub severity: &'static str,
    observed: bool,
    pub message: &'a str,
    pub file: &'a str,
    pub line: Option<u32>,
    witness: Vec<Option<&'a str>>,
    cases: Vec<&'a str>,
    #[serde(flatten)]
    details: Value,
}

/// The result of an audit, as JSON.
pub fn audit_json<'a>(audit: &'a Audit<'_>) -> AuditJson<'a> {
    let (log, observed) = (audit.log.events(), &audit.observed);
    let possible = findings(&audit.process, &audit.possible).into_iter();
    let possible = possible
        .map(|it| AuditFinding::Possible { finding: Box::new(it.with_severity("warning")), observed: false });
    let deadlines = deadlines(audit).map(|(deadline, result)| {
        json!({
            "from": first_id(audit, &deadline.from),
            "to": first_id(audit, &deadline.to),
            "within": seconds(deadline.within),
            "best": result.extremes.map(|it| seconds(it.0)),
            "worst": result.extremes.map(|it| seconds(it.1)),
            "cases": result.late.all,
            "late": result.late.yes,
        })
    });
    let activities =
        observed.summary.activities.entries().filter(|(_, it)| it.steps > 0).map(|(id, activity)| {
            let task = audit.binding.elements[id].first();
            let duration = task.and_then(|&task| audit.process.workflow().diagram.observed.duration(task));
            json!({
                "name": log.activities[id].text,
                "steps": activity.steps,
                "cases": activity.cases,
                "duration": duration.map(|it| [Some(it.least), it.most].map(|end| end.map(seconds))),
            })
        });
    AuditJson {
        model: audit.log.name(),
        verdict: audit.verdict().name(),
        sound: observed
            .fitting
            .is_none()
            .then_some(true)
            .filter(|_| audit.process.name() == audit.log.name()),
        cases: log.cases().len(),
        events: log.events,
        steps: log.steps.len(),
        variants: observed.summary.variants,
        fitting: observed.fitting,
        period: observed.summary.period.map(|(first, last)| [first, last].map(timestamp)),
        findings: observed.findings.iter().map(|it| finding(audit, it)).chain(possible).collect(),
        deadlines: deadlines.collect(),
        channels: observed.channels.iter().map(channel).collect(),
        activities: activities.collect(),
        assumptions: &observed.assumptions,
        undecided: &observed.undecided,
    }
}

/// The fields of both objects. Those of the second win.
fn merge(first: Value, second: Value) -> Value {
    let fields = |value| if let Value::Object(fields) = value { fields } else { Map::new() };
    Value::Object(fields(first).into_iter().chain(fields(second)).collect())
}

fn rounded(bits: f64) -> f64 {
    (bits * 1e6).round() / 1e6
}

fn id<'a>(audit: &'a Audit<'_>, element: ElementId) -> &'a str {
    &audit.process.workflow().elements[element].id
}

fn first_id<'a>(audit: &'a Audit<'_>, elements: &[ElementId]) -> Option<&'a str> {
    elements.first().map(|&element| id(audit, element))
}

fn finding<'a>(audit: &'a Audit<'_>, finding: &'a Finding) -> AuditFinding<'a> {
    let (workflow, policy) = (audit.process.workflow(), audit.process.policy());
    let ids = |elements: &[ElementId]| elements.iter().map(|&element| id(audit, element)).collect::<Vec<_>>();
    let step = |activity: ActivityId| first_id(audit, &audit.binding.elements[activity]);
    let measured = |measure: usize| {
        let measure = &audit.observed.channels[measure];
        json!({"bits": rounded(measure.bits), "entropy": rounded(measure.entropy), "p": measure.p, "tell": tell(measure)})
    };
    let details = match &finding.details {
        Details::Data(_, breach) => json!(data::json(workflow, breach)),
        Details::Secret { secret, channel, proves, measure } => {
            let secret = &policy.secrets[*secret];
            let own = json!({
                "task": first_id(audit, &secret.elements),
                "observer": ids(&secret.observer.members(workflow)),
                "channel": channel.name(),
                "conclusion": if *proves { "proves" } else { "rules-out" },
                "bits": null,
            });
            merge(own, measure.map_or(Value::Null, measured))
        }
        Details::Isolation { resource, high, low, measure } => {
            let (resource, kind) = (&policy.resources[*resource].name, Influence::Conflict.name());
            let own =
                json!({"resource": resource, "kind": kind, "high": id(audit, *high), "low": id(audit, *low)});
            merge(own, measured(*measure))
        }
        Details::Deadline { deadline, worst } => {
            let deadline = &policy.timing.deadlines[*deadline];
            json!({"from": first_id(audit, &deadline.from), "to": first_id(audit, &deadline.to), "worst": seconds(*worst)})
        }
        Details::Misfit { activity, expected } => {
            json!({"step": activity.and_then(step), "expected": ids(expected)})
        }
    };
    let steps = witness(audit, finding);
    AuditFinding::Observed(ObservedJson {
        rule: finding.details.rule().id(),
        severity: severity(finding),
        observed: true,
        message: &finding.message,
        file: audit.log.name(),
        line: steps.last().map(|step| step.line),
        witness: steps.iter().map(|it| step(it.activity)).collect(),
        cases: case_names(audit, finding).collect(),
        details,
    })
}

fn tell(measure: &Measure) -> Option<Value> {
    let tell = measure.tell.as_ref()?;
    let [share, overall] = [tell.matching, measure.overall].map(|tally| rounded(tally.share()));
    Some(json!({"when": tell.condition, "matching": tell.matching.all, "share": share, "overall": overall}))
}

fn channel(measure: &Measure) -> Value {
    let bare = |name: &str| {
        let inner = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        inner.unwrap_or(name).replace("\" with \"", ", ")
    };
    json!({
        "hidden": bare(&measure.hidden),
        "observer": bare(&measure.observer),
        "channel": measure.channel.name(),
        "bits": rounded(measure.bits),
        "entropy": rounded(measure.entropy),
        "p": measure.p,
        "leak": measure.is_leak,
        "samples": measure.overall.all,
        "tell": tell(measure),
    })
}
