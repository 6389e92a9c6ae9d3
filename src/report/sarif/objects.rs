//! The objects of SARIF that results are made of.

use std::path::Path;

use serde_json::{Value, json};

/// Of a longer run the last steps are given.
const MAX_STEPS: usize = 200;

/// SARIF reads `[text](target)` as a link, and `{0}` as a placeholder.
pub(super) fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

pub(super) fn result(rule: &str, level: &str, text: &str, location: Value) -> Value {
    json!({"ruleId": rule, "level": level, "message": message(text), "locations": [location]})
}

pub(super) fn with_run(mut result: Value, steps: Vec<Value>) -> Value {
    if !steps.is_empty() {
        let last = &steps[steps.len().saturating_sub(MAX_STEPS)..];
        let locations = Vec::from_iter(last.iter().map(|at| json!({"location": at})));
        result["codeFlows"] = json!([{"threadFlows": [{"locations": locations}]}]);
    }
    result
}

/// What has no line of its own stands at the first, since a review shows nothing without one.
pub(super) fn location(file: &str, line: Option<u32>) -> Value {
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
