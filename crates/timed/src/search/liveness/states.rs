//! A set of discrete states, numbered in the order in which they came.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::program::{Layout, Memory};

pub(crate) struct States {
    /// The packed cells of each, of which the first `key_words` tell it from others.
    packed: Vec<u32>,
    words: usize,
    key_words: usize,
    numbers: HashTable<u32>,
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

    pub fn find(&self, memory: &Memory<'_>) -> Option<usize> {
        let key = &memory.packed[..self.key_words];
        let same = |&number: &u32| self.packed[number as usize * self.words..].starts_with(key);
        self.numbers.find(FxBuildHasher.hash_one(key), same).map(|&number| number as usize)
    }

    pub fn insert(&mut self, memory: &Memory<'_>) {
        if self.find(memory).is_none() {
            let number = self.len() as u32;
            self.packed.extend(&memory.packed);
            let hash = |&at: &u32| {
                FxBuildHasher.hash_one(&self.packed[at as usize * self.words..][..self.key_words])
            };
            self.numbers.insert_unique(hash(&number), number, hash);
        }
    }

    pub fn load(&self, number: usize, memory: &mut Memory<'_>) {
        let (key, meta) = self.packed[number * self.words..][..self.words].split_at(self.key_words);
        memory.load(key, meta);
    }
}
