//! `flowproof verify`.

use std::path::PathBuf;

use flowproof::Error;

use super::batch;
use super::options::RunOptions;
use super::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// The model, or - for standard input
    model: PathBuf,
    #[command(flatten)]
    run: RunOptions,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    batch::run(std::slice::from_ref(&args.model), &[], &args.run, args.run.limits(None), |path, _budget| {
        Err(Error::about(path.display(), "timed automata are not supported"))
    })
}
