//! The instants of a run as unknowns, and the earliest times that satisfy what is asked of them.
//!
//! A clock's value is the time since some earlier instant, so each constraint bounds the difference of two
//! instants, and the least solution is a matter of longest paths. Strict bounds add an infinitesimal.

use crate::zone::{Bound, Clock, Constraint, Gap, Reset, least_solution};

pub(super) struct Instants {
    /// The one that is being described.
    pub now: usize,
    /// For each clock the instant at which it was set, and to what.
    origins: Vec<(usize, i64)>,
    gaps: Vec<Gap>,
}

impl Instants {
    pub fn new(clocks: usize) -> Self {
        Self { now: 0, origins: vec![(0, 0); clocks], gaps: Vec::new() }
    }

    fn origin(&self, clock: Clock) -> (usize, i64) {
        if clock == Clock::ZERO { (self.now, 0) } else { self.origins[clock.index()] }
    }

    pub fn require(&mut self, constraints: &[Constraint]) {
        for constraint in constraints {
            let ((to, plus), (from, minus)) = (self.origin(constraint.left), self.origin(constraint.right));
            self.gaps.push(Gap { from, to, bound: constraint.bound.shifted(minus - plus) });
        }
    }

    pub fn not_before(&mut self, instant: usize) {
        self.gaps.push(Gap { from: instant, to: self.now, bound: Bound::ZERO });
    }

    pub fn set(&mut self, resets: &[Reset]) {
        let origins: Vec<_> = resets.iter().map(|reset| self.origin(reset.from)).collect();
        for (reset, (instant, value)) in resets.iter().zip(origins) {
            self.origins[reset.clock.index()] = (instant, value + reset.offset);
        }
    }

    /// Each instant as a whole number and a count of infinitesimals.
    pub fn solve(&self, extra: &[Gap]) -> Option<Vec<(i128, i128)>> {
        // Lower bounds push later instants and upper bounds pull earlier ones, so sweep both ways.
        let gaps = extra.iter().chain(&self.gaps).chain(self.gaps.iter().rev());
        least_solution(self.now + 1, self.now + 1, gaps.copied())
    }
}
