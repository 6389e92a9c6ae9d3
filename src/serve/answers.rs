//! What the page can ask. Each answer is a part of an [`Exhibit`].

use flowproof::assessment::Range;
use flowproof::model::{Label, Policy};
use flowproof::report::Exhibit;
use flowproof::timed::{Automata, Options};
use flowproof::{Aspect, AssessOptions, Error, Process};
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
            let check = process.check(&Aspect::ALL, &budget);
            process.refusal(&check).map_or(Ok(()), Err)?;
            nothing.with_check(&process, &check)
        }
        "assess" => {
            let process = process()?;
            let assessment = process.assess(AssessOptions::default(), &budget);
            nothing.with_labels(&process).with_assessment(&process, &assessment)
        }
        "choices" => choices(&process()?, &question.task, files)?,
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
    if !snapshot.source.format().is_process() {
        return Ok(Exhibit::of_automata(&Automata::read(&snapshot.source)?));
    }
    let file = json!({
        "name": files.policy.to_string_lossy(),
        "digest": snapshot.policy_digest(),
        "first_edits": files.first_edits,
    });
    Ok(Exhibit::of_process(&snapshot.source, &snapshot.process(&Edits::new())?).with("file", file))
}

/// The levels that the task `id` can be given, whatever its label is now, with the assessment that says why.
fn choices(process: &Process, id: &str, files: &Files) -> Result<Exhibit, Refusal> {
    let (workflow, Policy { lattice, labels, .. }) = (process.workflow(), process.policy());
    let tasks = Vec::from_iter(labels.ids().filter(|&task| workflow.task_element(task).id == id));
    if tasks.is_empty() {
        return Err(Refusal(422, format!("no task has the id \"{id}\"")));
    }
    let assess = |label| {
        let (mut policy, budget) = (process.policy().clone(), files.budget());
        tasks.iter().for_each(|&task| policy.labels[task] = label);
        flowproof_analysis::assess(workflow, &policy, AssessOptions::default(), &budget)
    };
    let open = assess(None);
    let ranges = Vec::from_iter(
        open.ranges.entries().filter(|it| tasks.contains(&it.0)).filter_map(|it| it.1.as_ref()),
    );
    let fits = |level, range: &&Range| lattice.leq(range.least, level) && lattice.leq(level, range.most);
    let mut levels =
        Vec::from_iter(lattice.levels().filter(|&level| ranges.iter().all(|it| fits(level, it))));
    // Secrets and rules on data can keep a task in house that noninterference would let go.
    let is_planned = open.cheapest.as_ref().is_some_and(|plan| plan.kept.is_some());
    let outsourced = (is_planned && levels.contains(&lattice.bottom()))
        .then(|| assess(Some(Label::Level(lattice.bottom()))))
        .filter(|assessment| assessment.impasse.is_some());
    levels.retain(|&level| outsourced.is_none() || level != lattice.bottom());
    let names = Vec::from_iter(levels.into_iter().map(|level| lattice.name(level)));
    Ok(Exhibit::default()
        .with("levels", names)
        .with_assessment(process, outsourced.as_ref().unwrap_or(&open)))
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
