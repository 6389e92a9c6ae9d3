//! Results as text and HTML for people, and as JSON and SARIF for programs.

mod assess;
mod audit;
mod check;
mod disclosure;
mod dot;
mod exhibit;
mod failure;
mod finding;
mod html;
mod json;
mod sarif;
pub mod simulation;
mod text;
pub mod verify;

pub use assess::{assess_json, assess_text};
pub use audit::{audit_html, audit_json, audit_text};
pub use check::{check_json, check_text};
pub use disclosure::{disclosure_json, disclosure_text};
pub use dot::{diagram_dot, propagation_dot};
pub use exhibit::{Exhibit, html_report, live_page};
pub use failure::{failure_json, failure_text};
pub use sarif::{sarif_log, sarif_part};
