//! Where the content of one node can get at most.
//!
//! Each path carries the set of steps that may still come after all of its own. A path whose set lies within that
//! of another to the same node is dropped, so few are kept.

use fixedbitset::FixedBitSet;
use flowproof_budget::Exhausted;
use flowproof_net::IdVec;
use smallvec::SmallVec;

use super::graph::{Node, NodeId};
use super::propagation::Propagation;

/// With more paths than this to one node their sets are joined, which bounds the work and loses only precision.
const MAX_PATHS: usize = 24;
/// How many paths to one node are remembered as candidates for a witness.
const CANDIDATES: usize = 4;

/// The end of a path.
struct Arrival {
    node: NodeId,
    /// The arrival before it, and the index of the edge from there.
    from: Option<(usize, usize)>,
    /// The steps that may still come. Empty once a better path is known.
    open: FixedBitSet,
}

pub(super) struct Bound {
    arrivals: Vec<Arrival>,
    /// The first arrivals at each node. Shorter paths come first.
    first: IdVec<NodeId, SmallVec<[usize; CANDIDATES]>>,
    /// The edges that some path takes.
    pub taken: FixedBitSet,
}

impl Bound {
    pub fn new(propagation: &Propagation<'_>, origin: Option<NodeId>) -> Result<Self, Exhausted> {
        let Propagation { graph, order, budget, .. } = propagation;
        let mut this = Self {
            arrivals: Vec::new(),
            first: IdVec::filled(graph.nodes.len(), SmallVec::new()),
            taken: FixedBitSet::with_capacity(graph.edges.len()),
        };
        let mut best: IdVec<NodeId, Vec<usize>> = IdVec::filled(graph.nodes.len(), Vec::new());
        if let Some(node) = origin {
            best[node].push(this.arrive(Arrival { node, from: None, open: order.possible.clone() }));
        }
        let (mut at, mut open) = (0, FixedBitSet::new());
        while let Some(node) = this.arrivals.get(at).map(|arrival| arrival.node) {
            if at % 256 == 0 {
                budget.poll(0, this.arrivals.len() * (size_of::<Arrival>() + order.possible.len() / 8))?;
            }
            for &index in &propagation.leaving[node] {
                let edge = &graph.edges[index];
                if !this.arrivals[at].open.contains(order.bit(edge.transition)) {
                    continue;
                }
                this.taken.insert(index);
                let arrival = |open| Arrival { node: edge.to, from: Some((at, index)), open };
                if matches!(graph.nodes[edge.to], Node::Seen(_)) {
                    if this.first[edge.to].len() < CANDIDATES {
                        this.arrive(arrival(FixedBitSet::new()));
                    }
                    continue;
                }
                if propagation.is_store(edge.to) {
                    open.clone_from(&order.possible);
                } else {
                    open.clone_from(&this.arrivals[at].open);
                    open.intersect_with(order.after(edge.transition));
                }
                let rivals = &mut best[edge.to];
                if rivals.iter().any(|&rival| open.is_subset(&this.arrivals[rival].open)) {
                    continue;
                }
                if rivals.len() >= MAX_PATHS {
                    rivals.iter().for_each(|&rival| open.union_with(&this.arrivals[rival].open));
                }
                rivals.retain(|&rival| {
                    let is_worse = this.arrivals[rival].open.is_subset(&open);
                    if is_worse {
                        this.arrivals[rival].open = FixedBitSet::new();
                    }
                    !is_worse
                });
                rivals.push(this.arrive(arrival(open.clone())));
            }
            at += 1;
        }
        Ok(this)
    }

    fn arrive(&mut self, arrival: Arrival) -> usize {
        let first = &mut self.first[arrival.node];
        first.extend((first.len() < CANDIDATES).then_some(self.arrivals.len()));
        self.arrivals.push(arrival);
        self.arrivals.len() - 1
    }

    /// The nodes that may be reached, the nearest first.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        let firsts = self.arrivals.iter().enumerate().filter(|(at, it)| self.first[it.node][0] == *at);
        firsts.map(|(_, arrival)| arrival.node)
    }

    /// Some short paths to any of `goals`, as indices of edges. None only if no run takes any.
    pub fn candidates(&self, goals: &[NodeId]) -> Vec<Vec<usize>> {
        let mut ends: Vec<usize> = goals.iter().flat_map(|&goal| self.first[goal].iter().copied()).collect();
        ends.sort_unstable();
        let path = |&end: &usize| {
            let back = std::iter::successors(self.arrivals[end].from, |&(at, _)| self.arrivals[at].from);
            let mut edges: Vec<_> = back.map(|(_, edge)| edge).collect();
            edges.reverse();
            edges
        };
        ends.iter().take(CANDIDATES).map(path).collect()
    }
}
