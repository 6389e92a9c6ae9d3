//! What event logs tell: the workflow behind them, whether they fit a model, and what leaked. No I/O.

pub mod audit;
mod binding;
pub mod discovery;
pub mod replay;
mod statistics;
mod variants;

pub use binding::Binding;
pub use statistics::Tally;
