//! Workflows, policies and findings as plain data: what readers produce and analyses consume.

mod diagnostic;
mod finding;
mod lattice;
pub mod log;
pub mod name;
mod policy;
mod time;
mod workflow;

pub use diagnostic::{Diagnostic, Position};
pub use finding::*;
pub use lattice::{Lattice, LatticeError, Level};
pub use policy::*;
pub use time::*;
pub use workflow::*;
