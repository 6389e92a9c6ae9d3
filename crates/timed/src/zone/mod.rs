//! Zones: convex sets of clock valuations, as difference bound matrices.

mod constraint;
mod dbm;
mod entry;
mod frame;
mod framed;
mod gaps;
mod kernels;
mod local;
mod signature;

pub(crate) use constraint::{Bound, Clock, Constraint, Polyhedron, Reset, Valuations, past, subtract};
pub(crate) use dbm::{Dbm, Restricted};
pub(crate) use entry::{Chunk, Entry, LANES};
pub(crate) use frame::{ClockLimit, Frame};
pub(crate) use framed::Framed;
pub(crate) use gaps::{Gap, least_solution};
pub(crate) use local::{Instant, compact};
pub(crate) use signature::{Inclusion, Signature, Signed, compare};
