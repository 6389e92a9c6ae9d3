//! Speaking of a workflow in the user's own names.

use flowproof_index::IdVec;
use flowproof_net::TransitionId;

use super::{ElementId, ElementKind, TaskId, Workflow};
use crate::words::list;

impl Workflow {
    /// The element that `t` belongs to, unless it is glue outside any task.
    pub fn step_element(&self, t: TransitionId) -> Option<ElementId> {
        let transition = &self.transitions[t];
        transition.task.map(|task| self.tasks[task].element).or(transition.element)
    }

    /// A task as `"Ship order"`, anything else with its kind: `place "collected"`.
    pub fn mention(&self, element: ElementId) -> String {
        let name = self.quoted(element);
        match self.elements[element].kind {
            ElementKind::Task => name,
            _ => format!("{} {name}", self.noun(element)),
        }
    }

    /// [`Self::mention`] for a task.
    pub fn mention_task(&self, task: TaskId) -> String {
        self.mention(self.tasks[task].element)
    }

    /// The [`list`] of the mentions of `elements`.
    pub fn mention_all(&self, elements: &[ElementId]) -> String {
        list(elements.iter().map(|&element| self.mention(element)))
    }

    /// The step that a deadline is for, or the end of the case.
    pub fn mention_end(&self, to: Option<ElementId>) -> String {
        to.map_or_else(|| "the end of the case".into(), |to| self.mention(to))
    }

    /// What a sentence calls a deadline: `from "Order received" to the end of the case`.
    pub fn mention_span(&self, from: Option<ElementId>, to: Option<ElementId>) -> String {
        let from = from.map_or_else(|| "the start".into(), |from| self.mention(from));
        format!("from {from} to {}", self.mention_end(to))
    }

    /// The gateways without a name that only bring paths together, sorted. Their ids say nothing to a reader.
    pub fn nameless_merges(&self) -> Vec<ElementId> {
        use ElementKind::{ExclusiveGateway, InclusiveGateway, ParallelGateway};
        let mut arrows = IdVec::filled(self.elements.len(), (0, 0));
        for flow in &self.diagram.sequence_flows {
            arrows[flow.target].0 += 1;
            arrows[flow.source].1 += 1;
        }
        let gateways = self.elements.entries().filter(|(_, it)| {
            it.name.is_none() && matches!(it.kind, ExclusiveGateway | InclusiveGateway | ParallelGateway)
        });
        gateways.map(|it| it.0).filter(|&it| matches!(arrows[it], (2.., 1))).collect()
    }
}
