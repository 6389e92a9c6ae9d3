//! Many short lists in one allocation (compressed sparse rows).

use std::marker::PhantomData;
use std::ops::Index;

use crate::Id;

/// A list of `T` for each id of type `I`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rows<I, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    id: PhantomData<fn(I)>,
}

impl<I, T> Default for Rows<I, T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T: Copy> Rows<I, T> {
    /// Sorts `pairs` into `len` rows, keeping their order within each row.
    pub fn grouped(len: usize, pairs: impl Iterator<Item = (I, T)> + Clone) -> Self {
        let mut starts = vec![0u32; len + 2];
        pairs.clone().for_each(|(row, _)| starts[row.index() + 2] += 1);
        for row in 2..starts.len() {
            starts[row] += starts[row - 1];
        }
        let total = starts[len + 1] as usize;
        let mut items = pairs.clone().next().map_or_else(Vec::new, |(_, filler)| vec![filler; total]);
        pairs.for_each(|(row, item)| {
            let next = &mut starts[row.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Self { starts, items, id: PhantomData }
    }

    /// Appends a row and returns its id.
    pub fn push(&mut self, row: &[T]) -> I {
        self.items.extend_from_slice(row);
        self.starts.push(self.items.len() as u32);
        I::from_index(self.starts.len() - 2)
    }

    /// All ids, ascending.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone + use<I, T> {
        (0..self.starts.len() - 1).map(I::from_index)
    }

    /// The items of all rows.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Each item with the id of its row.
    pub fn pairs(&self) -> impl Iterator<Item = (I, T)> + Clone {
        self.ids().flat_map(|row| self[row].iter().map(move |&item| (row, item)))
    }
}

impl<I: Id, T> Index<I> for Rows<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: I) -> &[T] {
        &self.items[self.starts[row.index()] as usize..self.starts[row.index() + 1] as usize]
    }
}
