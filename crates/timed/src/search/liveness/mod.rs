//! Looks depth first for a maximal run on which a formula always holds: one that loops, waits forever or ends.
//!
//! Subsumption is sound here in two directions. Nothing is to be found below a zone within a closed one.
//! And a zone that includes one on the stack closes a loop, since the way between them can be taken again.
//!
//! Both hold for mere simulation, and only a run that ends needs bisimilar valuations. So a formula without clocks
//! can be tried on the coarse graph, which is given up at the first discrete state that may hold a deadlock.

mod cycles;
mod lasso;
mod links;
mod skeleton;
mod states;
mod walk;

pub(crate) use skeleton::Skeleton;
pub(crate) use states::States;
pub(crate) use walk::Preference;

use self::walk::{Find, Walk};
use super::store::{Origin, Status};
use super::{Context, NodeId, Path, Stop, ZoneGraph};
use crate::Ending;
use crate::abstraction::{Abstraction, Precision};
use crate::model::Query;
use crate::program::{FaultKind, Test};
use crate::symmetry::Symmetry;
use crate::zone::Entry;

/// A visit costs about as much as to compare each successor with so many zones.
const ZONES_PER_VISIT: usize = 8;

/// The maximal runs that decide a query.
pub(crate) struct Sought<'a> {
    pub query: &'a Query,
    /// They start in any reachable state in which this holds, or else initially.
    pub trigger: Option<Test>,
    /// What holds all along them, and whether it is convex.
    pub keep: Test,
    pub convex: bool,
}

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
    /// The visits so far, where one that has to scan many zones counts as several.
    pub effort: u64,
}

impl<'a, E: Entry> Liveness<'a, E> {
    pub fn new(
        context: &'a Context<'a>,
        abstraction: &'a Abstraction,
        keep: &'a Test,
        preference: Preference,
    ) -> Self {
        let graph = ZoneGraph::new(context, abstraction);
        Self { walk: Walk::new(&graph, keep, preference), graph, effort: 0 }
    }

    /// Stores only representatives from now on, if the network and the query allow. The nodes so far stay valid.
    pub fn take_up_symmetry(&mut self, query: &Query) {
        self.walk.reduce(Symmetry::new(self.graph.context.program, self.graph.abstraction, &[query]));
    }

    /// The nodes that have been stored.
    pub fn stored(&self) -> usize {
        self.walk.store.len()
    }

    /// Whether all that it was started in has been searched.
    pub fn is_idle(&self) -> bool {
        self.walk.stack.is_empty()
    }

    pub fn start_initially(&mut self) -> Result<(), Stop> {
        let origin = |via| Origin { parent: None, via };
        self.graph.initial_states(|graph, number| self.walk.offer(graph, origin(number), 0, None))
    }

    /// Starts wherever `trigger` holds in the source of the graph.
    pub fn start_in_source(&mut self, trigger: &Test, skeleton: Option<&Skeleton<'_>>) -> Result<(), Stop> {
        let mark = self.graph.machine.memory.mark();
        for piece in self.graph.cases(trigger)? {
            if self.graph.branch(&piece)? {
                self.walk
                    .offer(&mut self.graph, Origin { parent: None, via: 0 }, 0, skeleton)
                    .map_err(|stop| self.placed(stop))?;
            }
            self.graph.machine.memory.undo(mark);
        }
        Ok(())
    }

    /// Visits or closes the node on top of the stack. It keeps to what `skeleton` leaves.
    pub fn step(&mut self, skeleton: Option<&Skeleton<'_>>) -> Result<Option<MaximalRun>, Stop> {
        let Some(&(_, node)) = self.walk.stack.last() else { return Ok(None) };
        let status = &mut self.walk.store.status[node.index()];
        if *status == Status::Waiting {
            self.visit(node, skeleton)
                .map_err(|stop| self.placed(stop).after(|| self.walk.store.path(node)))?;
        } else {
            *status = Status::Closed;
            self.walk.stack.pop();
        }
        Ok(self.walk.found.take().map(|find| self.walk.run_to(&find, &mut self.graph)).transpose()?)
    }

    fn placed(&self, stop: Stop) -> Stop {
        let is_error = matches!(&stop, Stop::Fault(fault, _) if fault.kind == FaultKind::Error);
        if is_error && self.walk.symmetry.is_some() { Stop::Turned } else { stop }
    }

    fn visit(&mut self, node: NodeId, skeleton: Option<&Skeleton<'_>>) -> Result<(), Stop> {
        let Self { graph, walk, effort } = self;
        walk.store.visit(node);
        walk.store.load(node, graph);
        walk.weigh();
        *effort += (1 + walk.store.len() / walk.store.discrete_states() / ZONES_PER_VISIT) as u64;
        // The node may be older than the skeleton.
        if skeleton
            .is_some_and(|skeleton| skeleton.distance(&mut graph.machine.memory, &mut walk.sorter).is_none())
        {
            return Ok(());
        }
        if ends(graph, walk.keep)? {
            walk.found = Some(Find { last: node, closing: None });
            return Ok(());
        }
        walk.expand(graph, node, skeleton)
    }
}

/// Whether a run that keeps a formula can stop taking transitions in the source of `graph`.
pub(crate) fn ends<E: Entry>(graph: &mut ZoneGraph<'_, E>, keep: &Test) -> Result<bool, Stop> {
    let ZoneGraph { machine, source, stay, abstraction, .. } = graph;
    if abstraction.precision == Precision::Bisimulation {
        return Ok(machine.final_valuations(keep, &source.valuations())?.is_some());
    }
    machine.settle(stay)?;
    match machine.possible_ending(keep, stay) {
        Ok(None) => Ok(false),
        Ok(Some(Ending::WaitsForever)) => Ok(true),
        _ => Err(Stop::TooCoarse),
    }
}
