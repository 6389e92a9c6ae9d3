//! The net of a random process allows exactly the runs of the interpreter.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use flowproof_model::{Role, Workflow};

use crate::interpreter::Interpreter;
use crate::random::Model;

const MAX_STATES: usize = 2000;
const END: &str = "(end)";
const STUCK: &str = "(stuck)";

/// For each state its steps, with the task if it is one. The first state is the start.
struct Graph(Vec<Vec<(Option<String>, usize)>>);

impl Graph {
    /// `None` if it is too large. A state in which the case is over, or can never be over, says so in a step.
    fn explore<S: Clone + Eq + Hash>(
        start: S,
        is_over: impl Fn(&S) -> bool,
        mut successors: impl FnMut(&S) -> Vec<(Option<String>, S)>,
    ) -> Option<Self> {
        let (mut states, mut numbers, mut steps) =
            (vec![start.clone()], HashMap::from([(start, 0)]), Vec::new());
        while let Some(state) = states.get(steps.len()).filter(|_| states.len() < MAX_STATES).cloned() {
            let number = |(task, next): (_, S)| {
                let number = numbers.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    states.len() - 1
                });
                (task, *number)
            };
            steps.push(successors(&state).into_iter().map(number).collect::<Vec<_>>());
        }
        if steps.len() < states.len() {
            return None;
        }
        let mut can_end: Vec<_> = states.iter().map(&is_over).collect();
        let mut grows = true;
        while std::mem::take(&mut grows) {
            for at in (0..states.len()).rev() {
                if !can_end[at] && steps[at].iter().any(|&(_, next)| can_end[next]) {
                    (can_end[at], grows) = (true, true);
                }
            }
        }
        for (at, state) in states.iter().enumerate().filter(|&(at, state)| is_over(state) || !can_end[at]) {
            steps[at].push((Some(if is_over(state) { END } else { STUCK }.to_owned()), at));
        }
        Some(Self(steps))
    }

    fn of_net(workflow: &Workflow) -> Option<Self> {
        let net = &workflow.net;
        let is_work = |place| workflow.places[place].role == Role::Control;
        Self::explore(
            net.initial().clone(),
            |marking| net.places().all(|place| !is_work(place) || marking[place] == 0),
            |marking| {
                assert!(
                    net.places().all(|place| !is_work(place) || marking[place] <= 1),
                    "two tokens on a place"
                );
                let task =
                    |t| workflow.transitions[t].task.map(|task| workflow.task_element(task).id.clone());
                net.enabled(marking)
                    .map(|t| (task(t), net.replay_from(marking.clone(), &[t]).unwrap()))
                    .collect()
            },
        )
    }

    /// The tasks that can come next in one of `states`, each with the states after it.
    fn next(&self, states: &BTreeSet<usize>) -> BTreeMap<&str, BTreeSet<usize>> {
        let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(states.iter().copied()));
        let mut next = BTreeMap::<_, BTreeSet<_>>::new();
        while let Some(state) = pending.pop() {
            for (task, after) in &self.0[state] {
                match task {
                    Some(task) => _ = next.entry(task.as_str()).or_default().insert(*after),
                    None => pending.extend(seen.insert(*after).then_some(*after)),
                }
            }
        }
        next
    }

    /// A shortest run that `other` does not have.
    fn run_beyond(&self, other: &Self) -> Option<Vec<&str>> {
        let start = BTreeSet::from([0]);
        let (mut seen, mut queue) =
            (HashSet::new(), std::collections::VecDeque::from([(start.clone(), start, vec![])]));
        while let Some((here, there, run)) = queue.pop_front() {
            let mut answers = other.next(&there);
            for (task, here) in self.next(&here) {
                let run = [&run[..], &[task]].concat();
                let Some(there) = answers.remove(task) else { return Some(run) };
                if ![END, STUCK].contains(&task) && seen.insert((here.clone(), there.clone())) {
                    queue.push_back((here, there, run));
                }
            }
        }
        None
    }

    fn has(&self, task: &str) -> bool {
        self.0.iter().flatten().any(|step| step.0.as_deref() == Some(task))
    }
}

/// All complete runs of a process that has finitely many, sorted.
pub fn traces(xml: &str) -> Vec<String> {
    let process = crate::open(xml, "").unwrap_or_else(|error| panic!("{error}"));
    let graph = Graph::of_net(process.workflow()).unwrap();
    assert!(!graph.has(STUCK), "{xml}");
    let (mut traces, mut pending) = (Vec::new(), vec![(BTreeSet::from([0]), Vec::new())]);
    while let Some((states, run)) = pending.pop() {
        for (task, after) in graph.next(&states) {
            match task {
                END => traces.push(run.join(" ")),
                _ => pending.push((after, [&run[..], &[task]].concat())),
            }
        }
    }
    traces.sort();
    traces
}

/// Whether `model` is sound, or how its net differs from it. `None` if it is too large to compare.
fn compare(model: &Model) -> Option<Result<bool, String>> {
    let process = match crate::open(&model.xml(), "") {
        Ok(process) => process,
        Err(_) if model.peer_order().iter().any(|(a, b)| a == b) => return None,
        Err(error) => return Some(Err(error.to_string())),
    };
    let (workflow, (mut interpreter, start)) = (process.workflow(), Interpreter::new(model));
    let net = Graph::of_net(workflow)?;
    let direct = Graph::explore(start, |state| state.run.is_none(), |state| interpreter.successors(state))?;
    if let Some(run) = direct.run_beyond(&net) {
        return Some(Err(format!("the net lacks {run:?}")));
    }
    // The net does not count how often a scope has completed, and says so.
    let is_exact = !workflow.assumptions.iter().any(|it| it.contains("can complete more than once"));
    if let Some(run) = is_exact.then(|| net.run_beyond(&direct)).flatten() {
        return Some(Err(format!("only the net has {run:?}")));
    }
    if workflow.diagram.always_ends && net.has(STUCK) {
        return Some(Err("it is said to end always, but can get stuck".into()));
    }
    let mut tasks = workflow.tasks.iter().filter(|task| task.must_be_possible);
    let is_sound = !net.has(STUCK) && tasks.all(|task| net.has(&workflow.elements[task.element].id));
    let verdict = crate::check(&process).sound;
    Some(if verdict == Some(is_sound) { Ok(is_sound) } else { Err(format!("the verdict is {verdict:?}")) })
}

#[test]
fn the_net_allows_exactly_the_runs_of_the_interpreter() {
    let cases = flowproof_testing::seeds(300).end;
    let (mut verdicts, mut failures) = (Vec::new(), Vec::new());
    for seed in 0..cases {
        let model = Model::random(seed);
        match compare(&model) {
            Some(Ok(is_sound)) => verdicts.push(is_sound),
            Some(Err(difference)) => failures.push(format!("seed {seed}: {difference}\n{}", model.xml())),
            None => {}
        }
    }
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "{} differ, such as\n{}",
        failures.len(),
        failures[..failures.len().min(3)].join("\n")
    );
    let sound = verdicts.iter().filter(|&&is_sound| is_sound).count();
    println!("{} of {cases} compared, {sound} sound", verdicts.len());
    assert!(verdicts.len() as u64 > cases * 2 / 3 && sound > verdicts.len() / 4 && sound < verdicts.len());
}
