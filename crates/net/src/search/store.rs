//! The visited markings, whole and bit-packed, as a tree of the steps that found them.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{GaveUp, Id, IdVec, Marking, Net, PlaceId, Run, Tokens, TransitionId, id_type};

id_type!(pub(crate) StateId);

/// Every place gets `2^log_bits` bits, so that no count straddles two words.
#[derive(Clone, Copy)]
struct Layout {
    log_bits: usize,
    words: usize,
}

impl Layout {
    fn holding(tokens: Tokens, places: usize) -> Self {
        let log_bits = (Tokens::BITS - tokens.leading_zeros()).next_power_of_two().ilog2() as usize;
        Self { log_bits, words: (places << log_bits).div_ceil(64).max(1) }
    }

    fn mask(self) -> u64 {
        (1 << (1 << self.log_bits)) - 1
    }

    fn get(self, packed: &[u64], place: PlaceId) -> Tokens {
        let bit = place.index() << self.log_bits;
        (packed[bit / 64] >> (bit % 64) & self.mask()) as Tokens
    }

    fn set(self, packed: &mut [u64], place: PlaceId, tokens: Tokens) {
        let bit = place.index() << self.log_bits;
        packed[bit / 64] = packed[bit / 64] & !(self.mask() << (bit % 64)) | u64::from(tokens) << (bit % 64);
    }

    /// The places whose bits are not all zero in `words`.
    fn places(self, words: impl Iterator<Item = u64>) -> impl Iterator<Item = PlaceId> {
        words.enumerate().flat_map(move |(at, mut word)| {
            std::iter::from_fn(move || {
                let field = (word != 0).then(|| word.trailing_zeros() as usize >> self.log_bits)?;
                word &= !(self.mask() << (field << self.log_bits));
                Some(PlaceId::from_index(((at * 64) >> self.log_bits) + field))
            })
        })
    }
}

/// A set of markings.
pub(crate) struct Store<'a> {
    net: &'a Net,
    layout: Layout,
    packed: Vec<u64>,
    table: HashTable<StateId>,
    hasher: DefaultHashBuilder,
    parents: IdVec<StateId, Option<(StateId, TransitionId)>>,
    scratch: Vec<u64>,
}

/// One marking of a store, unpacked.
#[derive(Clone)]
pub(crate) struct Cursor {
    pub state: StateId,
    pub marking: Marking,
    scratch: Vec<u64>,
}

impl<'a> Store<'a> {
    /// A store that holds `start`, and a cursor on it.
    pub fn new(net: &'a Net, start: &Marking) -> (Self, Cursor) {
        let layout = Layout::holding(start.iter().copied().max().unwrap_or(0), start.len());
        let mut store = Self {
            net,
            layout,
            packed: Vec::new(),
            table: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            parents: IdVec::new(),
            scratch: vec![0; layout.words],
        };
        start.entries().for_each(|(place, &tokens)| layout.set(&mut store.scratch, place, tokens));
        let (state, _) = store.intern(None);
        (store, Cursor { state, marking: start.clone(), scratch: Vec::new() })
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn bytes(&self) -> usize {
        self.packed.capacity() * 8 + self.table.allocation_size() + self.len() * 24
    }

    /// The places that hold tokens.
    pub fn marked(&self, state: StateId) -> impl Iterator<Item = PlaceId> + '_ {
        self.layout.places(self.words(state).iter().copied())
    }

    pub fn tokens(&self, state: StateId, place: PlaceId) -> Tokens {
        self.layout.get(self.words(state), place)
    }

    pub fn enables(&self, state: StateId, t: TransitionId) -> bool {
        self.net.is_enabled_by(|place| self.tokens(state, place), t)
    }

    /// The places on which two states differ.
    pub fn difference(&self, a: StateId, b: StateId) -> impl Iterator<Item = PlaceId> + '_ {
        self.layout.places(self.words(a).iter().zip(self.words(b)).map(|(a, b)| a ^ b))
    }

    /// Moves a cursor, unpacking only what differs.
    pub fn seek(&self, cursor: &mut Cursor, state: StateId) {
        let from = std::mem::replace(&mut cursor.state, state);
        self.difference(from, state).for_each(|place| cursor.marking[place] = self.tokens(state, place));
    }

    /// The state that the enabled transition `t` leads to, and whether it is new.
    pub fn fire(&mut self, from: StateId, t: TransitionId) -> Result<(StateId, bool), GaveUp> {
        loop {
            let mut scratch = std::mem::take(&mut self.scratch);
            let packed = self.pack_successor(from, t, &mut scratch);
            self.scratch = scratch;
            match packed {
                Ok(()) => return Ok(self.intern(Some((from, t)))),
                Err(Tokens::MAX) => return Err(GaveUp::Tokens),
                Err(tokens) => self.widen(tokens),
            }
        }
    }

    /// The state that the enabled transition `t` leads to from a cursor, if it is stored already.
    pub fn find(&self, cursor: &mut Cursor, t: TransitionId) -> Option<StateId> {
        self.pack_successor(cursor.state, t, &mut cursor.scratch).ok()?;
        let packed = cursor.scratch.as_slice();
        self.table.find(self.hasher.hash_one(packed), |&state| same(self.words(state), packed)).copied()
    }

    /// The error is a count that does not fit.
    #[inline]
    fn pack_successor(&self, from: StateId, t: TransitionId, out: &mut Vec<u64>) -> Result<(), Tokens> {
        let (net, layout, before) = (self.net, self.layout, self.words(from));
        out.clear();
        out.extend_from_slice(before);
        for arc in net.inputs(t) {
            layout.set(out, arc.place, layout.get(before, arc.place) - arc.weight);
        }
        net.resets(t).iter().for_each(|&place| layout.set(out, place, 0));
        for arc in net.outputs(t) {
            let tokens = layout.get(out, arc.place).saturating_add(arc.weight);
            if tokens == Tokens::MAX || u64::from(tokens) > layout.mask() {
                return Err(tokens);
            }
            layout.set(out, arc.place, tokens);
        }
        Ok(())
    }

    /// The steps that first led to `state`, last step first, each with the state before it.
    pub fn ancestry(&self, state: StateId) -> impl Iterator<Item = (StateId, TransitionId)> + '_ {
        std::iter::successors(self.parents[state], |&(parent, _)| self.parents[parent])
    }

    /// A run from the start to `state`.
    pub fn run_to(&self, state: StateId) -> Run {
        let mut run: Run = self.ancestry(state).map(|(_, t)| t).collect();
        run.reverse();
        run
    }

    fn words(&self, state: StateId) -> &[u64] {
        &self.packed[state.index() * self.layout.words..][..self.layout.words]
    }

    fn intern(&mut self, parent: Option<(StateId, TransitionId)>) -> (StateId, bool) {
        let Self { packed, hasher, scratch, .. } = self;
        let words = |state: &StateId| &packed[state.index() * scratch.len()..][..scratch.len()];
        let hash = hasher.hash_one(scratch.as_slice());
        match self.table.entry(
            hash,
            |state| same(words(state), scratch),
            |state| hasher.hash_one(words(state)),
        ) {
            Entry::Occupied(known) => (*known.get(), false),
            Entry::Vacant(slot) => {
                packed.extend_from_slice(scratch);
                (*slot.insert(self.parents.push(parent)).get(), true)
            }
        }
    }

    /// Repacks every state so that a place can hold `tokens`. The width doubles, so this happens at most five times.
    fn widen(&mut self, tokens: Tokens) {
        let (narrow, wide) = (self.layout, Layout::holding(tokens, self.net.places().len()));
        let (packed, parents) = (std::mem::take(&mut self.packed), std::mem::take(&mut self.parents));
        self.layout = wide;
        self.table.clear();
        for (old, parent) in packed.chunks(narrow.words).zip(parents) {
            self.scratch.clear();
            self.scratch.resize(wide.words, 0);
            narrow
                .places(old.iter().copied())
                .for_each(|place| wide.set(&mut self.scratch, place, narrow.get(old, place)));
            self.intern(parent);
        }
    }
}

/// Most markings have a word or two, for which a call of `memcmp` costs more than the comparison.
#[inline]
fn same(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}
