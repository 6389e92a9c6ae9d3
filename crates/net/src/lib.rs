//! Petri nets: firing, structure and search. Knows nothing of files or security.

mod id;
mod marking;
mod net;
mod rows;
mod structure;

pub use id::{Id, IdVec};
pub use marking::{Marking, NotEnabled};
pub use net::{Arc, Arcs, Net, NetBuilder, PlaceId, Tokens, TransitionId};
pub use rows::Rows;
pub use structure::invariants::conserved_places;
