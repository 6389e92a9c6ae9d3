//! Searching the state space.

pub(crate) mod crew;
pub(crate) mod reach;
pub(crate) mod slice;
pub(crate) mod store;
pub(crate) mod stubborn;
pub(crate) mod walk;

use std::fmt;
use std::sync::OnceLock;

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
    pub(crate) batches_after: usize,
    /// Another method that runs meanwhile, and once it has ended, whether that makes this search needless.
    pub(crate) rival: Option<&'a OnceLock<bool>>,
}

impl<'a> Allowance<'a> {
    /// All that is left of `budget`.
    pub fn all(budget: &'a Budget) -> Self {
        // States are numbered in 32 bits, and one expansion may add many.
        Self { budget, markings: (u32::MAX / 2) as usize, batches_after: 4096, rival: None }
    }

    /// At most `markings` of this allowance.
    #[must_use]
    pub fn at_most(self, markings: usize) -> Self {
        Self { markings: markings.min(self.markings), ..self }
    }

    /// Takes the waiting markings in batches once so many have been visited.
    #[must_use]
    pub fn in_batches_after(self, markings: usize) -> Self {
        Self { batches_after: markings.min(self.batches_after), ..self }
    }

    /// The threads that no rival uses.
    pub(crate) fn threads(&self) -> usize {
        self.budget.threads() - usize::from(self.rival.is_some_and(|rival| rival.get().is_none()))
    }

    /// Accounts for marking number `visited`, counted from 1.
    pub(crate) fn spend(&self, visited: usize, bytes: impl FnOnce() -> usize) -> Result<(), GaveUp> {
        const POLL_EVERY: usize = 128;
        if visited > self.markings {
            return Err(GaveUp::Markings(self.markings));
        }
        if visited % POLL_EVERY == 1 {
            let bytes = bytes();
            self.budget.poll(visited.min(POLL_EVERY) as u64, bytes)?;
            // A rival may need all the memory, so beside it only a small part is taken.
            let is_needless = |rival: &OnceLock<bool>| match self.budget.poll(0, bytes.saturating_mul(8)) {
                Err(Exhausted::Memory(_)) => *rival.wait(),
                _ => rival.get() == Some(&true),
            };
            if self.rival.is_some_and(is_needless) {
                return Err(GaveUp::Markings(visited));
            }
        }
        Ok(())
    }
}
