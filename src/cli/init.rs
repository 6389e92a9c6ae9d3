//! `flowproof init`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use flowproof::{Budget, Error, Library, PolicySource, Process};

use super::log_options::LogArgs;
use super::options::{MemoryOption, seconds};
use super::processes::DEFAULT_TIME;
use super::status::Status;
use crate::output::{Sink, tell};

#[derive(clap::Args)]
pub struct Args {
    /// The model or event log, or - for standard input
    model: PathBuf,
    /// The file to write, or - for standard output [default: NAME.flowproof.toml beside the model]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Stop looking for secrets to propose after this long. Reading a log may take this long, and at least 60
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "3")]
    timeout: Duration,
    #[command(flatten)]
    memory: MemoryOption,
    #[command(flatten)]
    log: LogArgs,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let standard = Path::new("-");
    let beside = || (args.model != standard).then(|| PolicySource::path_beside(&args.model));
    let path = args.output.clone().or_else(beside).filter(|path| path != standard);
    let sink = Sink::for_policy(path.as_deref(), [&*args.model])?;
    if let Some(path) = path.as_ref().filter(|path| !args.force && path.is_file()) {
        return Err(Error::about(path.display(), "this policy exists already; --force replaces it"));
    }
    let budget = |time| Budget::start(args.memory.and_time(Some(time)));
    let source = args.log.open(&args.model, &budget(args.timeout.max(DEFAULT_TIME)))?;
    sink.finish(
        &Process::new(&source, &Library::default(), &PolicySource::default(), &[])?
            .starter_policy(&budget(args.timeout)),
    )?;
    if let Some(path) = path {
        let command = if source.format().is_none() { "audit" } else { "check" };
        tell(&format!(
            "Wrote {}. Switch on some of its entries, then run `flowproof {command}`.\n",
            path.display()
        ));
    }
    Ok(Status::Holds)
}
