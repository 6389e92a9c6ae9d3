//! `flowproof verify`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use flowproof::Error;
use flowproof::model::Diagnostic;
use flowproof::report::Report;
use flowproof::simulate::Trace;
use flowproof::timed::{Automata, Options, Outcome, Question, TraceKind, queries_beside};

use super::batch::{self, Answer};
use super::log_options::LogArgs;
use super::options::{PolicyOptions, RunOptions};
use super::status::Status;
use super::traces::TraceOptions;
use crate::output::tell;

#[derive(clap::Args)]
pub struct Args {
    /// The model, or - for standard input
    model: PathBuf,
    /// The same as --queries, in the place where UPPAAL's verifyta takes it
    #[arg(value_name = "FILE.q", value_parser = query_file, conflicts_with = "queries")]
    query_file: Option<PathBuf>,
    /// A query, such as 'A[] not deadlock' [default: those in the model, else those in NAME.q beside it]
    #[arg(short, long, value_name = "QUERY", allow_hyphen_values = true)]
    query: Vec<String>,
    /// A file with one query on each line
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Count the reachable combinations of locations and variable values
    #[arg(long)]
    count: bool,
    /// Which run to show for an answer that has one
    #[arg(short, long, value_enum, default_value = "any")]
    trace: Run,
    #[command(flatten)]
    traces: TraceOptions,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Run {
    /// The first that is found (or 0)
    #[value(alias = "0")]
    Any,
    /// One with the fewest transitions (or 1)
    #[value(alias = "1")]
    Shortest,
    /// One that takes the least time (or 2)
    #[value(alias = "2")]
    Fastest,
    /// Only the verdicts
    None,
}

fn query_file(name: &str) -> Result<PathBuf, &'static str> {
    let is_queries = Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("q"));
    is_queries
        .then(|| name.into())
        .ok_or("verify takes one model; give a query with -q, or a file of them with --queries")
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let beside = queries_beside(&args.model);
    let policies = args.policy.inputs(std::slice::from_ref(&args.model));
    let others = args.queries.iter().chain(&args.query_file).chain([&beside]).chain(&policies);
    let other_inputs: Vec<&Path> = others.map(PathBuf::as_path).collect();
    let trace = match args.trace {
        Run::Any | Run::None => TraceKind::Any,
        Run::Shortest => TraceKind::Shortest,
        Run::Fastest => TraceKind::Fastest,
    };
    let options = Options { count: args.count, trace, ..Options::default() };
    let models = std::slice::from_ref(&args.model);
    batch::run(models, &other_inputs, &args.run, args.run.limits(None), |path, budget| {
        let mut automata = args.policy.automata(path, &args.log.open(path, budget)?)?;
        let warn = |automata: &Automata, warnings: &[Diagnostic]| {
            warnings.iter().for_each(|warning| tell(&format!("warning: {}\n", automata.located(warning))));
        };
        // What is wrong with the input is told before a search that may take long.
        warn(&automata, &automata.model().warnings);
        let questions = questions(args, &mut automata, &beside)?;
        let errors = questions.iter().filter_map(|question| question.query.as_ref().err());
        errors.filter(|error| !error.is_unsupported()).for_each(|error| tell(&error.render()));

        let mut verification = automata.verify(&questions, &options, budget);
        warn(&automata, &verification.warnings[automata.model().warnings.len()..]);
        let runs =
            (1..).zip(questions.iter().zip(&verification.answers)).filter_map(|(at, (question, answer))| {
                Some((
                    format!("query-{at}"),
                    Trace::of_answer(&automata, &question.text, answer.trace.as_ref()?),
                ))
            });
        args.traces.save(automata.name(), models, runs)?;
        if args.trace == Run::None {
            verification
                .answers
                .iter_mut()
                .chain(&mut verification.count)
                .for_each(|answer| answer.trace = None);
        }
        let part = Report::Verification(&automata, &questions, &verification).part(args.run.format);
        let status = match verification.outcome() {
            Outcome::Pass => Status::Holds,
            Outcome::Unknown => Status::Undecided,
            Outcome::Fail => Status::Violated,
            Outcome::Error => Status::BadInput,
        };
        Ok(Answer { status, part })
    })
}

fn questions(args: &Args, automata: &mut Automata, beside: &Path) -> Result<Vec<Question>, Error> {
    let mut questions =
        args.query.iter().map(|text| automata.question(text)).collect::<Result<Vec<_>, _>>()?;
    if let Some(path) = args.queries.as_ref().or(args.query_file.as_ref()) {
        questions.extend(automata.questions_in(path)?);
    }
    if questions.is_empty() {
        questions = automata.stored_questions();
    }
    if questions.is_empty() && beside.is_file() {
        automata.questions_in(beside)
    } else if !questions.is_empty() || args.count {
        Ok(questions)
    } else {
        let nothing = Diagnostic::new("the model holds no query, and none is given")
            .with_help("add one, such as -q 'A[] not deadlock', or use --queries FILE or --count");
        Err(Error::in_text(automata.name(), "", nothing))
    }
}
