//! Static analysis of which clock values can still matter, which makes the zone graph finite and small.

mod diagonals;
mod limits;
mod ranges;
mod spread;

pub(crate) use diagonals::Diagonal;
pub(crate) use ranges::Ranges;

use self::limits::Analysis;
use crate::Optimisations;
use crate::program::{Eval, Program, Test};
use crate::zone::{Clock, ClockLimit};

/// What an abstraction must preserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// What can be reached. L and U may differ, and a stored valuation simulates those it stands for.
    Reachability,
    /// Also what cannot be done, as deadlocks and liveness need. With L equal to U they are bisimilar.
    Bisimulation,
}

/// The narrowest matrix entries that no sum of bounds overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Bits16,
    Bits32,
    Bits64,
}

pub(crate) struct Abstraction {
    /// What holds in every state, by clock.
    everywhere: Vec<ClockLimit>,
    /// By process and location. A state's limits are the greatest of its locations'.
    local: Vec<Vec<Vec<(Clock, ClockLimit)>>>,
    /// The processes that have any.
    timed: Vec<usize>,
    pub diagonals: Vec<Diagonal>,
    pub precision: Precision,
    pub width: Width,
    /// The greatest constant that a clock meets.
    pub greatest: i64,
    /// No constraint or assignment relates two clocks, which might be on different timelines.
    pub allows_local_time: bool,
}

impl Abstraction {
    /// An abstraction under which `formulas` can be evaluated too.
    pub fn new(
        program: &Program<'_>,
        formulas: &[&Test],
        precision: Precision,
        on: &Optimisations,
    ) -> Eval<Self> {
        Analysis::new(program, formulas, precision, on)?.finish(precision, on)
    }

    /// Whether the limits are the same after processes and clocks have been renamed.
    pub fn is_kept_by(&self, process: impl Fn(usize) -> usize, clock: impl Fn(Clock) -> Clock) -> bool {
        let same = |ours: &Vec<(Clock, ClockLimit)>, theirs: &Vec<_>| {
            ours.len() == theirs.len()
                && ours.iter().all(|&(own, limit)| theirs.contains(&(clock(own), limit)))
        };
        (0..).zip(&self.everywhere).all(|(own, limit)| self.everywhere[clock(Clock(own)).index()] == *limit)
            && (self.local.iter().enumerate())
                .all(|(own, ours)| ours.iter().zip(&self.local[process(own)]).all(|(a, b)| same(a, b)))
    }

    /// The limits in the state whose locations `cells` starts with.
    #[inline]
    pub fn limits(&self, cells: &[i32], limits: &mut Vec<ClockLimit>) {
        limits.clone_from(&self.everywhere);
        for &process in &self.timed {
            for &(clock, limit) in &self.local[process][cells[process] as usize] {
                limits[clock.index()] = limits[clock.index()].max(limit);
            }
        }
    }
}
