//! Local-time zones (Govind, Herbreteau, Srivathsan and Walukiewicz, arXiv 1907.02296).
//!
//! Read each clock as the instant at which it was set, and clock 0 as the instant of the last transition. A local
//! zone has one more row for each timeline, for the instant of the last transition on it. Nothing ever asks that
//! such an instant be late, so it needs no column. The next transition happens at a new instant, which is ordered
//! only with the timelines that it touches. One local zone so stands for all orders of transitions that commute.

use super::kernels::{vectorised, window, zip};
use super::{Chunk, Constraint, Dbm, Entry, Frame, LANES};

/// What is asked of the instant that becomes clock 0.
#[derive(Clone, Copy)]
pub(crate) struct Instant<'a> {
    /// It is no earlier than the last transition on each of these.
    pub after: &'a [u32],
    /// None is diagonal.
    pub constraints: &'a [Constraint],
    /// Otherwise it is the old clock 0, because time stands still.
    pub is_new: bool,
}

impl<E: Entry> Dbm<E> {
    /// Becomes the local zone in which all timelines are at the present of `zone`.
    pub fn anchor(&mut self, zone: &Self, timelines: usize) {
        let (rows, width) = (zone.rows, zone.width);
        self.copy_from(zone);
        self.reshape(rows + timelines, width);
        (rows..rows + timelines).for_each(|row| self.chunks.copy_within(..width, row * width));
    }

    pub fn as_chunks(&self) -> &[Chunk<E>] {
        &self.chunks[..self.rows * self.width]
    }

    /// Becomes the zone that [`compact`] wrote. Returns whether no finite entry is beyond `most`.
    pub fn expand(&mut self, frame: &Frame<E>, entries: &[E], most: E) -> bool {
        let columns = frame.columns.clocks().len();
        let (rows, width) = ((entries.len() - LANES) / columns, columns.div_ceil(LANES));
        self.reshape(rows, width);
        for (row, chunks) in self.chunks.chunks_exact_mut(width).take(rows).enumerate() {
            chunks
                .iter_mut()
                .enumerate()
                .for_each(|(k, chunk)| *chunk = window(entries, row * columns + k * LANES));
        }
        let least = E::narrow(-most.into());
        entries
            .iter()
            .fold(true, |all, &entry| all & (least <= entry) & ((entry <= most) | (entry == E::INFINITY)))
    }

    /// Becomes `local` as a transition at `instant` leaves it. Returns whether there is such an instant.
    #[must_use]
    pub fn advance(&mut self, local: &Self, frame: &Frame<E>, instant: Instant<'_>) -> bool {
        let (first_line, width) = (frame.rows.clocks().len(), local.width);
        let exists = self.at_instant(local, frame, instant, local.rows);
        for &line in instant.after {
            (0..width).for_each(|k| self.chunks[(first_line + line as usize) * width + k] = self.chunks[k]);
        }
        exists
    }

    /// Becomes the ordinary zone of the clocks at `instant`. Returns whether there is such an instant.
    #[must_use]
    pub fn synchronise(&mut self, local: &Self, frame: &Frame<E>, instant: Instant<'_>) -> bool {
        self.at_instant(local, frame, instant, frame.rows.clocks().len())
    }

    /// All new paths lead through the instant, and through it once, so one pass closes the first `rows` rows.
    fn at_instant(&mut self, local: &Self, frame: &Frame<E>, instant: Instant<'_>, rows: usize) -> bool {
        let (first_line, width) = (frame.rows.clocks().len(), local.width);
        self.reshape(rows, width);
        let (matrix, spare) = self.chunks.split_at_mut(rows * width);
        let (ceilings, spare) = spare.split_at_mut(width);
        let old = &local.chunks[..];
        // The old column 0 is dropped by raising it to this.
        let mut dropped = [E::LEAST; LANES];
        ceilings.fill([E::INFINITY; LANES]);
        if instant.is_new {
            dropped[0] = E::INFINITY
        } else {
            ceilings[0][0] = E::WEAK
        }
        for upper in instant.constraints.iter().filter(|constraint| constraint.is_upper()) {
            let ceiling = &mut ceilings.as_flattened_mut()[frame.columns.position(upper.left)];
            *ceiling = E::narrow(upper.bound.0).min(*ceiling);
        }
        vectorised!(self.level, width, {
            let (ceilings, floors) = (&ceilings[..width], &mut spare[..width]);
            for k in 0..width {
                let mut floor = if instant.is_new { [E::INFINITY; LANES] } else { old[k] };
                for &line in instant.after {
                    floor = zip(floor, old[(first_line + line as usize) * width + k], E::min);
                }
                for lower in instant.constraints.iter().filter(|constraint| constraint.is_lower()) {
                    let (row, bound) = (frame.rows.position(lower.right), E::narrow(lower.bound.0));
                    floor = zip(floor, old[row * width + k], |floor, entry| floor.min(entry.plus(bound)));
                }
                floors[k] = floor;
            }
            if to_instant(floors, ceilings) < E::WEAK {
                return false;
            }
            floors[0][0] = E::WEAK;
            matrix[..width].copy_from_slice(floors);
            for (new, old) in matrix.chunks_exact_mut(width).zip(old.chunks_exact(width)).skip(1) {
                let first = to_instant(old, ceilings);
                for k in 0..width {
                    let direct = if k == 0 { zip(old[0], dropped, E::max) } else { old[k] };
                    new[k] = zip(direct, floors[k], |direct, onward| direct.min(onward.plus(first)));
                }
            }
            true
        })
    }
}

/// Writes [`Dbm::as_chunks`] without the lanes past the last column, and then a chunk of zeros.
pub(crate) fn compact<E: Entry>(chunks: &[Chunk<E>], columns: usize, entries: &mut [E]) {
    let width = columns.div_ceil(LANES);
    for (row, chunks) in chunks.chunks_exact(width).enumerate() {
        for (k, chunk) in chunks.iter().enumerate() {
            entries[row * columns + k * LANES..][..LANES].copy_from_slice(chunk);
        }
    }
    entries[chunks.len() / width * columns..].fill(E::default());
}

/// The shortest way from a row to the instant.
#[inline(always)]
fn to_instant<E: Entry>(row: &[Chunk<E>], ceilings: &[Chunk<E>]) -> E {
    let mut least = [E::INFINITY; LANES];
    for (&chunk, &ceiling) in row.iter().zip(ceilings) {
        least = zip(least, zip(chunk, ceiling, E::plus), E::min);
    }
    least.into_iter().fold(E::INFINITY, E::min)
}
