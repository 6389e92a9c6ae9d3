//! Searches of the zone graph.

mod batch;
mod cancelled;
mod divergence;
mod explorer;
mod frontier;
mod graph;
mod guide;
mod harvest;
mod linger;
mod liveness;
mod local;
mod order;
mod pool;
mod purpose;
mod reach;
mod signatures;
mod store;
mod stored;
mod turn;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use flowproof_budget::{Budget, Exhausted};

pub(crate) use divergence::diverges;
pub(crate) use graph::ZoneGraph;
pub(crate) use guide::Guide;
pub(crate) use linger::Wait;
pub(crate) use liveness::{Liveness, MaximalRun, Preference, Skeleton, Sought, States, ends};
pub(crate) use local::LocalTime;
pub(crate) use order::Order;
pub(crate) use purpose::Purpose;
pub(crate) use reach::Search;
pub(crate) use store::{NodeId, Path};

use crate::independence::Timelines;
use crate::model::EdgeId;
use crate::program::{Fault, Program};
use crate::{Optimisations, Options, Statistics};

/// About so many edges and variables can be analysed in the time that a search needs to store as many states.
const SIZE_PER_PATIENCE: usize = 128;

/// What all the searches on one network share.
pub(crate) struct Context<'a> {
    pub program: &'a Program<'a>,
    pub on: Optimisations,
    pub budget: &'a Budget,
    timelines: OnceLock<Option<Timelines>>,
    ledger: Mutex<Ledger>,
}

/// What the searches note on the side.
#[derive(Default)]
pub(crate) struct Ledger {
    /// In the tables of the searches that are alive.
    bytes: usize,
    pub statistics: Statistics,
    /// Receiving edges whose target invariant has cancelled a broadcast.
    pub cancelled: BTreeSet<EdgeId>,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program<'a>, options: &Options, budget: &'a Budget) -> Self {
        Self {
            program,
            on: options.optimisations,
            budget,
            timelines: OnceLock::new(),
            ledger: Mutex::default(),
        }
    }

    pub fn timelines(&self) -> Option<&Timelines> {
        self.timelines.get_or_init(|| Timelines::new(self.program)).as_ref()
    }

    /// How many states a search stores before the model is analysed for reductions.
    pub fn patience(&self) -> usize {
        let size = self.program.arcs.len() + self.program.layout.cells.len();
        self.on.patience.saturating_mul(1 + size / SIZE_PER_PATIENCE)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Memory beside the stores, which counts against the budget until this is dropped.
pub(crate) struct Account<'a> {
    context: &'a Context<'a>,
    bytes: usize,
}

impl<'a> Account<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, bytes: 0 }
    }

    /// Says how much it is now, and asks whether to go on.
    pub fn hold(&mut self, bytes: usize) -> Result<(), Exhausted> {
        let mut ledger = self.context.ledger();
        ledger.bytes = ledger.bytes + bytes - std::mem::replace(&mut self.bytes, bytes);
        self.context.budget.poll(0, ledger.bytes)
    }
}

impl Drop for Account<'_> {
    fn drop(&mut self) {
        _ = self.hold(0);
    }
}

/// Why a search ended without an answer.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    Limit(Exhausted),
    /// A search for a maximal run cannot tell whether one ends, and needs the finer abstraction.
    TooCoarse,
    /// It has met an error among representatives, and must do without symmetry to say where.
    Turned,
    /// With the way to the state in which it happened, once that is known.
    Fault(Box<Fault>, Option<Path>),
}

impl Stop {
    pub fn after(self, path: impl FnOnce() -> Path) -> Self {
        match self {
            Self::Fault(fault, None) => Self::Fault(fault, Some(path())),
            stop => stop,
        }
    }
}

impl From<Exhausted> for Stop {
    fn from(limit: Exhausted) -> Self {
        Self::Limit(limit)
    }
}

impl From<Box<Fault>> for Stop {
    fn from(fault: Box<Fault>) -> Self {
        Self::Fault(fault, None)
    }
}

/// The reason given for whatever an over-approximation cannot decide.
pub(crate) const STOPWATCHES: &str =
    "stopwatches, with which only a state that is never reached can be proved";

/// Calls a function that is generic in the matrix entries with the type that an abstraction allows.
macro_rules! with_width {
    ($abstraction:expr, $function:ident($($argument:expr),*)) => {
        match $abstraction.width {
            $crate::abstraction::Width::Bits16 => $function::<i16>($($argument),*),
            $crate::abstraction::Width::Bits32 => $function::<i32>($($argument),*),
            $crate::abstraction::Width::Bits64 => $function::<i64>($($argument),*),
        }
    };
}
pub(crate) use with_width;
