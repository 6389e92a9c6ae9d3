//! Witnesses with the state after each step, so that a page can step through them without an engine.

use serde_json::{Value, json};

use crate::Process;
use crate::simulate::{Semantics, Stage, Subject, Trace};
use crate::timed::{Automata, Question, Verification};

/// The most steps of one replay, and of all replays of a model. The reports still have every witness whole.
const MAX_STEPS: usize = 1000;
const MAX_ALL_STEPS: usize = 10_000;

/// The last steps of `trace` that fit in `room`, with the state before and after each.
fn play(stage: &Stage<'_>, trace: &Trace, room: &mut usize) -> Option<Value> {
    let (mut session, misfit) = stage.replay_until_misfit(trace).ok()?;
    let end = session.position();
    let first = end.saturating_sub(MAX_STEPS.min(*room));
    *room -= end - first;
    let steps = Vec::from_iter(session.history(first));
    let states = (first..=end).map_while(|position| {
        session.go_to(position);
        let mut view = session.view().ok()?;
        view.choices.clear();
        Some(view)
    });
    let states = Vec::from_iter(states);
    Some(json!({
        "steps": steps,
        "states": states,
        "repeats_from": trace.repeats_from.map(|step| session.position_at(step)),
        "misfit": misfit.map(|error| error.diagnostic().message.clone()),
        "trace": trace.to_json(),
    }))
}

/// Plays the traces of one process, and prepares each kind of run once.
pub(super) struct OfProcess<'a> {
    process: &'a Process,
    subjects: Vec<(Semantics, Subject)>,
    room: usize,
}

impl<'a> OfProcess<'a> {
    pub fn new(process: &'a Process) -> Self {
        Self { process, subjects: Vec::new(), room: MAX_ALL_STEPS }
    }

    pub fn play(&mut self, trace: impl FnOnce() -> Trace) -> Option<Value> {
        let trace = (self.room > 0).then(trace)?;
        if self.subjects.iter().all(|it| it.0 != trace.semantics) {
            self.subjects.push((trace.semantics, Subject::of_process(self.process, trace.semantics).ok()?));
        }
        let (_, subject) = self.subjects.iter().find(|it| it.0 == trace.semantics)?;
        play(&subject.stage(), &trace, &mut self.room)
    }
}

pub(super) fn of_answers(automata: &Automata, questions: &[Question], verification: &Verification) -> Value {
    let (subject, mut room) = (Subject::of_automata(automata.clone()), MAX_ALL_STEPS);
    let stage = subject.stage();
    let runs = questions.iter().zip(&verification.answers).map(|(question, answer)| {
        play(&stage, &Trace::of_answer(automata, &question.text, answer.trace.as_ref()?), &mut room)
    });
    runs.collect()
}
