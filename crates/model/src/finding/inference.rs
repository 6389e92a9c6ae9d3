//! What an observer can infer about a secret.

use flowproof_net::{Run, TransitionId};

use crate::{Channel, DeadlineId, Duration, ElementId, Instance, Interval, ItemId, ResourceId};

/// How an observer comes to know whether a secret takes place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inference {
    /// The task, event or branch that is to be secret.
    pub task: ElementId,
    /// The parties and steps that make up the observer.
    pub observer: Vec<ElementId>,
    /// Through what.
    pub channel: Channel,
    /// What it then knows.
    pub conclusion: Conclusion,
    /// Whether that is said of the start of a task that can be interrupted, and not of its completion.
    pub started: bool,
    /// What it has seen by then. The last sighting tells.
    pub seen: Vec<Sighting>,
    /// Other sightings that tell the same, in other runs.
    pub also: Vec<Sighting>,
    /// What only the channel has to say.
    pub grounds: Grounds,
}

impl Inference {
    /// The step that tells, or `None` for the end of the case.
    pub fn step(&self) -> Option<ElementId> {
        self.seen.last().and_then(|sighting| sighting.step())
    }
}

/// What an observer knows for sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Conclusion {
    /// The secret takes place in this case.
    Proves,
    /// It does not.
    RulesOut,
}

impl Conclusion {
    /// Both.
    pub const BOTH: [Self; 2] = [Self::Proves, Self::RulesOut];

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proves => "proves",
            Self::RulesOut => "rules-out",
        }
    }

    /// The other one.
    #[must_use]
    pub fn opposite(self) -> Self {
        match self {
            Self::Proves => Self::RulesOut,
            Self::RulesOut => Self::Proves,
        }
    }
}

/// One thing that an observer sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sighting {
    /// A task, event or subprocess of its own.
    Step(ElementId),
    /// A decision of its own.
    Decision {
        /// Where it is taken.
        at: ElementId,
        /// The branch, or the first task on it, if it has a name.
        branch: Option<ElementId>,
        /// Whether that branch is taken or passed over.
        taken: bool,
    },
    /// A message between a step of someone else's and a party whose own steps the model does not show.
    Message {
        /// That step.
        step: ElementId,
        /// Whether the step sends it.
        sent: bool,
    },
    /// A step of its own is kept waiting.
    Wait {
        /// That step.
        step: ElementId,
        /// The index of the resource in the policy.
        resource: ResourceId,
    },
    /// The end of the case.
    End,
}

impl Sighting {
    /// The step at which it is made, or `None` for the end of the case.
    pub fn step(self) -> Option<ElementId> {
        match self {
            Self::Step(step) | Self::Message { step, .. } | Self::Wait { step, .. } => Some(step),
            Self::Decision { at, .. } => Some(at),
            Self::End => None,
        }
    }
}

/// The part of an [`Inference`] that depends on its channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grounds {
    /// The order of the sightings within one case.
    Order {
        /// A run that looks the same until the last sighting, and in which the opposite holds of the secret.
        contrast: Run,
    },
    /// The secret lies in another case, which competes for a resource.
    OtherCase {
        /// A run of both. The secret belongs to [`Instance::High`].
        run: Vec<(Instance, TransitionId)>,
    },
    /// Data that the secret step wrote.
    Data {
        /// The item that the observer reads, unless it gets the data by a message.
        item: Option<ItemId>,
        /// The way from the secret to the observer.
        path: Vec<ElementId>,
    },
    /// The time between two sightings.
    Time(Gap),
}

/// A time between two sightings that tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The position of the earlier sighting in [`Inference::seen`].
    pub from: usize,
    /// The position of the later one.
    pub to: usize,
    /// The times that tell. An end belongs to them unless it is open.
    pub interval: Interval,
    /// Whether the lower and the upper end are open.
    pub open: (bool, bool),
    /// The delay that closes the leak, if one was found.
    pub remedy: Option<Remedy>,
}

/// Holding back one step, checked to close every timing leak of a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remedy {
    /// The step to hold back.
    pub step: ElementId,
    /// The step from which the delay counts.
    pub after: ElementId,
    /// How long after that it may begin at the earliest.
    pub not_before: Duration,
    /// The positions in the policy of the deadlines that are met now and missed with the delay. `None` if that
    /// is undecided.
    pub breaks: Option<Vec<DeadlineId>>,
}
