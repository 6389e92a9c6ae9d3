//! The states that a search for reachable states has stored, and those of them that wait.

use super::explorer::Successor;
use super::order::Waiting;
use super::pool::Pool;
use super::store::{Hint, Origin, Scan, Status, Store};
use super::turn::turned;
use super::{NodeId, Order, Path, Stop, ZoneGraph};
use crate::model::LocationId;
use crate::semantics::Machine;
use crate::symmetry::Symmetry;
use crate::zone::Entry;

pub(super) struct Frontier<'a, E> {
    pub store: Store<'a, E>,
    pub waiting: Waiting,
    pub locals: Pool<E>,
    /// The turns of the last nodes, from when symmetry was taken up.
    turns: Vec<u16>,
    /// The nodes since the last start, but for those that were subsumed while they waited.
    pub lasting: usize,
    pub visited: u64,
}

impl<'a, E: Entry> Frontier<'a, E> {
    pub fn new(graph: &ZoneGraph<'a, E>) -> Self {
        Self {
            store: Store::new(graph),
            waiting: Waiting::default(),
            locals: Pool::default(),
            turns: Vec::new(),
            lasting: 0,
            visited: 0,
        }
    }

    /// Starts afresh, but the way to each old node can still be told.
    pub fn forget(&mut self) {
        self.store.unlink_all();
        (self.waiting, self.locals, self.lasting) = Default::default();
    }

    /// Tells the store what else the search keeps.
    pub fn weigh(&mut self) {
        self.store.other_bytes = self.waiting.bytes() + self.locals.bytes() + size_of_val(&self.turns[..]);
    }

    #[inline]
    pub fn visit(&mut self, node: NodeId) {
        self.store.visit(node);
        self.locals.remove(node);
        self.visited += 1;
    }

    /// Stores a state unless it is subsumed, and drops what it subsumes.
    #[inline]
    pub fn offer(
        &mut self,
        order: &Order,
        parent: Option<NodeId>,
        state: Successor<'_, E>,
        hint: Hint,
    ) -> Result<(), Stop> {
        let Self { store, locals, lasting, .. } = self;
        let (discrete, mut overtakes) =
            (hint.discrete.unwrap_or_else(|| store.discrete(state.packed)), false);
        let subsumer = store.scan_from(
            hint.unrelated_before,
            discrete,
            state.signature,
            |node, inclusion, status| {
                if inclusion.subset {
                    return Scan::Stop;
                }
                overtakes |= *status == Status::Visited;
                // A waiting node may be nearer to the start, and so on a shortest path.
                if !matches!(order, Order::Breadth) {
                    *lasting -= usize::from(*status == Status::Waiting);
                    *status = Status::Closed;
                    locals.remove(node);
                }
                Scan::Unlink
            },
        )?;
        if subsumer.is_none() {
            let signature = hint.signature.unwrap_or_else(|| store.intern(discrete, state.signature));
            let node = store.link(discrete, state.packed, signature, Origin { parent, via: state.via });
            self.waiting.push(order, state.key, node, overtakes);
            *lasting += 1;
            self.turns.extend_from_slice(state.turn);
            if !state.local.is_empty() {
                locals.insert(node, state.local, state.signature.shape.1);
            }
        }
        Ok(())
    }

    /// The way to a node, on which each state was turned into its representative, as a way without turns.
    ///
    /// It ends in the node itself, so it starts in the initial state as all the turns together leave it.
    pub fn straightened(
        &self,
        node: NodeId,
        symmetry: &Symmetry,
        mut graph: ZoneGraph<'_, E>,
    ) -> Option<Path> {
        let (program, instances) = (graph.context.program, symmetry.instances());
        let mut first_turned = self.store.len() - self.turns.len() / instances;
        let mut path = self.store.path(node);
        if node.index() < first_turned {
            return Some(path);
        }
        first_turned *= instances;
        let (mut child, mut turn) = (node, (0..instances as u16).collect::<Vec<_>>());
        self.store.load(node, &mut graph);
        for mark in path.moves.iter_mut().rev() {
            let own = &self.turns[child.index() * instances - first_turned..][..instances];
            turn = own.iter().map(|&instance| turn[usize::from(instance)]).collect();
            child = self.store.parent(child)?;
            self.store.load(child, &mut graph);
            let moves = graph.moves().ok()?;
            let step = moves.iter().find(|step| step.fingerprint() == *mark)?;
            *mark = turned(step, program, symmetry, &turn);
        }
        let mut locations = vec![LocationId::new(0); program.sites.len()];
        for (process, &at) in graph.machine.memory.cells[..locations.len()].iter().enumerate() {
            locations[symmetry.cell(process, &turn)] = LocationId::new(at as usize);
        }
        Some(Path { start: Machine::start_number(program.network, &locations)?, ..path })
    }
}
