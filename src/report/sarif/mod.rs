//! SARIF 2.1.0, for code review. It is made from the JSON of a command, so the two cannot disagree.

mod rules;

use std::collections::HashMap;
use std::path::Path;

use flowproof_analysis::names::distinct;
use flowproof_model::{Element, Workflow};
use serde_json::{Value, json};

/// Of a longer run the last steps are given.
const MAX_STEPS: usize = 200;

/// The results in `report`, the JSON of any command about one model, as a part for [`sarif_log`].
/// `workflow` supplies the names and the lines of the steps.
pub fn sarif_part(report: &str, workflow: Option<&Workflow>) -> String {
    let report: Value = serde_json::from_str(report).expect("a report is JSON");
    // Where a called file has the same id, the model's own element comes last and wins.
    let elements = workflow.iter().flat_map(|it| it.elements.iter().rev()).map(|it| (it.id.as_str(), it));
    let model = Model { file: text(&report["model"]), elements: elements.collect() };
    let mut results = Vec::from_iter(items(&report["findings"]).map(|it| model.finding(it)));
    for finding in items(&report["accepted"]) {
        let mut result = model.finding(finding);
        result["suppressions"] = json!([{"kind": "external", "justification": finding["reason"]}]);
        results.push(result);
    }
    if let impasse @ Value::Object(_) = &report["impasse"] {
        results.push(result("impasse", "error", text(&impasse["message"]), model.at(&impasse["task"])));
    }
    for insight in items(&report["rows"]).flat_map(|row| items(&row["cells"])).flat_map(|cell| {
        let party = model.elements.get(text(&cell["party"])).map_or("", |it| it.label());
        items(&cell["learns"]).map(move |insight| (party, insight))
    }) {
        let message = format!("{}: {}.", insight.0, text(&insight.1["message"]));
        results.push(result("disclosure", "note", &message, model.at(&insight.1["about"])));
    }
    results.extend(items(&report["queries"]).chain(report.get("count")).filter_map(|it| model.query(it)));
    let whole = || location(model.file, None);
    results.extend(items(&report["undecided"]).map(|it| result("undecided", "warning", text(it), whole())));
    if let error @ Value::Object(_) = &report["error"] {
        let at = location(text(&error["file"]), error["line"].as_u64());
        results.push(result("bad-input", "error", &sentences(&error["message"], &error["help"]), at));
    }
    Value::from(results).to_string()
}

/// One log with all `parts`.
pub fn sarif_log(parts: &[String]) -> String {
    let parse = |part: &String| serde_json::from_str::<Vec<Value>>(part).expect("a part is a list");
    let results = Vec::from_iter(parts.iter().flat_map(parse));
    let ids = distinct(results.iter().map(|result| text(&result["ruleId"])));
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

impl Model<'_> {
    /// Where the element with this id is, with its name.
    fn at(&self, id: &Value) -> Value {
        let element = self.elements.get(text(id));
        let file = element.and_then(|it| it.file.as_deref()).unwrap_or(self.file);
        let mut at = location(file, element.map(|it| it.position.line.into()));
        if let Some(id) = id.as_str() {
            at["message"] = message(element.map_or(id, |it| it.label()));
            at["logicalLocations"] = json!([{"name": id}]);
        }
        at
    }

    fn finding(&self, finding: &Value) -> Value {
        let mut first = self.at(&finding["elements"][0]);
        first["physicalLocation"] =
            location(text(&finding["file"]), finding["line"].as_u64())["physicalLocation"].take();
        let said = sentences(&finding["message"], &finding["cause"]);
        let mut result = result(text(&finding["rule"]), text(&finding["severity"]), &said, first);
        let related = (1..).zip(items(&finding["elements"]).skip(1)).map(|(number, id)| {
            let mut at = self.at(id);
            at["id"] = Value::from(number);
            at
        });
        result["relatedLocations"] = related.collect();
        with_run(
            result,
            items(&finding["witness"]).filter(|_| !self.elements.is_empty()).map(|id| self.at(id)).collect(),
        )
    }

    fn query(&self, answer: &Value) -> Option<Value> {
        let (query, whole) = (text(&answer["query"]), location(self.file, None));
        let result = match text(&answer["verdict"]) {
            "violated" => result("query", "error", &format!("Violated: {query}"), whole),
            "unknown" => {
                result("undecided", "warning", &format!("{query}: {}", text(&answer["reason"])), whole)
            }
            _ => return None,
        };
        let steps =
            items(&answer["trace"]).flat_map(|step| items(&step["edges"]).map(move |edge| (step, edge)));
        let steps = steps.map(|(step, edge)| {
            let [process, source, target] = ["process", "source", "target"].map(|key| text(&edge[key]));
            let mut at = location(self.file, edge["line"].as_u64());
            at["message"] = message(&format!("At {}, {process}: {source} -> {target}", step["time"]));
            at
        });
        Some(with_run(result, steps.collect()))
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn sentences(first: &Value, second: &Value) -> String {
    second.as_str().map_or_else(|| text(first).to_owned(), |second| format!("{}\n{second}", text(first)))
}

/// SARIF reads `[text](target)` as a link, and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn result(rule: &str, level: &str, text: &str, location: Value) -> Value {
    json!({"ruleId": rule, "level": level, "message": message(text), "locations": [location]})
}

fn with_run(mut result: Value, steps: Vec<Value>) -> Value {
    if !steps.is_empty() {
        let last = &steps[steps.len().saturating_sub(MAX_STEPS)..];
        let locations = Vec::from_iter(last.iter().map(|at| json!({"location": at})));
        result["codeFlows"] = json!([{"threadFlows": [{"locations": locations}]}]);
    }
    result
}

/// What has no line of its own stands at the first, since a review shows nothing without one.
fn location(file: &str, line: Option<u64>) -> Value {
    let region = json!({"startLine": line.unwrap_or(1).max(1)});
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": region}})
}

/// A relative path stays relative, so that it is found in a repository.
fn uri(file: &str) -> String {
    let path = file.replace(std::path::MAIN_SEPARATOR, "/");
    let is_absolute = Path::new(file).is_absolute();
    let encoded = path.trim_start_matches("./").trim_start_matches('/').bytes().map(|byte| match byte {
        b':' if is_absolute => ":".into(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    format!("{}{}", if is_absolute { "file:///" } else { "" }, String::from_iter(encoded))
}
