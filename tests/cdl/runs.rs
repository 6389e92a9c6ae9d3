//! The sequences of tasks that each translation allows, with time ignored.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hash;

use flowproof::model::{Role, Workflow};
use flowproof::net::Marking;
use flowproof::timed::model::{Network, Urgency};
use flowproof::timed::{Automata, Options, Verdict};
use flowproof::{Budget, Library, PolicySource, Process, Source};
use flowproof_timed::{Simulation, Simulator};

use crate::write::package;

/// The last word of a run that ends properly, and of one that can go no further.
pub const END: &str = ".";
pub const STUCK: &str = "!";

pub type Successors<S> = Vec<(Option<String>, S)>;

/// Every run of at most `length` tasks that is over or has that length. `next` gives `None` at a proper end.
pub fn runs<S, K: Eq + Hash>(
    start: S,
    length: usize,
    key: impl Fn(&S) -> K,
    mut next: impl FnMut(S) -> Option<Successors<S>>,
) -> BTreeSet<String> {
    let (mut found, mut prefixes) = (BTreeSet::new(), vec![(String::new(), 0, vec![start])]);
    while let Some((prefix, done, mut pending)) = prefixes.pop() {
        let (mut seen, mut after) = (HashSet::new(), BTreeMap::<_, Vec<_>>::new());
        while let Some(state) = pending.pop() {
            if !seen.insert(key(&state)) {
                continue;
            }
            match next(state) {
                None => found.extend([format!("{prefix}{END}")]),
                Some(steps) if steps.is_empty() => found.extend([format!("{prefix}{STUCK}")]),
                Some(steps) => steps.into_iter().for_each(|(task, state)| match task {
                    Some(task) => after.entry(task).or_default().push(state),
                    None => pending.push(state),
                }),
            }
        }
        if done < length {
            prefixes.extend(
                after.into_iter().map(|(task, states)| (format!("{prefix}{task} "), done + 1, states)),
            );
        } else if !after.is_empty() {
            found.insert(format!("{prefix}..."));
        }
    }
    found
}

pub fn source(text: &str) -> Source {
    Source::new("test.cdl", text.into()).unwrap()
}

pub fn process(text: &str) -> Process {
    Process::new(&source(text), &Library::default(), &PolicySource::default(), &[])
        .unwrap_or_else(|it| panic!("{it}\n{text}"))
}

pub fn automata(text: &str) -> Automata {
    Automata::read(&source(text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn holds(automata: &mut Automata, query: &str) -> bool {
    let questions = [automata.question(query).unwrap_or_else(|error| panic!("{error}"))];
    match &automata.verify(&questions, &Options::default(), &Budget::unlimited()).answers[0].verdict {
        Verdict::Unknown(obstacle) => panic!("{query}: {obstacle}"),
        verdict => *verdict == Verdict::Holds,
    }
}

fn task_name(id: &str) -> String {
    id.replace(['.', '#'], "_")
}

pub fn of_workflow(workflow: &Workflow, length: usize) -> BTreeSet<String> {
    let net = &workflow.net;
    runs(net.initial().clone(), length, Marking::clone, |marking| {
        let marked = |role| {
            net.places().filter(|&it| workflow.places[it].role == role).map(|it| marking[it]).sum::<u32>()
        };
        if marked(Role::End) > 0 {
            assert_eq!((marked(Role::End), marked(Role::Control)), (1, 0), "something is left at the end");
            return None;
        }
        let step = |t| {
            let mut after = marking.clone();
            net.fire(&mut after, t);
            (workflow.transitions[t].task.map(|task| task_name(&workflow.task_element(task).id)), after)
        };
        Some(net.enabled(&marking).map(step).collect())
    })
}

/// The runs in which no time passes. They are all if no time limit has a known length.
pub fn of_automata(network: &Network, tasks: &HashSet<String>, length: usize) -> BTreeSet<String> {
    let simulator = Simulator::new(network);
    let key = |state: &Simulation<'_>| {
        let snapshot = state.snapshot();
        (snapshot.locations, snapshot.variables.into_iter().map(|(_, value)| value).collect::<Vec<_>>())
    };
    runs(simulator.start().unwrap(), length, key, |mut state| {
        let location = |state: &Simulation<'_>, process: usize| {
            &network.processes[process].locations[state.locations()[process].index()]
        };
        if ["Done", "Failed"].contains(&location(&state, 0).name.as_str()) {
            assert!(!state.transitions().unwrap().is_empty(), "an end is no deadlock");
            return None;
        }
        let mut successors = Vec::new();
        for transition in state.transitions().unwrap() {
            let mut after = state.clone();
            if after.take(&transition.edges).unwrap().is_some() {
                let reached = location(&after, transition.edges[0].process.index());
                let is_task = reached.urgency == Urgency::Committed && tasks.contains(&reached.name);
                successors.push((is_task.then(|| reached.name.clone()), after));
            }
        }
        Some(successors)
    })
}

/// The runs of the choreography `text`, on which both translations must agree.
pub fn of_both(text: &str, length: usize) -> BTreeSet<String> {
    let process = process(text);
    let workflow = process.workflow();
    let tasks = workflow.tasks.ids().map(|task| task_name(&workflow.task_element(task).id)).collect();
    let runs = of_workflow(workflow, length);
    assert_eq!(runs, of_automata(&automata(text).model().network, &tasks, length), "{text}");
    runs
}

/// Asserts that a root choreography that holds `inside` has just these runs.
#[track_caller]
pub fn assert_runs(inside: &[&str], expected: &[&str]) {
    let expected: BTreeSet<_> = expected.iter().map(|&run| run.to_owned()).collect();
    assert_eq!(of_both(&package(&inside.join("\n")), 6), expected);
}
