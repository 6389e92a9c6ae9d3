//! Data flow: does each item reach only those who may have it?
//!
//! The [`Graph`] says which firing passes what, and `Propagation` which of its paths a run can take.

mod bound;
mod control;
mod decisions;
mod duties;
mod extract;
mod graph;
mod leaks;
mod precedence;
mod propagation;
mod spread;
mod steer;

use flowproof_budget::Budget;
use flowproof_index::distinct;
use flowproof_model::{
    Breach, DataPolicy, Details, Finding, ItemId, PartyId, Policy, Rule, Witness, Workflow,
};
use flowproof_net::GaveUp;

use crate::answer::Answer;
pub(crate) use decisions::Names;
pub use graph::{Edge, Graph, Learner, Node, NodeId};
use leaks::Leaks;
pub(crate) use propagation::{Propagation, Source, Trail};

/// The items that `data` restricts.
fn protected(data: &DataPolicy) -> Vec<ItemId> {
    distinct(data.levels.keys().chain(data.readers.keys()).chain(data.walls.iter().flatten()).copied())
}

/// Whether `policy` has any rule on data or duties.
pub(crate) fn is_asked(policy: &Policy) -> bool {
    !protected(&policy.data).is_empty() || !policy.data.duties.is_empty()
}

/// Does data reach only those who may have it, and are the duties kept?
pub(crate) fn check(workflow: &Workflow, policy: &Policy, budget: &Budget) -> Answer {
    let mut answer = Answer::default();
    let of_duties = duties::check(workflow, &policy.data.duties, budget, &mut answer);
    let decided = check_items(workflow, policy, budget, &mut answer).and(of_duties);
    let is_clean = answer.findings.is_empty();
    answer.undecided.extend(decided.err().map(|reason| match is_clean {
        true => format!("Data flow is undecided: {reason}."),
        false => format!("Data may get out in further ways: {reason}."),
    }));
    answer
}

fn check_items(
    workflow: &Workflow,
    policy: &Policy,
    budget: &Budget,
    answer: &mut Answer,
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
        answer
            .assumptions
            .push(format!("No step reads or writes {items}; [access] can add what the model omits."));
    }
    for alike in graph.written_anyway.chunk_by(|a, b| a.0 == b.0) {
        let items = workflow.mention_all(&distinct(alike.iter().map(|it| element(it.1))));
        let decision = workflow.mention(alike[0].0);
        answer
            .assumptions
            .push(format!("Every branch of {decision} writes {items}, with values that do not tell which."));
    }
    let mut leaks = Leaks::new(workflow, policy, &propagation);
    leaks.check_items(answer)?;
    policy.data.walls.iter().try_for_each(|wall| leaks.check_wall(wall, answer))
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
