//! `flowproof serve`.

use std::path::{Path, PathBuf};

use flowproof::{Error, Library, PolicySource, Process};

use super::log_options::LogArgs;
use super::options::{LimitOptions, PolicyOptions};
use super::processes::DEFAULT_TIME;
use super::status::Status;
use crate::output::{Sink, tell};
use crate::serve::{Files, Server};

#[derive(clap::Args)]
pub struct Args {
    /// The model. The page follows the file when it changes
    model: PathBuf,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    log: LogArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let Args { model, port, policy, limits, log } = args;
    if model == Path::new("-") {
        return Err(Error::about("-", "the page follows a file, so name one"));
    }
    let limits = limits.or_time(Some(DEFAULT_TIME));
    let mut files =
        Files::new(&model, &policy.policy, limits, Box::new(move |path, budget| log.open(path, budget)));
    // A fault in the input is told here, and not only on a page that may never be opened.
    let source = files.source()?;
    if source.is_process() {
        let named = policy.named()?.map_or_else(|| PolicySource::beside(&model), Ok)?;
        let flags = policy.labels();
        let under = |labels| Process::new(&source, &Library::default(), &named, labels);
        let (saved, flagged) = (under(&[])?, under(&flags)?);
        for (task, &label) in
            flagged.policy().labels.entries().filter(|it| saved.policy().labels[it.0] != *it.1)
        {
            let name = label.map(|label| label.name(&flagged.policy().lattice).to_owned());
            files.first_edits.insert(flagged.workflow().task_element(task).id.clone(), name);
        }
    } else {
        policy.automata(&model, &source)?;
    }
    let server = Server::bind(port).map_err(|error| {
        Error::about(format_args!("127.0.0.1:{port}"), format_args!("cannot listen: {error}"))
    })?;
    Sink::new(None, [])?.finish(&format!("{}\n", server.address()))?;
    tell("Open this address in a browser. Ctrl-C stops the server.\n");
    server.run(&files);
    Ok(Status::Holds)
}
