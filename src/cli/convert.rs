//! `flowproof convert`.

use std::path::PathBuf;

use flowproof::timed::Automata;
use flowproof::{Aspect, Budget, Error, Library, Target, report};

use super::log_options::LogArgs;
use super::options::{LimitOptions, PolicyOptions};
use super::processes::DEFAULT_TIME;
use super::status::Status;
use crate::output::Sink;

#[derive(clap::Args)]
pub struct Args {
    /// The model or event log, or - for standard input
    model: PathBuf,
    /// The file to write. Its extension picks the format: .pnml, .lola, .dot, .svg, .xml (UPPAAL) or .tck
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format, in place of the extension; needed with `-o -`
    #[arg(long, value_name = "FORMAT")]
    to: Option<String>,
    /// Write the IFnet: a High and a Low case that share the policy's resources
    #[arg(long)]
    ifnet: bool,
    /// Draw the propagation graph: how data can flow, with the paths of findings in red (.dot)
    #[arg(long, conflicts_with = "ifnet")]
    propagation: bool,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    log: LogArgs,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let target = target(args)?;
    let mut inputs = args.policy.inputs(std::slice::from_ref(&args.model));
    inputs.push(flowproof::timed::queries_beside(&args.model));
    let sink = Sink::new(Some(&args.output), inputs.iter().map(PathBuf::as_path))?;
    let budget = Budget::start(args.limits.or_time(Some(DEFAULT_TIME)));
    let source = args.log.open(&args.model, &budget)?;
    let text = if source.is_process() {
        let process = args.policy.load()?.apply(&args.model, &source, &Library::default())?;
        match target {
            Target::Dot if args.propagation => {
                let graph = process.propagation(&budget)?;
                report::propagation_dot(&process, &graph, &process.check(&[Aspect::Data], &budget)?)
            }
            _ if args.propagation => {
                return Err(Error::about(args.output.display(), "the propagation graph is drawn as .dot"));
            }
            _ if args.ifnet => process.ifnet()?.convert(target)?,
            _ => process.convert(target)?,
        }
    } else if args.ifnet || args.propagation {
        return Err(Error::about(
            source.name(),
            "--ifnet and --propagation are for processes, not timed automata",
        ));
    } else {
        Automata::read(&source)?.convert(target)?
    };
    sink.finish(&text)?;
    Ok(Status::Holds)
}

fn target(args: &Args) -> Result<Target, Error> {
    let wanted = args.to.as_deref().or_else(|| args.output.extension()?.to_str()).unwrap_or_default();
    let known = Target::EXTENSIONS.iter().find(|(extension, _)| extension.eq_ignore_ascii_case(wanted));
    known.map(|&(_, target)| target).ok_or_else(|| {
        let choices = Target::EXTENSIONS.map(|(extension, _)| extension).join(", ");
        Error::about(args.output.display(), format_args!("the extension, or --to, must be one of: {choices}"))
    })
}
