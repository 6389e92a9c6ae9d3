//! Times flowproof beside the peers that are on PATH.
//!
//! `cargo bench --bench peers -- [nets|timed|bpmn|flow|logs|deadlines|secrets|commands]... [--shared DIR]`

mod bpmn;
mod commands;
mod deadlines;
mod flow;
mod logs;
mod measure;
mod nets;
mod secrets;
mod timed;

use std::path::PathBuf;

use clap::{CommandFactory, Parser, ValueEnum, error::ErrorKind};

/// Times flowproof beside the peers that are on PATH.
#[derive(Parser)]
struct Arguments {
    /// What to time [default: all]
    suites: Vec<Suite>,
    /// The folder that holds `corpus` and `cases`
    #[arg(long, value_name = "DIR", default_value = "../shared")]
    shared: PathBuf,
    /// Other models for `commands`
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Cargo passes this when it runs benchmarks, and not when it runs them as tests.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Suite {
    /// Petri nets, beside Anica and LoLA 1
    Nets,
    /// Timed automata
    Timed,
    /// BPMN
    Bpmn,
    /// Event logs, beside pm4py
    Logs,
    /// Isolation and data flow
    Flow,
    /// Deadlines of processes
    Deadlines,
    /// Secrets and outsourcing plans
    Secrets,
    /// Every command on every format
    Commands,
}

fn main() {
    let arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == measure::STOPWATCH) {
        return measure::stopwatch(&arguments[2..]);
    }
    // A test run passes flags of its own, and must not need the corpus.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let Arguments { suites, shared, seed, .. } = Arguments::parse();
    let Some(shared) = shared.canonicalize().ok().filter(|shared| shared.join("corpus").is_dir()) else {
        let message = format!("{} holds no `corpus`; name the right folder with --shared", shared.display());
        Arguments::command().error(ErrorKind::InvalidValue, message).exit();
    };
    for suite in if suites.is_empty() { Suite::value_variants() } else { &suites } {
        match suite {
            Suite::Nets => nets::run(&shared),
            Suite::Timed => timed::run(&shared),
            Suite::Bpmn => bpmn::run(&shared),
            Suite::Deadlines => deadlines::run(),
            Suite::Secrets => secrets::run(),
            Suite::Logs => logs::run(),
            Suite::Commands => commands::run(seed),
            Suite::Flow => flow::run(),
        }
    }
}
