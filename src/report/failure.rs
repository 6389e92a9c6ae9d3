//! The report on an input that gave no model.

use serde::Serialize;

use super::text::printable;
use crate::Error;

#[derive(Serialize)]
pub struct FailureJson<'a> {
    pub model: &'a str,
    verdict: &'static str,
    sound: Option<bool>,
    findings: [(); 0],
    assumptions: [(); 0],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undecided: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Cause<'a>>,
}

#[derive(Serialize)]
pub struct Cause<'a> {
    pub message: &'a str,
    pub file: &'a str,
    pub line: Option<u32>,
    column: Option<u32>,
    pub help: Option<&'a str>,
}

fn verdict(error: &Error) -> &'static str {
    if error.is_unsupported() { "unknown" } else { "error" }
}

/// The JSON for `model`, which could not be analysed because of `error`.
pub fn failure_json<'a>(model: &'a str, error: &'a Error) -> FailureJson<'a> {
    let diagnostic = error.diagnostic();
    let cause = Cause {
        message: &diagnostic.message,
        file: error.file(),
        line: diagnostic.position.map(|at| at.line),
        column: diagnostic.position.map(|at| at.column),
        help: diagnostic.help.as_deref(),
    };
    let (undecided, cause) =
        if error.is_unsupported() { (vec![error.to_string()], None) } else { (vec![], Some(cause)) };
    FailureJson {
        model,
        verdict: verdict(error),
        sound: None,
        findings: [],
        assumptions: [],
        undecided,
        error: cause,
    }
}

/// The text for `model`, which could not be analysed because of `error`.
pub fn failure_text(model: &str, error: &Error) -> String {
    let heading = format!("{}: {}\n", printable(model), verdict(error).to_uppercase());
    if error.is_unsupported() {
        format!("{heading}  Not analysed: {}\n", printable(&error.to_string()))
    } else {
        heading
    }
}
