//! Which rows and columns a zone has in one discrete state.

use super::{Clock, Entry, LANES};

/// The greatest constants that a clock can still be compared with: L from below and U from above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClockLimit {
    pub lower: i64,
    pub upper: i64,
}

impl ClockLimit {
    /// There is no such comparison.
    pub const NEVER: i64 = -1;
    pub const INACTIVE: Self = Self { lower: Self::NEVER, upper: Self::NEVER };

    pub fn max(self, other: Self) -> Self {
        Self { lower: self.lower.max(other.lower), upper: self.upper.max(other.upper) }
    }
}

/// The clocks along one side of a matrix, clock 0 first.
#[derive(Clone, Debug)]
pub(super) struct Axis<E> {
    length: usize,
    clocks: Vec<Clock>,
    /// Twice each clock's limit, with room to be read in whole chunks.
    pub limits: Vec<E>,
    /// By clock.
    positions: Vec<u32>,
}

const ABSENT: u32 = u32::MAX;

impl<E: Entry> Axis<E> {
    fn new(clocks: usize) -> Self {
        Self {
            length: 0,
            clocks: vec![Clock::ZERO; clocks],
            limits: vec![E::default(); clocks.next_multiple_of(LANES)],
            positions: vec![ABSENT; clocks],
        }
    }

    #[inline(always)]
    fn fill(&mut self, limits: impl Iterator<Item = i64>) {
        // Without a branch, since which clocks are active is hard to predict.
        let mut length = 0;
        for (clock, (position, limit)) in self.positions.iter_mut().zip(limits).enumerate() {
            self.clocks[length] = Clock(clock as u32);
            self.limits[length] = E::narrow(2 * limit);
            *position = if limit >= 0 { length as u32 } else { ABSENT };
            length += usize::from(limit >= 0);
        }
        self.length = length;
    }

    #[inline(always)]
    pub fn clocks(&self) -> &[Clock] {
        &self.clocks[..self.length]
    }

    #[inline(always)]
    pub fn find(&self, clock: Clock) -> Option<usize> {
        Some(self.positions[clock.index()]).filter(|&position| position != ABSENT).map(|p| p as usize)
    }

    #[inline(always)]
    pub fn position(&self, clock: Clock) -> usize {
        self.find(clock).expect("the clock bounds cover every constraint that is tested")
    }
}

/// A clock has a row only if it has a limit L, and a column only if it has a limit U.
///
/// To test `x <= c` reads column `x`, and to test `x >= c` reads row `x`. No other entry ever flows into those,
/// so the rest of the square matrix, and with it every inactive clock, is left out.
#[derive(Clone, Debug)]
pub(crate) struct Frame<E> {
    pub(super) rows: Axis<E>,
    pub(super) columns: Axis<E>,
}

impl<E: Entry> Frame<E> {
    /// `clocks` counts clock 0.
    pub fn new(clocks: usize) -> Self {
        Self { rows: Axis::new(clocks), columns: Axis::new(clocks) }
    }

    /// Takes its shape from each clock's limits. Those of clock 0 are 0.
    pub fn fill(&mut self, limits: &[ClockLimit]) {
        self.rows.fill(limits.iter().map(|limit| limit.lower));
        self.columns.fill(limits.iter().map(|limit| limit.upper));
    }

    /// How many there are, active or not.
    pub fn clocks(&self) -> usize {
        self.rows.positions.len()
    }

    pub fn is_active(&self, clock: Clock) -> bool {
        self.rows.find(clock).or(self.columns.find(clock)).is_some()
    }

    /// Whether the clock has both a row and a column.
    pub fn is_square_at(&self, clock: Clock) -> bool {
        self.rows.find(clock).and(self.columns.find(clock)).is_some()
    }
}
