//! What a process format says beyond the net: its arrows, its data and its timers.

use flowproof_index::{IdVec, id_type};
use flowproof_net::{PlaceId, TransitionId};

use super::{ElementId, Namesakes, Observed, PartyId};

id_type!(
    /// A [`DataItem`] of a workflow.
    pub ItemId
);

/// The source's own structure. Empty for a model that is written as a net.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagram {
    /// The arrows along which control passes.
    pub sequence_flows: Vec<Flow>,
    /// The branches with a condition in a format that has no arrows, each from its decision to itself.
    pub guarded_branches: Vec<Flow>,
    /// The loops, multi-instance activities and cyclic timers whose count is too large for the net, which lets them
    /// repeat any number of times.
    pub uncounted: Vec<ElementId>,
    /// What may have more instances at once than the net has room for.
    pub crowds: Vec<Crowd>,
    /// The arrows along which messages pass. An end may be a party.
    pub message_flows: Vec<Flow>,
    /// Each boundary event, with the activity that it is attached to.
    pub attachments: Vec<(ElementId, ElementId)>,
    /// Each event subprocess with a start event. It has no step of its own, and begins with that event.
    pub handlers: Vec<(ElementId, ElementId)>,
    /// Each task, event and gateway that belongs to a party, with that party.
    pub members: Vec<(ElementId, PartyId)>,
    /// The data objects and stores.
    pub items: IdVec<ItemId, DataItem>,
    /// Who reads and writes them.
    pub accesses: Vec<Access>,
    /// Whether an engine, which holds all the data anyway, performs the steps that have no party.
    pub automated: bool,
    /// The steps that pass on only what `transfers` says, sorted. Any other passes all it reads to all it writes.
    pub itemised: Vec<ElementId>,
    /// Where each item that those steps write gets its value from.
    pub transfers: Vec<Transfer>,
    /// What the log showed, if the workflow was mined from one.
    pub observed: Observed,
    /// The events that wait for a time.
    pub timers: Vec<Timer>,
    /// The transitions that take a branch, each with that branch's sequence flow, sorted. A branch is a flow
    /// whose source has several. It has a transition in each copy of its source, and none if that is never reached.
    pub branches: Vec<(TransitionId, ElementId)>,
    /// The format's own word for each element, by index. Empty if the words for their kinds will do.
    pub nouns: Vec<&'static str>,
    /// Whether the structure of the source proves that every case can end, and that control never arrives twice.
    /// Whoever changes the behaviour of the net must drop this.
    pub always_ends: bool,
    /// The elements that stand for a step ending in a fault, sorted. Each has the id of the step that fails.
    pub failures: Vec<ElementId>,
    /// What the reader knows of why a flaw may arise, the likeliest cause first.
    pub hints: Vec<Hint>,
    /// The arcs that only pace the net, sorted. See [`Diagram::only_paces`].
    pub pacing: Vec<(TransitionId, PlaceId)>,
    /// For [`Workflow::title`](super::Workflow::title). Readers leave it as it is.
    pub namesakes: Namesakes,
}

impl Diagram {
    /// Whether `t` tests `place` only to keep the net finite or a compound step in one piece, as when a
    /// new instance waits for a free slot. Nobody in the process waits there, so no information passes.
    pub fn only_paces(&self, t: TransitionId, place: PlaceId) -> bool {
        self.pacing.binary_search(&(t, place)).is_ok()
    }
}

/// An arrow between two elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    /// The arrow itself.
    pub element: ElementId,
    /// Where it starts.
    pub source: ElementId,
    /// Where it ends.
    pub target: ElementId,
    /// The text of its condition, which is not evaluated.
    pub condition: Option<String>,
}

/// An activity, event or process of which only so many instances run at a time. Further ones wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crowd {
    /// What has the instances.
    pub element: ElementId,
    /// How many the net has room for.
    pub slots: usize,
}

/// A likely cause that the source shows better than the net.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// The elements whose being stuck or dead it explains.
    pub explains: Vec<ElementId>,
    /// Whether it leaves a case stuck. If not, it explains dead tasks only.
    pub blocks: bool,
    /// The cause, as a sentence without its full stop.
    pub text: String,
}

/// Something that holds data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataItem {
    /// Its source.
    pub element: ElementId,
    /// Whether it is a store, which outlives a case.
    pub persistent: bool,
}

/// A use of a data item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    /// The activity or event that uses it.
    pub by: ElementId,
    /// The item.
    pub item: ItemId,
    /// How it is used.
    pub mode: AccessMode,
}

/// A copy from one data item to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The step that makes it.
    pub by: ElementId,
    /// The item whose value before that step is copied. It is `to` itself if part of the old value stays.
    pub from: ItemId,
    /// The item that gets it.
    pub to: ItemId,
}

/// The ways to use a data item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AccessMode {
    /// Its value is read.
    Read,
    /// It gets a value.
    Write,
}

/// An event that waits for a time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timer {
    /// The event.
    pub event: ElementId,
    /// When it fires, if the file says.
    pub schedule: Option<Schedule>,
}

/// When a timer fires, as written: ISO 8601, or an expression for an engine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// Once, so long after it was armed.
    After(String),
    /// Once, on a date.
    At(String),
    /// Again and again.
    Every(String),
}
