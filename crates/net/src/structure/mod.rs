//! What the structure of a net proves without a state space.

pub(crate) mod bits;
pub(crate) mod concurrency;
mod guards;
pub(crate) mod invariants;
pub(crate) mod relaxation;
