//! Sets of places, one bit each, in the layout of a row of the matrix of concurrent places.

use crate::{Id, PlaceId};

/// A set of the places of one net.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlaceSet(pub(crate) Vec<u64>);

impl PlaceSet {
    pub(crate) fn empty(places: usize) -> Self {
        Self(vec![0; places.div_ceil(64)])
    }

    /// Whether `place` is in the set.
    pub fn contains(&self, place: PlaceId) -> bool {
        contains(&self.0, place)
    }

    /// Adds `place`.
    pub fn insert(&mut self, place: PlaceId) {
        insert(&mut self.0, place);
    }

    /// Removes `place`.
    pub fn remove(&mut self, place: PlaceId) {
        self.0[place.index() / 64] &= !(1 << (place.index() % 64));
    }

    /// The places, ascending.
    pub fn iter(&self) -> impl Iterator<Item = PlaceId> + '_ {
        self.0.iter().enumerate().flat_map(|(at, &word)| places_in(at, word))
    }
}

pub(crate) fn contains(words: &[u64], place: PlaceId) -> bool {
    words[place.index() / 64] >> (place.index() % 64) & 1 == 1
}

pub(crate) fn insert(words: &mut [u64], place: PlaceId) {
    words[place.index() / 64] |= 1 << (place.index() % 64);
}

/// The places in `word`, which is word number `at` of a set.
pub(crate) fn places_in(at: usize, mut word: u64) -> impl Iterator<Item = PlaceId> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(PlaceId::from_index(at * 64 + bit))
    })
}
