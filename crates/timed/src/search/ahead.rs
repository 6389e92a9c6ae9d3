//! Expands waiting nodes on several threads ahead of their turn.
//!
//! The threads only read the store. They drop the successors that it subsumes, which it would also do later, and
//! keep the rest for the main thread to offer in the usual order. So the search is the same as on one thread.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::explorer::{Explorer, Strategy, Successor};
use super::frontier::Frontier;
use super::store::{Hint, Status};
use super::{NodeId, ZoneGraph};
use crate::zone::{Chunk, Entry, Signed};

/// A thread takes this many nodes at a time.
const PORTION: usize = 16;
/// A thread stops when it holds this many bytes of successors.
const MOST_BYTES: usize = 8 << 20;
/// As much as a main thread usually has.
const STACK: usize = 8 << 20;

/// Says whether the caller of a search may want to see the source of a cursor.
pub(crate) type Interest<'a, E> = &'a (dyn Fn(&mut ZoneGraph<'_, E>) -> bool + Sync);

/// A [`Successor`] with its slices as positions.
struct Kept {
    hint: Hint,
    via: u32,
    key: i64,
    packed: Range<usize>,
    signature: Range<usize>,
    shape: (usize, usize),
    local: Range<usize>,
    turn: Range<usize>,
}

/// What one thread has found.
#[derive(Default)]
struct Harvest<E> {
    /// A position among the nodes, and its successors.
    nodes: Vec<(usize, Range<usize>)>,
    kept: Vec<Kept>,
    words: Vec<u32>,
    chunks: Vec<Chunk<E>>,
    turns: Vec<u16>,
}

impl<E: Entry> Harvest<E> {
    fn emptied(mut self) -> Self {
        self.nodes.clear();
        self.kept.clear();
        self.words.clear();
        self.chunks.clear();
        self.turns.clear();
        self
    }

    fn keep(&mut self, state: Successor<'_, E>, hint: Hint) {
        fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<usize> {
            all.extend_from_slice(more);
            all.len() - more.len()..all.len()
        }
        self.kept.push(Kept {
            hint,
            via: state.via,
            key: state.key,
            packed: append(&mut self.words, state.packed),
            signature: append(&mut self.chunks, state.signature.chunks),
            shape: state.signature.shape,
            local: append(&mut self.chunks, state.local),
            turn: append(&mut self.turns, state.turn),
        });
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.kept[..]) + size_of_val(&self.words[..]) + size_of_val(&self.chunks[..])
    }
}

#[derive(Default)]
pub(super) struct Ahead<E> {
    harvests: Vec<Harvest<E>>,
    /// For the next nodes, last first, a harvest and the successors in it. `None` leaves one to the main thread.
    upcoming: Vec<Option<(usize, Range<usize>)>>,
}

impl<E: Entry> Ahead<E> {
    pub fn is_empty(&self) -> bool {
        self.upcoming.is_empty()
    }

    /// Moves on by one node, and gives its successors if they are known.
    pub fn next(&mut self) -> Option<impl Iterator<Item = (Successor<'_, E>, Hint)>> {
        let (harvest, range) = self.upcoming.pop()??;
        let Harvest { kept, words, chunks, turns, .. } = &self.harvests[harvest];
        Some(kept[range].iter().map(move |kept| {
            (
                Successor {
                    via: kept.via,
                    key: kept.key,
                    packed: &words[kept.packed.clone()],
                    signature: Signed { chunks: &chunks[kept.signature.clone()], shape: kept.shape },
                    local: &chunks[kept.local.clone()],
                    turn: &turns[kept.turn.clone()],
                },
                kept.hint,
            )
        }))
    }

    /// Expands the first of `nodes`, and as many more as it can. `main` is the main thread's cursor.
    pub fn fill(
        &mut self,
        main: &ZoneGraph<'_, E>,
        (frontier, strategy): (&Frontier<'_, E>, &Strategy<'_>),
        nodes: &[(i64, NodeId)],
        interest: Interest<'_, E>,
    ) {
        let (context, abstraction, approximate) = (main.context, main.abstraction, main.approximate);
        let taken = AtomicUsize::new(0);
        // A thread allocates its own cursor, so that no line of the cache is written by two.
        let work = |mut harvest: Harvest<E>| {
            let mut graph = ZoneGraph::<E>::new(context, abstraction);
            let (mut explorer, mut scratch) = (Explorer::new(&graph, strategy), Vec::new());
            while harvest.bytes() < MOST_BYTES && context.budget.poll(0, 0).is_ok() {
                let first = taken.fetch_add(PORTION, Ordering::Relaxed);
                let Some(rest @ [_, ..]) = nodes.get(first..) else { break };
                for (position, &(key, node)) in (first..first + PORTION).zip(rest) {
                    if frontier.store.status[node.index()] != Status::Waiting {
                        continue;
                    }
                    (graph.approximate, graph.withheld) = (approximate, Some(false));
                    frontier.store.load(node, &mut graph);
                    let start = harvest.kept.len();
                    let plain = !interest(&mut graph)
                        && (explorer.expand(
                            &mut graph,
                            strategy,
                            (key, frontier.locals.get(node)),
                            |state| {
                                if let Some(hint) =
                                    frontier.store.look(state.packed, state.signature, &mut scratch)
                                {
                                    harvest.keep(state, hint);
                                }
                                Ok(())
                            },
                        ))
                        .is_ok();
                    // A fault or a warning counts only if the search gets to this node, so the main thread repeats it.
                    if plain && (graph.approximate, graph.withheld) == (approximate, Some(false)) {
                        harvest.nodes.push((position, start..harvest.kept.len()));
                    } else {
                        graph = ZoneGraph::new(context, abstraction);
                    }
                }
            }
            harvest
        };
        let mut spare = std::mem::take(&mut self.harvests);
        let mut fresh = || spare.pop().map(Harvest::emptied).unwrap_or_default();
        self.harvests = thread::scope(|scope| {
            // If a thread cannot be started, the others have more to do.
            let spawn = |_| {
                let harvest = fresh();
                thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || work(harvest)).ok()
            };
            let helpers: Vec<_> =
                (1..context.threads.min(nodes.len().div_ceil(PORTION))).filter_map(spawn).collect();
            let own = work(fresh());
            let joined = helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.chain([own]).collect()
        });
        self.upcoming = vec![None; taken.into_inner().clamp(PORTION.min(nodes.len()), nodes.len())];
        for (number, harvest) in self.harvests.iter().enumerate() {
            harvest
                .nodes
                .iter()
                .for_each(|(position, range)| self.upcoming[*position] = Some((number, range.clone())));
        }
        self.upcoming.reverse();
    }
}
