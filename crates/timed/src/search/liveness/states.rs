//! A set of discrete states, numbered in the order in which they came.

use std::hash::BuildHasher;

use flowproof_index::{Id, id_type};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::program::{Layout, Memory};

id_type!(pub(crate) StateId);

pub(crate) struct States {
    /// The packed cells of each, of which the first `key_words` tell it from others.
    packed: Vec<u32>,
    words: usize,
    key_words: usize,
    numbers: HashTable<StateId>,
}

impl States {
    pub fn new(layout: &Layout) -> Self {
        Self {
            packed: Vec::new(),
            words: layout.words,
            key_words: layout.key_words,
            numbers: HashTable::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.packed[..]) + self.numbers.allocation_size()
    }

    pub fn find(&self, memory: &Memory<'_>) -> Option<StateId> {
        let key = &memory.packed[..self.key_words];
        let same = |id: &StateId| self.packed[id.index() * self.words..].starts_with(key);
        self.numbers.find(FxBuildHasher.hash_one(key), same).copied()
    }

    /// Adds the state unless it is there.
    pub fn insert(&mut self, memory: &Memory<'_>) -> StateId {
        self.find(memory).unwrap_or_else(|| {
            let new = StateId::from_index(self.len());
            self.packed.extend(&memory.packed);
            let hash = |id: &StateId| {
                FxBuildHasher.hash_one(&self.packed[id.index() * self.words..][..self.key_words])
            };
            *self.numbers.insert_unique(hash(&new), new, hash).get()
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = StateId> + use<> {
        (0..self.len()).map(StateId::from_index)
    }

    pub fn load(&self, id: StateId, memory: &mut Memory<'_>) {
        let (key, meta) = self.packed[id.index() * self.words..][..self.words].split_at(self.key_words);
        memory.load(key, meta);
    }
}
