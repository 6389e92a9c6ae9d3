//! A verifier for business processes.

mod error;
mod input;
mod process;
pub mod report;
pub mod timed;

pub use error::Error;
pub use flowproof_budget::{Budget, Limits, Progress};
pub use flowproof_formats::bpmn::Library;
pub use flowproof_formats::{Format, Source};
pub use flowproof_model as model;
pub use input::open;
pub use process::{PolicySource, Process, Target};
