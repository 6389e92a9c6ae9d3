//! Chains of implications from a labelled task to one whose level is not as high, grouped by their cause.

use std::collections::{BTreeMap, VecDeque};

use flowproof_index::IdVec;
use flowproof_model::{Link, TaskId};

use super::bounds::Bounds;
use super::implications::{Edge, Implications, Node, task_node};

/// The shortest of the chains that leave their high task through one place, in one way.
pub struct Chain {
    pub high: TaskId,
    pub low: TaskId,
    pub path: Vec<Edge>,
    pub links: Vec<Link>,
    /// The ends of the others.
    pub also: Vec<(TaskId, TaskId)>,
}

/// A chain that passes a labelled task has a shorter one on one side of it, so only unlabelled nodes are passed.
pub fn find(graph: &Implications<'_>, bounds: &Bounds) -> Vec<Chain> {
    let labelling = graph.labelling;
    let level = |node| labelling.level(graph.task(node)?);
    let mut groups = BTreeMap::new();
    let mut reached: IdVec<Node, Option<(TaskId, Edge)>> = IdVec::filled(graph.len(), None);
    for (high, secret) in labelling.labels.ids().filter_map(|task| Some((task, labelling.level(task)?))) {
        let mut queue = VecDeque::from([task_node(high)]);
        while let Some(node) = queue.pop_front() {
            for &edge in graph.successors[node]
                .iter()
                .filter(|edge| !labelling.lattice.leq(secret, bounds.most[edge.to].level))
            {
                if reached[edge.to].is_some_and(|(from, _)| from == high) {
                    continue;
                }
                reached[edge.to] = Some((high, edge));
                let Some((low, public)) = graph.task(edge.to).zip(level(edge.to)) else {
                    queue.push_back(edge.to);
                    continue;
                };
                if labelling.lattice.leq(secret, public) {
                    continue;
                }
                let back = |edge: &Edge| {
                    reached[edge.from].filter(|_| edge.from != task_node(high)).map(|(_, before)| before)
                };
                let mut path: Vec<Edge> = std::iter::successors(Some(edge), back).collect();
                path.reverse();
                let links = graph.links(&path);
                let cause = links.first().map(|link| (link.place, link.kind));
                let chain = Chain { high, low, path, links, also: Vec::new() };
                match groups.get_mut(&cause) {
                    None => _ = groups.insert(cause, chain),
                    Some(known) => known.absorb(chain),
                }
            }
        }
    }
    let mut chains: Vec<Chain> = groups.into_values().collect();
    chains.sort_by_key(|chain| (chain.high, chain.low));
    chains
}

impl Chain {
    fn absorb(&mut self, mut other: Self) {
        if other.links.len() < self.links.len() {
            std::mem::swap(&mut self.also, &mut other.also);
            std::mem::swap(self, &mut other);
        }
        self.also.push((other.high, other.low));
    }
}
