//! What the writers of plain nets share: legal ids, labels, and the record of what the format cannot say.

use flowproof_index::IdVec;
use flowproof_model::name::Taken;
use flowproof_model::{Diagnostic, Label, Policy, Preset, TaskId, Workflow};
use flowproof_net::{PlaceId, TransitionId};

use super::meaning;
use crate::{ReadError, Source};

/// A workflow with an id for each node that is legal and unique in the file.
#[derive(Clone)]
pub(crate) struct Export<'w> {
    pub workflow: &'w Workflow,
    pub places: IdVec<PlaceId, String>,
    pub transitions: IdVec<TransitionId, String>,
    /// The labels that the record holds.
    pub presets: IdVec<TaskId, Option<Preset>>,
    /// Assumptions that arise from writing.
    pub notes: Vec<String>,
    ids: Taken,
}

impl<'w> Export<'w> {
    /// `legalise` makes any text a legal id, which must stay legal with `_2` appended.
    pub fn new(workflow: &'w Workflow, legalise: fn(&str) -> String) -> Self {
        let mut ids = Taken::default();
        let steps =
            workflow.transitions.iter().map(|it| it.element.map_or("glue", |it| &workflow.elements[it].id));
        let states = workflow.net.places().map(|place| &*workflow.place_element(place).id);
        // Transitions choose first: policies name them.
        let mut wishes: Vec<_> = steps.chain(states).map(legalise).collect();
        let is_first: Vec<_> = wishes.iter().map(|wish| ids.reserve(wish.clone())).collect();
        for (wish, _) in wishes.iter_mut().zip(is_first).filter(|(_, is_first)| !is_first) {
            *wish = ids.fresh(wish.clone(), &[]);
        }
        let places = wishes.split_off(workflow.transitions.len()).into();
        let presets = IdVec::filled(workflow.tasks.len(), None);
        Self { workflow, places, transitions: wishes.into(), presets, notes: Vec::new(), ids }
    }

    /// One more id that begins with `stem`.
    pub fn fresh_id(&mut self, stem: &str) -> String {
        self.ids.fresh(stem.to_owned(), &[])
    }

    /// The file that `write` makes of a record. The record is empty if `read` gets the same meaning without it.
    pub fn with_record(
        &self,
        write: impl Fn(&str) -> String,
        read: fn(&Source) -> Result<Workflow, ReadError>,
    ) -> Result<String, Diagnostic> {
        let bare = write("");
        let copy = Source::new("", bare.clone().into_bytes()).and_then(|source| read(&source)).map_err(
            |(ReadError::Invalid(error) | ReadError::Unsupported(error))| {
                Diagnostic::new(format!("the result could not be read again: {}", error.message))
            },
        )?;
        let record = meaning::describe(self);
        let presets = IdVec::filled(copy.tasks.len(), None);
        let is_enough = self.notes.is_empty()
            && copy.net == self.workflow.net
            && meaning::describe(&Export { workflow: &copy, presets, ..self.clone() }) == record;
        let assumptions = meaning::describe_assumptions(self.workflow.assumptions.iter().chain(&self.notes));
        Ok(if is_enough { bare } else { write(&(record + &assumptions)) })
    }
}

/// The labels of `policy` as a model file holds them, and the tasks at levels between the top and the bottom.
pub(crate) fn presets(policy: &Policy) -> (IdVec<TaskId, Option<Preset>>, Vec<TaskId>) {
    let preset = |label: &Option<Label>| match (*label)? {
        Label::Declassify => Some(Preset::Declassify),
        Label::Level(level) if level == policy.lattice.top() => Some(Preset::High),
        Label::Level(level) => (level == policy.lattice.bottom()).then_some(Preset::Low),
    };
    let presets: IdVec<TaskId, _> = policy.labels.iter().map(preset).collect();
    let between =
        presets.ids().filter(|&task| policy.labels[task].is_some() && presets[task].is_none()).collect();
    (presets, between)
}
