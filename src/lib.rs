//! A verifier for business processes: is it sound, what leaks, and which tasks can be outsourced?
//!
//! A [`Process`] is a model together with its policy. [`Process::check`] and [`Process::assess`] answer as plain
//! data, and [`report`] turns the answers into text or JSON. Every search runs under a [`Budget`], and ends in the
//! verdict "unknown" if that runs out. Call it on a thread with a stack of [`STACK_BYTES`]: a spawned thread has less
//! by default, and a deeply nested model needs it all.
//!
//! ```
//! use flowproof::model::Verdict;
//! use flowproof::{Aspect, AssessOptions, Budget, Process};
//!
//! // The policy beside the model makes "submit" public and "initiate" confidential.
//! let process = Process::open("examples/insurance.pnml")?;
//! let budget = Budget::unlimited();
//! assert_eq!(process.check(&Aspect::ALL, &budget)?.verdict(), Verdict::Pass);
//!
//! let assessment = process.assess(AssessOptions::default(), &budget);
//! assert_eq!(assessment.valid, Some(2u8.into()));
//! let plan = assessment.cheapest.expect("the labels do not clash");
//! let outsourced = plan.outsourced.iter().map(|&task| &process.workflow().task_element(task).id);
//! assert!(outsourced.eq(["submit", "collect"]));
//! # Ok::<(), flowproof::Error>(())
//! ```

pub mod audit;
mod convert;
mod error;
mod input;
mod log;
mod policy;
mod process;
pub mod report;
pub mod rules;
pub mod simulate;
mod source;
pub mod timed;

pub use convert::Target;
pub use error::Error;
pub use flowproof_analysis::Activity;
pub use flowproof_analysis::{Aspect, AssessOptions, Assessment, Check, assessment};
pub use flowproof_budget::{Budget, Limits, Progress, STACK_BYTES};
pub use flowproof_formats::Format;
pub use flowproof_formats::bpmn::Library;
pub use flowproof_formats::log::{DateOrder, Field, Options as ReadOptions};
pub use flowproof_model as model;
pub use input::{Input, is_model, library, open};
pub use log::{Log, LogOptions};
pub use policy::PolicySource;
pub use process::Process;
pub use source::Source;

/// The net of a workflow, and the ids in results.
pub mod net {
    pub use flowproof_index::{Id, IdVec};
    pub use flowproof_net::{Arc, Arcs, Marking, Net, NetBuilder, PlaceId, Run, Tokens, TransitionId};
}

/// The parts of the results on secrets.
pub mod secrets {
    pub use flowproof_analysis::secrets::{Accepted, Cell, Disclosure, Ground, Insight, Kept, Row, Topic};
}
