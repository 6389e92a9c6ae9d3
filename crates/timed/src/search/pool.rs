//! The local zones of waiting nodes. Once a node is visited, its signature is all that is needed.

use std::collections::VecDeque;

use super::NodeId;
use crate::zone::{Chunk, Entry, LANES, compact};

/// Room is handed out in whole chunks, and what is given back serves the next zone of that size.
#[derive(Default)]
pub(super) struct Pool<E> {
    chunks: Vec<Chunk<E>>,
    /// By the number of chunks, where such a stretch is free.
    free: Vec<Vec<u32>>,
    /// By node from the oldest that has a zone, the first chunk and the number of entries, which may be 0.
    slots: VecDeque<(u32, u32)>,
    oldest: usize,
}

impl<E: Entry> Pool<E> {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.chunks[..]) + self.slots.len() * size_of::<(u32, u32)>()
    }

    #[inline]
    pub fn get(&self, node: NodeId) -> &[E] {
        let (start, length) =
            self.slots.get(node.index().wrapping_sub(self.oldest)).copied().unwrap_or_default();
        &self.chunks[start as usize..].as_flattened()[..length as usize]
    }

    /// `node` is the newest. If positions have run out it gets no zone, which only costs time.
    pub fn insert(&mut self, node: NodeId, zone: &[Chunk<E>], columns: usize) {
        let length = zone.len() / columns.div_ceil(LANES) * columns + LANES;
        let size = length.div_ceil(LANES);
        let start = self.free.get_mut(size).and_then(Vec::pop).or_else(|| {
            let start = self.chunks.len().try_into().ok()?;
            self.chunks.resize(self.chunks.len() + size, [E::default(); LANES]);
            Some(start)
        });
        let Some(start) = start else { return };
        compact(zone, columns, &mut self.chunks[start as usize..].as_flattened_mut()[..length]);
        while self.slots.pop_front_if(|slot| slot.1 == 0).is_some() {
            self.oldest += 1;
        }
        if self.slots.is_empty() {
            self.oldest = node.index();
        }
        self.slots.resize(node.index() - self.oldest, (0, 0));
        self.slots.push_back((start, length as u32));
    }

    #[inline]
    pub fn remove(&mut self, node: NodeId) {
        if let Some((start, length @ 1..)) =
            self.slots.get_mut(node.index().wrapping_sub(self.oldest)).map(std::mem::take)
        {
            let size = (length as usize).div_ceil(LANES);
            if self.free.len() <= size {
                self.free.resize(size + 1, Vec::new());
            }
            self.free[size].push(start);
        }
    }
}
