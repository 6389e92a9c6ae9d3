//! BPMN, from the file to the verdict.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod constructs;
mod explanations;
mod interpreter;
mod leaks;
mod random;

use flowproof::{PolicySource, Process, Source};
use flowproof_analysis::{Aspect, Check};
use flowproof_budget::Budget;
use flowproof_model::Preset;
use flowproof_testing::sketch;

fn labelled(sketch: &str, labels: &[(String, Preset)]) -> Process {
    let source = Source::new("model.bpmn", sketch::bpmn(sketch).into_bytes()).unwrap();
    Process::new(&source, &Default::default(), &PolicySource::default(), labels)
        .unwrap_or_else(|error| panic!("{sketch}: {error}"))
}

fn process(sketch: &str) -> Process {
    labelled(sketch, &[])
}

fn check(process: &Process) -> Check {
    process.check(&Aspect::ALL, &Budget::unlimited()).unwrap()
}
