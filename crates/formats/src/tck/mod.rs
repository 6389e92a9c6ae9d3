//! TChecker's text format.

mod declarations;
mod events;
mod program;
mod read;
mod terms;
mod write;

pub use read::read;
pub use write::write;
