//! Answering questions.

use flowproof_model::Diagnostic;
use flowproof_timed::{Statistics, verify};

use super::{Answer, Automata, Obstacle, Options, Question, Verdict};
use crate::Budget;

/// The results for one model.
#[derive(Clone, Debug)]
pub struct Verification {
    /// One for each question, in order.
    pub answers: Vec<Answer>,
    /// If the states were to be counted, how that ended.
    pub count: Option<Answer>,
    /// The number of reachable combinations of locations and variable values, if it was asked for and found.
    pub discrete_states: Option<u64>,
    /// Those about the model's file, and then those from the search.
    pub warnings: Vec<Diagnostic>,
    /// How much work it was.
    pub statistics: Statistics,
}

/// What all answers come to. The greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// Everything holds.
    Pass,
    /// Something is undecided.
    Unknown,
    /// Something is violated.
    Fail,
    /// A query is wrong, or the model does something that has no meaning.
    Error,
}

impl Verification {
    /// What all answers come to.
    pub fn outcome(&self) -> Outcome {
        let outcome = |answer: &Answer| match answer.verdict {
            Verdict::Holds => Outcome::Pass,
            Verdict::Violated => Outcome::Fail,
            Verdict::Unknown(Obstacle::Error { .. }) => Outcome::Error,
            Verdict::Unknown(_) => Outcome::Unknown,
        };
        self.answers.iter().chain(&self.count).map(outcome).max().unwrap_or(Outcome::Pass)
    }
}

impl Automata {
    /// Answers `questions`, which share a search where they can.
    pub fn verify(&self, questions: &[Question], options: &Options, budget: &Budget) -> Verification {
        let network = &self.model.network;
        let queries: Vec<_> = questions.iter().filter_map(|it| it.query.as_ref().ok().cloned()).collect();
        let report = match &self.inexact {
            Some(inexact) => inexact.verify(network, &queries, options, budget),
            None => verify(network, &queries, options, budget),
        };
        let discrete_states = report.discrete_states();
        let mut found = report.answers.into_iter();
        let answer = |question: &Question| {
            let obstacle = match &question.query {
                Ok(_) => return found.next().expect("the engine answers every query"),
                Err(error) if error.is_unsupported() => {
                    let message = &error.diagnostic().message;
                    Obstacle::Unsupported(message.trim_start_matches("not supported: ").to_owned())
                }
                Err(error) => Obstacle::Error { message: error.to_string(), edge: None },
            };
            Answer { verdict: Verdict::Unknown(obstacle), values: Vec::new(), trace: None }
        };
        let cancelled = report.cancelled_broadcasts.iter().map(|&edge| {
            let edge_name = network.describe(edge);
            let message =
                format!("a broadcast is impossible where the invariant after {edge_name} would fail");
            Diagnostic { position: self.model.position(edge), ..Diagnostic::new(message) }
        });
        // The edges of one `select` give the same warning.
        let mut cancelled: Vec<_> = cancelled.collect();
        cancelled.dedup();
        let warnings = self.model.warnings.iter().cloned().chain(cancelled).collect();
        Verification {
            answers: questions.iter().map(answer).collect(),
            count: report.count,
            discrete_states,
            warnings,
            statistics: report.statistics,
        }
    }
}
