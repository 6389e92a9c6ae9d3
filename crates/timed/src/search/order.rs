//! Which waiting node is visited next.
//!
//! A search that subsumes zones wastes work whenever it visits a small zone before a larger one arrives.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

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
    /// By key, the oldest first. None is empty.
    queues: BTreeMap<i64, VecDeque<NodeId>>,
    queued: usize,
    /// Nodes that go before all others, with their keys.
    promoted: Vec<(i64, NodeId)>,
}

impl Waiting {
    /// `overtakes` says that the node subsumes one that has been visited.
    #[inline]
    pub fn push(&mut self, order: &Order, key: i64, node: NodeId, overtakes: bool) {
        // Its successors will subsume the other's, which had better happen before those are visited.
        if overtakes && matches!(order, Order::Progress) {
            return self.promoted.push((key, node));
        }
        let queue = self.queues.entry(key).or_default();
        queue.push_back(node);
        self.queued += 1;
        if let Order::Towards(_, seed @ 1..) = order {
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, node));
            queue.swap(queue.len() - 1, (hash % queue.len() as u64) as usize);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(i64, NodeId)> {
        self.promoted.pop().or_else(|| {
            let mut least = self.queues.first_entry()?;
            let next = (*least.key(), least.get_mut().pop_front()?);
            if least.get().is_empty() {
                least.remove();
            }
            self.queued -= 1;
            Some(next)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.promoted.is_empty() && self.queues.is_empty()
    }

    pub fn bytes(&self) -> usize {
        2 * self.queued * size_of::<NodeId>()
            + self.queues.len() * 2 * size_of::<VecDeque<NodeId>>()
            + size_of_val(&self.promoted[..])
    }
}
