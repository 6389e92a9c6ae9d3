//! The `flowproof` command.

mod cli;
mod output;
mod serve;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
