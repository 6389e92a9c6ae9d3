//! Every command on every format that it takes, at a usual size and at ten times that, in each way to ask.

mod blocks;
mod ways;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::measure::{flowproof, measure};
use blocks::Block;
use ways::Page;

/// A cell that takes longer is marked.
const SECONDS: u64 = 5;
const TASKS: [usize; 2] = [50, 500];
const CASES: usize = 500;
const NO_DEADLOCK: &str = "A[] not deadlock";

const PROCESSES: &[&str] = &["bpmn", "bpel", "cdl", "pnml", "lola", "xes", "csv"];
const LOGS: &[&str] = &["xes", "csv"];
const AUTOMATA: &[&str] = &["xta", "xml"];

#[derive(Clone, Copy)]
enum Way {
    /// The arguments before the file.
    Command(&'static [&'static str]),
    Library(&'static str),
    /// A question and the body of its request.
    Page(&'static str, &'static str),
}

const ON_ANY: &[Way] = &[
    Way::Command(&["verify", "-q", NO_DEADLOCK]),
    Way::Library("verify"),
    Way::Command(&["simulate", "--seed", "1"]),
    Way::Page("simulate", r#"{"run": {"random": 1000}}"#),
    Way::Page("model", "{}"),
    Way::Command(&["convert", "-o", "-", "--to", "xml"]),
    Way::Command(&["convert", "-o", "-", "--to", "svg"]),
];

const ON_PROCESSES: &[Way] = &[
    Way::Command(&["check", "--only", "soundness"]),
    Way::Command(&["check"]),
    Way::Command(&["check", "--format", "sarif"]),
    Way::Command(&["check", "--format", "html"]),
    Way::Library("check"),
    Way::Page("check", "{}"),
    Way::Command(&["assess"]),
    Way::Library("assess"),
    Way::Page("assess", "{}"),
    Way::Command(&["disclosure"]),
    Way::Library("disclosure"),
    Way::Page("disclosure", "{}"),
    Way::Command(&["init", "-o", "-"]),
    Way::Command(&["convert", "-o", "-", "--to", "pnml"]),
];

const ON_LOGS: &[Way] =
    &[Way::Command(&["audit"]), Way::Command(&["audit", "--format", "html"]), Way::Library("audit")];

const ON_AUTOMATA: &[Way] = &[
    Way::Command(&["verify", "--count"]),
    Way::Command(&["verify", "-q", "sup{Clerk(3).busy}: Clerk(3).x"]),
    Way::Command(&["verify", "-q", "Clerk(1).busy --> Clerk(1).idle"]),
    Way::Page("verify", r#"{"queries": ["A[] not deadlock"]}"#),
];

/// Runs the benchmark, on models that are drawn from `seed`.
pub fn run(seed: u64) {
    let folders = TASKS.map(|tasks| write_models(tasks, &mut Rng::with_seed(seed)));
    for (formats, ways) in [
        (PROCESSES, [ON_PROCESSES, ON_ANY].concat()),
        (LOGS, ON_LOGS.to_vec()),
        (AUTOMATA, [ON_AUTOMATA, ON_ANY].concat()),
    ] {
        println!("\n| Milliseconds | {} |\n|---|{}", formats.join(" | "), "--:|".repeat(formats.len()));
        for way in ways {
            let cell =
                |format: &&str| folders.each_ref().map(|it| way.time(&model(it.path(), format))).join(", ");
            println!("| {} | {} |", way.title(), Vec::from_iter(formats.iter().map(cell)).join(" | "));
        }
    }
}

fn model(folder: &Path, format: &str) -> PathBuf {
    folder.join(if AUTOMATA.contains(&format) { "desks" } else { "model" }).with_extension(format)
}

fn write_models(tasks: usize, rng: &mut Rng) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let process = Block::random(rng, tasks);
    let [xes, csv] = process.logs(rng, CASES).expect("text grows");
    for (format, text) in [
        ("bpmn", process.bpmn()),
        ("bpel", process.bpel()),
        ("cdl", process.cdl()),
        ("xes", xes),
        ("csv", csv),
        ("xta", blocks::desks(tasks / 5)),
    ] {
        std::fs::write(model(folder.path(), format), text).expect("there is room");
    }
    for (from, to) in [("bpmn", "pnml"), ("bpmn", "lola"), ("xta", "xml")] {
        let mut call = flowproof();
        call.arg("convert").arg(model(folder.path(), from)).arg("-o").arg(model(folder.path(), to));
        assert!(call.status().is_ok_and(|status| status.success()), "{call:?}");
    }
    let policy = blocks::policy(tasks).expect("text grows");
    std::fs::write(model(folder.path(), "flowproof.toml"), policy).expect("there is room");
    folder
}

impl Way {
    fn title(self) -> String {
        match self {
            Self::Command(arguments) => format!("`{}`", arguments.join(" ").replace(" -o -", "")),
            Self::Library(command) => format!("Library: {command}"),
            Self::Page(question, _) => format!("Page: {question}"),
        }
    }

    /// In milliseconds of wall time, with a question mark if something stays undecided.
    fn time(self, file: &Path) -> String {
        let is_open = |json: String| json.contains(r#""verdict":"unknown""#);
        let (time, is_open) = match self {
            Self::Command(arguments) => {
                let mut call = flowproof();
                call.args(arguments).arg(file);
                if arguments[0] != "simulate" {
                    call.args(["--timeout", &SECONDS.to_string()]);
                }
                let mut measured = measure([call]);
                let output = measured.outputs.remove(0);
                assert!(matches!(output.code, Some(0 | 1 | 3)), "{arguments:?} {file:?}: {}", output.stderr);
                (measured.usage.wall, output.code == Some(3))
            }
            Self::Library(command) => {
                best(|| is_open(ways::library(command, file, NO_DEADLOCK).expect("the input is valid")))
            }
            Self::Page(question, body) => {
                let page = Page::serve(file);
                best(|| is_open(page.ask(question, body).expect("the server answers")))
            }
        };
        let milliseconds = time.as_secs_f64() * 1e3;
        format!("{milliseconds:.*}{}", usize::from(milliseconds < 1.0), if is_open { "?" } else { "" })
    }
}

/// The faster of two calls, unless the first takes long.
fn best(call: impl Fn() -> bool) -> (Duration, bool) {
    let once = || {
        let started = Instant::now();
        let result = call();
        (started.elapsed(), result)
    };
    let first = once();
    if first.0.as_secs() > 0 { first } else { first.min(once()) }
}
