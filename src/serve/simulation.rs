//! The simulator. The page holds the run as a trace, and sends it along with each move.

use flowproof::Error;
use flowproof::report::Exhibit;
use flowproof::simulate::{Semantics, Subject, Trace};
use flowproof::timed::Automata;
use serde::Deserialize;
use serde_json::json;

use super::files::{Edits, Snapshot};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Run {
    /// The run so far, as the text of a trace file.
    trace: Option<String>,
    /// How a new run is to go, if not in the usual way.
    semantics: Option<Semantics>,
    /// The position in the run to go to first.
    position: Option<usize>,
    /// The index of the choice to take.
    choose: Option<usize>,
    /// The time to let pass, before the choice if there is one.
    delay: Option<String>,
    /// How many steps to take at random.
    random: u16,
}

pub(super) fn advance(snapshot: &Snapshot<'_>, edits: &Edits, run: &Run) -> Result<Exhibit, Error> {
    let trace = run.trace.as_ref().map(|text| Trace::parse("the run", text.as_bytes())).transpose()?;
    let subject = if snapshot.source.is_process() {
        let (process, wanted) =
            (snapshot.process(edits)?, trace.as_ref().map(|it| it.semantics).or(run.semantics));
        Subject::of_process(&process, wanted.unwrap_or(Semantics::usual(&process)))?
    } else {
        Subject::of_automata(Automata::read(&snapshot.source)?)
    };
    let stage = subject.stage();
    let (mut session, misfit) = match &trace {
        Some(trace) => stage.replay_until_misfit(trace)?,
        None => (stage.start()?, None),
    };
    run.position.into_iter().for_each(|position| session.go_to(position));
    match (run.choose, run.delay.as_deref()) {
        (Some(choice), delay) => session.choose(choice, delay)?,
        (None, Some(delay)) => session.wait(delay)?,
        (None, None) => session.random(&mut fastrand::Rng::new(), run.random.into())?,
    }
    let state = session.view()?;
    // The steps ahead stay in the trace, so that the page can go forward again.
    session.go_to(usize::MAX);
    let trace = session.trace();
    Ok(Exhibit::default()
        .with("state", json!(state))
        .with("steps", json!(Vec::from_iter(session.history(0))))
        .with("semantics", json!(trace.semantics))
        .with("trace", trace.to_json())
        .with("misfit", misfit.map(|error| error.diagnostic().message.clone())))
}
