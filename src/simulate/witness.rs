//! The witnesses of `check` and `verify` as traces.

use flowproof_analysis::behaviour::IfNet;
use flowproof_analysis::time::TimedNet;
use flowproof_index::Id;
use flowproof_model::{Details, Duration, Finding, Grounds, Instance, Resource, Timeline};
use flowproof_net::{Run, TransitionId};
use flowproof_timed::{Ending, Time};

use super::moves::{self, Name};
use super::{Semantics, Trace, TraceStep, automata};
use crate::timed::Automata;
use crate::{Check, Process};

pub(super) fn two_cases(process: &Process, semantics: Semantics) -> IfNet {
    let is_shared = |it: &&Resource| it.isolate || semantics == Semantics::Contention;
    let resources = Vec::from_iter(process.policy().resources.iter().filter(is_shared).cloned());
    IfNet::two_cases(process.workflow(), &resources)
}

fn taking<'a>(names: &[Name], run: impl IntoIterator<Item = &'a TransitionId>) -> Vec<TraceStep> {
    run.into_iter().map(|t| TraceStep { wait: None, take: Some(names[t.index()].key.clone()) }).collect()
}

impl Trace {
    /// The witness of each finding, and the worst run of each deadline that is met, each with a name of its own.
    pub fn of_check<'a>(process: &'a Process, check: &'a Check) -> impl Iterator<Item = (String, Self)> {
        let findings = (1..).zip(&check.findings);
        let findings =
            findings.map(|(at, it)| (format!("{at}-{}", it.rule.id()), Self::of_finding(process, it)));
        let met = (1..).zip(&check.deadlines).filter(|(_, span)| span.is_met());
        findings.chain(met.map(|(at, span)| {
            let mut trace = Self::of_timeline(process, &span.timeline);
            let name = process.workflow().mention_span(span.from, span.to);
            trace.about = Some(format!("The worst case {name}."));
            (format!("worst-case-{at}"), trace)
        }))
    }

    /// The witness of a finding about `process`. One that has no steps is the start of a case.
    pub fn of_finding(process: &Process, finding: &Finding) -> Self {
        let mut trace = match &finding.details {
            Details::Deadline(span) if span.timeline.schedule.is_some() => {
                Self::of_timeline(process, &span.timeline)
            }
            Details::Isolation(exposure) => Self::of_cases(process, Semantics::TwoCases, &exposure.run),
            Details::Secret(inference) if let Grounds::OtherCase { run } = &inference.grounds => {
                Self::of_cases(process, Semantics::Contention, run)
            }
            _ => {
                let (witness, names) = (&finding.witness, moves::untimed(process.workflow()));
                let steps = taking(&names, witness.run.iter().chain(&witness.cycle));
                let mut trace = Self::new(process.name(), Semantics::Untimed, steps);
                trace.repeats_from = (!witness.cycle.is_empty()).then_some(witness.run.len());
                trace
            }
        };
        trace.about = Some(finding.message.clone());
        trace
    }

    /// The worst run of a deadline. It is without time if rounds of a loop are left out of the timeline.
    pub fn of_timeline(process: &Process, timeline: &Timeline) -> Self {
        let workflow = process.workflow();
        let Some(schedule) = &timeline.schedule else {
            let steps = taking(&moves::untimed(workflow), timeline.entries.iter().map(|it| &it.transition));
            return Self::new(process.name(), Semantics::Untimed, steps);
        };
        let (names, mut now) =
            (moves::timed(workflow, &TimedNet::new(workflow, process.policy())), Duration::ZERO);
        let step = |&(at, step): &(Duration, usize)| {
            let delay = at - std::mem::replace(&mut now, at);
            TraceStep {
                wait: (delay > Duration::ZERO).then(|| delay.to_string()),
                take: Some(names[step].key.clone()),
            }
        };
        Self::new(process.name(), Semantics::Timed, schedule.iter().map(step).collect())
    }

    fn of_cases(process: &Process, semantics: Semantics, steps: &[(Instance, TransitionId)]) -> Self {
        let IfNet { workflow, origins, .. } = two_cases(process, semantics);
        let (net, mut run) = (&workflow.net, Run::new());
        let mut marking = net.initial().clone();
        for &(case, transition) in steps {
            let is_it = |&t: &TransitionId| (origins[t].case, origins[t].transition) == (case, transition);
            let Some(next) = origins.ids().find(is_it) else { continue };
            // The finding leaves out the steps that only give a resource back. Each is put off as long as it can be.
            while !net.is_enabled(&marking, next) {
                let Some(giving) = net.enabled(&marking).find(|&t| origins[t].only_returns) else { break };
                net.fire(&mut marking, giving);
                run.push(giving);
            }
            if net.is_enabled(&marking, next) {
                net.fire(&mut marking, next);
            }
            run.push(next);
        }
        Self::new(process.name(), semantics, taking(&moves::untimed(&workflow), &run))
    }

    /// The run that `verify` found for the query `about`.
    pub fn of_answer(automata: &Automata, about: &str, run: &flowproof_timed::Trace) -> Self {
        let wait = |delay: Time| (delay > Time::ZERO).then(|| delay.to_string());
        let steps = run
            .steps
            .iter()
            .map(|it| TraceStep { wait: wait(it.delay), take: Some(automata::key(automata, &it.edges)) });
        let last = wait(run.last_delay).map(|wait| TraceStep { wait: Some(wait), take: None });
        let mut trace = Self::new(automata.name(), Semantics::Automata, steps.chain(last).collect());
        trace.about = Some(about.to_owned());
        trace.start = automata::start_names(automata, &run.start);
        trace.repeats_from = if let Ending::Loop { first, .. } = run.ending { Some(first) } else { None };
        trace
    }
}
