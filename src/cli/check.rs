//! `flowproof check`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flowproof::simulate::Trace;
use flowproof::{Aspect, Error, report};

use super::batch::Answer;
use super::options::ReportFormat;
use super::processes::Processes;
use super::status::Status;
use super::traces::TraceOptions;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    processes: Processes,
    /// Ask only these questions
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = aspect())]
    only: Vec<Aspect>,
    #[command(flatten)]
    traces: TraceOptions,
}

fn aspect() -> impl TypedValueParser<Value = Aspect> {
    PossibleValuesParser::new(Aspect::ALL.map(Aspect::name))
        .try_map(|name| Aspect::ALL.into_iter().find(|aspect| aspect.name() == name).ok_or("no such kind"))
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let aspects = if args.only.is_empty() { &Aspect::ALL[..] } else { &args.only };
    let models = args.processes.models()?;
    args.processes.answer(&models, |source, process, budget| {
        let check = process.check(aspects, budget);
        process.refusal(&check).map_or(Ok(()), Err)?;
        args.traces.save(process.name(), &models, Trace::of_check(process, &check))?;
        let report = match args.processes.run.format {
            ReportFormat::Text => report::check_text(process, &check),
            ReportFormat::Json => report::check_json(process, &check),
            ReportFormat::Sarif => {
                report::sarif_part(&report::check_json(process, &check), Some(process.workflow()))
            }
            ReportFormat::Html => {
                report::Exhibit::of_process(source, process).with_check(process, &check).into_json()
            }
        };
        Ok(Answer { status: check.verdict().into(), report })
    })
}
