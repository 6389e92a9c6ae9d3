//! Reconstructs a workflow from a log, with the inductive miner (Leemans, Fahland and van der Aalst).
//!
//! The miner divides the activities by a *cut* of their directly-follows graph, splits the log to match, and goes
//! on with the parts. The result is a process tree, so the workflow is sound by construction.

mod cuts;
mod durations;
mod graph;
mod miner;
mod tree;
mod workflow;

use flowproof_budget::{Budget, Exhausted};
use flowproof_model::Workflow;
use flowproof_model::log::EventLog;

use crate::Binding;
use crate::variants::Variants;
pub use tree::{Node, NodeId, Operator, Tree};

/// The process tree of `log`.
///
/// With `noise` zero it allows every case. Above zero it leaves out behaviour that is rarer than this share of
/// its commonest alternative.
pub fn mine(log: &EventLog, noise: f64, budget: &Budget) -> Result<Tree, Exhausted> {
    miner::mine(Variants::of(log).0, log.activities.len(), noise, budget)
}

/// The workflow of `log`, with its parties, data accesses, branch probabilities and durations.
pub fn discover(log: &EventLog, noise: f64, budget: &Budget) -> Result<(Workflow, Binding), Exhausted> {
    let tree = mine(log, noise, budget)?;
    let mut workflow = workflow::of(&tree, log);
    workflow.assumptions.push(match noise > 0.0 {
        true => format!("The workflow is mined from a log, without behaviour that is rarer than {noise}."),
        false => "The workflow is mined from a log. It allows every case in it, and may allow more.".into(),
    });
    let binding = Binding::new(log, &mut workflow);
    let durations = durations::observe(&tree, log).into_iter().zip(binding.elements.iter());
    let observed = &mut workflow.diagram.observed;
    observed.durations = durations.filter_map(|(duration, task)| Some((*task.first()?, duration?))).collect();
    observed.durations.sort_unstable_by_key(|&(task, _)| task);
    Ok((workflow, binding))
}
