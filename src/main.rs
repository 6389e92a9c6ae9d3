//! The `flowproof` command.

mod cli;
mod serve;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
