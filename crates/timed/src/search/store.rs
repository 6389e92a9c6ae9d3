//! The symbolic states that a search has found. Each discrete state and each signature is stored once.

use std::hash::BuildHasher;

use flowproof_budget::Exhausted;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Context, ZoneGraph};
use crate::program::Memory;
use crate::zone::{Chunk, Entry, Inclusion, LANES, compare};

/// Chunks of signatures that are handled between two looks at the budget.
const POLL_INTERVAL: usize = 1 << 13;

const NONE: u32 = u32::MAX;

/// A symbolic state, numbered in the order of discovery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Clone, Copy)]
struct Node {
    /// Its first chunk.
    signature: u32,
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
    /// All signatures, and a spare chunk.
    signatures: Vec<Chunk<E>>,
    /// The start and the hash of each.
    by_signature: HashTable<(u32, u32)>,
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
            signatures: vec![[E::default(); LANES]],
            by_signature: HashTable::new(),
            nodes: Vec::new(),
            status: Vec::new(),
            metas: Vec::new(),
            other_bytes: 0,
            reported_bytes: 0,
            unreported_visits: 0,
            work: 0,
        }
    }

    pub fn discrete_states(&self) -> usize {
        self.by_key.len()
    }

    /// Finds or adds the discrete state that `memory` is in.
    #[inline]
    pub fn discrete(&mut self, memory: &Memory<'_>) -> DiscreteId {
        let key = &memory.packed[..self.context.program.layout.key_words];
        let records = &self.records;
        let key_at = |start: &u32| &records[*start as usize + 1..][..key.len()];
        let hash = hash_words(key);
        if let Some(&start) =
            self.by_key.find(hash, |start| key_at(start).iter().zip(key).all(|(a, b)| a == b))
        {
            return DiscreteId(start);
        }
        let start = records.len() as u32;
        self.by_key.insert_unique(hash, start, |start| hash_words(key_at(start)));
        self.records.push(NONE);
        self.records.extend_from_slice(key);
        DiscreteId(start)
    }

    /// Relates `signature` to each linked node of a discrete state, and returns the node that stops the scan.
    #[inline]
    pub fn scan(
        &mut self,
        discrete: DiscreteId,
        signature: &[Chunk<E>],
        mut decide: impl FnMut(Inclusion, &mut Status) -> Scan,
    ) -> Result<Option<NodeId>, Exhausted> {
        self.work += signature.len();
        if self.work > POLL_INTERVAL {
            self.poll()?;
        }
        let (mut previous, mut current) = (NONE, self.records[discrete.0 as usize]);
        while current != NONE {
            let node = self.nodes[current as usize];
            let mut inclusion = compare(self.level, signature, &self.signatures[node.signature as usize..]);
            self.work += 1;
            if !self.context.on.subsumption && inclusion.subset != inclusion.superset {
                inclusion = Inclusion { subset: false, superset: false };
            }
            let related = inclusion.subset || inclusion.superset;
            match if related { decide(inclusion, &mut self.status[current as usize]) } else { Scan::Next } {
                Scan::Stop => return Ok(Some(NodeId(current))),
                Scan::Next => previous = current,
                Scan::Unlink if previous == NONE => self.records[discrete.0 as usize] = node.next,
                Scan::Unlink => self.nodes[previous as usize].next = node.next,
            }
            current = node.next;
        }
        Ok(None)
    }

    /// Adds a waiting node and links it, so that scans see it.
    pub fn add(
        &mut self,
        discrete: DiscreteId,
        memory: &Memory<'_>,
        signature: &[Chunk<E>],
        origin: Origin,
    ) -> NodeId {
        let id = self.nodes.len() as u32;
        let node = Node {
            signature: self.intern(signature),
            next: std::mem::replace(&mut self.records[discrete.0 as usize], id),
            discrete,
            parent: origin.parent.map_or(NONE, |parent| parent.0),
            via: origin.via,
        };
        self.nodes.push(node);
        self.status.push(Status::Waiting);
        self.metas.extend(&memory.packed[self.context.program.layout.key_words..]);
        NodeId(id)
    }

    fn intern(&mut self, signature: &[Chunk<E>]) -> u32 {
        let hash = FxBuildHasher.hash_one(signature.as_flattened()) as u32;
        let spread = |hash: u32| u64::from(hash).wrapping_mul(0x1_0000_0001);
        let same = |&(start, other): &(u32, u32)| {
            other == hash && self.signatures[start as usize..].starts_with(signature)
        };
        let end = self.signatures.len() - 1;
        // A match that reaches into the spare chunk would be overwritten.
        match self.by_signature.find(spread(hash), same) {
            Some(&(start, _)) if start as usize + signature.len() <= end => start,
            _ => {
                self.by_signature.insert_unique(spread(hash), (end as u32, hash), |&(_, hash)| spread(hash));
                self.signatures.truncate(end);
                self.signatures.extend_from_slice(signature);
                self.signatures.push([E::default(); LANES]);
                end as u32
            }
        }
    }

    /// Makes a node the source of `graph`.
    pub fn load(&self, id: NodeId, graph: &mut ZoneGraph<'_, E>) {
        let (node, layout) = (self.nodes[id.index()], &self.context.program.layout);
        let meta_words = layout.words - layout.key_words;
        let key = &self.records[node.discrete.0 as usize + 1..][..layout.key_words];
        graph.resume(key, &self.metas[id.index() * meta_words..][..meta_words]);
        graph.restore(&self.signatures[node.signature as usize..]);
    }

    /// Marks a node as visited and makes it the source of `graph`.
    pub fn visit(&mut self, id: NodeId, graph: &mut ZoneGraph<'_, E>) {
        self.status[id.index()] = Status::Visited;
        self.unreported_visits += 1;
        self.load(id, graph);
    }

    pub fn path(&self, id: NodeId) -> Path {
        let mut moves = Vec::new();
        let mut node = self.nodes[id.index()];
        while node.parent != NONE {
            moves.push(node.via);
            node = self.nodes[node.parent as usize];
        }
        moves.reverse();
        Path { start: node.via, moves }
    }

    #[cold]
    fn poll(&mut self) -> Result<(), Exhausted> {
        self.work = 0;
        let bytes = self.other_bytes
            + size_of_val(&self.records[..])
            + size_of_val(&self.signatures[..])
            + size_of_val(&self.nodes[..])
            + size_of_val(&self.status[..])
            + size_of_val(&self.metas[..])
            + self.by_key.allocation_size()
            + self.by_signature.allocation_size();
        // Positions are 32 bits wide.
        if self.records.len().max(self.signatures.len()).max(self.nodes.len()) > (u32::MAX / 8 * 7) as usize {
            return Err(Exhausted::Memory(bytes));
        }
        self.report(bytes)
    }
}

impl<E> Store<'_, E> {
    fn report(&mut self, bytes: usize) -> Result<(), Exhausted> {
        let context = self.context;
        context.bytes.set(context.bytes.get() + bytes - std::mem::replace(&mut self.reported_bytes, bytes));
        let visits = std::mem::take(&mut self.unreported_visits);
        context.statistics.update(|mut statistics| {
            statistics.visited += visits;
            statistics
        });
        context.budget.poll(visits, context.bytes.get())
    }
}

impl<E> Drop for Store<'_, E> {
    fn drop(&mut self) {
        self.context.statistics.update(|mut statistics| {
            statistics.stored += self.nodes.len() as u64;
            statistics
        });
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
