//! Visits the reachable symbolic states, leaving out each that a stored one subsumes.
//!
//! A search starts plain, since most are over before an analysis of the model would be. One that goes on takes up
//! the reductions that the model and the queries allow, and starts again if they change how states are stored.

use super::batch::Batch;
use super::explorer::{Explorer, Strategy};
use super::frontier::Frontier;
use super::harvest::Interest;
use super::store::{Hint, Status};
use super::{Context, NodeId, Order, Path, Purpose, Stop, ZoneGraph};
use crate::abstraction::Abstraction;
use crate::semantics::Machine;
use crate::symmetry::{Sorter, Symmetry};
use crate::zone::Entry;

/// Waiting nodes are taken in batches, for threads to share. The later in a search, the less the order suffers.
const VISITS_PER_BATCHED_NODE: u64 = 16;
const LARGEST_BATCH: u64 = 8192;

pub(crate) struct Search<'a, E> {
    /// Rests on the node that [`Self::next`] returned last.
    pub graph: ZoneGraph<'a, E>,
    explorer: Explorer<'a, E>,
    strategy: Strategy<'a>,
    frontier: Frontier<'a, E>,
    /// The node that `graph` rests on, with its key and its local zone.
    current: Option<(i64, NodeId)>,
    local: Vec<E>,
    batch: Batch<E>,
    /// Without one, no reductions are taken up.
    purpose: Option<Purpose<'a>>,
    /// With how many nodes the model is analysed for them, and whether that has been done for this purpose.
    analysis_due: usize,
    analysed: bool,
    /// The first node in local time.
    first_local: usize,
}

impl<'a, E: Entry> Search<'a, E> {
    pub fn start(
        context: &'a Context<'a>,
        abstraction: &'a Abstraction,
        order: Order,
        purpose: Option<Purpose<'a>>,
    ) -> Result<Self, Stop> {
        let graph = ZoneGraph::new(context, abstraction);
        // A probe follows few orders of the moves, and in local time each stands for many.
        let is_local = matches!(order, Order::Towards(_, round) if round % 2 == 0)
            && context.on.local_time
            && abstraction.allows_local_time;
        let timelines = is_local.then(|| context.timelines()).flatten();
        let strategy = Strategy { order, timelines, symmetry: None, stubborn: None };
        let mut search = Self {
            explorer: Explorer::new(&graph, &strategy),
            frontier: Frontier::new(&graph),
            graph,
            strategy,
            current: None,
            local: Vec::new(),
            batch: Batch::default(),
            purpose,
            analysis_due: context.patience(),
            analysed: false,
            first_local: if timelines.is_some() { 0 } else { usize::MAX },
        };
        search.restart()?;
        Ok(search)
    }

    /// Says that some queries have been answered, which may allow more reductions.
    pub fn narrow(&mut self, purpose: Purpose<'a>) {
        (self.purpose, self.analysed) = (Some(purpose), false);
    }

    /// Expands the node that was returned last, and moves to the next one.
    ///
    /// It may pass over nodes for which there is no `interest`, but not over the one that makes `pause` visits.
    pub fn next(&mut self, interest: Interest<'_, E>, pause: u64) -> Result<Option<NodeId>, Stop> {
        if let Some((key, node)) = self.current.take() {
            let Self { graph, explorer, strategy, frontier, local, .. } = self;
            let expanded = explorer.expand(graph, strategy, (key, local), |state| {
                frontier.offer(&strategy.order, Some(node), state, Hint::default())
            });
            expanded.map_err(|stop| stop.after(|| self.path(node)))?;
        }
        while !self.batch.is_done() || self.next_batch()? {
            let Self { graph, strategy, frontier, batch, .. } = self;
            if batch.is_shared() && graph.context.budget.threads() > 1 {
                batch.advance(graph, (frontier, strategy), interest, pause)?;
            }
            if let Some((key, node)) = batch.pop()
                && frontier.store.status[node.index()] == Status::Waiting
            {
                frontier.locals.get(node).clone_into(&mut self.local);
                frontier.visit(node);
                frontier.store.load(node, graph);
                self.current = Some((key, node));
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// Returns whether any node is left.
    fn next_batch(&mut self) -> Result<bool, Stop> {
        if self.frontier.store.len() >= self.analysis_due
            && !self.frontier.waiting.is_empty()
            && self.reduce()
        {
            self.restart()?;
        }
        self.frontier.weigh();
        let batches = matches!(self.strategy.order, Order::Progress | Order::Breadth)
            && self.graph.context.on.batches_after.is_some_and(|visits| self.visited() >= visits);
        let size =
            if batches { (self.visited() / VISITS_PER_BATCHED_NODE).clamp(2, LARGEST_BATCH) } else { 1 };
        let Frontier { store, waiting, .. } = &mut self.frontier;
        let nodes = std::iter::from_fn(|| waiting.pop())
            .filter(|(_, node)| store.status[node.index()] == Status::Waiting);
        self.batch.refill(nodes, size as usize);
        Ok(!self.batch.is_done())
    }

    /// Takes up the reductions that have become worthwhile. Returns whether the search must start again.
    fn reduce(&mut self) -> bool {
        let Some(purpose) = &self.purpose else { return false };
        let (ZoneGraph { context, abstraction, .. }, strategy) = (&self.graph, &mut self.strategy);
        let (on, store, mut changed) = (context.on, &self.frontier.store, false);
        // Local time pays where a discrete state gets a zone for each order in which it is reached.
        let is_fragmented = 4 * self.frontier.lasting > 5 * store.discrete_states() || on.patience == 0;
        if on.local_time
            && strategy.timelines.is_none()
            && is_fragmented
            && abstraction.allows_local_time
            && purpose.ends_in_states()
        {
            strategy.timelines = context.timelines();
            if strategy.timelines.is_some() {
                (self.first_local, changed) = (store.len(), true);
            }
        }
        if !self.analysed {
            self.analysed = true;
            // Breadth first is for shortest runs, and the reduction puts in moves that they do not need.
            if on.partial_order && !matches!(strategy.order, Order::Breadth) {
                strategy.stubborn = purpose.stubborn(context.program);
            }
            if on.symmetry && strategy.symmetry.is_none() {
                let symmetry = Symmetry::new(context.program, abstraction, &purpose.queries);
                strategy.symmetry = symmetry.filter(|symmetry| symmetry.is_exact || !purpose.counts);
                changed |= strategy.symmetry.is_some();
            }
        }
        self.analysis_due = store.len() + store.len() / 4;
        changed
    }

    fn restart(&mut self) -> Result<(), Stop> {
        self.frontier.forget();
        self.graph.machine = Machine::new(self.graph.context.program);
        self.explorer = Explorer::new(&self.graph, &self.strategy);
        let Self { graph, explorer, strategy, frontier, .. } = self;
        explorer.roots(graph, strategy, |state| frontier.offer(&strategy.order, None, state, Hint::default()))
    }

    pub fn visited(&self) -> u64 {
        self.frontier.visited
    }

    /// The nodes that have been stored.
    pub fn stored(&self) -> u64 {
        self.frontier.store.len() as u64
    }

    /// The key under which the last node waited.
    pub fn key(&self) -> i64 {
        self.current.map_or(0, |(key, _)| key)
    }

    pub fn path(&self, node: NodeId) -> Path {
        let straightened = self.strategy.symmetry.as_ref().map(|symmetry| {
            let graph = ZoneGraph::new(self.graph.context, self.graph.abstraction);
            self.frontier.straightened(node, symmetry, graph).expect("the search has come this way")
        });
        let path = straightened.unwrap_or_else(|| self.frontier.store.path(node));
        Path { in_local_time: node.index() >= self.first_local, ..path }
    }

    /// Makes a node the source of another cursor.
    pub fn load(&self, node: NodeId, graph: &mut ZoneGraph<'_, E>) {
        self.frontier.store.load(node, graph);
    }

    /// Those that have been found, if their number fits.
    pub fn discrete_states(&self) -> Option<i64> {
        let store = &self.frontier.store;
        let Some(symmetry) = &self.strategy.symmetry else { return Some(store.discrete_states() as i64) };
        let (mut memory, mut sorter) = (self.graph.machine.memory.clone(), Sorter::default());
        let meta = memory.packed[memory.program.layout.key_words..].to_vec();
        store.keys().try_fold(0_i64, |sum, key| {
            memory.load(key, &meta);
            sum.checked_add(sorter.orbit(symmetry, &memory.cells)?.try_into().ok()?)
        })
    }
}
