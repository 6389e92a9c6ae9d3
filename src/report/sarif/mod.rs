//! SARIF 2.1.0, for code review. It is made from the JSON of a command, so the two cannot disagree.

mod objects;
mod rules;

use std::collections::HashMap;

use flowproof_index::distinct;
use flowproof_model::{Element, Workflow};
use serde_json::{Value, json};

use super::assess::AssessJson;
use super::audit::{AuditFinding, AuditJson};
use super::check::CheckJson;
use super::disclosure::DisclosureJson;
use super::failure::FailureJson;
use super::finding::json::FindingJson;
use super::verify::{AnswerJson, VerifyJson};
use crate::timed::Verdict;
use objects::{location, message, result, with_run};

pub fn of_check(check: &CheckJson<'_>, workflow: &Workflow) -> Vec<Value> {
    let model = Model::new(check.model, Some(workflow));
    let accepted = check.accepted.iter().map(|accepted| {
        let mut result = model.finding(&accepted.finding);
        result["suppressions"] = json!([{"kind": "external", "justification": accepted.reason}]);
        result
    });
    model.finish(check.findings.iter().map(|it| model.finding(it)).chain(accepted), check.undecided)
}

pub fn of_assessment(assessment: &AssessJson<'_>, workflow: &Workflow) -> Vec<Value> {
    let model = Model::new(assessment.model, Some(workflow));
    let impasse =
        assessment.impasse.iter().map(|it| result("impasse", "error", &it.message, model.at(it.task)));
    model.finish(assessment.findings.iter().map(|it| model.finding(it)).chain(impasse), assessment.undecided)
}

pub fn of_disclosure(disclosure: &DisclosureJson<'_>, workflow: &Workflow) -> Vec<Value> {
    let model = &Model::new(disclosure.model, Some(workflow));
    let insights = disclosure.rows.iter().flat_map(|row| &row.cells).flat_map(|cell| {
        let party = model.elements.get(cell.party).map_or("", |it| it.label());
        cell.learns.iter().map(move |insight| {
            result("disclosure", "note", &format!("{party}: {}.", insight.message), model.at(insight.about))
        })
    });
    model.finish(insights, disclosure.undecided)
}

pub fn of_verification(verification: &VerifyJson<'_>) -> Vec<Value> {
    let model = Model::new(verification.model, None);
    verification.queries.iter().chain(&verification.count).filter_map(|it| model.query(it)).collect()
}

pub fn of_audit(audit: &AuditJson<'_>) -> Vec<Value> {
    let model = Model::new(audit.model, None);
    let findings = audit.findings.iter().map(|finding| match finding {
        AuditFinding::Observed(it) => result(it.rule, it.severity, it.message, location(it.file, it.line)),
        AuditFinding::Possible { finding, .. } => model.finding(finding),
    });
    model.finish(findings, audit.undecided)
}

pub fn of_failure(failure: &FailureJson<'_>) -> Vec<Value> {
    let error = failure.error.iter().map(|error| {
        result("bad-input", "error", &sentences(error.message, error.help), location(error.file, error.line))
    });
    Model::new(failure.model, None).finish(error, &failure.undecided)
}

/// One log with all `results`.
pub fn log(results: &[Value]) -> String {
    let ids = distinct(results.iter().filter_map(|result| result["ruleId"].as_str()));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "flowproof",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(ids.iter().map(|id| rules::descriptor(id))),
            }},
            "invocations": [{"executionSuccessful": !ids.contains(&"bad-input")}],
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

struct Model<'a> {
    file: &'a str,
    elements: HashMap<&'a str, &'a Element>,
}

impl<'a> Model<'a> {
    /// `workflow` supplies the names and the lines of the steps.
    fn new(file: &'a str, workflow: Option<&'a Workflow>) -> Self {
        // Where a called file has the same id, the model's own element comes last and wins.
        let elements = workflow.into_iter().flat_map(|it| it.elements.iter().rev());
        Self { file, elements: elements.map(|it| (it.id.as_str(), it)).collect() }
    }

    fn whole(&self) -> Value {
        location(self.file, None)
    }

    /// Where the element with this id is, with its name.
    fn at(&self, id: &str) -> Value {
        let element = self.elements.get(id);
        let file = element.and_then(|it| it.file.as_deref()).unwrap_or(self.file);
        let mut at = location(file, element.map(|it| it.position.line));
        at["message"] = message(element.map_or(id, |it| it.label()));
        at["logicalLocations"] = json!([{"name": id}]);
        at
    }

    /// `results`, and one for each question that is `undecided`.
    fn finish(&self, results: impl Iterator<Item = Value>, undecided: &[String]) -> Vec<Value> {
        results.chain(undecided.iter().map(|it| result("undecided", "warning", it, self.whole()))).collect()
    }

    fn finding(&self, finding: &FindingJson<'_>) -> Value {
        let mut first = finding.elements.first().map_or_else(|| self.whole(), |id| self.at(id));
        first["physicalLocation"] = location(finding.file, finding.line)["physicalLocation"].take();
        let mut result =
            result(finding.rule, finding.severity, &sentences(finding.message, finding.cause), first);
        let related = (1..).zip(finding.elements.iter().skip(1)).map(|(number, id)| {
            let mut at = self.at(id);
            at["id"] = Value::from(number);
            at
        });
        result["relatedLocations"] = related.collect();
        let steps = finding.witness.iter().filter(|_| !self.elements.is_empty());
        with_run(result, steps.map(|id| self.at(id)).collect())
    }

    fn query(&self, answer: &AnswerJson<'_>) -> Option<Value> {
        let (query, reason) = (answer.query, answer.reason.as_deref().unwrap_or_default());
        let result = match answer.verdict {
            Verdict::Holds => return None,
            Verdict::Violated => result("query", "error", &format!("Violated: {query}"), self.whole()),
            Verdict::Unknown(_) => {
                result("undecided", "warning", &format!("{query}: {reason}"), self.whole())
            }
        };
        let steps =
            answer.trace.iter().flat_map(|step| step.edges.iter().map(move |edge| (&step.time, edge)));
        let steps = steps.map(|(time, edge)| {
            let mut at = location(self.file, edge.line);
            at["message"] =
                message(&format!("At {time}, {}: {} -> {}", edge.process, edge.source, edge.target));
            at
        });
        Some(with_run(result, steps.collect()))
    }
}

fn sentences(first: &str, second: Option<&str>) -> String {
    second.map_or_else(|| first.to_owned(), |second| format!("{first}\n{second}"))
}
