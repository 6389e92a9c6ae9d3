//! TChecker's text format.

mod declarations;
mod program;
mod read;

pub use read::read;
