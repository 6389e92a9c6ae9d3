//! What the structure of a net proves without a state space.

pub(crate) mod concurrency;
pub(crate) mod invariants;
pub(crate) mod relaxation;
