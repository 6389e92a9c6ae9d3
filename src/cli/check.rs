//! `flowproof check`.

use std::sync::atomic::{AtomicBool, Ordering};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flowproof::report::Report;
use flowproof::simulate::Trace;
use flowproof::{Aspect, Error};

use super::batch::Answer;
use super::processes::Processes;
use super::status::Status;
use super::traces::TraceOptions;
use crate::output::tell;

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
    let kinds = Vec::from_iter(aspects.iter().map(|it| it.name())).join(" or ");
    let is_vacuous = AtomicBool::new(true);
    let status = args.processes.answer(&models, |process, budget| {
        let mut check = process.check(aspects, budget)?;
        is_vacuous.fetch_and(check.is_vacuous, Ordering::Relaxed);
        if check.is_vacuous {
            // Among many models, only some may have such a section.
            let notes = if models.len() == 1 { &mut check.undecided } else { &mut check.assumptions };
            notes.push(format!("The policy asks nothing about {kinds}, so nothing was checked."));
        }
        args.traces.save(process.name(), &models, Trace::of_check(process, &check))?;
        let part = Report::Check(process, &check).part(args.processes.run.format);
        Ok(Answer { status: check.verdict().into(), part })
    })?;
    if status == Status::Holds && is_vacuous.into_inner() {
        tell(&format!("unknown: no model's policy asks anything about {kinds}, so nothing was checked\n"));
        return Ok(Status::Undecided);
    }
    Ok(status)
}
