//! Noninterference for a partial labelling: does some completion keep every task hidden from lower levels?

pub mod bounds;
mod chains;
pub mod implications;
pub mod labelling;
pub mod triples;
mod witness;

use flowproof_budget::Budget;
use flowproof_model::{Details, Finding, Influence, Leak, Policy, Rule, TaskId, Workflow};

use crate::answer::Answer;
use crate::behaviour::proof::Proof;
use bounds::Bounds;
use chains::Chain;
use implications::Implications;
use labelling::Labelling;
use triples::{Activity, Decider};

/// Do the labels keep high tasks hidden?
pub fn check(workflow: &Workflow, policy: &Policy, proof: Option<&Proof>, budget: &Budget) -> Answer {
    let mut answer = Answer::default();
    let labelling = Labelling::new(workflow, policy);
    let declassifiers = labelling.declassifiers();
    let mut found = Vec::new();
    let decided = Decider::new(workflow, &declassifiers, proof, budget).and_then(|mut decider| {
        let decided = decide_clashes(&labelling, &mut decider);
        let graph = active_graph(&labelling, &decider);
        found = findings(&graph, &Bounds::new(&graph), &decider, budget);
        answer.assumptions.extend(decider.assumption());
        decided
    });
    answer.undecided.extend(decided.err().map(|reason| match found[..] {
        [] => format!("Interference is undecided: {reason}."),
        _ => format!("There may be further leaks: {reason}."),
    }));
    answer.findings.append(&mut found);
    answer
}

/// Whether `labelling` has a secure completion; `None` if that is undecided.
pub fn is_secure(labelling: &Labelling<'_>, proof: Option<&Proof>, budget: &Budget) -> Option<bool> {
    let declassifiers = labelling.declassifiers();
    let mut decider = Decider::new(labelling.workflow, &declassifiers, proof, budget).ok()?;
    let leaks = |decider: &Decider<'_>| {
        let graph = active_graph(labelling, decider);
        let bounds = Bounds::new(&graph);
        graph.successors.items().iter().any(|&edge| bounds.clash_across(&graph, edge))
    };
    let decided =
        decider.decide(
            |decider, open| {
                if leaks(decider) { open.clear() } else { keep_clashes(labelling, decider, open) }
            },
        );
    if leaks(&decider) { Some(false) } else { decided.ok().map(|()| true) }
}

/// The implications that are known to hold.
pub fn active_graph<'a>(labelling: &'a Labelling<'a>, decider: &'a Decider<'_>) -> Implications<'a> {
    Implications::new(labelling, &decider.triples, decider.indices(Activity::Active))
}

fn decide_clashes(labelling: &Labelling<'_>, decider: &mut Decider<'_>) -> Result<(), String> {
    decider.decide(|decider, open| keep_clashes(labelling, decider, open))
}

/// Keeps the `open` triples that could lie on a chain which clashes.
fn keep_clashes(labelling: &Labelling<'_>, decider: &Decider<'_>, open: &mut Vec<usize>) {
    let possible = decider.indices(Activity::Active).chain(open.iter().copied());
    let graph = Implications::new(labelling, &decider.triples, possible);
    let bounds = Bounds::new(&graph);
    open.retain(|&index| bounds.clash_across(&graph, graph.edge(index)));
}

/// A finding for each cause of a clash in `graph`.
pub fn findings(
    graph: &Implications<'_>,
    bounds: &Bounds,
    decider: &Decider<'_>,
    budget: &Budget,
) -> Vec<Finding> {
    let workflow = graph.labelling.workflow;
    let finding = |chain: Chain| Finding {
        rule: Rule::Interference,
        message: message(graph.labelling, &chain),
        cause: None,
        elements: [chain.low, chain.high].map(|task| workflow.tasks[task].element).into(),
        witness: witness::find(workflow, decider, &chain, budget),
        details: Details::Interference(Leak {
            high: chain.high,
            low: chain.low,
            chain: chain.links,
            also: chain.also,
        }),
    };
    chains::find(graph, bounds).into_iter().map(finding).collect()
}

fn message(labelling: &Labelling<'_>, chain: &Chain) -> String {
    let workflow = labelling.workflow;
    let with_level = |task: TaskId| {
        let level = labelling.level(task).map_or("", |level| labelling.lattice.name(level));
        format!("{} ({level})", workflow.mention_task(task))
    };
    let (high, low) = (with_level(chain.high), with_level(chain.low));
    let who = match workflow.tasks[chain.low].party {
        Some(party) => {
            format!("\"{}\", who performs {low},", workflow.elements[workflow.parties[party].element].label())
        }
        None => format!("Whoever performs {low}"),
    };
    let Some(first) = chain.links.first() else {
        return format!("{who} can learn whether {high} takes place.");
    };
    let place = workflow.mention(first.place);
    match (first.kind, chain.links.len()) {
        (Influence::Causal, 1) => {
            format!("{who} can learn that {high} has taken place, by waiting for it at {place}.")
        }
        (Influence::Conflict, 1) => {
            format!("{who} can learn whether {high} takes place, by competing with it at {place}.")
        }
        (_, links) => format!(
            "{who} can learn whether {high} takes place. The information leaves through {place} and crosses {} that no label makes safe.",
            if links == 2 { "one step".to_owned() } else { format!("{} steps", links - 1) }
        ),
    }
}
