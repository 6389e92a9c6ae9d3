//! A policy whose names have been resolved against one workflow.

mod cost;
mod data;
mod resource;
mod secret;
mod timing;

use flowproof_index::IdVec;

use crate::{Lattice, Level, Preset, TaskId};
pub use cost::Cost;
pub use data::{DataPolicy, Duty, DutyKind};
pub use resource::{Resource, ResourceId};
pub use secret::{Acceptance, Channel, Observer, Secret, SecretId};
pub use timing::{Deadline, DeadlineId, Repeats, Timing};

/// What a policy says of one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// The task has this level.
    Level(Level),
    /// The task may pass information downwards.
    Declassify,
}

impl Label {
    /// What a policy file calls it.
    pub fn name(self, lattice: &Lattice) -> &str {
        match self {
            Self::Level(level) => lattice.name(level),
            Self::Declassify => "declassify",
        }
    }
}

impl Preset {
    /// What it means in `lattice`.
    pub fn label(self, lattice: &Lattice) -> Label {
        match self {
            Self::High => Label::Level(lattice.top()),
            Self::Low => Label::Level(lattice.bottom()),
            Self::Declassify => Label::Declassify,
        }
    }
}

/// The requirements on one workflow.
///
/// What a policy file says of the process itself, in `[performers]` and `[access]`, becomes part of the workflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    /// The security levels.
    pub lattice: Lattice,
    /// The labels, from the model file, the policy file and the command line. Any task may have none.
    pub labels: IdVec<TaskId, Option<Label>>,
    /// The cost of keeping each task in house.
    pub costs: IdVec<TaskId, Cost>,
    /// What cases compete for.
    pub resources: IdVec<ResourceId, Resource>,
    /// Who may learn which data, and who may do what.
    pub data: DataPolicy,
    /// What observers must not infer.
    pub secrets: IdVec<SecretId, Secret>,
    /// How long things take, and how long they may.
    pub timing: Timing,
    /// What had to be decided to combine the sources of labels, in the user's words.
    pub assumptions: Vec<String>,
}

impl Policy {
    /// The policy that asks nothing of a workflow with this many tasks.
    pub fn empty(tasks: usize) -> Self {
        Self {
            lattice: Lattice::default(),
            labels: IdVec::filled(tasks, None),
            costs: IdVec::filled(tasks, Cost::DEFAULT),
            resources: IdVec::new(),
            data: DataPolicy::default(),
            secrets: IdVec::new(),
            timing: Timing::default(),
            assumptions: Vec::new(),
        }
    }
}
