//! Searching the state space.

pub(crate) mod crew;
pub(crate) mod reach;
pub(crate) mod slice;
pub(crate) mod store;
pub(crate) mod stubborn;
pub(crate) mod walk;

use std::fmt;

use flowproof_budget::{Budget, Exhausted};

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GaveUp {
    /// Time or memory ran out.
    Budget(Exhausted),
    /// It visited as many markings as it was allowed to.
    Markings(usize),
    /// A place would hold more tokens than can be counted.
    Tokens,
    /// The net has more than this many places, which is too many for a decision diagram.
    Places(usize),
}

impl From<Exhausted> for GaveUp {
    fn from(limit: Exhausted) -> Self {
        Self::Budget(limit)
    }
}

impl fmt::Display for GaveUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Budget(limit) => limit.fmt(f),
            Self::Markings(count) => write!(f, "the search was stopped after {count} states"),
            Self::Places(count) => write!(f, "more than {count} places are left after all reductions"),
            Self::Tokens => write!(f, "a place can hold more than {} tokens", crate::Tokens::MAX - 1),
        }
    }
}

impl std::error::Error for GaveUp {}

/// What one search may spend. A count of markings, unlike the clock, ends it at the same point on every machine.
#[derive(Clone, Copy, Debug)]
pub struct Allowance<'a> {
    /// Time and memory.
    pub budget: &'a Budget,
    /// The most markings to visit.
    pub markings: usize,
    /// After how many markings the waiting ones are taken in batches, which threads can share.
    pub batches_after: usize,
}

impl<'a> Allowance<'a> {
    /// All that is left of `budget`.
    pub fn all(budget: &'a Budget) -> Self {
        // States are numbered in 32 bits, and one expansion may add many.
        Self { budget, markings: (u32::MAX / 2) as usize, batches_after: 8192 }
    }

    /// At most `markings` of this allowance.
    #[must_use]
    pub fn at_most(self, markings: usize) -> Self {
        Self { markings: markings.min(self.markings), ..self }
    }

    /// Accounts for marking number `visited`, counted from 1.
    pub(crate) fn spend(&self, visited: usize, bytes: impl FnOnce() -> usize) -> Result<(), GaveUp> {
        const POLL_EVERY: usize = 128;
        if visited > self.markings {
            return Err(GaveUp::Markings(self.markings));
        }
        if visited % POLL_EVERY == 1 {
            self.budget.poll(visited.min(POLL_EVERY) as u64, bytes())?;
        }
        Ok(())
    }
}
