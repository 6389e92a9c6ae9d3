//! From a path in the abstract zone graph to a run with concrete delays.
//!
//! The path is followed again with exact zones, its constraints are solved for the earliest times, and the
//! result is replayed on concrete clock values. Only what survives the replay is shown.

mod follow;
mod instants;
mod reorder;
mod replay;
mod schedule;

use crate::Time;

use crate::abstraction::{Abstraction, Precision};
use crate::model::{EdgeId, LocationId};
use crate::program::{Fault, Test};
use crate::search::{Context, MaximalRun, Path, Stop};

/// A run of a network.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// Where each process starts.
    pub start: Vec<LocationId>,
    /// The transitions.
    pub steps: Vec<Step>,
    /// The time that passes after the last transition.
    pub last_delay: Time,
    /// The state after that.
    pub end: Snapshot,
    /// How the run goes on.
    pub ending: Ending,
}

impl Trace {
    /// The time at its end.
    pub fn duration(&self) -> Time {
        self.steps.iter().fold(self.last_delay, |sum, step| sum + step.delay)
    }
}

/// A delay, and the transition after it.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The time that passes first.
    pub delay: Time,
    /// The edges that are taken together, the sender first.
    pub edges: Vec<EdgeId>,
    /// The variables that it changes, with their new values.
    pub variables: Vec<(String, i32)>,
    /// The clocks that it sets, with their new values.
    pub clocks: Vec<(String, Time)>,
}

/// A concrete state.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// By process.
    pub locations: Vec<LocationId>,
    /// Each scalar in the state, by name.
    pub variables: Vec<(String, i32)>,
    /// Each clock, by name, unless it has run at a rate other than 1 since it was set.
    pub clocks: Vec<(String, Time)>,
}

/// What follows the last state of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Anything: the last state is the one that was looked for.
    Reached,
    /// No transition is possible any more.
    Deadlock,
    /// Time passes forever without a transition.
    WaitsForever,
    /// The steps from one on repeat forever, though not always with the same delays.
    Loop {
        /// The position of the first step that repeats.
        first: usize,
        /// Whether all the rounds together can take only a finite time.
        zeno: bool,
    },
}

/// What a search has found.
#[derive(Clone, Debug)]
pub(crate) enum Witness {
    /// `goal` holds at the end of the path.
    Reach { path: Path, goal: Test },
    /// `keep` holds all along `run`, which starts initially, or where a path ends and a trigger holds.
    Keep { after: Option<(Path, Test)>, run: MaximalRun, keep: Test, convex: bool },
}

/// A loop is timed for this many rounds, so that the one that is shown leaves room for more.
const ROUNDS: usize = 3;

pub(crate) fn concretise(context: &Context<'_>, witness: &Witness) -> Result<Trace, Stop> {
    let (formulas, exact) = match witness {
        Witness::Reach { goal, .. } => (vec![goal], goal.mentions_deadlock()),
        Witness::Keep { after, keep, .. } => {
            (after.iter().map(|(_, trigger)| trigger).chain([keep]).collect(), true)
        }
    };
    let precision = if exact { Precision::Bisimulation } else { Precision::Reachability };
    let abstraction = Abstraction::new(context.program, &formulas, precision, &context.on)?;
    if let Witness::Reach { path: path @ Path { in_local_time: true, .. }, goal } = witness {
        let path = reorder::reorder(context, &abstraction, path, goal)?.ok_or_else(|| flaw("order"))?;
        return concretise(context, &Witness::Reach { path, goal: goal.clone() });
    }
    let plan = follow::follow(context, &abstraction, witness)?.ok_or_else(|| flaw("follow"))?;
    let timed =
        schedule::schedule(&plan, context.program.layout.clocks(), witness).ok_or_else(|| flaw("time"))?;
    Ok(replay::replay(context.program, &plan, &timed, witness)?.ok_or_else(|| flaw("replay"))?)
}

fn flaw(stage: &str) -> Box<Fault> {
    Fault::unsupported(format!(
        "a run that flowproof found but could not {stage}, which is a flaw in flowproof"
    ))
}
