//! What a workflow does in time: its time Petri net, with symbolic states ([`Class`]) and concrete ones ([`Moment`]).

mod class;
mod moment;
mod net;
mod pace;
mod translate;
mod zone;

pub use class::Class;
pub use moment::Moment;
pub use net::{Bag, Phase, Step, StepId, Test, TimedNet};
pub(crate) use zone::Var;
