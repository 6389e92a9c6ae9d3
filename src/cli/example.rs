//! `flowproof example`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use flowproof::Error;
use include_dir::{Dir, DirEntry, File, include_dir};

use super::status::Status;
use crate::output::Sink;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/examples");

/// The name, which its files' paths begin with; what it shows; and a command and file to try.
const EXAMPLES: &[(&str, &str, &str, &str)] = &[
    ("secrets", "A call centre can tell that a claim is investigated", "check", "secrets/claim.bpmn"),
    ("insurance", "Which tasks of a Petri net can be outsourced", "assess", "insurance.pnml"),
    ("bpmn", "Soundness and levels in BPMN", "check", "bpmn/order.bpmn"),
    (
        "flow",
        "Data that reaches the wrong party, and cases that share a record",
        "check",
        "flow/payroll.bpmn",
    ),
    ("order", "A deadline that a timer makes the process miss", "check", "order/order.bpmn"),
    ("bpel", "Processes in WS-BPEL", "check", "bpel/loan.bpel"),
    ("airline", "A WS-CDL choreography with timed properties", "verify", "airline/airline.cdl"),
    ("timed", "Timed automata for UPPAAL and TChecker", "verify", "timed/gate.xml"),
    ("logs", "What leaked in the cases of an event log", "audit", "logs/claims.csv"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The example to write out [default: list them all]
    #[arg(value_parser = PossibleValuesParser::new(EXAMPLES.iter().map(|example| example.0)))]
    name: Option<String>,
    /// The folder to write it into
    #[arg(short, long, value_name = "FOLDER", default_value = "examples")]
    output: PathBuf,
}

fn files(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    let inside = |entry: &'static DirEntry<'_>| entry.as_dir().map_or(Vec::from_iter(entry.as_file()), files);
    folder.entries().iter().flat_map(inside).collect()
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let out = Sink::new(None, [])?;
    let Some(&(name, _, command, model)) = EXAMPLES.iter().find(|it| Some(it.0) == args.name.as_deref())
    else {
        let list = String::from_iter(EXAMPLES.iter().map(|(name, about, ..)| format!("{name:11}{about}\n")));
        out.finish(&format!("{list}\n`flowproof example NAME` writes one out.\n"))?;
        return Ok(Status::Holds);
    };
    let own = files(&FILES).into_iter().filter(|file| file.path().to_string_lossy().starts_with(name));
    let own: Vec<_> = own.map(|file| (args.output.join(file.path()), file.contents())).collect();
    let differs = |(path, bytes): &&(PathBuf, &[u8])| {
        path.exists() && std::fs::read(path).ok().as_deref() != Some(bytes)
    };
    if let Some((path, _)) = own.iter().find(differs) {
        return Err(Error::about(
            path.display(),
            "this file exists and differs; name another folder with -o",
        ));
    }
    for (path, bytes) in own.iter().filter(|(path, _)| !path.exists()) {
        let folder = path.parent().unwrap_or(&args.output);
        std::fs::create_dir_all(folder).map_err(|error| {
            Error::about(folder.display(), format_args!("cannot make the folder: {error}"))
        })?;
        Sink::new(Some(path), [])?.finish(&String::from_utf8_lossy(bytes))?;
    }
    out.finish(&format!(
        "Wrote {} files. Try:\n  flowproof {command} {}\n",
        own.len(),
        args.output.join(model).display()
    ))?;
    Ok(Status::Holds)
}
