//! `flowproof disclosure`.

use flowproof::{Error, report};

use super::batch::Answer;
use super::options::ReportFormat;
use super::processes::Processes;
use super::status::Status;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    processes: Processes,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    args.processes.answer(&args.processes.models()?, |source, process, budget| {
        let disclosure = process.disclosure(budget);
        let report = match args.processes.run.format {
            ReportFormat::Text => report::disclosure_text(process, &disclosure),
            ReportFormat::Json => report::disclosure_json(process, &disclosure),
            ReportFormat::Sarif => {
                report::sarif_part(&report::disclosure_json(process, &disclosure), Some(process.workflow()))
            }
            ReportFormat::Html => {
                report::Exhibit::of_process(source, process).with_disclosure(process, &disclosure).into_json()
            }
        };
        Ok(Answer { status: disclosure.verdict().into(), report })
    })
}
