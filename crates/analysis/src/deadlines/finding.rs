//! A missed deadline, in the user's words.

use std::collections::BTreeMap;

use flowproof_index::distinct;
use flowproof_model::{
    Deadline, Details, Duration, ElementId, Finding, Rule, Span, Timeline, Witness, Workflow,
};

use super::Cause;
use crate::time::{StepId, TimedNet, subject};

/// Why no run completes `deadline`.
pub(super) fn never(workflow: &Workflow, deadline: &Deadline, begins: bool, is_limited: bool) -> String {
    let to = workflow.mention_end(deadline.to.first().copied());
    let what = match deadline.from.first().map(|&from| workflow.mention(from)) {
        None => format!("{to} is never reached"),
        Some(from) if !begins => format!("{from} is never reached"),
        Some(from) => format!("{to} can never follow {from}"),
    };
    format!("{what} with these durations{}", if is_limited { " and repeats" } else { "" })
}

pub(super) fn late(workflow: &Workflow, net: &TimedNet, name: &str, span: &Span, cause: &Cause) -> Finding {
    let within = span.within;
    let subjects = |steps: &[StepId]| {
        let takes_time = steps.iter().map(|&step| &net.steps[step]).filter(|step| !step.is_instant());
        distinct(takes_time.filter_map(|step| subject(workflow, step.transition)))
    };
    let (fact, culprits) = match cause {
        Cause::Durations => {
            let worst = span.worst.unwrap_or(within);
            let fact = format!("it can take {worst}, which is {} too long", worst - within);
            (fact, span.critical.iter().map(|it| it.0).collect())
        }
        Cause::Endless(steps) => {
            let steps = subjects(steps);
            let (names, has) = (workflow.mention_all(&steps), if steps.len() == 1 { "has" } else { "have" });
            let what =
                if steps.iter().all(|it| net.missing.contains(it)) { "duration" } else { "upper bound" };
            (format!("it depends on {names}, which {has} no {what}. Give one in [durations]"), steps)
        }
        Cause::Loop(steps) => {
            let steps = subjects(steps);
            let names = if steps.is_empty() { "a loop".into() } else { workflow.mention_all(&steps) };
            (format!("{names} can repeat without limit. Bound the loop in [repeats]"), steps)
        }
        Cause::Stuck(marking) => {
            let places = marking.entries().iter().map(|it| it.0).filter(|&place| net.busy[place]);
            let spots = distinct(places.map(|place| workflow.places[place].element));
            let at = if spots.is_empty() {
                String::new()
            } else {
                format!(" at {}", workflow.mention_all(&spots))
            };
            (format!("the case can get stuck{at}"), spots)
        }
        Cause::Trapped => (
            "the case can go round for ever. Give the loop a way out, and bound it in [repeats]".into(),
            Vec::new(),
        ),
    };
    Finding {
        rule: Rule::Deadline,
        message: format!("The deadline of {} {name} is missed: {fact}.", span.limit),
        cause: None,
        elements: distinct(culprits.into_iter().chain(span.to).chain(span.from)),
        witness: Witness {
            run: span.timeline.entries.iter().map(|it| it.transition).collect(),
            ..Witness::default()
        },
        details: Details::Deadline(Box::new(span.clone())),
    }
}

/// The value for [`Span::critical`].
pub(super) fn shares(workflow: &Workflow, timeline: &Timeline) -> Vec<(ElementId, Duration)> {
    let mut shares = BTreeMap::new();
    for entry in timeline.entries.iter().filter(|entry| entry.is_critical) {
        let time = entry.at - entry.began.max(timeline.zero);
        // The wait for a fault is glue that leads to the event which catches it.
        let next =
            || workflow.net.outputs(entry.transition).first().map(|arc| workflow.places[arc.place].element);
        if let Some(step) =
            subject(workflow, entry.transition).or_else(next).filter(|_| time > Duration::ZERO)
        {
            shares.entry(step).and_modify(|sum| *sum = *sum + time).or_insert(time);
        }
    }
    let mut shares = Vec::from_iter(shares);
    shares.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
    shares
}
