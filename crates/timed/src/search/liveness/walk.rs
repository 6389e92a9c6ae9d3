//! The stack and the store of the depth-first search, and how a successor gets there.

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::Skeleton;
use crate::program::Test;
use crate::search::store::{Origin, Scan, Status, Store};
use crate::search::turn::Turner;
use crate::search::{NodeId, Stop, ZoneGraph};
use crate::symmetry::{Sorter, Symmetry, Turn};
use crate::zone::{Entry, Framed};

/// Which successor is visited first, among those that a skeleton finds equally promising.
#[derive(Clone, Copy)]
pub(crate) enum Preference {
    /// The last that the network lists.
    Last,
    /// That of the first process in an order that the seed gives. To keep to the same processes closes loops soon.
    Processes(u64),
    /// The same among those with the fewest invariants, which leads to where a run can wait forever.
    Rest(u64),
}

impl Preference {
    fn rank(self, process: usize, invariants: usize) -> u64 {
        let draw = |seed| BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, process)) >> 48;
        match self {
            Self::Last => 0,
            Self::Processes(seed) => draw(seed),
            Self::Rest(seed) => (invariants as u64) << 16 | draw(seed),
        }
    }
}

/// The end of a maximal run among the nodes.
pub(super) struct Find {
    pub last: NodeId,
    pub closing: Option<Closing>,
}

/// The move that closes a loop.
pub(super) struct Closing {
    pub via: u32,
    /// From the representative back to the state after the move. Empty without symmetry.
    pub back: Vec<u16>,
    pub start: NodeId,
}

pub(super) struct Walk<'a, E> {
    pub keep: &'a Test,
    preference: Preference,
    pub store: Store<'a, E>,
    /// Nodes to visit, with their ranks. A visited one stays until all above it are gone.
    pub stack: Vec<(u64, NodeId)>,
    pub found: Option<Find>,
    pub symmetry: Option<Symmetry>,
    turner: Turner<E>,
    /// For looking into a skeleton.
    pub sorter: Sorter,
    /// For each node from `first_turned` on, the turn back to the state that it represents.
    backs: Vec<u16>,
    first_turned: usize,
}

impl<'a, E: Entry> Walk<'a, E> {
    pub fn new(graph: &ZoneGraph<'a, E>, keep: &'a Test, preference: Preference) -> Self {
        Self {
            keep,
            preference,
            store: Store::new(graph),
            stack: Vec::new(),
            found: None,
            symmetry: None,
            turner: Turner::new(graph),
            sorter: Sorter::default(),
            backs: Vec::new(),
            first_turned: 0,
        }
    }

    pub fn reduce(&mut self, symmetry: Option<Symmetry>) {
        (self.symmetry, self.first_turned) = (symmetry, self.store.len());
    }

    /// There is none for a node from before symmetry was taken up.
    pub fn back(&self, node: NodeId) -> Option<&Turn> {
        let instances = self.symmetry.as_ref()?.instances();
        Some(&self.backs[node.index().checked_sub(self.first_turned)? * instances..][..instances])
    }

    /// Tells the store what else the search keeps.
    pub fn weigh(&mut self) {
        self.store.other_bytes = size_of_val(&self.stack[..]) + size_of_val(&self.backs[..]);
    }

    /// Offers the successors of `node`, which is the source of `graph`.
    pub fn expand(
        &mut self,
        graph: &mut ZoneGraph<'_, E>,
        node: NodeId,
        skeleton: Option<&Skeleton<'_>>,
    ) -> Result<(), Stop> {
        let (program, height, moves) = (graph.context.program, self.stack.len(), graph.moves()?);
        if let Some(symmetry) = self.symmetry.as_ref().filter(|symmetry| symmetry.is_exact) {
            let Framed { frame, zone, .. } = &graph.source;
            self.turner.sorter.find_echoes(symmetry, &graph.machine.memory.cells, zone, frame);
        }
        graph.try_each(moves, |graph, step| {
            let processes = step.arcs.iter().map(|&arc| program.arc(arc).process);
            let is_echo =
                |symmetry: &Symmetry| symmetry.is_exact && self.turner.sorter.is_echo(symmetry, processes);
            if self.found.is_some()
                || self.symmetry.as_ref().is_some_and(is_echo)
                || !graph.take(step, false)?
            {
                return Ok(());
            }
            let rank = self.preference.rank(program.arc(step.arcs[0]).process, graph.stay.invariant.len());
            self.offer(graph, Origin { parent: Some(node), via: step.fingerprint() }, rank, skeleton)
        })?;
        self.stack[height..].sort_by_key(|&(rank, _)| Reverse(rank));
        Ok(())
    }

    /// Puts on the stack what the target of `graph` becomes by waiting, unless that is known or closes a loop.
    pub fn offer(
        &mut self,
        graph: &mut ZoneGraph<'_, E>,
        origin: Origin,
        mut rank: u64,
        skeleton: Option<&Skeleton<'_>>,
    ) -> Result<(), Stop> {
        let Self { keep, store, stack, found, symmetry, turner, sorter, backs, .. } = self;
        if let Some(skeleton) = skeleton {
            let Some(distance) = skeleton.distance(&mut graph.machine.memory, sorter) else { return Ok(()) };
            rank |= u64::from(distance) << 32;
        }
        if symmetry.as_ref().is_some_and(|symmetry| turner.turn(graph, symmetry)) {
            graph.machine.settle(&mut graph.stay)?;
        }
        let back = turner.sorter.back();
        graph.linger(keep, |graph, _| {
            let discrete = store.discrete(&graph.machine.memory.packed);
            graph.signatures(|memory, signature| {
                let known = store.scan(discrete, signature, |_, inclusion, status| match *status {
                    Status::Visited if inclusion.superset => Scan::Stop,
                    Status::Closed if inclusion.subset => Scan::Stop,
                    // The new node is visited first and stands in for it.
                    Status::Waiting if inclusion.superset => {
                        *status = Status::Closed;
                        Scan::Unlink
                    }
                    _ => Scan::Next,
                })?;
                match (known, origin.parent) {
                    (None, _) => {
                        stack.push((rank, store.add(discrete, &memory.packed, signature, origin)));
                        backs.extend_from_slice(back);
                    }
                    (Some(start), Some(last)) if store.status[start.index()] == Status::Visited => {
                        let closing = Some(Closing { via: origin.via, back: back.to_vec(), start });
                        found.get_or_insert(Find { last, closing });
                    }
                    (Some(_), _) => {}
                }
                Ok(())
            })
        })
    }
}
