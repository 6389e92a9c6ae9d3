//! Clock constraints, and the set operations on lists of them that need no matrix.

use super::gaps::{Gap, least_solution};

/// A clock's number. Clock 0 is always 0, so that `x <= c` is `x - 0 <= c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Clock(pub u32);

impl Clock {
    pub const ZERO: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// `< c` as `2c` and `<= c` as `2c + 1`, so that a tighter bound is a smaller number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bound(pub i64);

impl Bound {
    /// `<= 0`
    pub const ZERO: Self = Self(1);
    /// The largest constant. It leaves room to add up a constant for each of thousands of clocks.
    pub const MAX_CONSTANT: i64 = 1 << 44;

    pub fn new(value: i64, strict: bool) -> Self {
        Self(2 * value + i64::from(!strict))
    }

    pub fn value(self) -> i64 {
        self.0 >> 1
    }

    pub fn is_strict(self) -> bool {
        self.0 & 1 == 0
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0 - ((self.0 | other.0) & 1))
    }

    pub fn shifted(self, by: i64) -> Self {
        Self(self.0 + 2 * by)
    }

    /// The bound on `y - x` that holds exactly when this bound on `x - y` does not.
    pub fn negated(self) -> Self {
        Self(1 - self.0)
    }
}

/// `left - right` is within `bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Constraint {
    pub left: Clock,
    pub right: Clock,
    pub bound: Bound,
}

impl Constraint {
    /// `clock <= value`, or `<` if strict.
    pub fn at_most(clock: Clock, value: i64, strict: bool) -> Self {
        Self { left: clock, right: Clock::ZERO, bound: Bound::new(value, strict) }
    }

    /// `clock >= value`, or `>` if strict.
    pub fn at_least(clock: Clock, value: i64, strict: bool) -> Self {
        Self { left: Clock::ZERO, right: clock, bound: Bound::new(-value, strict) }
    }

    pub fn negated(self) -> Self {
        Self { left: self.right, right: self.left, bound: self.bound.negated() }
    }

    /// Whether waiting can make it false.
    pub fn is_upper(self) -> bool {
        self.right == Clock::ZERO && self.left != Clock::ZERO
    }

    /// Whether waiting can make it true.
    pub fn is_lower(self) -> bool {
        self.left == Clock::ZERO && self.right != Clock::ZERO
    }

    /// The same constraint with its boundary included.
    pub fn closed(self) -> Self {
        Self { bound: Bound(self.bound.0 | 1), ..self }
    }

    /// What must hold before `resets` for this to hold after them.
    pub fn before(self, resets: &[Reset]) -> Self {
        let (left, plus) = Reset::origin(resets, self.left);
        let (right, minus) = Reset::origin(resets, self.right);
        Self { left, right, bound: self.bound.shifted(minus - plus) }
    }
}

/// `clock` becomes the old value of `from` plus `offset`. The resets of a transition are simultaneous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reset {
    pub clock: Clock,
    pub from: Clock,
    pub offset: i64,
}

impl Reset {
    /// The old clock and the offset that give `clock` its value after `resets`.
    pub fn origin(resets: &[Reset], clock: Clock) -> (Clock, i64) {
        resets
            .iter()
            .find(|reset| reset.clock == clock)
            .map_or((clock, 0), |reset| (reset.from, reset.offset))
    }
}

/// A set of valuations, be it a zone or a stretch of one concrete run.
pub(crate) trait Valuations {
    /// Whether one of them satisfies all of `constraints`.
    fn admits(&self, constraints: &[Constraint]) -> bool;
}

/// All valuations that satisfy some constraints.
pub(crate) struct Polyhedron<'a>(pub &'a [Constraint]);

impl Valuations for Polyhedron<'_> {
    fn admits(&self, constraints: &[Constraint]) -> bool {
        let all = self.0.iter().chain(constraints);
        let clocks = all.clone().map(|c| c.left.max(c.right).index() + 1).max().unwrap_or(1);
        let gaps = all.map(|c| Gap { from: c.left.index(), to: c.right.index(), bound: c.bound });
        least_solution::<i64>(clocks, clocks.min(self.0.len() + constraints.len()), gaps).is_some()
    }
}

/// The valuations from which some delay leads into `constraints`.
pub(crate) fn past(constraints: &[Constraint]) -> Vec<Constraint> {
    let mut result: Vec<_> = constraints.iter().copied().filter(|c| !c.is_lower()).collect();
    // The wait for each lower bound must fit under each upper bound.
    for lower in constraints.iter().filter(|c| c.is_lower()) {
        result.extend(constraints.iter().filter(|c| c.is_upper()).map(|upper| Constraint {
            left: upper.left,
            right: lower.right,
            bound: upper.bound.plus(lower.bound),
        }));
    }
    result
}

/// Removes `hole` from each of `pieces`. The parts of a piece are disjoint and all meet `within`.
pub(crate) fn subtract(pieces: &mut Vec<Vec<Constraint>>, hole: &[Constraint], within: &dyn Valuations) {
    for mut piece in std::mem::take(pieces) {
        let length = piece.len();
        piece.extend_from_slice(hole);
        let overlaps = within.admits(&piece);
        piece.truncate(length);
        if !overlaps {
            pieces.push(piece);
            continue;
        }
        for &constraint in hole {
            piece.push(constraint.negated());
            let sticks_out = within.admits(&piece);
            if sticks_out {
                pieces.push(piece.clone());
            }
            piece.pop();
            // Otherwise the piece implies the constraint, and lists stay short without it.
            if sticks_out {
                piece.push(constraint);
            }
        }
    }
}
