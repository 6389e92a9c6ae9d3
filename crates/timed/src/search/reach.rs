//! Visits the reachable symbolic states, leaving out each that a stored one subsumes.

use super::order::Waiting;
use super::store::{Origin, Scan, Status, Store};
use super::{Context, NodeId, Order, Path, Stop, ZoneGraph};
use crate::abstraction::Abstraction;
use crate::program::ArcId;
use crate::zone::Entry;

pub(crate) struct Search<'a, E> {
    /// Rests on the node that [`Self::next`] returned last.
    pub graph: ZoneGraph<'a, E>,
    frontier: Frontier<'a, E>,
    /// That node, with its key.
    current: Option<(i64, NodeId)>,
    pub visited: u64,
}

struct Frontier<'a, E> {
    store: Store<'a, E>,
    waiting: Waiting,
    order: Order,
}

impl<'a, E: Entry> Search<'a, E> {
    pub fn start(context: &'a Context<'a>, abstraction: &'a Abstraction, order: Order) -> Result<Self, Stop> {
        let mut graph = ZoneGraph::new(context, abstraction);
        let mut frontier = Frontier { store: Store::new(&graph), waiting: Waiting::default(), order };
        graph.initial_states(|graph, number| {
            if graph.elapse()? {
                frontier.offer(graph, Origin { parent: None, via: number }, 0, &[])
            } else {
                Ok(())
            }
        })?;
        Ok(Self { graph, frontier, current: None, visited: 0 })
    }

    /// Expands the node that was returned last, and moves to the next one.
    pub fn next(&mut self) -> Result<Option<NodeId>, Stop> {
        let Self { graph, frontier, .. } = self;
        if let Some((key, node)) = self.current.take() {
            let expanded = graph.successors(
                true,
                |_| true,
                |graph, step| {
                    frontier.offer(
                        graph,
                        Origin { parent: Some(node), via: step.fingerprint() },
                        key,
                        step.arcs,
                    )
                },
            );
            expanded.map_err(|stop| stop.after(|| frontier.store.path(node)))?;
            frontier.store.other_bytes = frontier.waiting.bytes();
        }
        while let Some((key, node)) = frontier.waiting.pop() {
            if frontier.store.status[node.index()] == Status::Waiting {
                frontier.store.visit(node, graph);
                self.current = Some((key, node));
                self.visited += 1;
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// The key under which the last node waited.
    pub fn key(&self) -> i64 {
        self.current.map_or(0, |(key, _)| key)
    }

    pub fn path(&self, node: NodeId) -> Path {
        self.frontier.store.path(node)
    }

    /// Makes a node the source of another cursor.
    pub fn load(&self, node: NodeId, graph: &mut ZoneGraph<'_, E>) {
        self.frontier.store.load(node, graph);
    }

    pub fn discrete_states(&self) -> u64 {
        self.frontier.store.discrete_states() as u64
    }
}

impl<E: Entry> Frontier<'_, E> {
    /// Stores the target of `graph` unless it is subsumed, and drops what it subsumes.
    #[inline]
    fn offer(
        &mut self,
        graph: &mut ZoneGraph<'_, E>,
        origin: Origin,
        parent_key: i64,
        arcs: &[ArcId],
    ) -> Result<(), Stop> {
        let Self { store, waiting, order } = self;
        let key = order.key(parent_key, arcs, graph);
        let discrete = store.discrete(&graph.machine.memory);
        graph.signatures(|memory, signature| {
            let mut overtakes = false;
            let subsumer = store.scan(discrete, signature, |inclusion, status| {
                if inclusion.subset {
                    return Scan::Stop;
                }
                overtakes |= *status == Status::Visited;
                // A waiting node may be nearer to the start, and so on a shortest path.
                if !matches!(order, Order::Breadth) {
                    *status = Status::Closed;
                }
                Scan::Unlink
            })?;
            if subsumer.is_none() {
                waiting.push(order, key, store.add(discrete, memory, signature, origin), overtakes);
            }
            Ok(())
        })
    }
}
