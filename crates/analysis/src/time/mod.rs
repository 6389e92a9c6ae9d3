//! What a workflow does in time: its time Petri net, with symbolic states ([`Class`]) and concrete ones ([`Moment`]).

mod automata;
mod class;
mod instances;
mod lap;
mod moment;
mod net;
mod pace;
mod translate;
mod zone;

pub use automata::{Translation, automata};
pub use class::Class;
pub(crate) use class::Owner;
pub(crate) use instances::{Gap, gaps, queueing};
pub use instances::{cramped, rooms};
pub use moment::Moment;
pub use net::{Bag, Phase, Step, StepId, Test, TimedNet};
pub use pace::subject;
pub(crate) use zone::{Bound, Instant, Var};
