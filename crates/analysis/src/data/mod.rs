//! Data flow: does each item reach only those who may have it?
//!
//! The [`Graph`] says which firing passes what, and [`Propagation`] which of its paths a run can take.

mod bound;
mod control;
mod decisions;
mod duties;
mod extract;
mod graph;
mod leaks;
mod order;
mod propagation;
mod spread;
mod steer;

use flowproof_budget::Budget;
use flowproof_index::distinct;
use flowproof_model::{
    Breach, DataPolicy, Details, Finding, ItemId, PartyId, Policy, Rule, Witness, Workflow,
};
use flowproof_net::GaveUp;

use crate::Check;
pub(crate) use decisions::Names;
pub use graph::{Edge, Graph, Learner, Node, NodeId};
use leaks::Leaks;
pub use propagation::{Propagation, Source, Trail};
pub use spread::Spread;

/// The items that `data` restricts.
fn protected(data: &DataPolicy) -> Vec<ItemId> {
    distinct(data.levels.keys().chain(data.readers.keys()).chain(data.walls.iter().flatten()).copied())
}

/// Whether `policy` has any rule on data or duties.
pub(crate) fn is_asked(policy: &Policy) -> bool {
    !protected(&policy.data).is_empty() || !policy.data.duties.is_empty()
}

/// Adds the verdict on data flow and duties to `check`.
pub(crate) fn check(workflow: &Workflow, policy: &Policy, budget: &Budget, check: &mut Check) {
    let before = (check.findings.len(), check.undecided.len());
    let of_duties = duties::check(workflow, &policy.data.duties, budget, check);
    let decided = check_items(workflow, policy, budget, check).and(of_duties);
    let is_clean = check.findings.len() == before.0;
    check.undecided.extend(decided.err().map(|reason| match is_clean {
        true => format!("Data flow is undecided: {reason}."),
        false => format!("Data may get out in further ways: {reason}."),
    }));
    check.confined = (!is_clean || check.undecided.len() == before.1).then_some(is_clean);
}

fn check_items(
    workflow: &Workflow,
    policy: &Policy,
    budget: &Budget,
    check: &mut Check,
) -> Result<(), GaveUp> {
    let protected = protected(&policy.data);
    if protected.is_empty() {
        return Ok(());
    }
    let propagation = Propagation::new(workflow, policy, budget)?;
    let (graph, element) = (&propagation.graph, |item: ItemId| workflow.diagram.items[item].element);
    let is_unused = |&item: &ItemId| graph.find(Node::Item(item)).is_none();
    let unused: Vec<_> = protected.into_iter().filter(is_unused).map(element).collect();
    if !unused.is_empty() {
        let items = workflow.mention_all(&unused);
        check
            .assumptions
            .push(format!("No step reads or writes {items}; [access] can add what the model omits."));
    }
    for alike in graph.written_anyway.chunk_by(|a, b| a.0 == b.0) {
        let items = workflow.mention_all(&distinct(alike.iter().map(|it| element(it.1))));
        let decision = workflow.mention(alike[0].0);
        check
            .assumptions
            .push(format!("Every branch of {decision} writes {items}, with values that do not tell which."));
    }
    let mut leaks = Leaks::new(workflow, policy, &propagation);
    leaks.check_items(check)?;
    policy.data.walls.iter().try_for_each(|wall| leaks.check_wall(wall, check))
}

fn party_name(workflow: &Workflow, party: Option<PartyId>) -> String {
    party.map_or("Somebody whom no party stands for".into(), |it| {
        format!("\"{}\"", workflow.party_element(it).label())
    })
}

/// Its elements are the path from the end, where the harm is done.
fn finding(rule: Rule, message: String, party: Option<PartyId>, data: Vec<ItemId>, trail: Trail) -> Finding {
    Finding {
        rule,
        message,
        cause: None,
        elements: distinct(trail.path.iter().rev().copied()),
        witness: Witness { run: trail.run, ..Witness::default() },
        details: Details::Data(Breach { party, data, path: trail.path }),
    }
}
