//! What the page in `web/` shows, for `serve` and for `--format html`.
//!
//! An exhibit is a JSON object: the drawing of a model, the names in it, and the JSON reports of the commands. The
//! server hands out these parts one by one, and an HTML report has them embedded. `web/src/types.d.ts` describes them.

mod document;
mod names;
mod replay;

use flowproof_formats::{automata, svg};
use flowproof_model::Diagnostic;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::assess::assess_json;
use super::check::check_json;
use super::disclosure::disclosure_json;
use super::failure::failure_json;
use super::verify::verify_json;
use crate::secrets::Disclosure;
use crate::simulate::Trace;
use crate::timed::{Automata, Question, Verification};
use crate::{Assessment, Check, Error, Format, Process};
pub(super) use document::html_report;
pub use document::live_page;

/// Parts of what the page shows of one model.
#[derive(Default)]
pub struct Exhibit(Map<String, Value>);

impl Exhibit {
    /// The drawing and the names of `process`.
    pub fn of_process(process: &Process) -> Self {
        let bpmn = process.file_in(Format::Bpmn).map(|file| file.text());
        Self::drawn(process.name(), svg::write(process.workflow(), None))
            .with("bpmn", bpmn.filter(|text| text.contains("BPMNShape")))
            .with("names", names::of(process.workflow()))
            .with_labels(process)
    }

    /// The drawing of `automata`.
    pub fn of_automata(automata: &Automata) -> Self {
        Self::drawn(automata.name(), automata::svg(&automata.model().network))
    }

    /// Why `model` could not be analysed.
    pub fn of_failure(model: &str, error: &Error) -> Self {
        Self::default().with("model", model).with_report("failure", failure_json(model, error))
    }

    fn drawn(name: &str, drawing: Result<String, Diagnostic>) -> Self {
        let exhibit = Self::default().with("model", name);
        match drawing {
            Ok(svg) => exhibit.with("svg", svg),
            Err(reason) => exhibit.with("undrawn", reason.message),
        }
    }

    /// Adds any part.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.into(), value.into());
        self
    }

    fn with_report(self, key: &str, report: impl Serialize) -> Self {
        self.with(key, json!(report))
    }

    /// Whether it takes the viewer for BPMN to show it.
    fn has_bpmn(&self) -> bool {
        self.0.get("bpmn").is_some_and(Value::is_string)
    }

    /// Adds the levels, and the label and the cost of each task.
    #[must_use]
    pub fn with_labels(self, process: &Process) -> Self {
        self.with("policy", names::labels(process))
    }

    /// Adds the answer of `check`, with a replay of each witness and of the worst run of each deadline.
    #[must_use]
    pub fn with_check(self, process: &Process, check: &Check) -> Self {
        let mut player = replay::OfProcess::new(process);
        let findings = check.findings.iter().chain(check.accepted.iter().map(|it| &it.finding));
        let mut findings = Vec::from_iter(findings.map(|it| player.play(|| Trace::of_finding(process, it))));
        let accepted = findings.split_off(check.findings.len());
        let worst =
            check.deadlines.iter().map(|span| player.play(|| Trace::of_timeline(process, &span.timeline)));
        let replays = json!({"findings": findings, "accepted": accepted, "deadlines": Vec::from_iter(worst)});
        self.with_report("check", check_json(process, check)).with("replays", replays)
    }

    /// Adds the answer of `assess`.
    #[must_use]
    pub fn with_assessment(self, process: &Process, assessment: &Assessment) -> Self {
        self.with_report("assess", assess_json(process, assessment, 0))
    }

    /// Adds the answer of `disclosure`.
    #[must_use]
    pub fn with_disclosure(self, process: &Process, disclosure: &Disclosure) -> Self {
        self.with_report("disclosure", disclosure_json(process, disclosure))
    }

    /// Adds the answer of `verify`, with a replay of each run.
    #[must_use]
    pub fn with_answers(
        self,
        automata: &Automata,
        questions: &[Question],
        verification: &Verification,
    ) -> Self {
        self.with_report("verify", verify_json(automata, questions, verification))
            .with("runs", replay::of_answers(automata, questions, verification))
    }

    /// As JSON.
    pub fn into_json(self) -> String {
        Value::Object(self.0).to_string()
    }
}
