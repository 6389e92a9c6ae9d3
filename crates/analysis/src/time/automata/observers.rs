//! The automata that only look on: the case as a whole, each deadline, and the bound on instances.

use flowproof_model::{Deadline, Diagnostic, Ending};
use flowproof_timed::model::{
    Action, Comparison, Condition, Edge, Expr, Location, LocationId, Process, ProcessId, Statement, Urgency,
};

use super::guards::{When, all, any, not};
use super::vocabulary::Vocabulary;
use crate::behaviour::occurrences::Occurrences;
use crate::time::{Gap, Phase, Step, StepId, Test};

/// Each step that can end the case properly, with the condition under which it does.
fn endings(words: &Vocabulary<'_>) -> Result<Vec<(StepId, Expr)>, Diagnostic> {
    let net = words.net;
    let exactly = |place, tokens: u32| {
        [1, -1].map(|sign| Test { terms: vec![(place, sign)], at_least: sign * i64::from(tokens) })
    };
    let finals: Vec<Vec<Test>> = match &net.ending {
        Ending::ByRoles => {
            vec![net.places().filter(|&it| net.busy[it]).flat_map(|it| exactly(it, 0)).collect()]
        }
        Ending::Declared(finals) => finals
            .iter()
            .map(|it| it.entries().flat_map(|(place, &tokens)| exactly(place, tokens)).collect())
            .collect(),
        Ending::Never => Vec::new(),
    };
    // These can go on from a final marking, as a message does that starts a process.
    let needs_work = |test: &Test| {
        test.at_least > 0 && test.terms.iter().all(|&(place, weight)| weight < 0 || net.must_empty(place))
    };
    let late: Vec<_> = net.steps.iter().filter(|step| !step.tests.iter().any(needs_work)).collect();
    let may_end =
        |step: &Step| step.phase != Phase::Excess && !step.gives.iter().any(|arc| net.must_empty(arc.place));
    let ending = net.steps.entries().filter(|(_, step)| may_end(step)).map(|(id, step)| {
        let is_final = any(finals.iter().map(|tests| words.tests(tests, When::After(step))));
        let is_quiet = late.iter().map(|other| not(words.tests(&other.tests, When::After(step))));
        (id, all([is_final].into_iter().chain(is_quiet)))
    });
    let ending = ending.filter(|(_, condition)| condition.constant() != Some(0));
    ending.map(|(id, condition)| words.spend(&condition).map(|()| (id, condition))).collect()
}

fn hearing(
    words: &Vocabulary<'_>,
    step: StepId,
    source: LocationId,
    target: LocationId,
    guard: Condition,
) -> Edge {
    Edge { guard, action: Action::Receive(words.channels[step].into()), ..Edge::new(source, target) }
}

/// Time stops when the case is over, and an edge that changes nothing keeps that from being a deadlock.
pub(super) fn case(words: &Vocabulary<'_>) -> Result<Process, Diagnostic> {
    let (net, [running, ended, excluded]) = (words.net, [0, 1, 2].map(LocationId::new));
    let mut locations =
        vec![Location::new("running"), Location { urgency: Urgency::Urgent, ..Location::new("ended") }];
    let mut edges = vec![Edge::new(ended, ended)];
    if net.steps.iter().any(|step| step.phase == Phase::Excess) {
        locations.push(Location { urgency: Urgency::Committed, ..Location::new("excluded") });
        edges.push(Edge::new(excluded, excluded));
    }
    edges.extend(
        endings(words)?
            .into_iter()
            .map(|(step, it)| hearing(words, step, running, ended, Condition::Data(it))),
    );
    let excesses = net.steps.ids().filter(|&step| net.steps[step].phase == Phase::Excess);
    edges.extend(excesses.map(|step| hearing(words, step, running, excluded, Condition::TRUE)));
    let is_over = net.enabled(&net.initial).next().is_none() && net.is_final(&net.initial);
    Ok(Process {
        name: "Case".into(),
        locations,
        initial: vec![if is_over { ended } else { running }],
        edges,
        priority: 0,
    })
}

pub(super) fn deadline(
    words: &mut Vocabulary<'_>,
    occurrences: &Occurrences<'_>,
    deadline: &Deadline,
    index: usize,
) -> Result<Process, Diagnostic> {
    let (net, [idle, running, met, missed]) = (words.net, [0, 1, 2, 3].map(LocationId::new));
    let (name, clock) = (words.fresh("Deadline"), words.clock(index));
    let mut edges = Vec::new();
    for step in net.completing(occurrences, &deadline.from) {
        let update = vec![Statement::set_clock(clock, Expr::Const(0))];
        edges.push(Edge { update, ..hearing(words, step, idle, running, Condition::TRUE) });
    }
    let ends = match deadline.to[..] {
        [] => endings(words)?,
        _ => {
            net.completing(occurrences, &deadline.to).into_iter().map(|step| (step, Expr::Const(1))).collect()
        }
    };
    for (step, condition) in ends {
        for (target, comparison) in [(met, Comparison::Le), (missed, Comparison::Gt)] {
            let in_time = Condition::clock(clock, comparison, words.time(deadline.within));
            let guard = Condition::all([Condition::Data(condition.clone()), in_time]);
            edges.push(hearing(words, step, running, target, guard));
        }
    }
    let locations = ["idle", "running", "met", "missed"].map(Location::new).to_vec();
    Ok(Process {
        name,
        locations,
        initial: vec![if deadline.from.is_empty() { running } else { idle }],
        edges,
        priority: 0,
    })
}

/// The automaton that notes the first of `gaps` that a run comes to, and what holds from then on.
pub(super) fn room(words: &Vocabulary<'_>, gaps: &[Gap], index: usize) -> (Process, Expr) {
    let (net, [fit, exceeded], mut edges) = (words.net, [0, 1].map(LocationId::new), Vec::new());
    for gap in gaps {
        for &step in &gap.steps {
            let is_shut =
                |&it: &StepId| not(words.tests(&net.steps[it].tests, When::After(&net.steps[step])));
            edges.push(hearing(
                words,
                step,
                fit,
                exceeded,
                Condition::Data(all(gap.outlets.iter().map(is_shut))),
            ));
        }
    }
    let (name, locations) = ("Instances".into(), ["fit", "exceeded"].map(Location::new).to_vec());
    (
        Process { name, locations, initial: vec![fit], edges, priority: 0 },
        Expr::At(ProcessId::new(index), exceeded),
    )
}
