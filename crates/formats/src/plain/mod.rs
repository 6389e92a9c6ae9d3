//! From a net as a file writes it to a workflow. LoLA and PNML share this.

mod export;
mod meaning;
mod roles;

use flowproof_index::IdVec;
use flowproof_model::words::quoted;
use flowproof_model::{
    Diagnostic, Diagram, Element, ElementId, ElementKind, Ending, Party, PartyId, Place, Position, Preset,
    Role, Task, TaskId, Transition, Workflow,
};
use flowproof_net::{Arcs, Marking, NetBuilder, PlaceId, Tokens, TransitionId};

use crate::xml::Node;

pub(crate) use export::{Export, presets};

/// The most numbers in all final markings together, each of which has one for every place.
const MAX_FINAL_COUNTS: usize = 1 << 26;

/// The largest weight, and the most tokens in one place, that a file may state.
const MAX_TOKENS: Tokens = 1_000_000_000;

/// A net under construction whose places have no roles yet.
#[derive(Default)]
pub(crate) struct PlainNet {
    pub net: NetBuilder,
    pub elements: IdVec<ElementId, Element>,
    pub places: IdVec<PlaceId, Place>,
    pub transitions: IdVec<TransitionId, Transition>,
    pub tasks: IdVec<TaskId, Task>,
    pub parties: IdVec<PartyId, Party>,
    pub assumptions: Vec<String>,
}

impl PlainNet {
    pub fn element(&mut self, kind: ElementKind, id: &str, name: Option<String>, at: Position) -> ElementId {
        self.elements.push(Element { id: id.to_owned(), name, kind, position: at, file: None })
    }

    pub fn place(&mut self, element: ElementId, tokens: Tokens) -> PlaceId {
        self.places.push(Place { element, role: Role::Control });
        self.net.place(tokens)
    }

    pub fn task(&mut self, element: ElementId, party: Option<PartyId>, preset: Option<Preset>) -> TaskId {
        self.tasks.push(Task { element, party, must_be_possible: true, preset })
    }

    pub fn transition(&mut self, element: ElementId, task: Option<TaskId>, arcs: Arcs) {
        self.transitions.push(Transition {
            element: Some(element),
            task,
            leads_to: Vec::new(),
            tempo: Default::default(),
        });
        self.net.transition(arcs);
    }

    /// Works out what the file leaves unsaid: the start, the ends and the resources.
    ///
    /// `finals` are the markings that it declares as final, and `at` is where the net begins. A file that flowproof
    /// wrote may have a `record` that says it all.
    pub fn finish(
        self,
        finals: Vec<Marking>,
        record: Option<Node<'_>>,
        at: Position,
    ) -> Result<Workflow, Diagnostic> {
        if self.transitions.is_empty() {
            return Err(Diagnostic::at(at, "the net has no transitions, so there is nothing to check"));
        }
        let mut workflow = Workflow {
            net: self.net.build(),
            elements: self.elements,
            places: self.places,
            transitions: self.transitions,
            tasks: self.tasks,
            parties: self.parties,
            diagram: Diagram::default(),
            ending: Ending::ByRoles,
            assumptions: self.assumptions,
        };
        match record {
            Some(record) => meaning::apply(&mut workflow, record)?,
            None => roles::infer(&mut workflow, finals),
        }
        Ok(workflow)
    }
}

/// The number of tokens that `text` states, or what is wrong with it.
pub(crate) fn parse_tokens(text: &str) -> Result<Tokens, String> {
    text.parse()
        .ok()
        .filter(|&tokens| tokens <= MAX_TOKENS)
        .ok_or_else(|| format!("{} is not a whole number from 0 to {MAX_TOKENS}", quoted(text)))
}

/// Refuses the final marking `at` if `count` of them are too many for a net with so many places.
pub(crate) fn check_final_markings(count: usize, places: usize, at: Node<'_>) -> Result<(), Diagnostic> {
    match count * places > MAX_FINAL_COUNTS {
        true => Err(at.error(format!("a net of this size may have {} final markings", count - 1))),
        false => Ok(()),
    }
}
