//! `flowproof audit`.

use std::path::PathBuf;

use flowproof::audit::Terms;
use flowproof::report::{Form, Report};
use flowproof::{Budget, Error, Input, PolicySource};

use super::log_options::{LogArgs, with_bar};
use super::options::{PolicyOptions, RunOptions};
use super::status::Status;
use crate::output::Sink;

#[derive(clap::Args)]
pub struct Args {
    /// The event log in XES, MXML or CSV, plain or gzipped, or - for standard input
    #[arg(value_name = "LOG")]
    path: PathBuf,
    /// The process that the cases are to fit. The policy may use its lanes and data
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Seeds the permutation tests
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    log: LogArgs,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let files: Vec<PathBuf> = [&args.path].into_iter().chain(&args.model).cloned().collect();
    let sink =
        Sink::new(args.run.output.as_deref(), args.policy.inputs(&files).iter().map(PathBuf::as_path))?;
    match audit(args) {
        Ok((status, report)) => sink.finish(&report).map(|()| status),
        Err(error) if matches!(args.run.format, Form::Json | Form::Sarif) => {
            sink.finish(&Report::Failure(&args.path.to_string_lossy(), &error).render(args.run.format))?;
            Err(error)
        }
        Err(error) => Err(error),
    }
}

fn audit(args: &Args) -> Result<(Status, String), Error> {
    // The small files come first, so that a typo in them does not wait for a large log.
    let has_own = PolicySource::path_beside(&args.path).symlink_metadata().is_ok();
    let policy = match args.policy.named()? {
        Some(policy) => policy,
        None => PolicySource::beside(args.model.as_ref().filter(|_| !has_own).unwrap_or(&args.path))?,
    };
    let budget = Budget::start(args.run.limits(None)).with_threads(args.run.threads);
    let model = args.model.as_deref().map(|path| args.log.open(path, &budget)).transpose()?;
    let log = with_bar(Input::open(&args.path)?).into_log(&args.log.options(), &budget)?;
    let terms =
        Terms { policy: &policy, labels: &args.policy.labels(), model: model.as_ref(), seed: args.seed };
    let audit = log.audit(terms, &budget)?;
    Ok((audit.verdict().into(), Report::Audit(&audit).render(args.run.format)))
}
