//! Looks depth first for a maximal run on which a formula always holds: one that loops, waits forever or ends.
//!
//! Subsumption is sound here in two directions. Nothing is to be found below a zone within a closed one.
//! And a zone that includes one on the stack closes a loop, since the way between them can be taken again.

use super::store::{Origin, Scan, Status, Store};
use super::{Context, NodeId, Path, Stop, ZoneGraph};
use crate::abstraction::Abstraction;
use crate::program::Test;
use crate::zone::Entry;

/// A run from the state that a search was started in.
#[derive(Clone, Debug)]
pub(crate) struct MaximalRun {
    pub path: Path,
    /// How many of the moves come before the loop, if the rest are one.
    pub stem: Option<usize>,
}

/// What it has closed stays closed from one start to the next.
pub(crate) struct Liveness<'a, E> {
    pub graph: ZoneGraph<'a, E>,
    walk: Walk<'a, E>,
}

struct Walk<'a, E> {
    keep: &'a Test,
    store: Store<'a, E>,
    /// Nodes to visit. A visited one stays until all above it are gone.
    stack: Vec<NodeId>,
    found: Option<MaximalRun>,
}

impl<'a, E: Entry> Liveness<'a, E> {
    pub fn new(context: &'a Context<'a>, abstraction: &'a Abstraction, keep: &'a Test) -> Self {
        let graph = ZoneGraph::new(context, abstraction);
        Self { walk: Walk { keep, store: Store::new(&graph), stack: Vec::new(), found: None }, graph }
    }

    pub fn search_from_the_start(&mut self) -> Result<Option<MaximalRun>, Stop> {
        self.graph
            .initial_states(|graph, number| self.walk.offer(graph, Origin { parent: None, via: number }))?;
        self.run()
    }

    /// Starts wherever `trigger` holds in the source of the graph.
    pub fn search_from_source(&mut self, trigger: &Test) -> Result<Option<MaximalRun>, Stop> {
        for piece in self.graph.cases(trigger)? {
            if self.graph.branch(&piece)? {
                self.walk.offer(&mut self.graph, Origin { parent: None, via: 0 })?;
            }
        }
        self.run()
    }

    fn run(&mut self) -> Result<Option<MaximalRun>, Stop> {
        while let Some(&node) = self.walk.stack.last()
            && self.walk.found.is_none()
        {
            let status = &mut self.walk.store.status[node.index()];
            if *status == Status::Waiting {
                self.visit(node).map_err(|stop| stop.after(|| self.walk.store.path(node)))?;
            } else {
                *status = Status::Closed;
                self.walk.stack.pop();
            }
        }
        Ok(self.walk.found.take())
    }

    fn visit(&mut self, node: NodeId) -> Result<(), Stop> {
        let Self { graph, walk } = self;
        walk.store.visit(node);
        walk.store.load(node, graph);
        walk.store.other_bytes = size_of_val(&walk.stack[..]);
        if graph.machine.final_valuations(walk.keep, &graph.source.valuations())?.is_some() {
            walk.found = Some(MaximalRun { path: walk.store.path(node), stem: None });
            return Ok(());
        }
        let origin = |via| Origin { parent: Some(node), via };
        graph.successors(false, |_| true, |graph, step| walk.offer(graph, origin(step.fingerprint())))
    }
}

impl<E: Entry> Walk<'_, E> {
    fn offer(&mut self, graph: &mut ZoneGraph<'_, E>, origin: Origin) -> Result<(), Stop> {
        let Self { keep, store, stack, found } = self;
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
                    (None, _) => stack.push(store.add(discrete, &memory.packed, signature, origin)),
                    (Some(start), Some(parent)) if store.status[start.index()] == Status::Visited => {
                        let mut path = store.path(parent);
                        path.moves.push(origin.via);
                        found.get_or_insert(MaximalRun { path, stem: Some(store.path(start).moves.len()) });
                    }
                    (Some(_), _) => {}
                }
                Ok(())
            })
        })
    }
}
