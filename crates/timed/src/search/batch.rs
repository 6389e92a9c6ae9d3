//! The nodes whose turn is next, and the threads that expand them ahead of it.
//!
//! A thread copies a portion of the nodes, and expands them without a lock. Meanwhile another may store successors,
//! always in the order of the batch. So the search is the same as on one thread.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, TryLockError, TryLockResult};
use std::thread;

use flowproof_budget::STACK_BYTES;

use super::explorer::{Explorer, Strategy};
use super::frontier::Frontier;
use super::harvest::{Harvest, Interest};
use super::store::Status;
use super::{NodeId, Stop, ZoneGraph};
use crate::zone::Entry;

/// The successors of a portion should stay in the cache.
const PORTION_BYTES: usize = 128 << 10;
/// So many nodes are worth a thread, in all but the smallest batches.
const LEAST_PORTION: usize = 16;
/// With so many harvests for each thread, storing them goes before making more.
const BACKLOG: usize = 2;
/// The threads stop with so many bytes behind a node that the search must expand itself.
const MOST_BYTES: usize = 8 << 20;

/// The nodes whose turn is next, with their keys.
#[derive(Default)]
pub(super) struct Batch<E> {
    nodes: Vec<(i64, NodeId)>,
    /// How many have had their turn.
    done: usize,
    /// The least that a thread takes at a time.
    portion: usize,
    harvests: Mutex<Harvests<E>>,
}

#[derive(Default)]
struct Harvests<E> {
    /// So many nodes of the batch have been given to threads.
    claimed: usize,
    /// By the position of their first node.
    ready: BTreeMap<usize, Harvest<E>>,
    spare: Vec<Harvest<E>>,
    /// Whether the node whose turn it is holds up the others, and why if that ends the search.
    blocked: Option<Result<(), Stop>>,
}

/// What changes when successors are stored.
struct Turn<'s, 'a, E> {
    frontier: &'s mut Frontier<'a, E>,
    done: &'s mut usize,
}

/// What the threads of one batch share.
struct Crew<'s, 'a, E> {
    nodes: &'s [(i64, NodeId)],
    portion: usize,
    strategy: &'s Strategy<'a>,
    /// The search's caller wants to see the node that makes so many visits.
    pause: u64,
    turn: RwLock<Turn<'s, 'a, E>>,
    harvests: &'s Mutex<Harvests<E>>,
}

impl<E: Entry> Batch<E> {
    pub fn refill(&mut self, nodes: impl Iterator<Item = (i64, NodeId)>, most: usize) {
        self.nodes.clear();
        self.nodes.extend(nodes.take(most));
        (self.done, self.portion) = (0, (most / 8).clamp(1, LEAST_PORTION));
        let harvests = self.harvests.get_mut().unwrap_or_else(PoisonError::into_inner);
        harvests.claimed = 0;
        harvests.ready.clear();
    }

    pub fn is_done(&self) -> bool {
        self.done == self.nodes.len()
    }

    /// Whether there is work for two threads.
    pub fn is_shared(&self) -> bool {
        self.nodes.len() >= 2 * self.portion
    }

    pub fn pop(&mut self) -> Option<(i64, NodeId)> {
        let node = *self.nodes.get(self.done)?;
        self.done += 1;
        Some(node)
    }

    /// Visits nodes up to the first that the search must expand itself. `main` is the search's cursor.
    pub fn advance<'a>(
        &mut self,
        main: &ZoneGraph<'_, E>,
        (frontier, strategy): (&mut Frontier<'a, E>, &Strategy<'a>),
        interest: Interest<'_, E>,
        pause: u64,
    ) -> Result<(), Stop> {
        let Self { ref nodes, ref mut done, portion, ref harvests } = *self;
        let (context, abstraction, approximate) = (main.context, main.abstraction, main.approximate);
        let first = *done;
        let crew =
            Crew { nodes, portion, strategy, pause, turn: RwLock::new(Turn { frontier, done }), harvests };
        crew.store(&mut patiently(|| crew.turn.try_write()));
        let mut harvests = crew.harvests();
        harvests.claimed = harvests.claimed.max(first);
        let portions = (nodes.len() - harvests.claimed) / portion;
        let is_worthwhile = harvests.blocked.is_none() && portions > 1;
        drop(harvests);
        if is_worthwhile {
            // A thread allocates its own cursor, so that no line of the cache is written by two.
            let work =
                |number| crew.work(number, ZoneGraph::new(context, abstraction), approximate, interest);
            thread::scope(|scope| {
                for number in 1..context.budget.threads().min(portions) {
                    // If a thread cannot be started, the others have more to do.
                    _ = thread::Builder::new()
                        .stack_size(STACK_BYTES)
                        .spawn_scoped(scope, move || work(number));
                }
                work(0);
            });
            crew.store(&mut patiently(|| crew.turn.try_write()));
        }
        crew.harvests().blocked.take().unwrap_or(Ok(()))
    }
}

impl<'a, E: Entry> Crew<'_, 'a, E> {
    fn harvests(&self) -> MutexGuard<'_, Harvests<E>> {
        patiently(|| self.harvests.try_lock())
    }

    fn work(&self, number: usize, mut graph: ZoneGraph<'_, E>, approximate: bool, interest: Interest<'_, E>) {
        let (mut explorer, mut scratch) = (Explorer::new(&graph, self.strategy), Vec::new());
        let (context, mut size, mut last) = (graph.context, self.portion, None);
        loop {
            let turn = patiently(|| self.turn.try_read());
            if let Some((first, mut harvest)) = last.take() {
                Harvest::sift(&mut harvest, &turn.frontier.store, &mut scratch);
                self.harvests().ready.insert(first, harvest);
            }
            let claim = context
                .budget
                .poll(0, 0)
                .ok()
                .and_then(|()| self.claim(number, size, context.budget.threads()));
            let Some((portion, mut harvest)) = claim else { return };
            harvest.copy(turn.frontier, &self.nodes[portion.clone()], &mut scratch);
            drop(turn);
            if self.harvests().ready.len() > BACKLOG * context.budget.threads() {
                self.store(&mut patiently(|| self.turn.try_write()));
            } else if let Ok(mut turn) = self.turn.try_write() {
                self.store(&mut turn);
            }
            harvest.expand((&mut graph, &mut explorer), self.strategy, approximate, interest);
            size = (harvest.len() * PORTION_BYTES / (harvest.bytes() + 1)).clamp(1, 2 * size);
            last = Some((portion.start, harvest));
        }
    }

    /// The positions of the next portion, and room for it.
    fn claim(&self, owner: usize, size: usize, threads: usize) -> Option<(Range<usize>, Harvest<E>)> {
        let mut harvests = self.harvests();
        let (first, rest) = (harvests.claimed, &self.nodes[harvests.claimed..]);
        let is_full = match harvests.blocked {
            Some(Ok(())) => harvests.ready.values().map(Harvest::bytes).sum::<usize>() > MOST_BYTES,
            Some(Err(_)) => true,
            None => false,
        };
        if is_full || rest.is_empty() {
            return None;
        }
        // Portions shrink towards the end, so that the threads finish together.
        let size = size.min((rest.len() / (2 * threads)).max(self.portion)).min(rest.len());
        harvests.claimed += size;
        let own = harvests.spare.iter().rposition(|spare| spare.owner == owner);
        let mut harvest = own.map(|at| harvests.spare.remove(at)).unwrap_or_default();
        harvest.owner = owner;
        Some((first..first + size, harvest))
    }

    /// Gives their turn to the nodes whose successors are known.
    fn store(&self, turn: &mut Turn<'_, 'a, E>) {
        let mut harvests = self.harvests();
        while harvests.blocked.is_none()
            && let Some(next) = harvests.ready.first_entry().filter(|next| *next.key() <= *turn.done)
        {
            let (first, harvest) = next.remove_entry();
            drop(harvests);
            let stored = self.store_one(turn, first, &harvest);
            harvests = self.harvests();
            if stored.is_ok() && *turn.done >= first + harvest.len() {
                harvests.spare.push(harvest);
            } else {
                harvests.ready.insert(first, harvest);
                harvests.blocked = Some(stored);
            }
        }
    }

    fn store_one(&self, turn: &mut Turn<'_, 'a, E>, first: usize, harvest: &Harvest<E>) -> Result<(), Stop> {
        let Turn { frontier, done } = turn;
        for position in **done..first + harvest.len() {
            let node = self.nodes[position].1;
            if frontier.store.status[node.index()] == Status::Waiting {
                let successors = harvest.successors(position - first);
                let Some(successors) = successors.filter(|_| frontier.visited + 1 != self.pause) else {
                    break;
                };
                frontier.visit(node);
                for (state, hint) in successors {
                    frontier.offer(&self.strategy.order, Some(node), state, hint)?;
                }
            }
            **done += 1;
        }
        Ok(())
    }
}

/// Takes a lock without sleeping: it is held for less time than a thread needs to wake.
fn patiently<G>(attempt: impl Fn() -> TryLockResult<G>) -> G {
    loop {
        match attempt() {
            Ok(guard) => return guard,
            Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => thread::yield_now(),
        }
    }
}
