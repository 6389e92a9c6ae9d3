//! Telling apart elements that have one label.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::{ElementId, ElementKind, Workflow};

/// The elements whose label another of their kind has too. They are found when a report first names one.
#[derive(Debug, Default)]
pub struct Namesakes(OnceLock<HashSet<ElementId>>);

impl Clone for Namesakes {
    /// A copy of a workflow is made to be changed.
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Namesakes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Namesakes {}

impl Workflow {
    fn has_namesake(&self, element: ElementId) -> bool {
        let find = || {
            // The transitions of one task of a net have ids of their own, and yet are one thing.
            let tasks =
                self.tasks.iter().map(|task| task.element).chain(self.diagram.failures.iter().copied());
            let tasks: HashSet<_> = tasks.collect();
            let mut groups = HashMap::<_, Vec<_>>::new();
            for (id, element) in self.elements.entries() {
                let counts = match element.kind {
                    ElementKind::Task => tasks.contains(&id),
                    ElementKind::Party | ElementKind::SequenceFlow | ElementKind::MessageFlow => false,
                    _ => true,
                };
                if let Some(name) = element.name.as_deref().filter(|_| counts) {
                    groups.entry((element.kind, name)).or_default().push(id);
                }
            }
            let differ =
                |all: &Vec<ElementId>| all.iter().any(|&it| self.elements[it].id != self.elements[all[0]].id);
            groups.into_values().filter(differ).flatten().collect()
        };
        self.elements[element].name.is_some() && self.diagram.namesakes.0.get_or_init(find).contains(&element)
    }

    /// The name of `element`, and its id if that name does not tell which is meant.
    fn identify(&self, element: ElementId) -> (Cow<'_, str>, Option<&str>) {
        let (label, id) = (self.elements[element].label(), self.elements[element].id.as_str());
        if !self.has_namesake(element) {
            return (label.into(), None);
        }
        // An id such as `ask@12` says it all, but for a remark such as "(fails)".
        match id.rsplit_once('@').and_then(|(stem, _)| label.strip_prefix(stem)) {
            Some(remark) if remark.is_empty() || remark.starts_with(" (") => {
                (format!("{id}{remark}").into(), None)
            }
            _ => (label.into(), Some(id)),
        }
    }

    /// What a list calls `element`: `Check`, or `Check (Task_7)` if there are several.
    pub fn title(&self, element: ElementId) -> Cow<'_, str> {
        match self.identify(element) {
            (label, Some(id)) => format!("{label} ({id})").into(),
            (label, None) => label,
        }
    }

    /// What a sentence calls it: `"Check"`, or `"Check" (Task_7)`.
    pub fn quoted(&self, element: ElementId) -> String {
        match self.identify(element) {
            (label, Some(id)) => format!("\"{label}\" ({id})"),
            (label, None) => format!("\"{label}\""),
        }
    }
}
