//! Diagonal constraints, such as `x - y < 3`.
//!
//! LU simulation can change on which side of one a valuation is. So zones are cut along all of them, and only
//! zones on the same sides are compared. Waiting keeps a valuation on its sides.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::{Eval, Fault};
use crate::zone::{Bound, Clock, Constraint};

const MAX_CUTS: usize = 1 << 18;

/// The bounds on `left - right` that some constraint tests.
#[derive(Clone, Debug)]
pub(crate) struct Diagonal {
    pub left: Clock,
    pub right: Clock,
    /// Ascending.
    pub cuts: Vec<Bound>,
}

impl Diagonal {
    /// The strip below cut `index` and above the one before: an upper and a lower bound, where there is one.
    pub fn strip(&self, index: usize) -> [Option<Constraint>; 2] {
        let cut = |index: usize| {
            self.cuts.get(index).map(|&bound| Constraint { left: self.left, right: self.right, bound })
        };
        [cut(index), index.checked_sub(1).and_then(cut).map(Constraint::negated)]
    }
}

/// Collects the diagonal constraints of a model.
#[derive(Default)]
pub(super) struct Cuts(BTreeMap<(Clock, Clock), BTreeSet<Bound>>, usize);

impl Cuts {
    /// Returns whether it is new.
    pub fn insert(&mut self, constraint: Constraint) -> Eval<bool> {
        let Constraint { left, right, bound } =
            if constraint.left < constraint.right { constraint } else { constraint.negated() };
        let new = left != right && self.0.entry((left, right)).or_default().insert(bound);
        self.1 += usize::from(new);
        if self.1 > MAX_CUTS {
            return Err(Fault::unsupported(format!("diagonal constraints with more than {MAX_CUTS} bounds")));
        }
        Ok(new)
    }

    pub fn constraints(&self) -> Vec<Constraint> {
        let all = self.0.iter().flat_map(|(&(left, right), cuts)| {
            cuts.iter().map(move |&bound| Constraint { left, right, bound })
        });
        all.collect()
    }

    /// Adds what each constraint becomes before one of its clocks is copied from another, with any offset.
    pub fn close_under(&mut self, copies: &[(Clock, Clock, i64)]) -> Eval<()> {
        let mut work = self.constraints();
        while let Some(constraint) = work.pop() {
            for side in [constraint, constraint.negated()] {
                for &(_, from, most) in copies.iter().filter(|copy| copy.0 == side.left) {
                    for offset in 0..=most {
                        let earlier = Constraint { left: from, bound: side.bound.shifted(-offset), ..side };
                        if self.insert(earlier)? {
                            work.push(earlier);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Vec<Diagonal> {
        let diagonal = |((left, right), cuts): (_, BTreeSet<_>)| Diagonal {
            left,
            right,
            cuts: cuts.into_iter().collect(),
        };
        self.0.into_iter().map(diagonal).collect()
    }
}
