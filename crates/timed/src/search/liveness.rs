//! Looks depth first for a maximal run on which a formula always holds: one that loops, waits forever or ends.
//!
//! Subsumption is sound here in two directions. Nothing is to be found below a zone within a closed one.
//! And a zone that includes one on the stack closes a loop, since the way between them can be taken again.
//!
//! Both hold for mere simulation, and only a run that ends needs bisimilar valuations. So a formula without clocks
//! can be tried on the coarse graph, which is given up at the first discrete state that may hold a deadlock.

use super::store::{Origin, Scan, Status, Store};
use super::{Context, NodeId, Path, Stop, ZoneGraph};
use crate::Ending;
use crate::abstraction::{Abstraction, Precision};
use crate::program::Test;
use crate::zone::{Entry, Polyhedron};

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
        if ends(graph, walk.keep)? {
            walk.found = Some(MaximalRun { path: walk.store.path(node), stem: None });
            return Ok(());
        }
        let origin = |via| Origin { parent: Some(node), via };
        graph.successors(false, |_| true, |graph, step| walk.offer(graph, origin(step.fingerprint())))
    }
}

/// Whether a run that keeps a formula can stop taking transitions in the source of `graph`.
fn ends<E: Entry>(graph: &mut ZoneGraph<'_, E>, keep: &Test) -> Result<bool, Stop> {
    let ZoneGraph { machine, source, stay, abstraction, .. } = graph;
    if abstraction.precision == Precision::Bisimulation {
        return Ok(machine.final_valuations(keep, &source.valuations())?.is_some());
    }
    machine.settle(stay)?;
    match machine.final_valuations(keep, &Polyhedron(&stay.invariant)) {
        Ok(None) => Ok(false),
        Ok(Some((Ending::WaitsForever, _))) => Ok(true),
        _ => Err(Stop::TooCoarse),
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
