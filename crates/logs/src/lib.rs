//! What event logs tell: the workflow behind them, whether they fit a model, and what leaked. No I/O.
//!
//! ```
//! use flowproof_budget::{Budget, Exhausted};
//! use flowproof_logs::discovery::discover;
//! use flowproof_model::Workflow;
//! use flowproof_model::log::EventLog;
//!
//! /// The workflow behind `log`, without what is rarer than one in five.
//! fn usual(log: &EventLog) -> Result<Workflow, Exhausted> {
//!     Ok(discover(log, 0.2, &Budget::unlimited())?.0)
//! }
//! ```

pub mod audit;
mod binding;
pub mod discovery;
pub mod replay;
mod statistics;
mod variants;

pub use binding::Binding;
pub use statistics::Tally;
