//! A model checker for networks of timed automata, with the semantics of UPPAAL and of TChecker.
//!
//! Build a [`model::Network`], ask [`model::Query`]s about it with [`verify`], and read the [`Report`].
//!
//! ```
//! use flowproof_budget::Budget;
//! use flowproof_timed::model::*;
//! use flowproof_timed::{Options, Verdict, verify};
//!
//! let mut network = Network::default();
//! let clock = network.declare(Variable::new("x", Type::Clock));
//! let (idle, done) = (LocationId::new(0), LocationId::new(1));
//! let guard = Condition::clock(clock, Comparison::Ge, Expr::Const(3));
//! network.processes.push(Process {
//!     name: "Clerk".into(),
//!     locations: vec![Location::new("idle"), Location::new("done")],
//!     initial: vec![idle],
//!     edges: vec![Edge { guard, ..Edge::new(idle, done) }],
//!     priority: 0,
//! });
//!
//! let query = Query::Possibly(Condition::Data(Expr::At(ProcessId::new(0), done)));
//! let report = verify(&network, &[query], &Options::default(), &Budget::unlimited());
//! assert_eq!(report.answers[0].verdict, Verdict::Holds);
//! assert_eq!(report.answers[0].trace.as_ref().unwrap().duration(), 3.into());
//! ```

mod abstraction;
mod check;
mod independence;
pub mod model;
mod options;
mod program;
mod report;
mod search;
mod semantics;
mod simulation;
mod symmetry;
mod trace;
mod twins;
mod zone;

pub use check::verify;
pub use options::{Optimisations, Options, TraceKind};
pub use program::evaluate;
pub use report::{Answer, Extremum, Obstacle, Report, Statistics, Verdict};
pub use simulation::{Simulation, Simulator, Time, Transition, Window};
pub use trace::{Ending, Snapshot, Step, Trace};
