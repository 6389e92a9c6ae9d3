//! The table of who can learn what.

use flowproof_model::{Channel, Conclusion, ElementId, PartyId, Verdict};

/// The result of [`disclosure`](super::disclosure).
#[derive(Clone, Debug, Default)]
pub struct Disclosure {
    /// The observers. A lane that does all the work of its pool is left out.
    pub parties: Vec<PartyId>,
    /// What they might learn: tasks, then decisions, then data, each in the order of the model.
    pub rows: Vec<Row>,
    /// What the answers rest on.
    pub assumptions: Vec<String>,
    /// Why cells are [`Cell::Unknown`].
    pub undecided: Vec<String>,
}

/// One thing that parties might learn.
#[derive(Clone, Debug)]
pub struct Row {
    /// What kind of thing it is.
    pub topic: Topic,
    /// The task, gateway or data item.
    pub element: ElementId,
    /// Who performs the task or takes the decision.
    pub owner: Option<PartyId>,
    /// What each of [`Disclosure::parties`] learns of it.
    pub cells: Vec<Cell>,
}

/// The kinds of [`Row`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Whether a task takes place that not every case has.
    Task,
    /// Which branch a decision takes.
    Decision,
    /// The content of a data item.
    Data,
}

/// What one party learns of one thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    /// It performs the task, takes the decision or is the only one to write the item.
    Own,
    /// Provably nothing.
    Nothing,
    /// Nothing was found before a limit.
    Unknown,
    /// This, and it is never empty.
    Learns(Vec<Insight>),
}

/// One way of learning something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Insight {
    /// The task, the branch or the data item.
    pub about: ElementId,
    /// Through what.
    pub channel: Channel,
    /// What the party then knows of a task or branch.
    pub conclusion: Option<Conclusion>,
    /// The step at which it learns; `None` for the end of the case.
    pub step: Option<ElementId>,
    /// What it learns, as a clause.
    pub fact: String,
    /// How, as a clause with the party as "it".
    pub reason: String,
}

impl Disclosure {
    /// "Pass" if every cell is decided. A disclosure violates nothing.
    pub fn verdict(&self) -> Verdict {
        if self.undecided.is_empty() { Verdict::Pass } else { Verdict::Unknown }
    }
}

impl Cell {
    /// How much it says.
    pub(super) fn weight(&self) -> usize {
        match self {
            Self::Unknown => 0,
            Self::Own | Self::Nothing => 1,
            Self::Learns(insights) => 1 + insights.len(),
        }
    }

    pub(super) fn add(&mut self, insight: Insight) {
        match self {
            Self::Learns(insights) => insights.push(insight),
            _ => *self = Self::Learns(vec![insight]),
        }
    }
}
