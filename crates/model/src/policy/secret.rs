//! What an observer must not be able to infer.

use flowproof_index::{IdVec, id_type};

use crate::{ElementId, PartyId, Position, Workflow};

id_type!(
    /// A [`Secret`] of a policy.
    pub SecretId
);

/// Nobody among the observers may tell whether something takes place in a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// The task, event or branch: one element, unless its process is called more than once.
    pub elements: Vec<ElementId>,
    /// From whom it is kept.
    pub observer: Observer,
    /// The disclosures that are tolerated.
    pub accepted: Vec<Acceptance>,
    /// Where the policy file declares it.
    pub position: Option<Position>,
}

impl Secret {
    /// What tolerates every disclosure through `channel`, so that it need not be checked.
    pub fn waiver(&self, channel: Channel) -> Option<&Acceptance> {
        self.accepted.iter().find(|it| it.step.is_none() && it.covers(channel, None))
    }
}

/// Parties and steps that pool what they see.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observer {
    /// Each sees its own tasks, events and decisions, and those of the parties inside it.
    pub parties: Vec<PartyId>,
    /// Further tasks and events that are seen.
    pub steps: Vec<ElementId>,
}

impl Observer {
    /// The elements that it is made of: its parties, then its steps.
    pub fn members(&self, workflow: &Workflow) -> Vec<ElementId> {
        let parties = self.parties.iter().map(|&party| workflow.parties[party].element);
        parties.chain(self.steps.iter().copied()).collect()
    }

    /// Whether it performs each element.
    pub fn performs(&self, workflow: &Workflow) -> IdVec<ElementId, bool> {
        let is_ours = |party| workflow.party_and_parents(party).any(|party| self.parties.contains(&party));
        let mut performs: IdVec<ElementId, bool> =
            workflow.performers().iter().map(|party| party.is_some_and(is_ours)).collect();
        self.steps.iter().for_each(|&step| performs[step] = true);
        performs
    }
}

/// A disclosure that is tolerated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Acceptance {
    /// The step at which the observer learns the secret, in each of its copies. Empty for the end of the case, and
    /// `None` for anywhere.
    pub step: Option<Vec<ElementId>>,
    /// The only channel that is tolerated there, if not all are.
    pub channel: Option<Channel>,
    /// Why.
    pub reason: String,
}

impl Acceptance {
    /// Whether it covers a disclosure through `channel` at `step`, or at the end of the case.
    pub fn covers(&self, channel: Channel, step: Option<ElementId>) -> bool {
        self.channel.is_none_or(|only| only == channel)
            && self.step.as_ref().is_none_or(|own| step.map_or(own.is_empty(), |step| own.contains(&step)))
    }
}

/// The ways in which a secret can get out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Channel {
    /// By which steps the observer sees, and in which order.
    Choice,
    /// By being kept waiting for a resource.
    Contention,
    /// By data that the observer reads.
    Data,
    /// By the time between two steps.
    Timing,
}

impl Channel {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Choice, Self::Contention, Self::Data, Self::Timing];

    /// Its name in policies and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Choice => "choice",
            Self::Contention => "contention",
            Self::Data => "data",
            Self::Timing => "timing",
        }
    }
}
