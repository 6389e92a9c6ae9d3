//! `flowproof disclosure`.

use flowproof::Error;
use flowproof::report::Report;

use super::batch::Answer;
use super::processes::Processes;
use super::status::Status;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    processes: Processes,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    args.processes.answer(&args.processes.models()?, |process, budget| {
        let disclosure = process.disclosure(budget);
        let part = Report::Disclosure(process, &disclosure).part(args.processes.run.format);
        Ok(Answer { status: disclosure.verdict().into(), part })
    })
}
