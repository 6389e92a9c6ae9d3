//! Petri nets: firing, structure and search. Knows nothing of files or security.
//!
//! Two questions are answered for any [`Net`]: can this transition ever fire ([`reach`]), and does every run stay
//! able to end properly ([`termination::check`])?

mod marking;
mod net;
mod search;
mod structure;
pub mod symbolic;
pub mod termination;

pub use flowproof_index::{Id, IdVec, Rows, id_type};
pub use marking::{Marking, NotEnabled, Pattern};
pub use net::{Arc, Arcs, Net, NetBuilder, PlaceId, Tokens, TransitionId};
pub use search::reach::{reach, refute};
pub use search::slice::slice;
pub use search::walk::Walk;
pub use search::{Allowance, GaveUp};
pub use structure::bits::PlaceSet;
pub use structure::concurrency::Concurrency;
pub use structure::invariants::{bounded_places, conserved_places};
pub use structure::relaxation::Relaxation;

/// A sequence of transitions.
pub type Run = Vec<TransitionId>;
