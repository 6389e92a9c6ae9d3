//! The least solution of difference constraints, by Bellman and Ford.

use std::ops::{Add, Sub};

use super::Bound;

/// The unknown `from` is at most `bound` above the unknown `to`.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    pub from: usize,
    pub to: usize,
    pub bound: Bound,
}

/// The least value of each of the `unknowns`, as a whole number and a count of infinitesimals, if they have any
/// with the first at 0. No path without a cycle has more than `longest` of the `gaps`.
#[inline]
pub(crate) fn least_solution<N>(
    unknowns: usize,
    longest: usize,
    gaps: impl Iterator<Item = Gap> + Clone,
) -> Option<Vec<(N, N)>>
where
    N: Copy + Ord + From<i64> + Add<Output = N> + Sub<Output = N>,
{
    let zero = (N::from(0), N::from(0));
    let mut least = vec![zero; unknowns];
    for _ in 0..=longest {
        let mut changed = false;
        for Gap { from, to, bound } in gaps.clone() {
            let (whole, small) = least[from];
            let needed = (whole - bound.value().into(), small + i64::from(bound.is_strict()).into());
            if needed > least[to] {
                (least[to], changed) = (needed, true);
            }
        }
        if least[0] != zero {
            return None;
        }
        if !changed {
            return Some(least);
        }
    }
    None
}
