//! The command line: a module per command, over shared options, batches and output.

mod assess;
mod audit;
mod batch;
mod check;
mod convert;
mod disclosure;
mod example;
mod init;
mod inputs;
mod log_options;
mod manual;
mod options;
mod processes;
mod progress;
mod serve;
mod simulate;
mod status;
mod traces;
mod verify;

use clap::{CommandFactory, Parser, Subcommand};

use status::Status;

/// Verifies business processes: is it sound, what leaks, which tasks can be outsourced?
#[derive(Parser)]
#[command(name = "flowproof", version, max_term_width = 100, after_help = status::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the flags of the command that runs are built, which saves a quarter of a short call.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Is this process sound, and does it meet its policy?
    Check(check::Args),
    /// Which tasks must stay confidential, which can be outsourced, and what is the cheapest plan?
    Assess(assess::Args),
    /// Who can learn what? Needs no policy
    Disclosure(disclosure::Args),
    /// Do these UPPAAL-style queries hold of a process or a network of timed automata?
    Verify(verify::Args),
    /// What leaked in the runs that an event log records?
    Audit(audit::Args),
    /// Step through a model: by hand, at random or along a saved trace
    Simulate(simulate::Args),
    /// Write the same model in another format
    Convert(convert::Args),
    /// Write a commented starter policy that lists the model's own names
    Init(init::Args),
    /// Show it in a browser: label tasks, step through findings, simulate
    Serve(serve::Args),
    /// List the bundled examples, or write one out
    Example(example::Args),
    /// What a rule means, what causes it and how to repair it
    Explain(manual::Explain),
    /// Print the JSON Schema of the policy file
    Schema,
    /// Print a script that completes commands and flags in a shell
    Completions(manual::Completions),
}

/// Runs the command that the program's arguments name.
pub fn run() -> Status {
    let result = match Cli::parse().command {
        Command::Check(args) => check::run(&args),
        Command::Assess(args) => assess::run(&args),
        Command::Disclosure(args) => disclosure::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Serve(args) => serve::run(args),
        Command::Example(args) => example::run(&args),
        Command::Explain(args) => manual::explain(&args),
        Command::Schema => manual::schema(),
        Command::Completions(args) => manual::completions(&args, Cli::command()),
    };
    result.unwrap_or_else(|error| {
        crate::output::tell(&error.render());
        Status::of_error(&error)
    })
}
