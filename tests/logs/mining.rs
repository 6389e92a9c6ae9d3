//! The miner: it fits every case, is sound, and finds block-structured processes again.

use std::collections::BTreeSet;

use fastrand::Rng;
use flowproof::model::{Duration, Interval, Verdict};
use flowproof::{Aspect, Budget, Log, PolicySource, Process};
use flowproof_logs::discovery::{NodeId, Operator, Tree, discover, mine};
use flowproof_logs::replay::{Fit, replay};

use crate::{of_traces, read};

/// A tree with each activity once.
enum Block {
    Activity(String),
    Inner(Operator, Vec<Block>),
}

impl Block {
    /// In the class that the miner can find again: no activity both starts and ends the body of a loop.
    fn random(random: &mut Rng, depth: usize, around: Operator, next: &mut usize) -> Self {
        let operators = [Operator::Sequence, Operator::Choice, Operator::Parallel, Operator::Loop];
        let operator = operators[random.usize(..4)];
        if depth == 0 || operator == around {
            *next += 1;
            return Self::Activity(format!("a{next}"));
        }
        let count = random.usize(2..4);
        let mut child = |around| {
            let depth = random.usize(..depth);
            Self::random(random, depth, around, next)
        };
        if operator == Operator::Loop {
            let body =
                Self::Inner(Operator::Sequence, vec![child(Operator::Sequence), child(Operator::Sequence)]);
            return Self::Inner(operator, vec![body, child(Operator::Choice)]);
        }
        Self::Inner(operator, (0..count).map(|_| child(operator)).collect())
    }

    fn play(&self, random: &mut Rng) -> Vec<String> {
        match self {
            Self::Activity(name) => vec![name.clone()],
            Self::Inner(Operator::Choice, children) => children[random.usize(..children.len())].play(random),
            Self::Inner(Operator::Loop, children) => {
                let mut trace = children[0].play(random);
                while random.f64() < 0.4 {
                    trace.extend([children[1].play(random), children[0].play(random)].concat());
                }
                trace
            }
            Self::Inner(Operator::Parallel, children) => {
                let mut sides: Vec<_> = children.iter().map(|child| child.play(random).into_iter()).collect();
                let mut trace = Vec::new();
                while !sides.is_empty() {
                    let side = random.usize(..sides.len());
                    trace.extend(sides[side].by_ref().take(random.usize(1..6)));
                    sides.retain(|side| side.len() > 0);
                }
                trace
            }
            Self::Inner(_, children) => children.iter().flat_map(|child| child.play(random)).collect(),
        }
    }

    /// The activities that can come first and last. Adds the pairs that can follow directly to `pairs`.
    fn footprint(&self, pairs: &mut BTreeSet<(String, String)>) -> [Vec<String>; 3] {
        let (operator, children) = match self {
            Self::Activity(name) => return [0; 3].map(|_| vec![name.clone()]),
            Self::Inner(operator, children) => (*operator, children),
        };
        let parts: Vec<_> = children.iter().map(|child| child.footprint(pairs)).collect();
        for ((i, a), (j, b)) in
            parts.iter().enumerate().flat_map(|a| parts.iter().enumerate().map(move |b| (a, b)))
        {
            let (from, to) = match operator {
                Operator::Parallel if i != j => (&a[2], &b[2]),
                Operator::Sequence if i + 1 == j => (&a[1], &b[0]),
                Operator::Loop if i != j => (&a[1], &b[0]),
                _ => continue,
            };
            pairs.extend(from.iter().flat_map(|a| to.iter().map(|b| (a.clone(), b.clone()))));
        }
        let all = |at: usize| parts.iter().flat_map(|part| part[at].clone()).collect();
        match operator {
            Operator::Sequence => [parts[0][0].clone(), parts[parts.len() - 1][1].clone(), all(2)],
            Operator::Loop => [parts[0][0].clone(), parts[0][1].clone(), all(2)],
            _ => [all(0), all(1), all(2)],
        }
    }

    /// A log that shows every pair, start and end, unless that takes too many cases.
    fn complete_log(&self, random: &mut Rng) -> Option<Vec<Vec<String>>> {
        let mut missing = BTreeSet::new();
        let [first, last, _] = self.footprint(&mut missing);
        missing.extend(
            first
                .into_iter()
                .map(|it| (String::new(), it))
                .chain(last.into_iter().map(|it| (it, String::new()))),
        );
        let mut traces = Vec::new();
        for _ in 0..5000 {
            let trace = self.play(random);
            let framed = [&[String::new()], &trace[..], &[String::new()]].concat();
            if framed.windows(2).filter(|pair| missing.remove(&(pair[0].clone(), pair[1].clone()))).count()
                > 0
            {
                traces.push(trace);
            }
            if missing.is_empty() {
                return Some(traces);
            }
        }
        None
    }

    fn show(&self) -> String {
        match self {
            Self::Activity(name) => name.clone(),
            Self::Inner(operator, children) => normal(*operator, children.iter().map(Self::show).collect()),
        }
    }
}

fn normal(operator: Operator, mut children: Vec<String>) -> String {
    if matches!(operator, Operator::Choice | Operator::Parallel) {
        children.sort();
    }
    format!("{operator:?}({})", children.join(" "))
}

fn show(tree: &Tree, id: NodeId, log: &Log) -> String {
    match tree.nodes[id].operator {
        Operator::Activity(activity) => log.events().activities[activity].text.clone(),
        Operator::Skip => "skip".into(),
        operator => {
            normal(operator, tree.nodes[id].children.iter().map(|&child| show(tree, child, log)).collect())
        }
    }
}

fn mined(traces: &[Vec<String>], noise: f64) -> String {
    let log = of_traces(traces);
    let tree = mine(log.events(), noise, &Budget::unlimited()).unwrap();
    show(&tree, tree.root(), &log)
}

fn letters(traces: &[(&str, usize)]) -> Vec<Vec<String>> {
    traces.iter().flat_map(|&(trace, count)| vec![trace.chars().map(String::from).collect(); count]).collect()
}

#[test]
fn block_structured_processes_are_rediscovered() {
    let mut found = 0;
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let block = Block::random(&mut random, 4, Operator::Skip, &mut 0);
        if let Some(traces) = block.complete_log(&mut random) {
            assert_eq!(mined(&traces, 0.0), block.show(), "seed {seed}");
            found += 1;
        }
    }
    println!("{found} of 400 logs were complete");
    assert!(found > 350, "{found}");
}

#[test]
fn any_log_gives_a_sound_workflow_that_fits_it() {
    let budget = Budget::unlimited();
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let (size, length) = (random.u8(1..9), random.usize(2..10));
        let mut traces: Vec<Vec<String>> = (0..random.usize(1..12))
            .map(|_| (0..random.usize(..length)).map(|_| format!("a{}", random.u8(..size))).collect())
            .collect();
        traces.push(vec!["a0".into()]);
        let log = of_traces(&traces);
        for noise in [0.0, 0.3] {
            let (workflow, binding) = discover(log.events(), noise, &budget).unwrap();
            let fits = replay(log.events(), &workflow, &binding, &budget).unwrap();
            assert!(noise > 0.0 || fits.iter().all(|fit| *fit == Fit::Fits), "seed {seed}");
            let process = Process::of_workflow("log", workflow, &PolicySource::default(), &[]).unwrap();
            assert_eq!(
                process.check(&[Aspect::Soundness], &budget).unwrap().verdict(),
                Verdict::Pass,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn optional_steps_stay_together() {
    assert_eq!(mined(&letters(&[("abcd", 1), ("ad", 1)]), 0.0), "Sequence(a Choice(Sequence(b c) skip) d)");
    assert_eq!(mined(&letters(&[("abab", 1), ("ab", 1)]), 0.0), "Loop(Sequence(a b) skip)");
}

#[test]
fn the_threshold_leaves_out_rare_behaviour() {
    let traces = letters(&[("abde", 50), ("acde", 45), ("adbe", 1), ("ae", 1), ("abdee", 1), ("eabd", 1)]);
    assert_eq!(mined(&traces, 0.2), "Sequence(a Choice(b c) d e)");
    assert_ne!(mined(&traces, 0.0), mined(&traces, 0.2));
}

#[test]
fn a_deep_process_does_not_overflow_the_stack() {
    let traces: Vec<Vec<_>> =
        (1..400).map(|length| (0..length).map(|at| format!("a{at}")).collect()).collect();
    let (workflow, _) = discover(of_traces(&traces).events(), 0.0, &Budget::unlimited()).unwrap();
    assert_eq!(workflow.tasks.len(), 399);
}

#[test]
fn the_workflow_has_parties_data_probabilities_and_durations() {
    let log = read(include_str!("../../examples/logs/orders.tsv"));
    let (workflow, binding) = discover(log.events(), 0.0, &Budget::unlimited()).unwrap();
    let check =
        workflow.tasks.iter().find(|task| workflow.elements[task.element].id == "Check credit").unwrap();
    assert_eq!(workflow.party_element(check.party.unwrap()).id, "clerk-2");
    let observed = &workflow.diagram.observed;
    let minutes = |count| Duration::MINUTE.times(count);
    assert_eq!(observed.duration(check.element), Some(Interval::between(minutes(65), minutes(99))));
    let mut shares: Vec<_> = observed.branches.iter().map(|branch| (branch.taken, branch.of)).collect();
    shares.sort_unstable();
    assert_eq!(shares, [(1, 3), (1, 3), (2, 3), (2, 3)]);
    let writer = workflow.diagram.accesses.iter().map(|it| (&*workflow.elements[it.by].id, it.item));
    assert!(writer.eq([("Receive order", *binding.items.first().unwrap())]));
}
