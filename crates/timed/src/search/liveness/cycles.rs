//! Which edges of a graph of discrete states a run may take infinitely often, from what they do to the clocks.
//!
//! If time grows without bound, a clock that is bounded from above again and again must be set again and again.
//! If it does not, a clock that must have run for a unit again and again is set only finitely often.
//! Each rule removes edges, that may break further cycles, and what is left under neither is never repeated forever.
//!
//! Under symmetry an edge renames the clocks. So each rule looks at pairs of a state and a clock, which follow one
//! real clock through its names.

use flowproof_budget::Exhausted;
use flowproof_index::graph::Components;
use flowproof_index::{Id, IdVec, Interner, Rows, id_type};
use petgraph::unionfind::UnionFind;

use super::states::StateId;
use crate::search::Account;
use crate::zone::Clock;

/// What [`Components`] needs for each node and each edge.
const BYTES_PER_ITEM: usize = 32;

id_type!(pub(super) ListId);

/// Lists of clocks, each stored once.
#[derive(Default)]
pub(super) struct Lists {
    pub all: Interner<ListId, Clock>,
    scratch: Vec<Clock>,
}

impl Lists {
    pub fn intern(&mut self, clocks: impl IntoIterator<Item = Clock>) -> ListId {
        self.scratch.clear();
        self.scratch.extend(clocks);
        self.all.intern(&self.scratch)
    }
}

/// A move between discrete states. Clocks have the names that they have in `from`.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: StateId,
    pub to: StateId,
    /// The clocks with an upper bound in `from`, and those with one in the guard.
    pub bounded: [ListId; 2],
    /// The clocks that the guard needs to be at least a unit above any value that they are ever set to.
    pub aged: ListId,
    pub set: ListId,
    /// By clock its name in `to`, or nothing if all keep theirs.
    pub names: ListId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Time {
    Diverges,
    Converges,
}

pub(super) struct Cycles<'a, 'c> {
    pub states: usize,
    pub clocks: usize,
    pub lists: &'a Rows<ListId, Clock>,
    pub account: Account<'c>,
}

impl Cycles<'_, '_> {
    /// The links that may be taken infinitely often. Some come twice.
    pub fn recurrent(&mut self, links: &[Link]) -> Result<Vec<Link>, Exhausted> {
        let mut cyclic = links.to_vec();
        self.keep_cyclic(&mut cyclic)?;
        let (orbits, mut recurrent) = (self.orbits(&cyclic), Vec::new());
        for time in [Time::Diverges, Time::Converges] {
            let (mut links, mut before) = (cyclic.clone(), usize::MAX);
            while links.len() < before {
                before = links.len();
                orbits.iter().try_for_each(|orbit| self.apply(time, orbit, &mut links))?;
                if links.len() < before {
                    self.keep_cyclic(&mut links)?;
                }
            }
            recurrent.append(&mut links);
        }
        Ok(recurrent)
    }

    fn keep_cyclic(&mut self, links: &mut Vec<Link>) -> Result<(), Exhausted> {
        self.account.hold(3 * size_of_val(&links[..]) + BYTES_PER_ITEM * (self.states + links.len()))?;
        let component = Components::<_>::new(self.states, links.iter().map(|link| (link.from, link.to))).of;
        links.retain(|link| component[link.from] == component[link.to]);
        Ok(())
    }

    /// The sets of clocks that take each other's names.
    fn orbits(&self, links: &[Link]) -> Vec<Vec<Clock>> {
        let (mut classes, mut seen) = (UnionFind::new(self.clocks), vec![false; self.lists.ids().len()]);
        for link in links.iter().filter(|link| !std::mem::replace(&mut seen[link.names.index()], true)) {
            (0..).zip(&self.lists[link.names]).for_each(|(old, new)| _ = classes.union(old, new.0));
        }
        let mut clocks: Vec<_> = (1..self.clocks as u32).map(Clock).collect();
        clocks.sort_by_key(|clock| classes.find(clock.0));
        clocks.chunk_by(|a, b| classes.equiv(a.0, b.0)).map(<[_]>::to_vec).collect()
    }

    /// Removes the links that the clocks of `orbit` rule out.
    fn apply(&mut self, time: Time, orbit: &[Clock], links: &mut Vec<Link>) -> Result<(), Exhausted> {
        let (lists, width) = (self.lists, orbit.len());
        let place = |clock: &Clock| orbit.binary_search(clock).ok();
        let tested = |link: &Link| {
            let [first, second] = match time {
                Time::Diverges => link.bounded.map(|list| &lists[list]),
                Time::Converges => [&lists[link.aged], &[]],
            };
            first.iter().chain(second).filter_map(place)
        };
        if links.iter().all(|link| tested(link).next().is_none()) {
            return Ok(());
        }
        // Only the states that still have a link get pairs.
        let (mut numbers, mut count) = (IdVec::filled(self.states, usize::MAX), 0);
        for state in links.iter().flat_map(|link| [link.from, link.to]) {
            if numbers[state] == usize::MAX {
                (numbers[state], count) = (count, count + 1);
            }
        }
        self.account.hold(3 * size_of_val(&links[..]) + BYTES_PER_ITEM * width * (count + links.len()))?;
        let pair = |state: StateId, place: usize| numbers[state] * width + place;
        let thread = |link: &Link, at: usize| {
            let renamed = lists[link.names].get(orbit[at].index()).and_then(place);
            (pair(link.from, at), pair(link.to, renamed.unwrap_or(at)))
        };
        let sets = |link: &Link, at: usize| lists[link.set].contains(&orbit[at]);
        let threads = || links.iter().flat_map(|link| (0..width).map(move |at| (link, at)));
        let followed = threads().filter(|&(link, at)| time == Time::Diverges || !sets(link, at));
        let component = Components::<_>::new(count * width, followed.map(|(link, at)| thread(link, at))).of;
        let around = |link: &Link, at: usize| {
            let (from, to) = thread(link, at);
            Some(component[from]).filter(|&own| own == component[to])
        };
        let mut is_set = vec![false; count * width];
        let setting = threads().filter(|&(link, at)| time == Time::Diverges && sets(link, at));
        setting.filter_map(|(link, at)| around(link, at)).for_each(|component| is_set[component] = true);
        links.retain(|link| {
            tested(link).all(|at| match time {
                Time::Diverges => around(link, at).is_some_and(|component| is_set[component]),
                Time::Converges => around(link, at).is_some() && !sets(link, at),
            })
        });
        Ok(())
    }
}
