//! The answers of `verify`.

mod json;
mod text;

pub use self::json::{AnswerJson, VerifyJson, verify_json};
pub use self::text::verify_text;
use crate::timed::model::{EdgeId, LocationId, ProcessId};
use crate::timed::{Automata, Obstacle, Outcome, Verdict};

fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "pass",
        Outcome::Unknown => "unknown",
        Outcome::Fail => "fail",
        Outcome::Error => "error",
    }
}

fn verdict_name(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::Violated => "violated",
        Verdict::Unknown(_) => "unknown",
    }
}

/// Why a verdict is "unknown".
fn reason(automata: &Automata, verdict: &Verdict) -> Option<String> {
    let Verdict::Unknown(obstacle) = verdict else { return None };
    let Obstacle::Error { message, edge: Some(edge) } = obstacle else { return Some(obstacle.to_string()) };
    let line = automata.model().position(*edge).map(|at| format!(" (line {})", at.line)).unwrap_or_default();
    Some(format!("{message}, on the edge {}{line}", edge_text(automata, *edge)))
}

/// `Process: source -> target`, with what it has selected.
fn edge_text(automata: &Automata, edge: EdgeId) -> String {
    let model = automata.model();
    match model.selection(edge) {
        "" => model.network.describe(edge),
        selection => format!("{} with {selection}", model.network.describe(edge)),
    }
}

/// The name of each process with that of its location.
fn locations<'a>(
    automata: &'a Automata,
    locations: &'a [LocationId],
) -> impl Iterator<Item = (&'a str, &'a str)> {
    locations.iter().enumerate().map(|(index, location)| {
        let process = automata.model().network.process(ProcessId::new(index));
        (process.name.as_str(), process.locations[location.index()].name.as_str())
    })
}
