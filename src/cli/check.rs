//! `flowproof check`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flowproof::report::Report;
use flowproof::simulate::Trace;
use flowproof::{Aspect, Error};

use super::batch::Answer;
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
    args.processes.answer(&models, |process, budget| {
        let check = process.check(aspects, budget)?;
        args.traces.save(process.name(), &models, Trace::of_check(process, &check))?;
        let part = Report::Check(process, &check).part(args.processes.run.format);
        Ok(Answer { status: check.verdict().into(), part })
    })
}
