//! Results as text and HTML for people, and as JSON and SARIF for programs.

mod assess_json;
mod assess_text;
mod audit;
mod check;
mod deadline;
mod diagram;
mod disclosure;
mod exhibit;
mod failure;
mod finding_data;
mod finding_interference;
mod finding_isolation;
mod finding_json;
mod finding_secret;
mod finding_text;
mod html;
mod kept;
mod page;
mod propagation;
mod sarif;
pub mod simulation;
pub mod verify;
mod verify_json;
mod verify_text;

use std::borrow::Cow;

pub use assess_json::assess_json;
pub use assess_text::assess_text;
pub use audit::{audit_html, audit_json, audit_text};
pub use check::{check_json, check_text};
pub use diagram::diagram_dot;
pub use disclosure::{disclosure_json, disclosure_text};
pub use exhibit::{Exhibit, html_report, live_page};
pub use failure::{failure_json, failure_text};
pub use propagation::propagation_dot;
pub use sarif::{sarif_log, sarif_part};

/// One object on one line.
fn json_line(object: &impl serde::Serialize) -> String {
    serde_json::to_string(object).expect("reports have only string keys") + "\n"
}

/// `text` on one line and without control characters, so that a name cannot forge a line or steer a terminal.
fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ").into()
}
