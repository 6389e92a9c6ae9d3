//! A portion of waiting nodes on its way through a thread: copied, expanded, sifted, and at last stored.

use std::ops::Range;

use flowproof_budget::Exhausted;

use super::explorer::{Explorer, Strategy, Successor};
use super::frontier::Frontier;
use super::store::{Hint, Status, Store};
use super::{NodeId, ZoneGraph};
use crate::zone::{Chunk, Entry, Signed};

/// A node with more successors than fit in this is left to the search itself, which keeps none of them.
const MOST_BYTES: usize = 8 << 20;

/// Says whether the caller of a search may want to see the source of a cursor.
pub(crate) type Interest<'a, E> = &'a (dyn Fn(&mut ZoneGraph<'_, E>) -> bool + Sync);

/// A waiting node, with its slices as positions.
struct Source {
    key: i64,
    packed: Range<usize>,
    signature: Range<usize>,
    local: Range<usize>,
}

/// A [`Successor`], with its slices as positions.
struct Kept {
    /// There is none if the store subsumes it.
    hint: Option<Hint>,
    via: u32,
    key: i64,
    packed: Range<usize>,
    signature: Range<usize>,
    shape: (usize, usize),
    local: Range<usize>,
    turn: Range<usize>,
}

#[derive(Default)]
pub(super) struct Harvest<E> {
    /// The number of the thread in whose cache it lies.
    pub owner: usize,
    /// For each node, unless it has stopped waiting.
    sources: Vec<Option<Source>>,
    /// For each node its successors, unless the search must expand it itself.
    nodes: Vec<Option<Range<usize>>>,
    kept: Vec<Kept>,
    words: Vec<u32>,
    chunks: Vec<Chunk<E>>,
    locals: Vec<E>,
    turns: Vec<u16>,
}

fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<usize> {
    all.extend_from_slice(more);
    all.len() - more.len()..all.len()
}

impl<E: Entry> Harvest<E> {
    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.sources.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.kept[..]) + size_of_val(&self.words[..]) + size_of_val(&self.chunks[..])
    }

    /// Starts afresh with copies of `nodes`, so that they can be expanded while the store changes.
    pub fn copy(&mut self, frontier: &Frontier<'_, E>, nodes: &[(i64, NodeId)], scratch: &mut Vec<Chunk<E>>) {
        self.sources.clear();
        self.nodes.clear();
        self.kept.clear();
        self.words.clear();
        self.chunks.clear();
        self.locals.clear();
        self.turns.clear();
        for &(key, node) in nodes {
            let source = (frontier.store.status[node.index()] == Status::Waiting).then(|| {
                let (cells, meta, signature) = frontier.store.parts(node, scratch);
                Source {
                    key,
                    packed: append(&mut self.words, cells).start..append(&mut self.words, meta).end,
                    signature: append(&mut self.chunks, signature),
                    local: append(&mut self.locals, frontier.locals.get(node)),
                }
            });
            self.sources.push(source);
        }
    }

    /// Finds the successors of the copies. `approximate` is what the search's own cursor says.
    pub fn expand(
        &mut self,
        (graph, explorer): (&mut ZoneGraph<'_, E>, &mut Explorer<'_, E>),
        strategy: &Strategy<'_>,
        approximate: bool,
        interest: Interest<'_, E>,
    ) {
        let (sources, locals) = (std::mem::take(&mut self.sources), std::mem::take(&mut self.locals));
        for source in &sources {
            let successors = source.as_ref().and_then(|source| {
                let (cells, meta) =
                    self.words[source.packed.clone()].split_at(graph.context.program.layout.key_words);
                (graph.approximate, graph.withheld) = (approximate, Some(false));
                graph.resume(cells, meta);
                graph.restore(&self.chunks[source.signature.clone()]);
                let (start, local) = (self.kept.len(), &locals[source.local.clone()]);
                let expanded = (!interest(graph)).then(|| {
                    explorer.expand(graph, strategy, (source.key, local), |state| Ok(self.keep(state)?))
                });
                // A fault or a warning counts only if the search gets to this node, so the search repeats it.
                let is_plain = (graph.approximate, graph.withheld) == (approximate, Some(false));
                if is_plain && matches!(expanded, Some(Ok(()))) {
                    return Some(start..self.kept.len());
                }
                self.kept.truncate(start);
                *graph = ZoneGraph::new(graph.context, graph.abstraction);
                None
            });
            self.nodes.push(successors);
        }
        (self.sources, self.locals) = (sources, locals);
    }

    #[inline]
    fn keep(&mut self, state: Successor<'_, E>) -> Result<(), Exhausted> {
        self.kept.push(Kept {
            hint: None,
            via: state.via,
            key: state.key,
            packed: append(&mut self.words, state.packed),
            signature: append(&mut self.chunks, state.signature.chunks),
            shape: state.signature.shape,
            local: append(&mut self.chunks, state.local),
            turn: append(&mut self.turns, state.turn),
        });
        if self.bytes() > MOST_BYTES { Err(Exhausted::Memory(MOST_BYTES)) } else { Ok(()) }
    }

    /// Drops the successors that the store subsumes, which it would also do later.
    pub fn sift(&mut self, store: &Store<'_, E>, scratch: &mut Vec<Chunk<E>>) {
        // In short loops the processor waits for many lines of memory at once.
        for kept in &mut self.kept {
            kept.hint = Some(store.locate(&self.words[kept.packed.clone()]));
        }
        store.fetch(self.kept.iter().filter_map(|kept| kept.hint?.discrete));
        for kept in &mut self.kept {
            let signature = Signed { chunks: &self.chunks[kept.signature.clone()], shape: kept.shape };
            kept.hint = kept.hint.and_then(|hint| store.look(hint, signature, scratch));
        }
    }

    /// What is left of the successors of the node at a position, if they are known.
    pub fn successors(&self, position: usize) -> Option<impl Iterator<Item = (Successor<'_, E>, Hint)>> {
        Some(self.kept[self.nodes[position].clone()?].iter().filter_map(|kept| {
            let hint = kept.hint?;
            let state = Successor {
                via: kept.via,
                key: kept.key,
                packed: &self.words[kept.packed.clone()],
                signature: Signed { chunks: &self.chunks[kept.signature.clone()], shape: kept.shape },
                local: &self.chunks[kept.local.clone()],
                turn: &self.turns[kept.turn.clone()],
            };
            Some((state, hint))
        }))
    }
}
