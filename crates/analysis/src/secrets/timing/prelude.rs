//! The early part of a case, in which no stopwatch can tell anything about the secret.
//!
//! A *gate* is a class that every run passes before the secret is decided, and in which all delays have just begun.
//! What follows a gate is independent of the times before it. So a lap that ends before a gate is the same with the
//! secret and without. And if the gate is seen, a stopwatch that starts there tells all that an earlier one can.

use flowproof_index::Id;
use flowproof_index::graph::reached;
use hashbrown::{HashMap, HashSet};
use petgraph::Direction;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, NodeFiltered, Walker};

use super::runs::{Runs, State};
use crate::secrets::Obstacle;
use crate::secrets::knowledge::Seen;
use crate::time::Class;

/// Gates are looked for among the first so many classes.
const MOST_CLASSES: usize = 50_000;
/// If the last so many gates lie in a loop, the earlier ones are not tried.
const MOST_TRIES: usize = 64;

/// Classes without a stopwatch. One more node stands for all in which the secret may be decided.
type Graph = DiGraph<(), Seen>;

pub struct Prelude {
    nodes: HashMap<Class, NodeIndex>,
    /// The nodes up to the last gate, and those before the last that is seen.
    unlapped: HashSet<NodeIndex>,
    unwatched: HashSet<NodeIndex>,
}

impl Prelude {
    pub fn new(runs: &mut Runs<'_>) -> Result<Self, Obstacle> {
        let mut graph = Graph::new();
        let (start, decided) = (graph.add_node(()), graph.add_node(()));
        let mut states = vec![(runs.initial(), start)];
        let mut nodes = HashMap::from([(runs.initial().class, start)]);
        let mut done = 0;
        while let Some((state, node)) = states.get(done).cloned() {
            done += 1;
            if state.is_over() || states.len() > MOST_CLASSES {
                graph.add_edge(node, decided, None);
                continue;
            }
            for (_, sign, next) in runs.successors(&state)? {
                let target = if runs.is_past(&next) {
                    decided
                } else {
                    *nodes.entry(next.class.clone()).or_insert_with(|| {
                        states.push((next, graph.add_node(())));
                        states[states.len() - 1].1
                    })
                };
                graph.add_edge(node, target, sign);
            }
        }
        let states: HashMap<NodeIndex, State> =
            states.into_iter().map(|(state, node)| (node, state)).collect();
        let dominators = dominators::simple_fast(&graph, start);
        let gates = dominators.strict_dominators(decided).into_iter().flatten();
        let gates = gates.filter(|gate| states[gate].class.is_fresh());
        // The observer must be able to tell which of its sightings came before the gate.
        let before = |gate: NodeIndex| {
            let rest = NodeFiltered::from_fn(&graph, |node| node != gate);
            let before: HashSet<_> =
                Dfs::new(&rest, start).iter(&rest).filter(|&node| node != gate).collect();
            let later = signs_from(runs, &states[&gate].class);
            let mut signs = before.iter().flat_map(|&node| graph.edges(node)).map(|edge| *edge.weight());
            signs.all(|sign| sign.is_none() || !later.contains(&sign)).then_some(before)
        };
        let is_seen = |&gate: &NodeIndex| {
            graph.edges_directed(gate, Direction::Incoming).all(|edge| edge.weight().is_some())
        };
        let up_to = |gate| before(gate).map(|before| before.into_iter().chain([gate]).collect());
        Ok(Self {
            unlapped: gates.clone().take(MOST_TRIES).find_map(up_to).unwrap_or_default(),
            unwatched: gates.filter(is_seen).take(MOST_TRIES).find_map(before).unwrap_or_default(),
            nodes,
        })
    }

    /// Whether a stopwatch that starts in `states` is needless, and whether a lap that ends in them is.
    pub fn spares(&self, states: &[State]) -> (bool, bool) {
        let mut spared = (true, true);
        for state in states {
            let Some(node) = self.nodes.get(&state.class.untimed()).filter(|_| !state.flag) else {
                return (false, false);
            };
            spared = (spared.0 && self.unwatched.contains(node), spared.1 && self.unlapped.contains(node));
        }
        spared
    }
}

/// All that may be seen from `class` on, as far as the arcs tell.
fn signs_from(runs: &Runs<'_>, class: &Class) -> HashSet<Seen> {
    let net = &runs.question.workflow.net;
    let marked = class.marking().entries().iter().filter(|entry| entry.0.index() < net.places().len());
    let first = (marked.flat_map(|entry| net.consumers(entry.0)).copied())
        .chain(class.enabled().map(|step| runs.net.steps[step].transition))
        .chain(net.transitions().filter(|&t| net.inputs(t).is_empty()));
    let later = reached(net.transitions().len(), first, |t, next| {
        next.extend(net.outputs(t).iter().flat_map(|arc| net.consumers(arc.place)));
    });
    net.transitions().filter(|&t| later[t]).map(|t| runs.question.sight.signs[t]).collect()
}
