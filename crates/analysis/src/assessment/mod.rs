//! Confidentiality assessment (Lehmann and Lohmann): complete a partial labelling in every way that is secure.

mod cheapest;
mod choices;
mod condensation;
mod cut;
mod diagram;
mod repair;

use flowproof_budget::Budget;
use flowproof_index::IdVec;
use flowproof_model::{Finding, Lattice, Level, Link, Policy, TaskId, Triple, Verdict, Workflow};

pub use choices::{Choices, choices};
pub use diagram::{Decision, Diagram, Target};
pub use num_bigint::BigUint;
pub use repair::Repair;

use crate::answer::verdict;
use crate::behaviour::proof::quick_proof;
use crate::interference::bounds::{Bound, Bounds};
use crate::interference::implications::{Edge, Implications, Node, task_node};
use crate::interference::labelling::Labelling;
use crate::interference::triples::{Activity, Decider};
use crate::interference::{active_graph, findings};
pub use crate::secrets::provider::Plan;
use crate::secrets::{Kept, provider};

/// What [`assess`] is to find out besides the assessment.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssessOptions {
    /// Decide and return every potential triple, even those that cannot change the assessment.
    pub triples: bool,
}

/// The result of [`assess`].
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// The levels that each task can have; `None` for a declassifier. Empty if the labels clash.
    pub ranges: IdVec<TaskId, Option<Range>>,
    /// The number of valid assessments, unless it is undecided.
    pub valid: Option<BigUint>,
    /// All of them, if there are any.
    pub diagram: Option<Diagram>,
    /// The one that costs least.
    pub cheapest: Option<Plan>,
    /// If the labels leave no plan: a task that they make public, and why it would have to stay in house.
    pub impasse: Option<Kept>,
    /// The chains by which the labels contradict each other.
    pub clashes: Vec<Finding>,
    /// Declassifications that remove all clashes.
    pub repair: Option<Repair>,
    /// The potential triples, if they were asked for.
    pub triples: Option<Vec<(Triple, Activity)>>,
    /// What the answers rest on.
    pub assumptions: Vec<String>,
    /// What has no answer, with the reason. Ranges may then be too wide.
    pub undecided: Vec<String>,
}

impl Assessment {
    /// "Pass" if a valid assessment exists and all is decided.
    pub fn verdict(&self) -> Verdict {
        if self.impasse.is_some() { Verdict::Fail } else { verdict(&self.clashes, &self.undecided) }
    }

    /// The tasks with this standing, in the order of the model.
    pub fn tasks(&self, lattice: &Lattice, standing: Standing) -> impl Iterator<Item = (TaskId, &Range)> {
        let bottom = lattice.bottom();
        let standing_of = move |range: &Range| match range {
            Range { least, .. } if *least != bottom => Standing::High,
            Range { most, .. } if *most == bottom => Standing::Low,
            _ => Standing::Free,
        };
        let ranges = self.ranges.entries().filter_map(|(task, range)| Some((task, range.as_ref()?)));
        ranges.filter(move |(_, range)| standing_of(range) == standing)
    }
}

/// Whether a task can be outsourced, that is, have the bottom level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// In no valid assessment.
    High,
    /// In all of them.
    Low,
    /// In some.
    Free,
}

/// The levels that a task has in some valid assessment: all from `least` to `most`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    /// The lowest.
    pub least: Level,
    /// The highest.
    pub most: Level,
    /// Why it cannot be lower, unless its own label says so or it is the bottom.
    pub raised_by: Option<Reason>,
    /// Why it cannot be higher, unless its own label says so or it is the top.
    pub lowered_by: Option<Reason>,
}

/// Why a task is forced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// The labelled task that forces it.
    pub origin: TaskId,
    /// The links between the forced task and the nearest task on the way to `origin`, from high to low.
    pub links: Vec<Link>,
}

/// Finds the forced and the free tasks of `workflow`, all valid assessments, and the cheapest.
pub fn assess(workflow: &Workflow, policy: &Policy, options: AssessOptions, budget: &Budget) -> Assessment {
    let mut result = Assessment {
        assumptions: [&workflow.assumptions[..], &policy.assumptions].concat(),
        ..Assessment::default()
    };
    let undecided = |reason| {
        format!(
            "Some dependencies between tasks are undecided, so a task that looks free may not be: {reason}."
        )
    };
    let labelling = Labelling::new(workflow, policy);
    let (declassifiers, proof) = (labelling.declassifiers(), quick_proof(workflow, budget));
    let mut decider = match Decider::new(workflow, &declassifiers, proof.as_ref(), budget) {
        Ok(decider) => decider,
        Err(reason) => {
            result.undecided.push(undecided(reason));
            return result;
        }
    };
    let needed =
        |decider: &Decider<'_>, open: &mut Vec<usize>| active_graph(&labelling, decider).drop_implied(open);
    let decided = decider.decide(needed);
    if options.triples {
        let rest = decided.clone().and_then(|()| decider.decide(|_, _| {}));
        result.undecided.extend(
            rest.err()
                .filter(|_| decided.is_ok())
                .map(|reason| format!("Some triples are undecided: {reason}.")),
        );
        result.triples =
            Some(decider.triples.iter().copied().zip(decider.activities.iter().copied()).collect());
    }
    result.assumptions.extend(decider.assumption());

    let graph = active_graph(&labelling, &decider);
    let bounds = Bounds::new(&graph);
    result.clashes = findings(&graph, &bounds, &decider, budget);
    if !result.clashes.is_empty() {
        result.valid = Some(BigUint::ZERO);
        // A triple that was left open because others imply it may be all that remains after a cut.
        let possible = decider.indices(Activity::Active).chain(decider.indices(Activity::Open));
        let graph = Implications::new(&labelling, &decider.triples, possible);
        result.repair = repair::find(&graph, proof.as_ref(), budget);
        return result;
    }
    result.ranges = workflow
        .tasks
        .ids()
        .map(|task| (!labelling.declassifies(task)).then(|| range(&graph, &bounds, task)))
        .collect();
    if let Err(reason) = decided {
        result.undecided.push(undecided(reason));
        return result;
    }
    if provider::is_asked(policy) {
        let planning = provider::plan(workflow, policy, cheapest::demands(&graph, &bounds), budget);
        (result.cheapest, result.impasse) = (planning.cheapest, planning.impasse);
        result.assumptions.extend(planning.assumptions);
        result.undecided.extend(planning.undecided);
    } else {
        result.cheapest = Some(cheapest::find(&graph, &bounds, &policy.costs));
    }
    match Diagram::build(&graph, &bounds, budget) {
        Ok(diagram) => (result.valid, result.diagram) = (Some(diagram.count()), Some(diagram)),
        Err(limit) => result.undecided.push(format!("The valid assessments were not counted: {limit}.")),
    }
    result
}

fn range(graph: &Implications<'_>, bounds: &Bounds, task: TaskId) -> Range {
    let node = task_node(task);
    // The edges that pushed the node, back to the nearest task.
    let trace = |bounds: &IdVec<Node, Bound>, near_end: fn(&Edge) -> Node| {
        let (edge, origin) = bounds[node].pushed_by?;
        let further = |edge: &Edge| {
            Some(bounds[near_end(edge)].pushed_by.filter(|_| graph.task(near_end(edge)).is_none())?.0)
        };
        Some((origin, std::iter::successors(Some(edge), further).take(graph.len()).collect::<Vec<_>>()))
    };
    Range {
        least: bounds.least[node].level,
        most: bounds.most[node].level,
        raised_by: trace(&bounds.least, |edge| edge.from).map(|(origin, mut path)| {
            path.reverse();
            Reason { origin, links: graph.links(&path) }
        }),
        lowered_by: trace(&bounds.most, |edge| edge.to)
            .map(|(origin, path)| Reason { origin, links: graph.links(&path) }),
    }
}
