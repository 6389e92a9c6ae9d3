//! Splits a log until single activities remain.

use fixedbitset::FixedBitSet;
use flowproof_budget::{Budget, Exhausted};
use flowproof_index::{Id, IdVec};
use flowproof_model::log::ActivityId;
use hashbrown::HashMap;

use super::cuts::{self, Parts};
use super::graph::{Graph, edges};
use super::{Node, Operator, Tree};
use crate::variants::Variants;

/// Among more activities the miner does not try whether leaving one out makes a cut possible.
const MAX_TRIED_WITHOUT: usize = 100;

pub(super) fn mine(log: Variants, activities: usize, noise: f64, budget: &Budget) -> Result<Tree, Exhausted> {
    let mut tree = Tree::default();
    let node = |log: &Variants| Node { operator: Operator::Skip, children: Vec::new(), passes: log.total() };
    let mut pending = vec![(tree.nodes.push(node(&log)), log)];
    while let Some((id, log)) = pending.pop() {
        budget.poll(0, 0)?;
        let (operator, mut logs) = Block::new(&log, activities, noise).divide();
        logs.retain(|part| part.total() > 0);
        if logs.len() == 1 {
            pending.extend(logs.pop().map(|rest| (id, rest)));
            continue;
        }
        tree.nodes[id].operator = operator;
        for part in logs {
            let child = tree.nodes.push(node(&part));
            tree.nodes[id].children.push(child);
            pending.push((child, part));
        }
    }
    tree.flatten();
    Ok(tree)
}

/// The log of one block, with its activities numbered as the nodes of a graph.
struct Block<'b> {
    log: &'b Variants,
    activities: Vec<ActivityId>,
    nodes: IdVec<ActivityId, usize>,
    noise: f64,
}

/// An operator, and a log for each of its children.
type Division = (Operator, Vec<Variants>);

impl<'b> Block<'b> {
    fn new(log: &'b Variants, all: usize, noise: f64) -> Self {
        let mut occurs = FixedBitSet::with_capacity(all);
        log.traces.items().iter().for_each(|activity| occurs.insert(activity.index()));
        let activities: Vec<_> = occurs.ones().map(ActivityId::from_index).collect();
        let mut nodes = IdVec::filled(all, 0);
        activities.iter().enumerate().for_each(|(node, &activity)| nodes[activity] = node);
        Self { log, activities, nodes, noise }
    }

    fn divide(&self) -> Division {
        let count = |wanted: fn(usize) -> bool| -> u64 {
            self.log.iter().filter(|(trace, _)| wanted(trace.len())).map(|(_, count)| count).sum()
        };
        match (&self.activities[..], count(|length| length == 0)) {
            ([], _) => return (Operator::Skip, Vec::new()),
            (_, empty @ 1..) => {
                let mut rest = Variants::default();
                self.log
                    .iter()
                    .filter(|(trace, _)| !trace.is_empty())
                    .for_each(|(it, n)| _ = rest.add(it, n));
                return (Operator::Choice, vec![rest, skips(if self.is_noise(empty) { 0 } else { empty })]);
            }
            (&[only], _) if self.is_noise(count(|length| length > 1)) => {
                return (Operator::Activity(only), Vec::new());
            }
            _ => {}
        }
        let mut graph = Graph::new(self.activities.len());
        self.log.iter().for_each(|(trace, _)| edges(self.nodes_of(trace), |edge| graph.add(edge)));
        let cut = cuts::find(&graph).or_else(|| cuts::find(&self.frequent()?));
        match cut.or_else(|| self.independent(&graph)) {
            Some((Operator::Sequence, parts)) => self.split(Operator::Sequence, &self.join_optional(parts)),
            Some((operator, parts)) => self.split(operator, &parts),
            None => self
                .rounds(|from, to| graph.ends[from] && graph.starts[to])
                .or_else(|| self.rounds(|_, to| graph.starts[to]))
                .or_else(|| self.rounds(|_, _| true))
                .expect("a log of single steps is a choice"),
        }
    }

    /// Whether so many traces are too few to count. None always are.
    fn is_noise(&self, traces: u64) -> bool {
        traces as f64 <= self.noise * self.log.total() as f64
    }

    fn nodes_of(&self, trace: &[ActivityId]) -> impl Iterator<Item = usize> {
        trace.iter().map(|&activity| self.nodes[activity])
    }

    /// The graph without its rare arrows, if any may be left out.
    fn frequent(&self) -> Option<Graph> {
        (self.noise > 0.0).then(|| {
            let mut counts = HashMap::new();
            for (trace, count) in self.log.iter() {
                edges(self.nodes_of(trace), |edge| *counts.entry(edge).or_default() += count);
            }
            Graph::frequent(self.activities.len(), &counts, self.noise)
        })
    }

    /// Puts one activity beside the others: one that occurs once in every trace, or without which there is a cut.
    fn independent(&self, graph: &Graph) -> Option<(Operator, Parts)> {
        let size = Some(graph.size()).filter(|&size| size > 1)?;
        // For each node, the number of traces in a row that have it once.
        let mut once = vec![0; size];
        for (at, (trace, _)) in self.log.iter().enumerate() {
            self.nodes_of(trace)
                .for_each(|node| once[node] = if once[node] == at { at + 1 } else { usize::MAX });
        }
        let node = once.iter().position(|&traces| traces == self.log.counts.len()).or_else(|| {
            let bypasses = self.bypasses()?;
            (0..size).find(|&node| cuts::find(&graph.without(node, &bypasses[node])).is_some())
        })?;
        let mut alone = FixedBitSet::with_capacity(size);
        alone.insert(node);
        Some((Operator::Parallel, vec![cuts::complement(&alone), alone]))
    }

    /// For each node, the arrows from before it to after it.
    fn bypasses(&self) -> Option<Vec<Graph>> {
        let size = Some(self.activities.len()).filter(|&size| size <= MAX_TRIED_WITHOUT)?;
        let mut bypasses = vec![Graph::new(size); size];
        for (trace, _) in self.log.iter() {
            let mut before = None;
            edges(self.nodes_of(trace), |(from, to)| {
                if let Some(node) = from.filter(|_| from != to) {
                    bypasses[node].add((std::mem::replace(&mut before, from), to));
                }
            });
        }
        Some(bypasses)
    }

    /// Joins to each optional part of a sequence the neighbours that never occur without it.
    fn join_optional(&self, mut parts: Parts) -> Parts {
        let part_of = self.part_of(&parts);
        let mut traces = vec![FixedBitSet::with_capacity(self.log.counts.len()); parts.len()];
        for (at, (trace, _)) in self.log.iter().enumerate() {
            trace.iter().for_each(|&activity| traces[part_of[activity]].insert(at));
        }
        let mut at = 0;
        while at + 1 < parts.len() {
            let (first, second) = (&traces[at], &traces[at + 1]);
            let both = first | second;
            let skipped = both.zeroes().map(|trace| (*self.log.counts)[trace]).sum();
            if (first.is_subset(second) || second.is_subset(first)) && !self.is_noise(skipped) {
                traces.splice(at..at + 2, [both]);
                let second = parts.remove(at + 1);
                parts[at].union_with(&second);
                at = at.saturating_sub(1);
            } else {
                at += 1;
            }
        }
        parts
    }

    fn part_of(&self, parts: &Parts) -> IdVec<ActivityId, usize> {
        let mut part_of = IdVec::filled(self.nodes.len(), 0);
        for (at, part) in parts.iter().enumerate() {
            part.ones().for_each(|node| part_of[self.activities[node]] = at);
        }
        part_of
    }

    /// The log of each part. Where the cut ignores rare arrows, a trace may not fit it, and is made to.
    fn split(&self, operator: Operator, parts: &Parts) -> Division {
        let part_of = self.part_of(parts);
        let mut logs: Vec<Variants> = parts.iter().map(|_| Variants::default()).collect();
        let (mut pieces, mut touched) = (vec![Vec::new(); parts.len()], Vec::new());
        for (trace, count) in self.log.iter() {
            if operator == Operator::Loop {
                let mut is_body_due = true;
                for piece in trace.chunk_by(|&a, &b| part_of[a] == part_of[b]) {
                    let part = part_of[piece[0]];
                    if part > 0 && is_body_due {
                        logs[0].add(&[], count);
                    }
                    logs[part].add(piece, count);
                    is_body_due = part > 0;
                }
                if is_body_due {
                    logs[0].add(&[], count);
                }
                continue;
            }
            for &activity in trace {
                let part = part_of[activity];
                touched.extend(pieces[part].is_empty().then_some(part));
                pieces[part].push(activity);
            }
            let longest = touched.iter().copied().max_by_key(|&part| pieces[part].len());
            for part in touched.drain(..) {
                if operator != Operator::Choice || Some(part) == longest {
                    logs[part].add(&pieces[part], count);
                }
                pieces[part].clear();
            }
        }
        if matches!(operator, Operator::Sequence | Operator::Parallel) {
            let total = self.log.total();
            logs.iter_mut()
                .filter(|log| log.total() < total)
                .for_each(|log| _ = log.add(&[], total - log.total()));
        }
        (operator, logs)
    }

    /// A loop whose rounds end between the nodes for which `ends_round` holds, if it ever does.
    fn rounds(&self, ends_round: impl Fn(usize, usize) -> bool) -> Option<Division> {
        let mut body = Variants::default();
        for (trace, count) in self.log.iter() {
            let rounds = trace.chunk_by(|&from, &to| !ends_round(self.nodes[from], self.nodes[to]));
            rounds.for_each(|round| _ = body.add(round, count));
        }
        let repeats = body.total() - self.log.total();
        (repeats > 0).then(|| (Operator::Loop, vec![body, skips(repeats)]))
    }
}

/// A log of `count` empty traces.
fn skips(count: u64) -> Variants {
    let mut log = Variants::default();
    log.add(&[], count);
    log
}
