//! What [`verify`](crate::verify) returns.

use std::fmt;

use flowproof_budget::Exhausted;

use crate::Trace;
use crate::model::EdgeId;
use crate::program::{Fault, FaultKind};

/// The results for one network.
#[derive(Clone, Debug)]
pub struct Report {
    /// One for each query, in order.
    pub answers: Vec<Answer>,
    /// If it was asked for, the number of reachable combinations of locations and variable values.
    /// It is the one value of an answer that holds.
    pub count: Option<Answer>,
    /// Receiving edges whose target invariant made a whole broadcast impossible.
    pub cancelled_broadcasts: Vec<EdgeId>,
    /// How much work it was.
    pub statistics: Statistics,
}

impl Report {
    /// The number of reachable discrete states, if it was asked for and could be found.
    pub fn discrete_states(&self) -> Option<u64> {
        match self.count.as_ref()?.values[..] {
            [Extremum::Reached(count)] => Some(count as u64),
            _ => None,
        }
    }
}

/// The result for one query.
#[derive(Clone, Debug)]
pub struct Answer {
    /// A `sup` or an `inf` holds if some reachable state satisfies its condition.
    pub verdict: Verdict,
    /// Of a `sup` or an `inf` that holds, one for each quantity.
    pub values: Vec<Extremum>,
    /// A run that shows the verdict, the first finite value, or an error in the model.
    pub trace: Option<Trace>,
}

/// Whether a query holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It does.
    Holds,
    /// It does not.
    Violated,
    /// It was not decided.
    Unknown(Obstacle),
}

/// Why a query was not decided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Time or memory ran out.
    Limit(Exhausted),
    /// The answer depends on this feature.
    Unsupported(String),
    /// The model or the query does something that has no meaning, such as a division by zero.
    Error {
        /// What it does.
        message: String,
        /// The edge on which it does so.
        edge: Option<EdgeId>,
    },
}

impl From<Box<Fault>> for Obstacle {
    fn from(fault: Box<Fault>) -> Self {
        match fault.kind {
            FaultKind::Unsupported => Self::Unsupported(fault.message),
            FaultKind::Error => Self::Error { message: fault.message, edge: fault.edge },
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit) => limit.fmt(f),
            Self::Unsupported(feature) => write!(f, "not supported: {feature}"),
            Self::Error { message, .. } => f.write_str(message),
        }
    }
}

/// A supremum or an infimum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extremum {
    /// Some state has this value.
    Reached(i64),
    /// States come as near to this value as one likes, but none has it.
    Approached(i64),
    /// There is no upper bound.
    Unbounded,
}

/// Symbolic states, added up over all searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Those whose successors were computed.
    pub visited: u64,
    /// Those that were stored, even if a larger one took their place later.
    pub stored: u64,
}
