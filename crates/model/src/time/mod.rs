//! Lengths of time, as policies and models write them.

mod duration;
mod parse;

pub use duration::{Cycle, Duration, Interval};
pub use parse::DurationError;
