//! The inner loops over matrices, written on fixed-size chunks so that they become vector instructions.
//!
//! A matrix is a slice of rows of `width` chunks each. Lanes past the last column hold anything.
//! Everything here is inlined into [`vectorised!`], which compiles it once for each instruction set.

use super::{Chunk, Entry, LANES};

/// Runs an expression compiled for the instruction set `$level`, and specially for rows of one chunk.
macro_rules! vectorised {
    ($level:expr, $width:ident, $body:expr) => {
        fearless_simd::dispatch!($level, _ => if $width == 1 {
            let $width = 1;
            $body
        } else {
            $body
        })
    };
}
pub(super) use vectorised;

#[inline(always)]
pub(super) fn zip<E: Entry>(a: Chunk<E>, b: Chunk<E>, combine: impl Fn(E, E) -> E) -> Chunk<E> {
    let mut result = a;
    for lane in 0..LANES {
        result[lane] = combine(a[lane], b[lane]);
    }
    result
}

/// The chunk that starts at any entry.
#[inline(always)]
pub(super) fn window<E: Entry>(entries: &[E], start: usize) -> Chunk<E> {
    *entries[start..].first_chunk().expect("buffers end in a spare chunk")
}

/// Shortens the paths from `row` by going to the clock of row `via` at the cost `first`.
#[inline(always)]
fn relax_row<E: Entry>(matrix: &mut [Chunk<E>], width: usize, row: usize, first: E, via: usize) {
    for k in 0..width {
        let onward = matrix[via * width + k];
        let chunk = &mut matrix[row * width + k];
        *chunk = zip(*chunk, onward, |direct, onward| direct.min(onward.plus(first)));
    }
}

/// Shortens all paths by an edge of weight `cost` from the clock of `column` to the clock of row `via`.
#[inline(always)]
pub(super) fn relax<E: Entry>(
    matrix: &mut [Chunk<E>],
    width: usize,
    rows: usize,
    (column, cost, via): (usize, E, usize),
) {
    for row in 0..rows {
        let to_edge = matrix[row * width + column / LANES][column % LANES];
        if to_edge != E::INFINITY && row != via {
            relax_row(matrix, width, row, to_edge.plus(cost), via);
        }
    }
}

/// Lets time pass up to `ceilings`, a row with an upper bound for each column. The result is not empty.
#[inline(always)]
pub(super) fn elapse<E: Entry>(matrix: &mut [Chunk<E>], width: usize, rows: usize, ceilings: &[Chunk<E>]) {
    let mut first_lane = [E::LEAST; LANES];
    first_lane[0] = E::INFINITY;
    for row in 1..rows {
        let mut least = [E::INFINITY; LANES];
        for k in 0..width {
            least = zip(least, zip(matrix[row * width + k], ceilings[k], E::plus), E::min);
        }
        let upper = least.into_iter().fold(E::INFINITY, E::min);
        matrix[row * width] = zip(matrix[row * width], first_lane, E::max);
        relax_row(matrix, width, row, upper, 0);
    }
}
