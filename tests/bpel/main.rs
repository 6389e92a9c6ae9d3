//! WS-BPEL, from the file to the verdict.

#[path = "../common/mod.rs"]
mod common;

mod constructs;
mod dependencies;
mod interpreter;
mod messages;
mod policies;
mod random;
mod runs;
mod secrets;
mod time;

use flowproof::{Error, PolicySource, Process, Source};
use flowproof_analysis::{Aspect, Check};
use flowproof_budget::Budget;

fn open(xml: &str, policy: &str) -> Result<Process, Error> {
    let source = Source::new("model.bpel", xml.into()).unwrap();
    Process::new(&source, &Default::default(), &PolicySource::parse("policy.toml", policy.as_bytes())?, &[])
}

fn check(process: &Process) -> Check {
    process.check(&Aspect::ALL, &Budget::unlimited()).unwrap()
}
