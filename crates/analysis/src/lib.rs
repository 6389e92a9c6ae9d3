//! A module per question about a workflow. No I/O.

pub mod assessment;
mod check;
pub mod data;
pub mod deadlines;
mod implications;
mod interference;
pub mod isolation;
mod labelling;
pub mod occurrences;
pub mod secrets;
pub mod sequence;
mod soundness;
pub mod time;
pub mod triples;

pub use assessment::{AssessOptions, Assessment, assess};
pub use check::{Aspect, Check, check};
