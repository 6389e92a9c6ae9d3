//! `flowproof assess`.

use std::path::{Path, PathBuf};

use flowproof::report::Report;
use flowproof::{AssessOptions, Error, report};

use super::batch::Answer;
use super::processes::Processes;
use super::status::Status;
use crate::output::{Sink, tell};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    processes: Processes,
    /// Also list every potential dependency between two steps, and whether it is active
    #[arg(long)]
    triples: bool,
    /// Also list the first N valid assessments
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    list: usize,
    /// Draw the decision diagram of all valid assessments, as DOT for Graphviz
    #[arg(long, value_name = "FILE")]
    bdd: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let models = args.processes.models()?;
    if let Some(path) = &args.bdd {
        check_drawing(path, models.len())?;
        let others = args.processes.policy.inputs(&models);
        Sink::new(Some(path), others.iter().chain(&args.processes.run.output).map(PathBuf::as_path))?;
    }
    args.processes.answer(&models, |process, budget| {
        let assessment = process.assess(AssessOptions { triples: args.triples }, budget);
        if let Some(path) = &args.bdd {
            match report::diagram_dot(process, &assessment) {
                Some(drawing) => Sink::new(Some(path), [])?.finish(&drawing)?,
                None => tell(&format!(
                    "{} was not written: the valid assessments are undecided.\n",
                    path.display()
                )),
            }
        }
        let part = Report::Assessment(process, &assessment, args.list).part(args.processes.run.format);
        Ok(Answer { status: assessment.verdict().into(), part })
    })
}

fn check_drawing(path: &Path, models: usize) -> Result<(), Error> {
    if models > 1 {
        return Err(Error::about(
            path.display(),
            format_args!("--bdd draws one model, and {models} were given"),
        ));
    }
    if path.extension().is_some_and(|extension| {
        ["svg", "png", "pdf"].iter().any(|image| extension.eq_ignore_ascii_case(image))
    }) {
        return Err(Error::about(
            path.display(),
            "--bdd writes DOT: name a .dot file, which Graphviz turns into a picture",
        ));
    }
    Ok(())
}
