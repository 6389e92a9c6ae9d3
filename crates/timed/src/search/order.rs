//! Which waiting node is visited next.
//!
//! A search that subsumes zones wastes work whenever it visits a small zone before a larger one arrives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Guide, NodeId, ZoneGraph};
use crate::program::ArcId;
use crate::zone::{Clock, Entry};

/// The key of a node. The least is visited first.
pub(crate) enum Order {
    /// The number of moves, which gives shortest paths.
    Breadth,
    /// The sum of the locations' [ranks](crate::program::Program::ranks).
    Progress,
    /// The estimated distance to a goal, and then the greatest depth. The seed breaks ties.
    Towards(Guide, u64),
    /// The least value of a clock.
    Earliest(Clock),
}

impl Order {
    /// The key of the target of `graph`, which `arcs` lead to from a node with the key `parent`.
    #[inline]
    pub(super) fn key<E: Entry>(&self, parent: i64, arcs: &[ArcId], graph: &mut ZoneGraph<'_, E>) -> i64 {
        match self {
            Self::Breadth => parent + 1,
            Self::Progress => {
                let advance = |&id| {
                    let arc = graph.context.program.arc(id);
                    let ranks = &graph.context.program.ranks[arc.process];
                    ranks[arc.target as usize] - ranks[arc.source as usize]
                };
                parent + arcs.iter().map(advance).sum::<i64>()
            }
            Self::Towards(guide, _) => {
                let height = (parent as u32).wrapping_sub(1);
                i64::from(guide.distance(&mut graph.machine.memory)) << 32 | i64::from(height)
            }
            Self::Earliest(clock) => {
                graph.target.zone.bound(&graph.target.frame, Clock::ZERO, *clock).map_or(0, |bound| -bound.0)
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Waiting {
    heap: BinaryHeap<Reverse<(i64, u32, NodeId)>>,
    /// Nodes that go before all others, with their keys.
    promoted: Vec<(i64, NodeId)>,
}

impl Waiting {
    /// `overtakes` says that the node subsumes one that has been visited.
    #[inline]
    pub fn push(&mut self, order: &Order, key: i64, node: NodeId, overtakes: bool) {
        match order {
            // Its successors will subsume the other's, which had better happen before those are visited.
            Order::Progress if overtakes => self.promoted.push((key, node)),
            Order::Towards(_, seed) if *seed > 0 => {
                self.heap.push(Reverse((
                    key,
                    (FxBuildHasher.hash_one((seed, node.index())) >> 8) as u32,
                    node,
                )));
            }
            _ => self.heap.push(Reverse((key, 0, node))),
        }
    }

    pub fn pop(&mut self) -> Option<(i64, NodeId)> {
        self.promoted.pop().or_else(|| self.heap.pop().map(|Reverse((key, _, node))| (key, node)))
    }

    pub fn is_empty(&self) -> bool {
        self.promoted.is_empty() && self.heap.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.heap.as_slice()) + size_of_val(&self.promoted[..])
    }
}
