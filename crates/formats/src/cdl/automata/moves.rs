//! How each edge moves each thread, and which of those moves a role has to follow.

use flowproof_index::{Id, IdVec};
use hashbrown::HashSet;

use crate::cdl::flow::{EdgeId, Flow, NodeId, Origin, RegionId, ThreadId};
use crate::cdl::tree::{Choreography, RoleId};
use crate::cdl::{Result, too_large};

/// The most edges that the automata may have together.
pub const MAX_EDGES: usize = 1_000_000;

pub struct Moves {
    /// From each node, the edges that take its thread away, and where to.
    pub from: IdVec<NodeId, Vec<(EdgeId, NodeId)>>,
    /// How many moves lead to each node.
    pub ways_in: IdVec<NodeId, usize>,
    /// For each edge, the threads that it moves, and whether they are under way after it.
    pub threads: IdVec<EdgeId, Vec<(ThreadId, bool)>>,
}

/// A thread as one role sees it.
pub struct View {
    pub thread: ThreadId,
    pub role: RoleId,
    pub followed: HashSet<EdgeId>,
}

pub fn refusal(tree: &Choreography) -> crate::ReadError {
    too_large(&tree.elements[Id::from_index(0)], format!("the automata need more than {MAX_EDGES} edges"))
}

impl Moves {
    pub fn new(tree: &Choreography, flow: &Flow) -> Result<Self> {
        let mut inside: IdVec<RegionId, Vec<NodeId>> = IdVec::filled(flow.regions.len(), Vec::new());
        for (id, node) in flow.nodes.entries() {
            flow.around(node.region).for_each(|region| inside[region].push(id));
        }
        let mut moves = Self {
            from: IdVec::filled(flow.nodes.len(), Vec::new()),
            ways_in: IdVec::filled(flow.nodes.len(), 0),
            threads: IdVec::new(),
        };
        let mut total = 0;
        for (id, edge) in flow.edges.entries() {
            let (own, thread_of) = (flow.thread_of(edge.from), |node: NodeId| flow.nodes[node].thread);
            let end_of = |node| flow.threads[thread_of(node)].end;
            let mut sources = match edge.from {
                Origin::Node(node) => vec![node],
                Origin::Region(region, _) => {
                    inside[region].iter().copied().filter(|&it| thread_of(it) == own).collect()
                }
            };
            let cancelled = flow.cancelled(edge).into_iter().flat_map(|region| &inside[region]);
            sources.extend(cancelled.filter(|&&node| thread_of(node) != own && node != end_of(node)));
            let target = |node| if thread_of(node) == thread_of(edge.to) { edge.to } else { end_of(node) };
            let started =
                edge.gives.iter().map(|&node| (end_of(node), node)).filter(|(end, node)| end != node);
            let mut threads = Vec::new();
            for (from, to) in sources.into_iter().map(|node| (node, target(node))).chain(started) {
                moves.from[from].push((id, to));
                moves.ways_in[to] += 1;
                if from == end_of(from) || to == end_of(to) {
                    threads.push((thread_of(to), to != end_of(to)));
                }
                total += 1;
            }
            threads.sort_unstable();
            threads.dedup();
            moves.threads.push(threads);
            if total > MAX_EDGES {
                return Err(refusal(tree));
            }
        }
        Ok(moves)
    }

    /// The edges that `role` can take when the thread of `node` is there.
    pub fn turns(&self, flow: &Flow, node: NodeId, role: RoleId) -> Vec<EdgeId> {
        let is_own = |&id: &EdgeId| {
            flow.edges[id].role == role && flow.thread_of(flow.edges[id].from) == flow.nodes[node].thread
        };
        self.from[node].iter().map(|&(edge, _)| edge).filter(is_own).collect()
    }

    /// The main thread as every role sees it, and the others as those see them who take part.
    pub fn views(&self, tree: &Choreography, flow: &Flow) -> Vec<View> {
        let mut pairs: Vec<_> = tree.roles.ids().map(|role| (flow.main(), role)).collect();
        for edge in flow.edges.iter() {
            pairs.extend(
                [edge.role].into_iter().chain(edge.partner).map(|role| (flow.thread_of(edge.from), role)),
            );
        }
        pairs.sort_unstable();
        pairs.dedup();
        let mut nodes = IdVec::filled(flow.threads.len(), Vec::new());
        flow.nodes.entries().for_each(|(id, node)| nodes[node.thread].push(id));
        pairs.into_iter().map(|(thread, role)| self.view(flow, (thread, &nodes[thread]), role)).collect()
    }

    /// A role follows its own edges and messages, the end, and whatever changes what it can do.
    fn view(&self, flow: &Flow, (thread, nodes): (ThreadId, &[NodeId]), role: RoleId) -> View {
        let mut view = View { thread, role, followed: HashSet::new() };
        let turns: hashbrown::HashMap<_, _> =
            nodes.iter().map(|&node| (node, self.turns(flow, node, role))).collect();
        let moves =
            || nodes.iter().flat_map(|&from| self.from[from].iter().map(move |&(edge, to)| (from, edge, to)));
        for (from, id, to) in moves() {
            let is_last = to == flow.failed || to == flow.threads[flow.main()].end;
            if is_last || view.takes_part(flow, id) || turns[&from] != turns[&to] {
                view.followed.insert(id);
            }
        }
        // A role that sleeps through many choices must be ready for all that may follow: a square number of edges.
        let targets: HashSet<_> =
            moves().filter(|(_, id, _)| view.followed.contains(id)).map(|(.., to)| to).collect();
        let (mut spent, allowed) = (0, 1000 + 8 * moves().count());
        if targets.into_iter().any(|node| {
            spent += self.next(&view, node).1;
            spent > allowed
        }) {
            view.followed = moves().map(|(_, id, _)| id).collect();
        }
        view
    }

    /// The first moves after `node` that `view` follows, and how many moves it took to find them.
    pub fn next(&self, view: &View, node: NodeId) -> (Vec<(EdgeId, NodeId)>, usize) {
        let (mut found, mut seen, mut pending, mut work) =
            (Vec::new(), HashSet::<_>::from_iter([node]), vec![node], 0);
        while let Some(node) = pending.pop() {
            for &(edge, to) in &self.from[node] {
                work += 1;
                if view.followed.contains(&edge) {
                    found.push((edge, to));
                } else if seen.insert(to) {
                    pending.push(to);
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        (found, work)
    }
}

impl View {
    /// Whether it is this automaton that takes `edge`.
    pub fn owns(&self, flow: &Flow, edge: EdgeId) -> bool {
        flow.thread_of(flow.edges[edge].from) == self.thread && flow.edges[edge].role == self.role
    }

    /// Whether it takes `edge` or is its other side.
    pub fn takes_part(&self, flow: &Flow, id: EdgeId) -> bool {
        let edge = &flow.edges[id];
        flow.thread_of(edge.from) == self.thread
            && (edge.role == self.role || edge.partner == Some(self.role))
    }
}
