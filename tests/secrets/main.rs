//! Secrets, disclosure tables and outsourcing plans.

#[path = "../common/mod.rs"]
mod common;

mod advice;
mod brute;
mod commands;
mod cover;
mod drawing;
mod order;
mod plans;
mod timing;

use std::collections::BTreeSet;

use flowproof::model::{Channel, Conclusion, Details, Finding, Inference};
use flowproof::{Check, PolicySource, Process, Source};
use flowproof_testing::{oracle as nets, sketch};

fn process(sketch: &str, policy: &str) -> Process {
    let source = Source::new("model.bpmn", sketch::bpmn(sketch).into_bytes()).unwrap();
    let policy = PolicySource::parse("policy.toml", policy.as_bytes()).unwrap();
    Process::new(&source, &Default::default(), &policy, &[])
        .unwrap_or_else(|error| panic!("{sketch}: {error}"))
}

fn inferences(check: &Check) -> impl Iterator<Item = (&Finding, &Inference)> {
    check.findings.iter().filter_map(|it| {
        if let Details::Secret(inference) = &it.details { Some((it, &**inference)) } else { None }
    })
}

fn conclusions(check: &Check, channel: Channel) -> BTreeSet<Conclusion> {
    inferences(check).filter(|it| it.1.channel == channel).map(|it| it.1.conclusion).collect()
}
