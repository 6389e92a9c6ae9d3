//! `flowproof simulate`.

mod console;

use std::path::{Path, PathBuf};

use fastrand::Rng;
use flowproof::report::simulation::{remark_text, simulation_json, steps_text, view_text};
use flowproof::simulate::{Semantics, Session, Subject, Trace};
use flowproof::{Budget, Error, Format, Library};

use super::log_options::LogArgs;
use super::options::{LimitOptions, PolicyOptions};
use super::processes::DEFAULT_TIME;
use super::status::Status;
use crate::output::Sink;

#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// Follow a trace that `simulate`, `check` or `verify` has saved
    #[arg(long, value_name = "TRACE")]
    replay: Option<PathBuf>,
    /// Run at random
    #[arg(long)]
    random: bool,
    /// Run at random from this seed, which gives the same run each time
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run at random for at most this many steps [default: 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    steps: Option<u32>,
    /// Go on by hand after a replay or a random run
    #[arg(short, long)]
    interactive: bool,
    /// Save the run as a trace
    #[arg(long, value_name = "TRACE")]
    save: Option<PathBuf>,
    /// Run a process with time, even if its policy gives no durations
    #[arg(long, conflicts_with_all = ["untimed", "replay"])]
    timed: bool,
    /// Run a process without time
    #[arg(long, conflicts_with = "replay")]
    untimed: bool,
    /// The form of the results
    #[arg(long, value_enum, default_value = "text")]
    format: Form,
    /// Write the results of a replay or a random run to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// For people
    Text,
    /// An object with the steps and the state after them, on one line
    Json,
}

const DEFAULT_STEPS: u32 = 1000;

pub fn run(args: &Args) -> Result<Status, Error> {
    let is_random = args.random || args.seed.is_some() || args.steps.is_some();
    let is_by_hand = args.interactive || !(is_random || args.replay.is_some());
    if is_by_hand
        && [Some(&args.model), args.replay.as_ref()].into_iter().flatten().any(|it| it == Path::new("-"))
    {
        return Err(Error::about("-", "the commands come from standard input, so name a file"));
    }
    let mut inputs = args.policy.inputs(std::slice::from_ref(&args.model));
    let saved = args.save.as_deref().map(|path| sink(path, &inputs)).transpose()?;
    let protected = inputs.clone();
    inputs.extend(args.replay.iter().chain(&args.save).cloned());
    let mut output = Sink::new(args.output.as_deref(), inputs.iter().map(PathBuf::as_path))?;

    let trace = args.replay.as_ref().map(Trace::open).transpose()?;
    let subject = subject(args, trace.as_ref())?;
    let stage = subject.stage();
    let (mut session, mut failure) = match &trace {
        Some(trace) => stage.replay_until_misfit(trace)?,
        None => (stage.start()?, None),
    };
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let mut random = Rng::with_seed(seed);
    if is_random && failure.is_none() {
        failure = session.random(&mut random, args.steps.unwrap_or(DEFAULT_STEPS) as usize).err();
    }
    if is_random || trace.is_some() {
        let about = trace.as_ref().and_then(|trace| trace.about.clone());
        let remarks =
            about.into_iter().chain(is_random.then(|| format!("A random run with the seed {seed}.")));
        if args.format == Form::Text {
            output.write(&remarks.map(|remark| remark_text(&remark)).collect::<String>())?;
        }
        output.write(&report(args, &mut session, 0, is_random.then_some(seed))?)?;
        let cycle = trace.as_ref().and_then(|trace| trace.repeats_from);
        if let Some(first) = cycle.filter(|_| args.format == Form::Text && failure.is_none()) {
            output.write(&format!(
                "The steps from {} on can repeat for ever.\n",
                session.position_at(first) + 1
            ))?;
        }
    }
    output.finish("")?;
    let mut status = Status::Holds;
    if is_by_hand {
        failure.take().inspect(|failure| crate::output::tell(&failure.render()));
        let mut console = console::Console { args, stage: &stage, session, random, protected: &protected };
        status = console.run(!is_random && trace.is_none())?;
        session = console.session;
    }
    // What fits of a trace must not replace the whole of it.
    if let Some(saved) = saved.filter(|_| failure.is_none() || trace.is_none()) {
        saved.finish(&session.trace().to_json())?;
    }
    failure.map_or(Ok(status), Err)
}

fn sink(path: &Path, inputs: &[PathBuf]) -> Result<Sink, Error> {
    Sink::new(Some(path), inputs.iter().map(PathBuf::as_path))
}

/// The steps from the position `first` to the current one, and the state there.
fn report(args: &Args, session: &mut Session<'_>, first: usize, seed: Option<u64>) -> Result<String, Error> {
    let view = session.view()?;
    let steps = session.history(first).take(view.position.saturating_sub(first));
    Ok(match args.format {
        Form::Text => steps_text(steps, first + 1, None) + &view_text(&view),
        Form::Json => simulation_json(&args.model.to_string_lossy(), seed, steps, &view),
    })
}

fn subject(args: &Args, trace: Option<&Trace>) -> Result<Subject, Error> {
    let source = args.log.open(&args.model, &Budget::start(args.limits.or_time(Some(DEFAULT_TIME))))?;
    let wanted = match trace {
        Some(trace) => Some(trace.semantics),
        None if args.timed => Some(Semantics::Timed),
        None if args.untimed => Some(Semantics::Untimed),
        None => (source.format() == Some(Format::Cdl)).then_some(Semantics::Automata),
    };
    if wanted == Some(Semantics::Automata) || !source.is_process() {
        return Ok(Subject::of_automata(args.policy.automata(&args.model, &source)?));
    }
    let process = args.policy.load()?.apply(&args.model, &source, &Library::default())?;
    Subject::of_process(&process, wanted.unwrap_or(Semantics::usual(&process)))
}
