//! Where the content of one node can get at most.
//!
//! Each path carries the set of steps that may still come after all of its own. A path whose set lies within that
//! of another to the same node is dropped, so few are kept. Where there are still too many, the rest are followed
//! as one, with the union of their sets. That bounds the work and loses only precision.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use flowproof_budget::Exhausted;
use flowproof_index::{Id, IdVec};
use smallvec::SmallVec;

use super::graph::{Edge, Node, NodeId};
use super::propagation::Propagation;

/// How many paths to one node are tried as a witness.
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
    /// The nodes that may be reached, the nearest first.
    pub nodes: Vec<NodeId>,
    reached: FixedBitSet,
    /// The edges that some path may take.
    pub taken: FixedBitSet,
}

impl Bound {
    /// Follows the paths from `origin` whose steps up to the first store are among `steps`, keeping at most `width`
    /// of them apart at each node.
    pub fn new(
        propagation: &Propagation<'_>,
        origin: Option<NodeId>,
        steps: &FixedBitSet,
        width: usize,
    ) -> Result<Self, Exhausted> {
        let Propagation { graph, order, budget, .. } = propagation;
        let mut this = Self {
            arrivals: Vec::new(),
            first: IdVec::filled(graph.nodes.len(), SmallVec::new()),
            nodes: Vec::new(),
            reached: FixedBitSet::with_capacity(graph.nodes.len()),
            taken: FixedBitSet::with_capacity(graph.edges.len()),
        };
        let mut best: IdVec<NodeId, Vec<usize>> = IdVec::filled(graph.nodes.len(), Vec::new());
        let mut surplus = IdVec::filled(graph.nodes.len(), FixedBitSet::new());
        if let Some(node) = origin {
            this.reach(node);
            best[node].push(this.arrive(Arrival { node, from: None, open: steps.clone() }));
        }
        let (mut at, mut open) = (0, FixedBitSet::new());
        while let Some(node) = this.arrivals.get(at).map(|arrival| arrival.node) {
            if at % 256 == 0 {
                budget.poll(0, this.arrivals.len() * (size_of::<Arrival>() + steps.len() / 8))?;
            }
            for &index in &propagation.leaving[node] {
                let edge = &graph.edges[index];
                if !this.arrivals[at].open.contains(order.bit(edge.transition)) {
                    continue;
                }
                this.take(index, edge);
                let arrival = |open| Arrival { node: edge.to, from: Some((at, index)), open };
                if matches!(graph.nodes[edge.to], Node::Seen(_)) {
                    if this.first[edge.to].len() < CANDIDATES {
                        this.arrive(arrival(FixedBitSet::new()));
                    }
                    continue;
                }
                advance(propagation, edge, &this.arrivals[at].open, &mut open);
                let rivals = &mut best[edge.to];
                if rivals.iter().any(|&rival| open.is_subset(&this.arrivals[rival].open)) {
                    continue;
                }
                rivals.retain(|&rival| {
                    let is_worse = this.arrivals[rival].open.is_subset(&open);
                    if is_worse {
                        this.arrivals[rival].open = FixedBitSet::new();
                    }
                    !is_worse
                });
                if rivals.len() < width {
                    rivals.push(this.arrive(arrival(open.clone())));
                } else {
                    surplus[edge.to].union_with(&open);
                }
            }
            at += 1;
        }
        this.follow_as_one(propagation, surplus);
        Ok(this)
    }

    fn follow_as_one(&mut self, propagation: &Propagation<'_>, mut sets: IdVec<NodeId, FixedBitSet>) {
        let Propagation { graph, order, .. } = propagation;
        let mut is_queued: IdVec<NodeId, bool> = sets.iter().map(|set| !set.is_empty()).collect();
        let mut queue: VecDeque<_> = sets.ids().filter(|&node| is_queued[node]).collect();
        let mut open = FixedBitSet::new();
        while let Some(node) = queue.pop_front() {
            is_queued[node] = false;
            for &index in &propagation.leaving[node] {
                let edge = &graph.edges[index];
                if !sets[node].contains(order.bit(edge.transition)) {
                    continue;
                }
                self.take(index, edge);
                if propagation.leaving[edge.to].is_empty() {
                    continue;
                }
                advance(propagation, edge, &sets[node], &mut open);
                if !open.is_subset(&sets[edge.to]) {
                    sets[edge.to].union_with(&open);
                    queue.extend((!std::mem::replace(&mut is_queued[edge.to], true)).then_some(edge.to));
                }
            }
        }
    }

    fn take(&mut self, index: usize, edge: &Edge) {
        self.taken.insert(index);
        self.reach(edge.to);
    }

    fn reach(&mut self, node: NodeId) {
        if !self.reached.put(node.index()) {
            self.nodes.push(node);
        }
    }

    fn arrive(&mut self, arrival: Arrival) -> usize {
        let first = &mut self.first[arrival.node];
        first.extend((first.len() < CANDIDATES).then_some(self.arrivals.len()));
        self.arrivals.push(arrival);
        self.arrivals.len() - 1
    }

    /// False only if no run takes a path to any of `goals`.
    pub fn may_reach(&self, goals: &[NodeId]) -> bool {
        goals.iter().any(|goal| self.reached.contains(goal.index()))
    }

    /// Some short paths to any of `goals` that a run is likely to take, as indices of edges.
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

/// Sets `after` to the steps that are open after `edge`, if those in `before` were. A store outlives the case.
fn advance(propagation: &Propagation<'_>, edge: &Edge, before: &FixedBitSet, after: &mut FixedBitSet) {
    if propagation.is_store(edge.to) {
        after.clone_from(&propagation.order.possible);
    } else {
        after.clone_from(before);
        after.intersect_with(propagation.order.after(edge.transition));
    }
}
