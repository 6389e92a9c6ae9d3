//! Difference bound matrices in canonical form. The entry in row `x` and column `y` bounds `x - y`.

use std::cell::RefCell;

use fearless_simd::Level;

use super::kernels::{self, vectorised};
use super::{Bound, Chunk, Clock, Constraint, Entry, Frame, LANES, Reset, Valuations};

/// A non-empty zone over the clocks of a [`Frame`], which each operation is given.
///
/// An operation that returns `false` found the zone empty and leaves the matrix meaningless.
#[derive(Clone, Debug)]
pub(crate) struct Dbm<E> {
    pub(super) level: Level,
    pub(super) rows: usize,
    /// Chunks in a row.
    pub(super) width: usize,
    /// Never shrinks, and has at least two spare rows at the end.
    pub(super) chunks: Vec<Chunk<E>>,
    /// For [`Self::rename`]: where each stretch of columns starts, and where it did.
    stretches: Vec<(usize, usize)>,
}

impl<E: Entry> Dbm<E> {
    pub fn new(level: Level) -> Self {
        Self { level, rows: 0, width: 0, chunks: Vec::new(), stretches: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn reshape(&mut self, rows: usize, width: usize) {
        (self.rows, self.width) = (rows, width);
        if self.chunks.len() < (rows + 2) * width {
            self.chunks.resize((rows + 2) * width, [E::INFINITY; LANES]);
        }
    }

    #[inline(always)]
    pub(super) fn fit(&mut self, frame: &Frame<E>) {
        self.reshape(frame.rows.clocks().len(), frame.columns.clocks().len().div_ceil(LANES));
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize, column: usize) -> E {
        self.chunks.as_flattened()[row * self.width * LANES + column]
    }

    #[inline(always)]
    pub(super) fn at_mut(&mut self, row: usize, column: usize) -> &mut E {
        &mut self.chunks.as_flattened_mut()[row * self.width * LANES + column]
    }

    /// Becomes the zone in which all clocks are 0.
    pub fn set_zero(&mut self, frame: &Frame<E>) {
        self.fit(frame);
        self.chunks.fill([E::WEAK; LANES]);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.reshape(other.rows, other.width);
        let length = other.rows * other.width;
        self.chunks[..length].copy_from_slice(&other.chunks[..length]);
    }

    /// The bound on `left - right`, if there is one.
    pub fn bound(&self, frame: &Frame<E>, left: Clock, right: Clock) -> Option<Bound> {
        let entry = self.at(frame.rows.position(left), frame.columns.position(right));
        (entry != E::INFINITY).then(|| Bound(entry.into()))
    }

    /// Whether some valuation satisfies `constraint`.
    #[inline(always)]
    pub fn meets(&self, frame: &Frame<E>, constraint: Constraint) -> bool {
        if constraint.left == constraint.right {
            return constraint.bound >= Bound::ZERO;
        }
        let back = self.at(frame.rows.position(constraint.right), frame.columns.position(constraint.left));
        back.plus(E::narrow(constraint.bound.0)) >= E::WEAK
    }

    /// Whether the matrix shows at a glance that every valuation satisfies `constraint`.
    #[inline(always)]
    pub fn implies(&self, frame: &Frame<E>, constraint: Constraint) -> bool {
        match (frame.rows.find(constraint.left), frame.columns.find(constraint.right)) {
            (Some(row), Some(column)) => self.at(row, column).into() <= constraint.bound.0,
            _ => false,
        }
    }

    /// Intersects with `constraints`, at a quadratic cost for each.
    #[must_use]
    pub fn constrain(&mut self, frame: &Frame<E>, constraints: &[Constraint]) -> bool {
        for &constraint in constraints {
            if !self.meets(frame, constraint) {
                return false;
            }
            if constraint.left != constraint.right && !self.implies(frame, constraint) {
                let edge = (
                    frame.columns.position(constraint.left),
                    E::narrow(constraint.bound.0),
                    frame.rows.position(constraint.right),
                );
                let width = self.width;
                vectorised!(self.level, width, kernels::relax(&mut self.chunks, width, self.rows, edge));
            }
        }
        true
    }

    /// Keeps the valuations that satisfy `invariant` and adds all that they reach by waiting within it.
    #[must_use]
    pub fn elapse(&mut self, frame: &Frame<E>, invariant: &[Constraint]) -> bool {
        // A lower or a diagonal bound that holds now holds after any delay.
        for constraint in invariant.iter().filter(|constraint| !constraint.is_upper()) {
            if !self.constrain(frame, &[*constraint]) {
                return false;
            }
        }
        let (rows, width) = (self.rows, self.width);
        let (matrix, spare) = self.chunks.split_at_mut(rows * width);
        let ceilings = &mut spare[..width];
        ceilings.fill([E::INFINITY; LANES]);
        for constraint in invariant.iter().filter(|constraint| constraint.is_upper()) {
            let (column, bound) = (frame.columns.position(constraint.left), E::narrow(constraint.bound.0));
            if matrix.as_flattened()[column].plus(bound) < E::WEAK {
                return false;
            }
            let ceiling = &mut ceilings.as_flattened_mut()[column];
            *ceiling = bound.min(*ceiling);
        }
        vectorised!(self.level, width, kernels::elapse(matrix, width, rows, ceilings));
        true
    }

    /// Like [`Self::elapse`] while `stopped` stand still. The result is the least zone around the true set.
    #[must_use]
    pub fn elapse_except(&mut self, frame: &Frame<E>, invariant: &[Constraint], stopped: &[Clock]) -> bool {
        if !self.constrain(frame, invariant) {
            return false;
        }
        let still = stopped.iter().chain([&Clock::ZERO]).filter_map(|&clock| frame.columns.find(clock));
        let still: Vec<_> = still.collect();
        for (row, clock) in frame.rows.clocks().iter().enumerate().skip(1) {
            if !stopped.contains(clock) {
                still.iter().for_each(|&column| *self.at_mut(row, column) = E::INFINITY);
            }
        }
        self.constrain(frame, invariant)
    }

    /// Becomes `source` after `resets`, moved from the frame `from` to the frame `to`.
    pub fn assign(&mut self, to: &Frame<E>, source: &Self, from: &Frame<E>, resets: &[Reset]) {
        self.rename(to, source, from, |clock| Reset::origin(resets, clock).0, |line| line);
        for reset in resets.iter().filter(|reset| reset.offset != 0) {
            self.shift(to, reset.clock, reset.offset);
        }
    }

    /// Gives each clock the value that its `origin` has in `source`, and each timeline likewise if there are any.
    #[inline]
    pub fn rename(
        &mut self,
        to: &Frame<E>,
        source: &Self,
        from: &Frame<E>,
        origin: impl Fn(Clock) -> Clock,
        origin_of_line: impl Fn(usize) -> usize,
    ) {
        let (first_line, columns) = (from.rows.clocks().len(), to.columns.clocks());
        self.reshape(to.rows.clocks().len() + source.rows - first_line, columns.len().div_ceil(LANES));
        // Most columns keep their neighbours, so whole chunks are copied. What spills over is overwritten.
        self.stretches.clear();
        for (new, &clock) in columns.iter().enumerate() {
            let old = from.columns.position(origin(clock));
            if self
                .stretches
                .last()
                .is_none_or(|&(start, was)| new - start == LANES || old != was + new - start)
            {
                self.stretches.push((new, old));
            }
        }
        let (stride, old_stride) = (self.width * LANES, source.width * LANES);
        let (new, old) = (self.chunks.as_flattened_mut(), source.chunks.as_flattened());
        let clocks = to.rows.clocks().iter().map(|&clock| from.rows.position(origin(clock)));
        let lines = (0..source.rows - first_line).map(|line| first_line + origin_of_line(line));
        clocks.chain(lines).enumerate().for_each(|(row, old_row)| {
            let (new, old) = (&mut new[row * stride..], &old[old_row * old_stride..]);
            for &(start, was) in &self.stretches {
                new[start..][..LANES].copy_from_slice(&old[was..][..LANES]);
            }
        });
    }

    /// For each clock two numbers that grow with its value and do not depend on the order of the other clocks.
    pub fn ages(&self, frame: &Frame<E>, ages: &mut Vec<[i64; 2]>) {
        ages.resize(frame.clocks(), [0; 2]);
        let (entries, stride) = (self.chunks.as_flattened(), self.width * LANES);
        let (rows, columns) = (frame.rows.clocks(), frame.columns.clocks());
        let weight = |entry: &E| (*entry).into().min(1 << 50);
        for (row, clock) in entries.chunks(stride).zip(rows) {
            ages[clock.index()][0] = row[..columns.len()].iter().map(weight).sum();
        }
        for (column, clock) in columns.iter().enumerate() {
            ages[clock.index()][1] =
                -entries[column..].iter().step_by(stride).take(rows.len()).map(weight).sum::<i64>();
        }
    }

    /// Whether the zone stays the same if each of `these` changes places with its match among `those`.
    pub fn survives_swap(&self, frame: &Frame<E>, these: &[Clock], those: &[Clock]) -> bool {
        let pairs = || these.iter().zip(those).flat_map(|(&a, &b)| [(a, b), (b, a)]);
        let image = |clock: Clock| pairs().find(|pair| pair.0 == clock).map_or(clock, |pair| pair.1);
        let entry = |left, right| {
            frame.rows.find(left).zip(frame.columns.find(right)).map(|(row, column)| self.at(row, column))
        };
        these.iter().zip(those).all(|(&this, &that)| {
            frame.columns.clocks().iter().all(|&other| entry(this, other) == entry(that, image(other)))
                && frame.rows.clocks().iter().all(|&other| entry(other, this) == entry(image(other), that))
        })
    }

    /// Adds `offset` to a clock.
    fn shift(&mut self, frame: &Frame<E>, clock: Clock, offset: i64) {
        let add = |entry: &mut E, value| *entry = entry.plus(E::narrow(Bound::new(value, false).0));
        if let Some(row) = frame.rows.find(clock) {
            (0..frame.columns.clocks().len()).for_each(|column| add(self.at_mut(row, column), offset));
        }
        if let Some(column) = frame.columns.find(clock) {
            (0..self.rows).for_each(|row| add(self.at_mut(row, column), -offset));
        }
    }

    /// Whether no bound of `other` is looser than this zone's.
    pub fn includes(&self, frame: &Frame<E>, other: &Self) -> bool {
        let columns = frame.columns.clocks().len();
        (0..self.rows).all(|row| (0..columns).all(|column| other.at(row, column) <= self.at(row, column)))
    }
}

/// A zone with its frame, as a set to try constraints on.
pub(crate) struct Restricted<'a, E> {
    pub zone: &'a Dbm<E>,
    pub frame: &'a Frame<E>,
    pub scratch: &'a RefCell<Dbm<E>>,
}

impl<E: Entry> Valuations for Restricted<'_, E> {
    fn admits(&self, constraints: &[Constraint]) -> bool {
        if !constraints.iter().rev().all(|&constraint| self.zone.meets(self.frame, constraint)) {
            return false;
        }
        let Some((&last, others @ [_, ..])) = constraints.split_last() else { return true };
        let mut scratch = self.scratch.borrow_mut();
        scratch.copy_from(self.zone);
        scratch.constrain(self.frame, others) && scratch.meets(self.frame, last)
    }
}
