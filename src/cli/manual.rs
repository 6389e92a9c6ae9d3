//! `flowproof explain`, `schema` and `completions`: what the program says of itself.

use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use flowproof::{Error, rules};

use super::status::Status;
use crate::output::Sink;

#[derive(clap::Args)]
pub struct Explain {
    /// The rule of a finding, such as deadlock [default: list them all]
    #[arg(value_parser = PossibleValuesParser::new(rules::all().map(|page| page.id)), hide_possible_values = true)]
    rule: Option<String>,
}

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

fn print(text: &str) -> Result<Status, Error> {
    Sink::new(None, [])?.finish(text).map(|()| Status::Holds)
}

pub fn explain(args: &Explain) -> Result<Status, Error> {
    match args.rule.as_deref().and_then(rules::find) {
        // Fences and links mean nothing in a terminal.
        Some(page) => {
            let lines =
                page.markdown.lines().filter(|line| !line.starts_with("```") && !line.starts_with("See ["));
            let text: String = lines
                .map(|line| format!("{}\n", line.trim_start_matches("## ").trim_start_matches("# ")))
                .collect();
            print(&format!("{}\n", text.trim_end()))
        }
        None => {
            print(&String::from_iter(rules::all().map(|page| format!("{:25}{}\n", page.id, page.summary()))))
        }
    }
}

pub fn schema() -> Result<Status, Error> {
    print(include_str!("../../docs/policy.schema.json"))
}

pub fn completions(args: &Completions, mut command: clap::Command) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "flowproof", &mut script);
    print(&String::from_utf8_lossy(&script))
}
