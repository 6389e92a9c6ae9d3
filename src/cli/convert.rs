//! `flowproof convert`.

use std::path::PathBuf;

use flowproof::{Error, Format, Library, Target};

use super::options::PolicyOptions;
use super::output::Sink;
use super::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// The model, or - for standard input
    model: PathBuf,
    /// The file to write. Its extension picks the format: .pnml, .lola, .dot, .xml (UPPAAL) or .tck
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format, in place of the extension; needed with `-o -`
    #[arg(long, value_name = "FORMAT")]
    to: Option<String>,
    /// Write the IFnet: a High and a Low case that share the policy's resources
    #[arg(long)]
    ifnet: bool,
    #[command(flatten)]
    policy: PolicyOptions,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let target = target(args)?;
    let mut inputs = args.policy.inputs(std::slice::from_ref(&args.model));
    inputs.push(flowproof::timed::queries_beside(&args.model));
    let sink = Sink::new(Some(&args.output), inputs.iter().map(PathBuf::as_path))?;
    let source = flowproof::open(&args.model)?;
    let text = match source.format() {
        Format::Uppaal | Format::Xta | Format::Tck => {
            flowproof::timed::convert(args.policy.automata(&args.model, &source)?, target)?
        }
        Format::Cdl if matches!(target, Target::Uppaal | Target::Tck) && !args.ifnet => {
            flowproof::timed::convert(args.policy.automata(&args.model, &source)?, target)?
        }
        Format::Pnml | Format::Lola | Format::Bpmn | Format::Bpel | Format::Cdl => {
            let process = args.policy.load()?.apply(&args.model, &source, &Library::default())?;
            if args.ifnet { process.ifnet()? } else { process }.convert(target)?
        }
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
