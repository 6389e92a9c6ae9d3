//! The stored form of a zone, in which aLU subsumption is a comparison entry by entry.
//!
//! Herbreteau, Srivathsan and Walukiewicz (arXiv 1110.3705) show that `Z` is not within `aLU(Z')` exactly when
//! for some `x` and `y`: `Z[0,x] >= (<=, -U(x))`, `Z'[y,x] < Z[y,x]` and `Z'[y,x] + (<, -L(y)) < Z[0,x]`.
//! The last condition says that `Z'[y,x]` is below a cap which depends on `Z` alone. The signature of `Z` is
//! `Z` with each entry lowered to its cap, and with the columns that fail the first condition lowered to the
//! least value. Caps grow with the zone, so `Z` is within `aLU(Z')` exactly when its signature is nowhere
//! greater than that of `Z'`, and zones that simulate each other have one signature.
//!
//! To drop the entries that are at their cap gives back a zone with the same signature. That stands in for
//! extrapolation, and its cubic closure is paid once for each visited state and not for each transition.

use fearless_simd::{Level, dispatch};

use super::kernels::{self, vectorised, window, zip};
use super::{Chunk, Dbm, Entry, Frame, LANES};

/// The capped entries row after row, any extra entries, and zeros up to a whole chunk.
#[derive(Debug, Default)]
pub(crate) struct Signature<E> {
    length: usize,
    shape: (usize, usize),
    chunks: Vec<Chunk<E>>,
}

/// A finished signature.
#[derive(Clone, Copy)]
pub(crate) struct Signed<'a, E> {
    pub chunks: &'a [Chunk<E>],
    /// Its rows and columns, or none if it has extra entries.
    pub shape: (usize, usize),
}

impl<E: Entry> Signature<E> {
    pub fn signed(&self) -> Signed<'_, E> {
        Signed { chunks: &self.chunks[..self.length.div_ceil(LANES)], shape: self.shape }
    }

    /// Appends an entry that takes part in comparisons like the others.
    pub fn push(&mut self, entry: E) {
        if self.length.is_multiple_of(LANES) {
            self.reserve(self.length + 1);
            self.chunks[self.length / LANES] = [E::default(); LANES];
        }
        self.chunks.as_flattened_mut()[self.length] = entry;
        (self.length, self.shape) = (self.length + 1, (0, 0));
    }

    #[inline(always)]
    fn reserve(&mut self, entries: usize) {
        if self.chunks.len() < entries / LANES + 2 {
            self.chunks.resize(entries / LANES + 2, [E::default(); LANES]);
        }
    }
}

/// Row 0 of the signature and each column's part of the caps, from row 0 of the zone and twice U.
#[inline(always)]
fn column_caps<E: Entry>(lowest: Chunk<E>, limits: Chunk<E>) -> (Chunk<E>, Chunk<E>) {
    let beyond = zip(limits, limits, |limit, _| E::narrow(-limit.into()));
    let caps = zip(lowest, beyond, |lowest, beyond| {
        if lowest > beyond { lowest.saturating_add(E::WEAK) & E::VALUE } else { E::LEAST }
    });
    (zip(lowest, beyond, E::max), caps)
}

impl<E: Entry> Dbm<E> {
    /// Writes the zone's signature.
    pub fn sign(&self, frame: &Frame<E>, signature: &mut Signature<E>) {
        let (rows, columns, width) = (self.rows, frame.columns.clocks().len(), self.width);
        (signature.length, signature.shape) = (rows * columns, (rows, columns));
        signature.reserve(signature.length);
        let out = signature.chunks.as_flattened_mut();
        // A row's last chunk spills into the next row, so the last chunks of all rows are written first.
        vectorised!(self.level, width, {
            for k in (0..width).rev() {
                let (first, caps) = column_caps(self.chunks[k], window(&frame.columns.limits, k * LANES));
                out[k * LANES..][..LANES].copy_from_slice(&first);
                for (row, &limit) in frame.rows.limits[..rows].iter().enumerate().skip(1) {
                    let capped =
                        zip(self.chunks[row * width + k], caps, |e, cap| e.min(cap.saturating_add(limit)));
                    out[row * columns + k * LANES..][..LANES].copy_from_slice(&capped);
                }
            }
            out[rows * columns..][..LANES].fill(E::default());
        });
    }

    /// Becomes a zone with the signature that `stored` starts with, and returns the entries after it.
    ///
    /// `stored` goes on for at least a chunk after the signature.
    pub fn restore<'a>(&mut self, frame: &Frame<E>, stored: &'a [Chunk<E>]) -> &'a [E] {
        self.fit(frame);
        let (rows, columns, width) = (self.rows, frame.columns.clocks().len(), self.width);
        let stored = stored.as_flattened();
        vectorised!(self.level, width, {
            for k in 0..width {
                let (first, caps) =
                    column_caps(window(stored, k * LANES), window(&frame.columns.limits, k * LANES));
                self.chunks[k] = first;
                for (row, &limit) in frame.rows.limits[..rows].iter().enumerate().skip(1) {
                    self.chunks[row * width + k] =
                        zip(window(stored, row * columns + k * LANES), caps, |e, cap| {
                            if e < cap.saturating_add(limit) { e } else { E::INFINITY }
                        });
                }
            }
            // Floyd and Warshall's closure. A path can only pass through a clock with a row and a column.
            for (row, &clock) in frame.rows.clocks().iter().enumerate() {
                if let Some(column) = frame.columns.find(clock) {
                    *self.at_mut(row, column) = E::WEAK;
                    kernels::relax(&mut self.chunks, width, rows, (column, E::WEAK, row));
                }
            }
        });
        &stored[rows * columns..]
    }
}

/// How two signatures of one discrete state are related. Both hold if they are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Inclusion {
    pub subset: bool,
    pub superset: bool,
}

/// Relates `signature` to the one that `stored` starts with.
#[inline]
pub(crate) fn compare<E: Entry>(level: Level, signature: &[Chunk<E>], stored: &[Chunk<E>]) -> Inclusion {
    dispatch!(level, _ => {
        let mut inclusion = Inclusion { subset: true, superset: true };
        for (a, b) in signature.iter().zip(stored) {
            inclusion.subset &= (0..LANES).fold(true, |all, lane| all & (a[lane] <= b[lane]));
            inclusion.superset &= (0..LANES).fold(true, |all, lane| all & (a[lane] >= b[lane]));
            if !(inclusion.subset | inclusion.superset) {
                break;
            }
        }
        inclusion
    })
}
