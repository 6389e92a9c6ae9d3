//! The signatures that a search has found, each stored once.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::zone::{Chunk, Entry, LANES, Signed};

/// A smaller signature is not worth folding.
const FOLD_FROM: usize = 8;

/// The first chunk of a signature, and whether it is folded.
#[derive(Clone, Copy)]
pub(super) struct SignatureId(u32);

const FOLDED: u32 = 1 << 31;

pub(super) struct Signatures<E> {
    /// All of them, and a spare chunk.
    chunks: Vec<Chunk<E>>,
    /// The start and the hash of each.
    by_hash: HashTable<(u32, u32)>,
    folded: Vec<E>,
    /// The most chunks that one has, unfolded.
    longest: usize,
}

impl<E: Entry> Signatures<E> {
    pub fn new() -> Self {
        Self {
            chunks: vec![[E::default(); LANES]],
            by_hash: HashTable::new(),
            folded: Vec::new(),
            longest: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.chunks[..]) + self.by_hash.allocation_size()
    }

    /// Whether ids are running out.
    pub fn is_full(&self) -> bool {
        self.chunks.len() > (FOLDED / 8 * 7) as usize
    }

    /// The signature, and at least one more chunk.
    #[inline(always)]
    pub fn get<'a>(&'a self, id: SignatureId, scratch: &'a mut Vec<Chunk<E>>) -> &'a [Chunk<E>] {
        let stored = &self.chunks[(id.0 & !FOLDED) as usize..];
        if id.0 & FOLDED == 0 { stored } else { unfold(stored.as_flattened(), scratch) }
    }

    /// The same, and short enough to copy.
    #[inline]
    pub fn trimmed<'a>(&'a self, id: SignatureId, scratch: &'a mut Vec<Chunk<E>>) -> &'a [Chunk<E>] {
        let chunks = self.get(id, scratch);
        &chunks[..chunks.len().min(self.longest + 1)]
    }

    #[inline]
    pub fn first_entry(&self, id: SignatureId) -> i64 {
        self.chunks[(id.0 & !FOLDED) as usize][0].into()
    }

    #[inline]
    fn position(&self, stored: &[Chunk<E>], hash: u32) -> Option<u32> {
        // A match that reaches into the spare chunk would be overwritten.
        let all = &self.chunks[..self.chunks.len() - 1];
        let same = |&(start, other): &(u32, u32)| other == hash && all[start as usize..].starts_with(stored);
        self.by_hash.find(spread(hash), same).map(|&(start, _)| start)
    }

    /// Finds a signature if it is stored as it is.
    pub fn find(&self, signature: Signed<'_, E>) -> Option<SignatureId> {
        self.position(signature.chunks, hash(signature.chunks)).map(SignatureId)
    }

    /// A signature that is folded takes less room and longer to compare.
    pub fn intern(&mut self, signature: Signed<'_, E>, may_fold: bool) -> SignatureId {
        self.longest = self.longest.max(signature.chunks.len());
        let folds = may_fold && signature.chunks.len() >= FOLD_FROM && fold(signature, &mut self.folded);
        let stored = if folds { self.folded.as_chunks().0 } else { signature.chunks };
        let (hash, end) = (hash(stored), self.chunks.len() - 1);
        let start = self.position(stored, hash).unwrap_or_else(|| {
            self.by_hash.insert_unique(spread(hash), (end as u32, hash), |&(_, hash)| spread(hash));
            self.chunks.truncate(end);
            self.chunks.extend_from_slice(stored);
            self.chunks.push([E::default(); LANES]);
            end as u32
        });
        SignatureId(start | if folds { FOLDED } else { 0 })
    }
}

fn hash<E: Entry>(chunks: &[Chunk<E>]) -> u32 {
    FxBuildHasher.hash_one(chunks.as_flattened()) as u32
}

/// The table looks at both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x1_0000_0001)
}

/// Clocks with the same value have the same row. This writes the shape, a number for each row, and the rows that
/// differ. It returns whether that halves the size.
fn fold<E: Entry>(signature: Signed<'_, E>, out: &mut Vec<E>) -> bool {
    let ((rows, columns), entries) = (signature.shape, signature.chunks.as_flattened());
    if rows == 0 || rows.max(columns) as i64 >= E::INFINITY.into() {
        return false;
    }
    out.clear();
    out.extend([rows, columns].map(|number| E::narrow(number as i64)));
    out.resize(2 + rows, E::default());
    for (index, row) in entries.chunks_exact(columns).take(rows).enumerate() {
        let mut known = out[2 + rows..].chunks_exact(columns);
        let count = known.len();
        out[2 + index] = E::narrow(
            known.position(|other| other.iter().zip(row).all(|(a, b)| a == b)).unwrap_or(count) as i64,
        );
        if out[2 + index].into() == count as i64 {
            out.extend_from_slice(row);
            if 2 * out.len() > entries.len() {
                return false;
            }
        }
    }
    out.resize(out.len().next_multiple_of(LANES), E::default());
    true
}

fn unfold<'a, E: Entry>(folded: &[E], scratch: &'a mut Vec<Chunk<E>>) -> &'a [Chunk<E>] {
    let [rows, columns] = [folded[0], folded[1]].map(|number| number.into() as usize);
    let (numbers, distinct) = folded[2..].split_at(rows);
    if scratch.len() < rows * columns / LANES + 2 {
        scratch.resize(rows * columns / LANES + 2, [E::default(); LANES]);
    }
    let out = scratch.as_flattened_mut();
    // Whole chunks are copied. What spills over is overwritten by the next row.
    for (row, &number) in numbers.iter().enumerate() {
        for at in (0..columns).step_by(LANES) {
            out[row * columns + at..][..LANES]
                .copy_from_slice(&distinct[number.into() as usize * columns + at..][..LANES]);
        }
    }
    out[rows * columns..][..LANES].fill(E::default());
    scratch
}
