//! A policy whose names have been resolved against one workflow.

use std::fmt;

use flowproof_net::IdVec;

use crate::{Lattice, Level, TaskId};

/// What a policy says of one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// The task has this level.
    Level(Level),
    /// The task may pass information downwards.
    Declassify,
}

/// What keeping a task in house costs beyond outsourcing it, in millionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost(i128);

impl Cost {
    const UNIT: i128 = 1_000_000;
    /// The cost of a task that the policy does not price.
    pub const DEFAULT: Self = Self(Self::UNIT);
    /// The largest amount that one task may cost or save.
    pub const MAX_AMOUNT: f64 = 1e12;

    /// `amount` to six decimal places, unless it is no number or beyond [`Self::MAX_AMOUNT`].
    pub fn new(amount: f64) -> Option<Self> {
        let fraction = (amount.fract() * Self::UNIT as f64).round();
        (amount.abs() <= Self::MAX_AMOUNT).then(|| Self(amount as i128 * Self::UNIT + fraction as i128))
    }

    /// The amount in millionths.
    pub fn millionths(self) -> i128 {
        self.0
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        Self(costs.map(Self::millionths).sum())
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let (whole, fraction) = (self.0.abs() / Self::UNIT, self.0.abs() % Self::UNIT);
        match fraction {
            0 => write!(f, "{sign}{whole}"),
            _ => write!(f, "{sign}{whole}.{}", format!("{fraction:06}").trim_end_matches('0')),
        }
    }
}

/// The requirements on one workflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    /// The security levels.
    pub lattice: Lattice,
    /// The labels, from the model file, the policy file and the command line. Any task may have none.
    pub labels: IdVec<TaskId, Option<Label>>,
    /// The cost of keeping each task in house.
    pub costs: IdVec<TaskId, Cost>,
    /// Sections of the policy file that ask for an analysis which this version lacks, by their key, such as
    /// `secret`. They make a verdict "unknown".
    pub unchecked_sections: Vec<&'static str>,
    /// What had to be decided to combine the sources of labels, in the user's words.
    pub assumptions: Vec<String>,
}

impl Policy {
    /// The policy that asks nothing of a workflow with this many tasks.
    pub fn empty(tasks: usize) -> Self {
        Self {
            lattice: Lattice::default(),
            labels: IdVec::filled(tasks, None),
            costs: IdVec::filled(tasks, Cost::DEFAULT),
            unchecked_sections: Vec::new(),
            assumptions: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_add_exactly_and_print_plainly() {
        let sum = |amounts: &[f64]| amounts.iter().map(|&a| Cost::new(a).unwrap()).sum::<Cost>().to_string();
        assert_eq!(sum(&[0.1, 0.2]), "0.3");
        assert_eq!(sum(&[120.0, 1e12]), "1000000000120");
        assert_eq!(sum(&[-0.75, 0.25]), "-0.5");
        assert_eq!(Cost::new(f64::NAN), None);
    }
}
