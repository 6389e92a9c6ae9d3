//! Why a question about a secret has no answer.

use std::fmt;

use flowproof_budget::Exhausted;
use flowproof_net::GaveUp;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Search(GaveUp),
    Unbounded,
    NeverEnds,
    NoStep,
    Unconfirmed,
    PutOff,
    /// Anything else, in the user's words.
    Other(String),
}

impl From<GaveUp> for Obstacle {
    fn from(reason: GaveUp) -> Self {
        Self::Search(reason)
    }
}

impl From<Exhausted> for Obstacle {
    fn from(limit: Exhausted) -> Self {
        Self::Search(limit.into())
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Search(reason) => reason.fmt(f),
            Self::Unbounded => f.write_str("work can pile up without limit"),
            Self::NeverEnds => f.write_str("no case ever ends, and a secret is judged by the finished cases"),
            Self::NoStep => f.write_str("no step of the process stands for the secret"),
            Self::Unconfirmed => f.write_str("a leak that was found could not be replayed"),
            Self::PutOff => f.write_str("no time was left for the long searches for timing leaks"),
            Self::Other(reason) => f.write_str(reason),
        }
    }
}
