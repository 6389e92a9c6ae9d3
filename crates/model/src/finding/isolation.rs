//! How one case shows in another.

use flowproof_net::{Tokens, TransitionId};

use crate::{ElementId, Influence};

/// The two cases of an IFnet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Instance {
    /// The one that is to stay hidden.
    High,
    /// The one that observes.
    Low,
}

impl Instance {
    /// Both.
    pub const BOTH: [Self; 2] = [Self::High, Self::Low];

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Low => "low",
        }
    }

    /// What marks its steps in a drawing or a run.
    pub fn letter(self) -> char {
        match self {
            Self::High => 'H',
            Self::Low => 'L',
        }
    }
}

/// A step of one case shows in a step of another, through a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exposure {
    /// The name of the resource.
    pub resource: String,
    /// Whether `high` returns it or takes it.
    pub kind: Influence,
    /// The step that is revealed.
    pub high: ElementId,
    /// The step that waits for the resource.
    pub low: ElementId,
    /// The least capacity at which this is proved gone, if there is one.
    pub capacity: Option<Tokens>,
    /// A run of both cases that ends with `low`. For a conflict, `high` was possible in its place.
    pub run: Vec<(Instance, TransitionId)>,
}
