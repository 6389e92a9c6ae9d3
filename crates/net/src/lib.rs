//! Petri nets: firing, structure and search. Knows nothing of files or security.
//!
//! Two questions are answered for any [`Net`]: can this transition ever fire ([`reach`]), and does every run stay
//! able to end properly ([`termination::check`])?
//!
//! ```
//! use flowproof_budget::Budget;
//! use flowproof_net::{Allowance, Arcs, NetBuilder, reach};
//!
//! let mut net = NetBuilder::default();
//! let [start, middle, end] = [1, 0, 0].map(|tokens| net.place(tokens));
//! let first = net.transition(Arcs::moving([start], [middle]));
//! let second = net.transition(Arcs::moving([middle], [end]));
//! let both = net.transition(Arcs::moving([start, middle], [end]));
//! let (net, budget) = (net.build(), Budget::unlimited());
//!
//! let run_to = |goal| reach(&net, net.initial(), goal, Allowance::all(&budget));
//! assert_eq!(run_to(second)?.unwrap().first(), Some(&first));
//! assert_eq!(run_to(both)?, None);
//! # Ok::<(), flowproof_net::GaveUp>(())
//! ```

mod marking;
mod net;
mod search;
mod structure;
pub mod symbolic;
pub mod termination;

use flowproof_index::{Id, IdVec, Rows, id_type};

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
