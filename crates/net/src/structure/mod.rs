//! What the structure of a net proves without a state space.

pub(crate) mod invariants;
