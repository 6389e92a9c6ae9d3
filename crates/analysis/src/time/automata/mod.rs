//! A workflow as a network of timed automata, for queries over the names of its steps.
//!
//! Places become variables. Each step is a broadcast, and each automaton is `running` just while one of its steps
//! is enabled. The receivers' guards say what the marking will be, so a step is one transition, and a query never
//! sees it half done.

mod guards;
mod observers;
mod vocabulary;
mod watch;

use flowproof_budget::Budget;
use flowproof_index::{Id, Rows};
use flowproof_model::{Diagnostic, ElementId, Policy, Workflow};
use flowproof_timed::model::{Expr, Network};

use super::{Phase, StepId, Test, TimedNet, gaps, subject};
use crate::behaviour::occurrences::Occurrences;
use vocabulary::Vocabulary;
use watch::Watch;

/// The result of [`automata`].
pub struct Translation {
    /// The automata.
    pub network: Network,
    /// The queries that the policy implies, each with a comment.
    pub queries: Vec<(String, String)>,
    /// What the answers rest on.
    pub assumptions: Vec<String>,
    /// What holds once a run may have left the behaviour of the process, if one may, and why.
    pub inexact: Option<(Expr, String)>,
}

/// The timed automata of `workflow`, unless they are too large. `identifier` spells a name as queries must.
pub fn automata(
    workflow: &Workflow,
    policy: &Policy,
    identifier: fn(&str) -> String,
) -> Result<Translation, Diagnostic> {
    let (net, occurrences) = (TimedNet::new(workflow, policy), Occurrences::new(workflow));
    let is_safe = crate::behaviour::proof::quick_proof(workflow, &Budget::unlimited()).is_some();
    let mut words = Vocabulary::new(workflow, &net, policy, identifier, is_safe);
    let watches = watches(workflow, &net, &occurrences, &mut words);
    words.declare();
    let mut processes = vec![observers::case(&words)?];
    let mut queries = vec![("A[] not deadlock".to_owned(), "No case gets stuck.".to_owned())];
    for deadline in &policy.timing.deadlines {
        let process = observers::deadline(&mut words, &occurrences, deadline, processes.len())?;
        let name = workflow.mention_span(deadline.from.first().copied(), deadline.to.first().copied());
        let comment = format!("It takes at most {} {name}.", deadline.within);
        queries.push((format!("A[] not {}.missed", process.name), comment));
        processes.push(process);
    }
    let mut gaps = gaps(workflow, policy, &net);
    // Where nothing is timed, the bound on instances is an assumption, as it is for soundness.
    if !policy.timing.has_durations() && policy.timing.deadlines.is_empty() && !net.missing.is_empty() {
        gaps.retain(|gap| gap.outlets.is_empty());
    }
    let inexact = gaps.first().map(|gap| {
        let (process, exceeded) = observers::room(&words, &gaps, processes.len());
        processes.push(process);
        (exceeded, gap.reason.clone())
    });
    for watch in watches {
        processes.push(watch.process(&mut words, processes.len())?);
    }
    let limits =
        gaps.iter().map(|gap| format!("Times are exact only while Instances.fit holds: {}.", gap.reason));
    let assumptions = workflow.assumptions.iter().cloned().chain(net.notes(workflow)).chain(limits).collect();
    Ok(Translation { network: Network { processes, ..words.network }, queries, assumptions, inexact })
}

/// Each element gets an automaton of its name. If its steps need several, that one only looks on.
fn watches(
    workflow: &Workflow,
    net: &TimedNet,
    occurrences: &Occurrences<'_>,
    words: &mut Vocabulary<'_>,
) -> Vec<Watch> {
    let owners = net.steps.entries().filter_map(|(id, step)| Some((subject(workflow, step.transition)?, id)));
    let owned = Rows::grouped(workflow.elements.len(), owners);
    let mut is_task = vec![false; workflow.elements.len()];
    workflow.tasks.iter().for_each(|task| is_task[task.element.index()] = true);
    let mut elements: Vec<ElementId> = workflow.elements.ids().collect();
    elements.retain(|&it| is_task[it.index()] || !owned[it].is_empty());
    // Tasks have the first claim on a name.
    elements.sort_by_key(|it| !is_task[it.index()]);
    let names: Vec<_> = elements.iter().map(|&element| words.name_of(element)).collect();

    let mut watches = Vec::new();
    for (&element, name) in elements.iter().zip(names) {
        let finishing = net.completing(occurrences, &[element]);
        let (instant, timed): (Vec<_>, Vec<_>) =
            owned[element].iter().partition(|&&it| net.steps[it].is_instant());
        let mut parts: Vec<Vec<StepId>> = timed.into_iter().map(|step| vec![step]).collect();
        parts.extend((!instant.is_empty()).then_some(instant));
        let is_whole = finishing.iter().all(|step| owned[element].contains(step));
        if parts.len() == 1 && is_whole {
            watches.push(Watch::sending(net, name, parts.remove(0), finishing));
            continue;
        }
        let at_work = owned[element].iter().map(|&step| &net.steps[step]);
        let mut busy: Vec<_> =
            at_work.filter(|it| it.phase != Phase::Excess).map(|it| it.tests.clone()).collect();
        let closing = finishing.iter().filter(|step| !owned[element].contains(step));
        busy.extend(closing.map(|&step| net.steps[step].takes.iter().copied().map(Test::holds).collect()));
        for part in parts {
            watches.push(Watch::sending(net, words.fresh(&format!("{name}_part")), part, Vec::new()));
        }
        watches.push(Watch { name, busy, own: Vec::new(), finishing });
    }
    for (id, _) in net.steps.entries().filter(|(_, it)| subject(workflow, it.transition).is_none()) {
        watches.push(Watch::sending(net, words.fresh("Flow"), vec![id], Vec::new()));
    }
    watches
}
