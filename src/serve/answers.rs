//! What the page can ask. Each answer is a part of an [`Exhibit`].

use flowproof::report::Exhibit;
use flowproof::timed::{Automata, Options};
use flowproof::{Aspect, AssessOptions, Error};
use serde::Deserialize;
use serde_json::json;

use super::files::{Edits, Files, Snapshot};
use super::{Refusal, simulation};

/// The body of a request.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Question {
    edits: Edits,
    /// For `choices`: the id of a task.
    task: String,
    /// For `verify`: queries besides the model's own.
    queries: Vec<String>,
    /// For `save`: the digest of the policy that the page has shown.
    seen: String,
    /// For `simulate`.
    run: simulation::Run,
}

pub(super) fn answer(name: &str, question: &Question, files: &Files) -> Result<Exhibit, Refusal> {
    let (nothing, budget) = (Exhibit::default(), files.budget());
    let process = || files.snapshot()?.process(&question.edits);
    Ok(match name {
        "revision" => nothing.with("revision", files.revision()),
        "model" => {
            // Taken first: a change while the files are read then shows as a later revision.
            let revision = files.revision();
            let failure = |error| Exhibit::of_failure(&files.model.to_string_lossy(), &error);
            model(files).unwrap_or_else(failure).with("revision", revision)
        }
        "check" => {
            let process = process()?;
            nothing.with_check(&process, &process.check(&Aspect::ALL, &budget)?)
        }
        "assess" => {
            let process = process()?;
            let assessment = process.assess(AssessOptions::default(), &budget);
            nothing.with_labels(&process).with_assessment(&process, &assessment)
        }
        "choices" => {
            let process = process()?;
            let choices = process.levels_for(&question.task, &budget)?;
            let levels = Vec::from_iter(choices.levels.iter().map(|&it| process.policy().lattice.name(it)));
            nothing.with("levels", levels).with_assessment(&process, &choices.assessment)
        }
        "disclosure" => {
            let process = process()?;
            nothing.with_disclosure(&process, &process.disclosure(&budget))
        }
        "verify" => verify(&files.snapshot()?, &question.queries, files)?,
        "simulate" => simulation::advance(&files.snapshot()?, &question.edits, &question.run)?,
        "save" => files.save(&question.edits, &question.seen).map(|()| nothing)?,
        _ => return Err(Refusal(404, "there is no such page".into())),
    })
}

fn model(files: &Files) -> Result<Exhibit, Error> {
    let snapshot = files.snapshot()?;
    if !snapshot.source.is_process() {
        return Ok(Exhibit::of_automata(&Automata::read(&snapshot.source)?));
    }
    let file = json!({
        "name": files.policy.to_string_lossy(),
        "digest": snapshot.policy_digest(),
        "first_edits": files.first_edits,
    });
    Ok(Exhibit::of_process(&snapshot.process(&Edits::new())?).with("file", file))
}

fn verify(snapshot: &Snapshot<'_>, queries: &[String], files: &Files) -> Result<Exhibit, Error> {
    let mut automata = Automata::read(&snapshot.source)?;
    let mut questions = automata.stored_questions();
    if questions.is_empty() && files.queries().is_file() {
        questions = automata.questions_in(files.queries())?;
    }
    for query in queries {
        questions.push(automata.question(query)?);
    }
    let verification = automata.verify(&questions, &Options::default(), &files.budget());
    Ok(Exhibit::default().with_answers(&automata, &questions, &verification))
}
