//! The symbolic states that a search has found. Each discrete state and each signature is stored once.

use flowproof_budget::Exhausted;
use hashbrown::HashTable;

use super::signatures::{SignatureId, Signatures};
use super::{Context, ZoneGraph};
use crate::zone::{Chunk, Entry, Inclusion, Signed, compare};

/// Chunks of signatures that are handled between two looks at the budget.
const POLL_INTERVAL: usize = 1 << 13;

const NONE: u32 = u32::MAX;
/// Heads the list of a discrete state in which no node has been linked.
const UNUSED: u32 = NONE - 1;

/// A symbolic state, numbered in the order of discovery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A discrete state, by where its record starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DiscreteId(u32);

/// How a node was reached: by the move with a fingerprint from a parent, or as the root with a number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub parent: Option<NodeId>,
    pub via: u32,
}

/// The number of an initial state, and the fingerprints of the moves from there.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub start: u32,
    pub moves: Vec<u32>,
    /// If so, moves that commute may have to change places before this is a run.
    pub in_local_time: bool,
}

/// How far a search has got with a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Waiting,
    Visited,
    /// Nothing is left to learn from it.
    Closed,
}

/// What a scan of a discrete state's nodes does after one of them.
pub(super) enum Scan {
    Next,
    Unlink,
    Stop,
}

/// What a look at the store has found out about a state that is yet to be offered.
#[derive(Clone, Copy, Default)]
pub(super) struct Hint {
    pub discrete: Option<DiscreteId>,
    pub signature: Option<SignatureId>,
    /// No node with a lesser number subsumes it or is subsumed by it.
    pub unrelated_before: u32,
}

#[derive(Clone, Copy)]
struct Node {
    signature: SignatureId,
    /// The next node in its discrete state's list.
    next: u32,
    discrete: DiscreteId,
    parent: u32,
    via: u32,
}

pub(super) struct Store<'a, E> {
    context: &'a Context<'a>,
    level: fearless_simd::Level,
    /// For each discrete state the first of its linked nodes, and then its key.
    records: Vec<u32>,
    by_key: HashTable<u32>,
    /// Those that are not [`UNUSED`].
    discrete_states: usize,
    signatures: Signatures<E>,
    scratch: Vec<Chunk<E>>,
    nodes: Vec<Node>,
    pub status: Vec<Status>,
    metas: Vec<u32>,
    /// Bytes that the search keeps beside the store.
    pub other_bytes: usize,
    reported_bytes: usize,
    unreported_visits: u64,
    work: usize,
}

impl<'a, E: Entry> Store<'a, E> {
    pub fn new(graph: &ZoneGraph<'a, E>) -> Self {
        Self {
            context: graph.context,
            level: graph.level,
            records: Vec::new(),
            by_key: HashTable::new(),
            discrete_states: 0,
            signatures: Signatures::new(),
            scratch: Vec::new(),
            nodes: Vec::new(),
            status: Vec::new(),
            metas: Vec::new(),
            other_bytes: 0,
            reported_bytes: 0,
            unreported_visits: 0,
            work: 0,
        }
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn discrete_states(&self) -> usize {
        self.discrete_states
    }

    fn key_words(&self) -> usize {
        self.context.program.layout.key_words
    }

    /// The keys of the discrete states.
    pub fn keys(&self) -> impl Iterator<Item = &[u32]> {
        let records = self.records.chunks_exact(1 + self.key_words());
        records.filter(|record| record[0] != UNUSED).map(|record| &record[1..])
    }

    /// Hides all nodes from later scans.
    pub fn unlink_all(&mut self) {
        let length = 1 + self.key_words();
        self.records.iter_mut().step_by(length).for_each(|head| *head = UNUSED);
        self.discrete_states = 0;
    }

    #[inline(always)]
    fn find(&self, key: &[u32], hash: u64) -> Option<DiscreteId> {
        let same = |&start: &u32| self.records[start as usize + 1..].iter().zip(key).all(|(a, b)| a == b);
        self.by_key.find(hash, same).map(|&start| DiscreteId(start))
    }

    /// Finds or adds the discrete state with these packed cells.
    #[inline]
    pub fn discrete(&mut self, packed: &[u32]) -> DiscreteId {
        let key = &packed[..self.key_words()];
        let hash = hash_words(key);
        self.find(key, hash).unwrap_or_else(|| {
            let start = self.records.len() as u32;
            if self.by_key.len() == self.by_key.capacity() {
                self.grow();
            }
            let rehash = |&start: &u32| hash_words(&self.records[start as usize + 1..][..key.len()]);
            self.by_key.insert_unique(hash, start, rehash);
            self.records.push(UNUSED);
            self.records.extend_from_slice(key);
            DiscreteId(start)
        })
    }

    /// The table would read the records in its own order, and miss the cache for each.
    #[cold]
    fn grow(&mut self) {
        let (length, capacity) = (1 + self.key_words(), self.by_key.capacity());
        // The old table goes first.
        self.by_key = HashTable::new();
        self.by_key = HashTable::with_capacity(capacity + 1);
        for (number, record) in self.records.chunks_exact(length).enumerate() {
            let no_rehash = |_: &u32| unreachable!("there is room");
            self.by_key.insert_unique(hash_words(&record[1..]), (number * length) as u32, no_rehash);
        }
    }

    /// Without subsumption, signatures are equal or unrelated.
    #[inline(always)]
    fn relate(&self, signature: Signed<'_, E>, node: &Node, scratch: &mut Vec<Chunk<E>>) -> Inclusion {
        let inclusion = compare(self.level, signature.chunks, self.signatures.get(node.signature, scratch));
        let counts = self.context.on.subsumption || inclusion.subset == inclusion.superset;
        if counts { inclusion } else { Inclusion { subset: false, superset: false } }
    }

    /// Finds the discrete state with these packed cells, and changes nothing.
    #[inline]
    pub fn locate(&self, packed: &[u32]) -> Hint {
        let key = &packed[..self.key_words()];
        Hint { discrete: self.find(key, hash_words(key)), ..Hint::default() }
    }

    /// Brings the newest node of each discrete state into the cache.
    pub fn fetch(&self, states: impl Iterator<Item = DiscreteId>) {
        let heads = states.filter_map(|id| self.nodes.get(self.records[id.0 as usize] as usize));
        std::hint::black_box(heads.fold(0, |sum, node| sum ^ self.signatures.first_entry(node.signature)));
    }

    /// Adds to what [`Self::locate`] has found. There is no hint if a linked node subsumes the state.
    #[inline]
    pub fn look(&self, hint: Hint, signature: Signed<'_, E>, scratch: &mut Vec<Chunk<E>>) -> Option<Hint> {
        let mut unrelated_before = self.nodes.len() as u32;
        let mut current = hint.discrete.map_or(NONE, |id| self.records[id.0 as usize]);
        while let Some(node) = self.nodes.get(current as usize) {
            match self.relate(signature, node, scratch) {
                Inclusion { subset: true, .. } => return None,
                Inclusion { superset: true, .. } => unrelated_before = current,
                _ => {}
            }
            current = node.next;
        }
        Some(Hint { signature: self.signatures.find(signature), unrelated_before, ..hint })
    }

    /// Relates `signature` to each linked node of a discrete state, and returns the node that stops the scan.
    pub fn scan(
        &mut self,
        discrete: DiscreteId,
        signature: Signed<'_, E>,
        decide: impl FnMut(NodeId, Inclusion, &mut Status) -> Scan,
    ) -> Result<Option<NodeId>, Exhausted> {
        self.scan_from(0, discrete, signature, decide)
    }

    /// The same for the nodes from number `oldest` on. A list has the newest first.
    #[inline]
    pub fn scan_from(
        &mut self,
        oldest: u32,
        discrete: DiscreteId,
        signature: Signed<'_, E>,
        mut decide: impl FnMut(NodeId, Inclusion, &mut Status) -> Scan,
    ) -> Result<Option<NodeId>, Exhausted> {
        self.work += signature.chunks.len();
        if self.work > POLL_INTERVAL {
            self.poll()?;
        }
        let (mut previous, mut current) = (NONE, self.records[discrete.0 as usize]);
        let mut scratch = std::mem::take(&mut self.scratch);
        while (oldest..UNUSED).contains(&current) {
            let node = self.nodes[current as usize];
            let inclusion = self.relate(signature, &node, &mut scratch);
            self.work += 1;
            let related = inclusion.subset || inclusion.superset;
            match if related {
                decide(NodeId(current), inclusion, &mut self.status[current as usize])
            } else {
                Scan::Next
            } {
                Scan::Stop => break,
                Scan::Next => previous = current,
                Scan::Unlink if previous == NONE => self.records[discrete.0 as usize] = node.next,
                Scan::Unlink => self.nodes[previous as usize].next = node.next,
            }
            current = node.next;
        }
        self.scratch = scratch;
        Ok((oldest..UNUSED).contains(&current).then_some(NodeId(current)))
    }

    /// Adds a waiting node and links it, so that scans see it.
    pub fn add(
        &mut self,
        discrete: DiscreteId,
        packed: &[u32],
        signature: Signed<'_, E>,
        origin: Origin,
    ) -> NodeId {
        let signature = self.intern(discrete, signature);
        self.link(discrete, packed, signature, origin)
    }

    /// Only the first in a list is folded, so that no scan has to unfold more than one.
    #[inline]
    pub fn intern(&mut self, discrete: DiscreteId, signature: Signed<'_, E>) -> SignatureId {
        self.signatures.intern(signature, self.records[discrete.0 as usize] >= UNUSED)
    }

    #[inline]
    pub fn link(
        &mut self,
        discrete: DiscreteId,
        packed: &[u32],
        signature: SignatureId,
        origin: Origin,
    ) -> NodeId {
        let id = self.nodes.len() as u32;
        let head = std::mem::replace(&mut self.records[discrete.0 as usize], id);
        self.discrete_states += usize::from(head == UNUSED);
        self.nodes.push(Node {
            signature,
            next: if head == UNUSED { NONE } else { head },
            discrete,
            parent: origin.parent.map_or(NONE, |parent| parent.0),
            via: origin.via,
        });
        self.status.push(Status::Waiting);
        self.metas.extend(&packed[self.key_words()..]);
        NodeId(id)
    }

    /// The key of a node's discrete state, its meta variables, and a slice that starts with its signature.
    #[inline]
    pub fn parts<'s>(
        &'s self,
        id: NodeId,
        scratch: &'s mut Vec<Chunk<E>>,
    ) -> (&'s [u32], &'s [u32], &'s [Chunk<E>]) {
        let (node, layout) = (self.nodes[id.index()], &self.context.program.layout);
        let meta_words = layout.words - layout.key_words;
        (
            &self.records[node.discrete.0 as usize + 1..][..layout.key_words],
            &self.metas[id.index() * meta_words..][..meta_words],
            self.signatures.trimmed(node.signature, scratch),
        )
    }

    /// Makes a node the source of `graph`.
    pub fn load(&self, id: NodeId, graph: &mut ZoneGraph<'_, E>) {
        let mut scratch = Vec::new();
        let (key, meta, signature) = self.parts(id, &mut scratch);
        graph.resume(key, meta);
        graph.restore(signature);
    }

    pub fn visit(&mut self, id: NodeId) {
        self.status[id.index()] = Status::Visited;
        self.unreported_visits += 1;
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        Some(self.nodes[id.index()].parent).filter(|&parent| parent != NONE).map(NodeId)
    }

    pub fn path(&self, id: NodeId) -> Path {
        let mut moves = Vec::new();
        let mut node = self.nodes[id.index()];
        while node.parent != NONE {
            moves.push(node.via);
            node = self.nodes[node.parent as usize];
        }
        moves.reverse();
        Path { start: node.via, moves, in_local_time: false }
    }

    #[cold]
    fn poll(&mut self) -> Result<(), Exhausted> {
        self.work = 0;
        let bytes = self.other_bytes
            + size_of_val(&self.records[..])
            + self.signatures.bytes()
            + size_of_val(&self.nodes[..])
            + size_of_val(&self.status[..])
            + size_of_val(&self.metas[..])
            + self.by_key.allocation_size();
        // Positions are 32 bits wide.
        if self.records.len().max(self.nodes.len()) > (u32::MAX / 8 * 7) as usize || self.signatures.is_full()
        {
            return Err(Exhausted::Memory(bytes));
        }
        self.report(bytes)
    }
}

impl<E> Store<'_, E> {
    fn report(&mut self, bytes: usize) -> Result<(), Exhausted> {
        let (mut ledger, visits) = (self.context.ledger(), std::mem::take(&mut self.unreported_visits));
        ledger.bytes = ledger.bytes + bytes - std::mem::replace(&mut self.reported_bytes, bytes);
        ledger.statistics.visited += visits;
        self.context.budget.poll(visits, ledger.bytes)
    }
}

impl<E> Drop for Store<'_, E> {
    fn drop(&mut self) {
        self.context.ledger().statistics.stored += self.nodes.len() as u64;
        // The search is over, whatever the budget says.
        _ = self.report(0);
    }
}

#[inline(always)]
fn hash_words(words: &[u32]) -> u64 {
    let mix =
        |hash: u64, &word: &u32| (hash.rotate_left(26) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = words.iter().fold(0, mix);
    hash ^ hash >> 32
}
