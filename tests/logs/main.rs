//! Event logs: reading, mining, replay and `flowproof audit`.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod contention;
mod leaks;
mod mining;
mod reading;
mod replay;
mod rules;

use std::fmt::Write as _;

use flowproof::audit::{Observations, Terms};
use flowproof::{Budget, Error, Log, LogOptions, PolicySource};
use flowproof_testing::sketch;

fn read_with(bytes: impl AsRef<[u8]>, options: &LogOptions) -> Result<Log, Error> {
    Log::read("log", bytes.as_ref(), options, &Budget::unlimited())
}

fn read(bytes: impl AsRef<[u8]>) -> Log {
    read_with(bytes, &LogOptions::default()).unwrap()
}

/// A log without timestamps. Cases are numbered from 0, and may be empty.
fn of_traces(traces: &[Vec<String>]) -> Log {
    let mut xes = String::from("<log>");
    for (case, trace) in traces.iter().enumerate() {
        let _ = write!(xes, r#"<trace><string key="concept:name" value="{case}"/>"#);
        trace
            .iter()
            .for_each(|it| _ = write!(xes, r#"<event><string key="concept:name" value="{it}"/></event>"#));
        xes += "</trace>";
    }
    read(xes + "</log>")
}

fn observe(log: &Log, policy: &str) -> Observations {
    let policy = PolicySource::parse("policy", policy.as_bytes()).unwrap();
    log.audit(Terms::of(&policy), &Budget::unlimited()).unwrap().observed
}

/// A table that is written step by step. Times are seconds.
struct Table(String);

impl Table {
    fn new() -> Self {
        Self("case,activity,role,timestamp\n".into())
    }

    fn step(&mut self, case: usize, activity: &str, role: &str, time: f64) {
        let _ = writeln!(self.0, "{case},{activity},{role},{}", 1_700_000_000_000 + (time * 1000.0) as i64);
    }
}

fn exponential(random: &mut fastrand::Rng, mean: f64) -> f64 {
    -mean * (1.0 - random.f64()).ln()
}
