//! Few tasks whose declassification resolves contradictory labels.

use flowproof_budget::Budget;
use flowproof_index::Id;
use flowproof_model::{Label, Level, TaskId};

use super::cut::{Network, UNCUTTABLE};
use crate::behaviour::proof::Proof;
use crate::interference::implications::{Implications, task_node};
use crate::interference::is_secure;
use crate::interference::labelling::Labelling;

/// The most rechecks, times the transitions of the net, to spend on finding or ruling out a smaller set.
const MAX_WORK: usize = 200_000;

/// Tasks to declassify. With them declassified, the labels have been checked again and pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// The tasks. A labelled task is among them only where unlabelled ones cannot do, since that drops its label.
    pub declassify: Vec<TaskId>,
    /// Whether it is proved that no fewer tasks will do (no fewer unlabelled ones, if all these are unlabelled).
    pub fewest: bool,
}

/// A vertex cut of the implications is a repair. A declassifier can also silence triples that it is no part of, so
/// smaller sets are then tried one by one.
pub(super) fn find(graph: &Implications<'_>, proof: Option<&Proof>, budget: &Budget) -> Option<Repair> {
    let labelling = graph.labelling;
    let repairs = |tasks: &[TaskId]| {
        let mut changed = labelling.clone();
        tasks.iter().for_each(|&task| changed.labels[task] = Some(Label::Declassify));
        budget.poll(0, 0).ok().and_then(|()| is_secure(&changed, proof, budget))
    };
    let mut best: Vec<TaskId> =
        labelling.lattice.levels().flat_map(|level| cut_above(graph, level)).collect();
    best.sort_unstable();
    best.dedup();
    repairs(&best).filter(|&secure| secure)?;
    let unlabelled = candidates(labelling, &[]);
    if best.iter().any(|&task| labelling.labels[task].is_some()) && repairs(&unlabelled) == Some(true) {
        best = needed_among(unlabelled, |tasks| repairs(tasks) == Some(true));
    }

    let mut checks_left = MAX_WORK / labelling.workflow.transitions.len().max(1);
    while best.len() > 1 {
        let candidates = candidates(labelling, &best);
        let mut all_failed = true;
        // Supersets of a repair are repairs, so sets of one task less are enough. Dropping a task is tried first.
        let dropping = (0..best.len()).map(|at| [&best[..at], &best[at + 1..]].concat());
        let mut smaller = None;
        for tasks in dropping.chain(subsets(&candidates, best.len() - 1)) {
            let Some(left) = checks_left.checked_sub(1) else {
                return Some(Repair { declassify: best, fewest: false });
            };
            checks_left = left;
            let verdict = repairs(&tasks);
            all_failed &= verdict == Some(false);
            if verdict == Some(true) {
                smaller = Some(tasks);
                break;
            }
        }
        match smaller {
            Some(tasks) => best = tasks,
            None => return Some(Repair { declassify: best, fewest: all_failed }),
        }
    }
    Some(Repair { declassify: best, fewest: true })
}

/// Drops from `tasks`, which `suffice`, what they can do without: in halves first, then in ever smaller parts.
fn needed_among(mut tasks: Vec<TaskId>, suffice: impl Fn(&[TaskId]) -> bool) -> Vec<TaskId> {
    let mut part = tasks.len();
    while part > 1 {
        part = part.div_ceil(2);
        for start in (0..tasks.len()).step_by(part).rev() {
            let rest = [&tasks[..start], &tasks[tasks.len().min(start + part)..]].concat();
            if suffice(&rest) {
                tasks = rest;
            }
        }
    }
    tasks
}

/// The unlabelled tasks, and the labelled ones too if `best` cannot do without.
fn candidates(labelling: &Labelling<'_>, best: &[TaskId]) -> Vec<TaskId> {
    let needs_labelled = best.iter().any(|&task| labelling.labels[task].is_some());
    let is_candidate =
        |&task: &TaskId| labelling.labels[task].is_none() || needs_labelled && !labelling.declassifies(task);
    labelling.labels.ids().filter(is_candidate).collect()
}

/// The fewest tasks that cut every chain from a task that is not below `level` to one that has this level.
fn cut_above(graph: &Implications<'_>, level: Level) -> Vec<TaskId> {
    let labelling = graph.labelling;
    if labelling.labels.ids().all(|task| labelling.level(task) != Some(level)) {
        return Vec::new();
    }
    // Each node is an entry and an exit, and only the edge between the two can be cut.
    let mut network = Network::new(2 * graph.len());
    let (source, sink) = (network.source, network.sink);
    for node in graph.successors.ids() {
        let (entry, exit) = (2 * node.index(), 2 * node.index() + 1);
        let label = graph.task(node).map(|task| labelling.level(task));
        network.add(
            entry,
            exit,
            label.map_or(UNCUTTABLE, |label| if label.is_some() { graph.len() as u128 } else { 1 }),
        );
        graph.successors[node].iter().for_each(|edge| network.add(exit, 2 * edge.to.index(), UNCUTTABLE));
        match label.flatten() {
            Some(own) if !labelling.lattice.leq(own, level) => network.add(source, entry, UNCUTTABLE),
            Some(_) => network.add(exit, sink, UNCUTTABLE),
            None => {}
        }
    }
    let side = network.source_side();
    labelling
        .labels
        .ids()
        .filter(|&task| side[2 * task_node(task).index()] && !side[2 * task_node(task).index() + 1])
        .collect()
}

/// All subsets of `items` with `size` members.
fn subsets(items: &[TaskId], size: usize) -> impl Iterator<Item = Vec<TaskId>> {
    let next = move |chosen: &Vec<usize>| {
        let at = (0..size).rfind(|&at| chosen[at] + size - at < items.len())?;
        Some(chosen[..at].iter().copied().chain(chosen[at] + 1..).take(size).collect())
    };
    let choices = std::iter::successors((size <= items.len()).then(|| (0..size).collect()), next);
    choices.map(|chosen| chosen.iter().map(|&at| items[at]).collect())
}
