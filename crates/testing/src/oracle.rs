//! Random workflows, and the definitions of the analyses by brute force.

use std::collections::HashSet;

use fastrand::Rng;
use flowproof_index::{Id, IdVec};
use flowproof_model::*;
use flowproof_net::{Net, TransitionId};

use crate::nets::{self, StateSpace};

/// A bounded workflow with its state space.
pub struct Case {
    pub workflow: Workflow,
    pub space: StateSpace,
    pub rng: Rng,
}

/// Workflows of at most `most_steps` transitions. With `shared`, some are silent and some share a task.
pub fn cases(count: u64, most_steps: usize, shared: bool) -> impl Iterator<Item = Case> {
    crate::seeds(count).filter_map(move |seed| {
        let mut rng = Rng::with_seed(seed);
        let net = nets::net(&mut rng, 3 + seed as usize % (most_steps - 4));
        let space = StateSpace::of(&net, 200).filter(|_| net.transitions().len() <= most_steps)?;
        Some(Case { workflow: workflow(net, shared && rng.bool(), &mut rng), space, rng })
    })
}

fn workflow(net: Net, shared: bool, rng: &mut Rng) -> Workflow {
    let mut elements = IdVec::new();
    let mut element = |id, kind| {
        elements.push(Element { id, name: None, kind, position: Position { line: 1, column: 1 }, file: None })
    };
    let role = |place: flowproof_net::PlaceId| match (place.index(), net.initial()[place]) {
        (1, _) => Role::End,
        (0, _) | (_, 0) => Role::Control,
        _ => Role::Resource,
    };
    let places = net
        .places()
        .map(|p| Place { element: element(format!("p{}", p.index()), ElementKind::Place), role: role(p) })
        .collect();
    let mut tasks = IdVec::<TaskId, Task>::new();
    let transition = |t: TransitionId| {
        let id = format!("t{}", t.index());
        let task = match if shared && !tasks.is_empty() { rng.u8(0..5) } else { 2 } {
            0 => {
                return Transition {
                    element: Some(element(id, ElementKind::SilentStep)),
                    task: None,
                    leads_to: Vec::new(),
                    tempo: Default::default(),
                };
            }
            1 => TaskId::from_index(rng.usize(..tasks.len())),
            _ => tasks.push(Task {
                element: element(id, ElementKind::Task),
                party: None,
                must_be_possible: true,
                preset: None,
            }),
        };
        Transition {
            element: Some(tasks[task].element),
            task: Some(task),
            leads_to: Vec::new(),
            tempo: Default::default(),
        }
    };
    let transitions = net.transitions().map(transition).collect();
    let (parties, assumptions, diagram) = Default::default();
    Workflow {
        net,
        elements,
        places,
        transitions,
        tasks,
        parties,
        ending: Ending::ByRoles,
        assumptions,
        diagram,
    }
}

/// The policy that declassifies a few tasks, or none, and labels each other task with probability `1 / one_in`.
pub fn policy(workflow: &Workflow, lattice: Lattice, one_in: u8, rng: &mut Rng) -> Policy {
    let declassifying = rng.u8(0..3) == 0;
    let mut label = || match rng.u8(0..one_in) {
        _ if declassifying && rng.u8(0..5) == 0 => Some(Label::Declassify),
        0 => rng.choice(lattice.levels()).map(Label::Level),
        _ => None,
    };
    let labels = workflow.tasks.ids().map(|_| label()).collect();
    Policy { labels, lattice, ..Policy::empty(workflow.tasks.len()) }
}

pub fn declassifies(workflow: &Workflow, policy: &Policy, t: TransitionId) -> bool {
    workflow.transitions[t].task.is_some_and(|task| policy.labels[task] == Some(Label::Declassify))
}

/// The pairs of states that one sequence of `allowed` transitions leads to from `a` and from `b`.
pub fn in_step(
    space: &StateSpace,
    (a, b): (usize, usize),
    allowed: impl Fn(TransitionId) -> bool,
) -> HashSet<(usize, usize)> {
    let (mut seen, mut pending) = (HashSet::from([(a, b)]), vec![(a, b)]);
    while let Some((a, b)) = pending.pop() {
        let steps = space.edges[a].iter().filter(|edge| allowed(edge.0));
        pending.extend(
            steps.filter_map(|&(t, next)| Some((next, space.after(b, t)?))).filter(|&pair| seen.insert(pair)),
        );
    }
    seen
}

/// SBNDC: no firing of a high transition changes which sequences the low ones can run. `None` declassifies.
fn is_sbndc(space: &StateSpace, is_high: impl Fn(TransitionId) -> Option<bool>) -> bool {
    let is_low = |t| is_high(t) == Some(false);
    let low_steps = |state: usize| space.edges[state].iter().map(|edge| edge.0).filter(|&t| is_low(t));
    space.edges.iter().enumerate().all(|(state, edges)| {
        let mut high_edges = edges.iter().filter(|edge| is_high(edge.0) == Some(true));
        high_edges.all(|&(_, after)| {
            in_step(space, (state, after), is_low).into_iter().all(|(a, b)| low_steps(a).eq(low_steps(b)))
        })
    })
}

/// Every assignment of levels to the tasks that extends `policy` and, with some levels for the silent transitions,
/// is SBNDC for the observer at each level.
pub fn valid_assessments(
    workflow: &Workflow,
    space: &StateSpace,
    policy: &Policy,
) -> HashSet<Vec<Option<Level>>> {
    let lattice = &policy.lattice;
    let any = || lattice.levels().map(Some).collect::<Vec<_>>();
    let choices = |label: &Option<Label>| match *label {
        Some(Label::Level(level)) => vec![Some(level)],
        Some(Label::Declassify) => vec![None],
        None => any(),
    };
    let silent: Vec<TransitionId> =
        workflow.transitions.ids().filter(|&t| workflow.transitions[t].task.is_none()).collect();
    let mut labellings = vec![Vec::new()];
    for choices in policy.labels.iter().map(choices).chain(silent.iter().map(|_| any())) {
        labellings = labellings
            .iter()
            .flat_map(|start| choices.iter().map(move |&level| [&start[..], &[level]].concat()))
            .collect();
    }
    let tasks = workflow.tasks.len();
    labellings.retain(|levels| {
        let level = |t: TransitionId| {
            levels[workflow.transitions[t]
                .task
                .map_or_else(|| tasks + silent.binary_search(&t).unwrap(), Id::index)]
        };
        lattice
            .levels()
            .all(|observer| is_sbndc(space, |t| level(t).map(|level| !lattice.leq(level, observer))))
    });
    labellings.into_iter().map(|levels| levels[..tasks].to_vec()).collect()
}
