//! The one model that every process format becomes: a Petri net that knows where its parts came from.

mod diagram;
mod element;
mod mention;
mod namesakes;
mod observed;
mod tempo;

use flowproof_index::{Id, IdVec, id_type};
use flowproof_net::{Marking, Net, PlaceId, TransitionId};

pub use diagram::{
    Access, AccessMode, Crowd, DataItem, Diagram, Flow, Hint, ItemId, Schedule, Timer, Transfer,
};
pub use element::{Element, ElementId, ElementKind};
pub use namesakes::Namesakes;
pub use observed::{Frequency, Observed};
pub use tempo::Tempo;

id_type!(
    /// A [`Task`] of a workflow.
    pub TaskId
);
id_type!(
    /// A party of a workflow.
    pub PartyId
);

/// A process, ready for analysis.
#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    /// Its behaviour.
    pub net: Net,
    /// Everything in the source that the other fields point to.
    pub elements: IdVec<ElementId, Element>,
    /// What each place of the net stands for.
    pub places: IdVec<PlaceId, Place>,
    /// What each transition of the net stands for.
    pub transitions: IdVec<TransitionId, Transition>,
    /// The steps that a user can name and label, in the order of the source.
    pub tasks: IdVec<TaskId, Task>,
    /// Those who perform tasks.
    pub parties: IdVec<PartyId, Party>,
    /// The source's own arrows, data and timers.
    pub diagram: Diagram,
    /// When a case is complete.
    pub ending: Ending,
    /// What the reader had to assume, in the user's words. Listed with every result.
    pub assumptions: Vec<String>,
}

/// The meaning of a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// What findings call it. Several places may share an element.
    pub element: ElementId,
    /// What soundness demands of it.
    pub role: Role,
}

/// What soundness demands of a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Control flow: never two tokens (`lack-of-synchronisation`), and none at the end.
    Control,
    /// An end: never two tokens (`improper-end`); one may stay.
    End,
    /// Any bounded number of tokens, and none at the end.
    Counter,
    /// Any bounded number of tokens, also at the end: bookkeeping, or an end that may be reached often.
    Memory,
    /// Any bounded number of tokens, and as many at the end as at the start.
    Resource,
    /// Messages in transit. Those left at the end are the warning `undelivered-message`. A buffer may grow
    /// without bound; the analyses then explore it to a bound that they list as an assumption.
    Buffer,
}

/// When a case is complete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// When every place holds what its [`Role`] demands at the end.
    ByRoles,
    /// In any of the markings that the file declares as final.
    Declared(Vec<Marking>),
    /// Never: a cyclic system, checked for deadlocks, dead tasks and unboundedness only.
    Never,
}

/// The meaning of a transition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    /// What a witness shows for it. `None` for glue, which witnesses leave out.
    pub element: Option<ElementId>,
    /// The task that it is, or is part of. All transitions of a task share its label. `None` if it is silent.
    pub task: Option<TaskId>,
    /// For the branch of a decision: the first tasks on that branch, whose label it shares.
    pub leads_to: Vec<TaskId>,
    /// How it behaves in time.
    pub tempo: Tempo,
}

/// A step that a user can name and label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Its source.
    pub element: ElementId,
    /// Who performs it.
    pub party: Option<PartyId>,
    /// Whether it is the flaw `dead-task` if none of its transitions can fire.
    pub must_be_possible: bool,
    /// The label that the model file itself gives it.
    pub preset: Option<Preset>,
}

/// A label in a model file, as Anica writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// The top level.
    High,
    /// The bottom level.
    Low,
    /// Declassifying.
    Declassify,
}

/// A pool, lane or role.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    /// Its source.
    pub element: ElementId,
    /// The pool or lane around it. A party's name stands for the tasks of the parties inside it too.
    pub parent: Option<PartyId>,
}

impl Workflow {
    /// The word for `element` in a sentence.
    pub fn noun(&self, element: ElementId) -> &'static str {
        self.diagram.nouns.get(element.index()).copied().unwrap_or(self.elements[element].kind.noun())
    }

    /// The source of `task`.
    pub fn task_element(&self, task: TaskId) -> &Element {
        &self.elements[self.tasks[task].element]
    }

    /// The source of `place`.
    pub fn place_element(&self, place: PlaceId) -> &Element {
        &self.elements[self.places[place].element]
    }

    /// The source of `party`.
    pub fn party_element(&self, party: PartyId) -> &Element {
        &self.elements[self.parties[party].element]
    }

    /// The source of `item`.
    pub fn item_element(&self, item: ItemId) -> &Element {
        &self.elements[self.diagram.items[item].element]
    }

    /// `party` and those around it, innermost first.
    pub fn party_and_parents(&self, party: PartyId) -> impl Iterator<Item = PartyId> + Clone + '_ {
        std::iter::successors(Some(party), |&party| self.parties[party].parent)
    }

    /// Who performs each task, event and gateway.
    pub fn performers(&self) -> IdVec<ElementId, Option<PartyId>> {
        let mut performers = IdVec::filled(self.elements.len(), None);
        let of_tasks = self.tasks.iter().filter_map(|task| Some((task.element, task.party?)));
        for (element, party) in self.diagram.members.iter().copied().chain(of_tasks) {
            performers[element] = Some(party);
        }
        performers
    }
}
