//! Saved runs: JSON with a format version, and a step on each line.

use std::path::Path;

use flowproof_model::{Diagnostic, Position};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Semantics;
use crate::Error;

const FORMAT: &str = "flowproof-trace";
/// The version that is written. All earlier ones must stay readable.
const VERSION: u32 = 1;
const START: Position = Position { line: 1, column: 1 };

/// A run, by the names in its model.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The file name of the model that it was made on. It is not compared on replay.
    pub model: String,
    /// How the model runs.
    pub semantics: Semantics,
    /// What it shows.
    pub about: Option<String>,
    /// The location in which each automaton starts, where there is a choice.
    pub start: Vec<String>,
    /// Its steps.
    pub steps: Vec<TraceStep>,
    /// The index of the first of the steps that can repeat for ever.
    pub repeats_from: Option<usize>,
    /// The file that it was read from: its name, its text and the offset of each step.
    source: Option<(String, String, Vec<usize>)>,
}

/// A delay, a step, or one after the other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TraceStep {
    /// The time that passes first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<String>,
    /// The step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub take: Option<String>,
}

/// What every version has.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Deserialize)]
struct Body<Step> {
    #[serde(default)]
    model: String,
    semantics: Semantics,
    about: Option<String>,
    #[serde(default)]
    start: Vec<String>,
    repeats_from: Option<usize>,
    steps: Vec<Step>,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a trace has only string keys")
}

impl Trace {
    pub(super) fn new(model: &str, semantics: Semantics, steps: Vec<TraceStep>) -> Self {
        let model = Path::new(model).file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { model, semantics, about: None, start: Vec::new(), steps, repeats_from: None, source: None }
    }

    /// Reads the trace at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&path.as_ref().to_string_lossy(), &crate::input::read(path.as_ref())?)
    }

    /// Parses a trace. Errors call it `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let text = str::from_utf8(bytes).map_err(|_| Error::about(name, "a trace must be saved as UTF-8"))?;
        let text = text.trim_start_matches('\u{feff}');
        let malformed = |error: serde_json::Error| {
            let at = Position { line: error.line().max(1) as u32, column: error.column().max(1) as u32 };
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            Error::in_text(name, text, Diagnostic::at(at, format!("this is no trace: {cause}")))
        };
        match serde_json::from_str(text).map_err(malformed)? {
            Header { format: Some(format), version: Some(1..=VERSION) } if format == FORMAT => {}
            Header { format: Some(format), version: Some(version) } if format == FORMAT => {
                let message =
                    format!("the trace has version {version}, and this flowproof reads version {VERSION}");
                return Err(Error::in_text(name, text, Diagnostic::at(START, message)));
            }
            _ => {
                let missing = Diagnostic::at(
                    START,
                    format!("this is no trace: it lacks \"format\": \"{FORMAT}\" or a version"),
                );
                let help = "`check` and `verify` write traces with --save-traces, and `simulate` with --save";
                return Err(Error::in_text(name, text, missing.with_help(help)));
            }
        }
        let Body { model, semantics, about, start, repeats_from, steps } =
            serde_json::from_str(text).map_err(malformed)?;
        let raw: Body<&RawValue> = serde_json::from_str(text).map_err(malformed)?;
        let offsets =
            raw.steps.iter().map(|step| step.get().as_ptr().addr() - text.as_ptr().addr()).collect();
        let source = Some((name.to_owned(), text.to_owned(), offsets));
        Ok(Self { model, semantics, about, start, steps, repeats_from, source })
    }

    /// The text of its file.
    pub fn to_json(&self) -> String {
        let fields = [
            ("format", Some(json(&FORMAT))),
            ("version", Some(json(&VERSION))),
            ("model", Some(json(&self.model))),
            ("semantics", Some(json(&self.semantics))),
            ("about", self.about.as_ref().map(json)),
            ("start", (!self.start.is_empty()).then(|| json(&self.start))),
            ("repeats_from", self.repeats_from.as_ref().map(json)),
        ];
        let head: String = fields
            .into_iter()
            .filter_map(|(key, value)| Some(format!("  \"{key}\": {},\n", value?)))
            .collect();
        let steps = Vec::from_iter(self.steps.iter().map(|step| format!("\n    {}", json(step)))).join(",");
        format!("{{\n{head}  \"steps\": [{steps}\n  ]\n}}\n")
    }

    /// An error about the trace, or about the step with this index.
    pub(super) fn error(&self, step: Option<usize>, message: String) -> Error {
        let Some((name, text, offsets)) = &self.source else { return Error::about("the trace", message) };
        let position = step.and_then(|step| offsets.get(step)).map(|&offset| {
            let before = text[..offset].split('\n');
            let column = before.clone().next_back().map_or(0, |line| line.chars().count());
            Position { line: before.count() as u32, column: column as u32 + 1 }
        });
        Error::in_text(name, text, Diagnostic { message, position, help: None })
    }
}
