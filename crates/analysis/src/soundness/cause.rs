//! The likely cause of a flaw, in terms of the diagram.

use flowproof_model::{ElementId, Rule, Workflow};
use flowproof_net::{Marking, PlaceId, TransitionId};

/// A flaw whose run has been replayed.
#[expect(dead_code)]
pub(super) struct Flaw<'a> {
    pub rule: Rule,
    /// The run, with one round of its cycle if it has one.
    pub run: &'a [TransitionId],
    /// The marking after it.
    pub marking: &'a Marking,
    /// The places that are stuck, overfull or growing.
    pub places: &'a [PlaceId],
}

/// What to look at first.
pub(super) struct Cause {
    /// One sentence.
    pub text: String,
    /// What it names. These come first among the finding's elements.
    pub elements: Vec<ElementId>,
}

pub(super) fn likely_cause(_workflow: &Workflow, _flaw: &Flaw<'_>) -> Option<Cause> {
    None
}
