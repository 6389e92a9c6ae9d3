//! A module per question about a workflow. No I/O.
//!
//! `behaviour` and `time` are the machinery below the questions, and [`check()`] gathers their answers.
//!
//! ```
//! use flowproof_analysis::{Aspect, check};
//! use flowproof_budget::Budget;
//! use flowproof_model::{Policy, Verdict, Workflow};
//!
//! fn is_sound(workflow: &Workflow) -> bool {
//!     let policy = Policy::empty(workflow.tasks.len());
//!     check(workflow, &policy, &[Aspect::Soundness], &Budget::unlimited()).verdict() == Verdict::Pass
//! }
//! ```

mod answer;
pub mod assessment;
pub mod behaviour;
mod check;
pub mod data;
mod deadlines;
mod interference;
pub mod isolation;
pub mod secrets;
mod soundness;
pub mod time;

pub use assessment::{AssessOptions, Assessment, assess};
pub use check::{Aspect, Check, check};
pub use interference::triples::Activity;
#[doc(hidden)]
pub use interference::triples::by_diagram_alone;
