//! Lists that are stored once.

use std::hash::{BuildHasher, Hash};
use std::ops::Deref;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Id, Rows};

/// [`Rows`] in which equal lists have one id. Ids count up in order of first occurrence.
pub struct Interner<I, T> {
    rows: Rows<I, T>,
    ids: HashTable<I>,
    hasher: DefaultHashBuilder,
}

impl<I, T> Default for Interner<I, T> {
    fn default() -> Self {
        Self { rows: Rows::default(), ids: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<I: Id, T: Copy + Eq + Hash> Interner<I, T> {
    /// The id of `row`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, row: &[T]) -> I {
        let Self { rows, ids, hasher } = self;
        let hash = hasher.hash_one(row);
        ids.find(hash, |&id| rows[id] == *row).copied().unwrap_or_else(|| {
            let id = rows.push(row);
            *ids.insert_unique(hash, id, |&id| hasher.hash_one(&rows[id])).get()
        })
    }

    /// The lists, without the means to look them up.
    pub fn into_rows(self) -> Rows<I, T> {
        self.rows
    }
}

impl<I, T> Deref for Interner<I, T> {
    type Target = Rows<I, T>;

    #[inline]
    fn deref(&self) -> &Rows<I, T> {
        &self.rows
    }
}
