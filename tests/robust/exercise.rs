//! Does with a file all that the commands can, in this process and under a small budget.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use flowproof::audit::Terms;
use flowproof::report::{Form, Report};
use flowproof::simulate::{Semantics, Subject, Trace};
use flowproof::timed::{Automata, Options};
use flowproof::{
    Aspect, AssessOptions, Budget, Error, Library, Limits, Log, LogOptions, PolicySource, Process, Source,
    Target,
};

/// A model or a log, with the files that go with it. Those may be empty.
#[derive(Clone, Default)]
pub struct Case {
    pub name: String,
    pub model: Vec<u8>,
    pub policy: String,
    pub trace: String,
}

impl Case {
    /// Whether it could be read, or else what is wrong with the way it was refused. A faulty case is saved.
    pub fn exercise(&self) -> Result<bool, String> {
        let fault =
            match catch_unwind(AssertUnwindSafe(|| self.all().inspect_err(|error| _ = error.render()))) {
                Ok(Ok(())) => return Ok(true),
                Ok(Err(error)) if error.is_unsupported() || error.diagnostic().position.is_some() => {
                    return Ok(false);
                }
                Ok(Err(error)) => format!("no line in {error}"),
                Err(_) => "a panic".to_owned(),
            };
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
        self.save(&folder);
        Err(format!("{fault}: {}", folder.join(&self.name).display()))
    }

    fn save(&self, folder: &Path) {
        let model = folder.join(&self.name);
        std::fs::write(PolicySource::path_beside(&model), &self.policy).unwrap();
        std::fs::write(folder.join("trace.json"), &self.trace).unwrap();
        std::fs::write(model, &self.model).unwrap();
    }

    fn all(&self) -> Result<(), Error> {
        let policy = PolicySource::parse("policy", self.policy.as_bytes())?;
        let source = if [".csv", ".tsv", ".xes", ".mxml", ".gz"].iter().any(|end| self.name.ends_with(end)) {
            log(
                &Log::read(&self.name, &self.model[..], &LogOptions::default(), &Budget::unlimited())?,
                &policy,
            )?
        } else {
            Source::new(&self.name, self.model.clone())?
        };
        if !source.is_process() {
            automata(Automata::read(&source)?);
            return Ok(());
        }
        let process = Process::new(&source, &Library::default(), &policy, &[])?;
        if !self.trace.is_empty() {
            let trace = Trace::parse("trace", self.trace.as_bytes())?;
            return Subject::of_process(&process, trace.semantics)?.stage().replay(&trace)?.view().map(drop);
        }
        analyse(&source, &process)?;
        automata(Automata::of_process(&process)?);
        Ok(())
    }
}

fn budget() -> Budget {
    Budget::start(Limits { time: Some(Duration::from_millis(2)), memory: Some(64 << 20) })
}

fn log(log: &Log, policy: &PolicySource) -> Result<Source, Error> {
    let audit = log.audit(Terms::of(policy), &Budget::unlimited())?;
    render(Report::Audit(&audit));
    log.mine(&Budget::unlimited())
}

fn analyse(source: &Source, process: &Process) -> Result<(), Error> {
    render(Report::Check(process, &process.check(&Aspect::ALL, &budget())?));
    render(Report::Assessment(process, &process.assess(AssessOptions { triples: true }, &budget()), 2));
    render(Report::Disclosure(process, &process.disclosure(&budget())));
    let starter = PolicySource::parse("starter", process.starter_policy(&budget()).as_bytes()).unwrap();
    Process::new(source, &Library::default(), &starter, &[]).unwrap();
    let _ = [Target::Dot, Target::Svg].map(|target| process.convert(target));
    for (name, target) in [("written.pnml", Target::Pnml), ("written.lola", Target::Lola)] {
        if let Ok(text) = process.convert(target) {
            let written = Source::new(name, text.into()).unwrap();
            Process::new(&written, &Library::default(), &PolicySource::default(), &[]).unwrap();
        }
    }
    for semantics in [Semantics::Untimed, Semantics::Timed] {
        Subject::of_process(process, semantics).into_iter().for_each(simulate);
    }
    Ok(())
}

fn automata(mut automata: Automata) {
    let questions = automata.stored_questions();
    let verification = automata.verify(&questions, &Options { count: true, ..Options::default() }, &budget());
    render(Report::Verification(&automata, &questions, &verification));
    let _ = [Target::Uppaal, Target::Tck, Target::Dot].map(|target| automata.convert(target));
    simulate(Subject::of_automata(automata));
}

/// A model may fail on the way, as by dividing by zero. What ran before that must replay.
fn simulate(subject: Subject) {
    let stage = subject.stage();
    let Ok(mut session) = stage.start() else { return };
    if session.random(&mut Rng::with_seed(0), 10).and_then(|()| session.view()).is_ok() {
        stage.replay(&Trace::parse("trace", session.trace().to_json().as_bytes()).unwrap()).unwrap();
    }
}

fn render(report: Report<'_>) {
    // The engines check their own witnesses, and say so if one is wrong.
    let text = report.render(Form::Text);
    assert!(!text.contains("flaw in flowproof"), "{text}");
    let _ = [Form::Sarif, Form::Html].map(|form| report.part(form));
}
