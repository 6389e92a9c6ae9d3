//! Time in processes: deadlines, their timed automata, and the simulator.

#[path = "../common/mod.rs"]
mod common;

mod automata;
mod blocks;
mod brute_force;
mod deadlines;
mod drawing;
mod instances;
mod scale;
mod simulate;

use flowproof::model::{Duration, Span};
use flowproof::{Aspect, Budget, Check, Limits, PolicySource, Process, Source};
use flowproof_testing::{seeds, sketch};

fn read(name: &str, model: &str, policy: &str) -> Process {
    let source = Source::new(name, model.into()).unwrap();
    let policy =
        PolicySource::parse("policy.toml", policy.as_bytes()).unwrap_or_else(|it| panic!("{it}\n{policy}"));
    Process::new(&source, &Default::default(), &policy, &[])
        .unwrap_or_else(|error| panic!("{error}\n{model}"))
}

/// The process that a sketch stands for.
fn process(sketch: &str, policy: &str) -> Process {
    read("model.bpmn", &sketch::bpmn(sketch), policy)
}

/// The memory limit stops a search that enumerates what it should not, on a machine of any speed.
fn check(process: &Process) -> Check {
    flowproof_analysis::check(
        process.workflow(),
        process.policy(),
        &[Aspect::Deadlines],
        &Budget::start(Limits { time: None, memory: Some(200 << 20) }),
    )
}

fn hours(span: &Span) -> (Option<i64>, Option<i64>) {
    let hours = |time: Duration| {
        assert_eq!(time.millis() % Duration::HOUR.millis(), 0);
        time.millis() / Duration::HOUR.millis()
    };
    (span.best.map(hours), span.worst.map(hours))
}
