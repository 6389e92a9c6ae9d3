//! Isolation and data flow, as users meet them and against brute force.

#[path = "../common/mod.rs"]
mod common;

mod bpel;
mod data;
mod ifnet;
mod isolation;
mod random_data;
mod random_isolation;
mod taint;

use common::{Folder, Outcome};
use flowproof_testing::{oracle, sketch};
use serde_json::Value;

/// Checks `model` under `policy`, with `flags`.
fn run(model: &str, policy: &str, flags: &str) -> Outcome {
    Folder::with(&[("model", model), ("policy.toml", policy)])
        .run(format!("check model --policy policy.toml --format json {flags}").trim_end())
}

/// Each finding as its rule and these `fields`, with the entries of a list between `>`.
fn summary(result: &Value, fields: &[&str]) -> Vec<String> {
    let show = |value: &Value| match value {
        Value::Array(parts) => parts.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(">"),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let finding =
        |it: &Value| ["rule"].iter().chain(fields).map(|&key| show(&it[key])).collect::<Vec<_>>().join(" ");
    result["findings"].as_array().unwrap_or_else(|| panic!("{result}")).iter().map(finding).collect()
}
