//! Loops that a case cannot leave.

use flowproof_index::{IdVec, Rows, distinct};

use super::Search;
use crate::deadlines::tree::NodeId;
use crate::time::{Owner, Phase, StepId};

impl Search<'_> {
    /// The nodes that `edges` lead to from those `pending`.
    fn closure(
        &self,
        edges: impl Iterator<Item = (NodeId, NodeId)> + Clone,
        mut pending: Vec<NodeId>,
    ) -> IdVec<NodeId, bool> {
        let count = self.outcome.tree.nodes.len();
        let (next, mut found) = (Rows::grouped(count, edges), IdVec::filled(count, false));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut found[id], true) {
                pending.extend(&next[id]);
            }
        }
        found
    }

    /// The nodes that reach no exit and close a cycle, so that their paths show the loops.
    pub(super) fn traps(&self) -> Vec<NodeId> {
        let escapes =
            self.closure(self.edges.iter().map(|edge| (edge.target, edge.source)), self.exits.clone());
        let closing =
            self.edges.iter().rev().filter(|edge| edge.target <= edge.source).map(|edge| edge.source);
        distinct(closing.filter(|&id| !escapes[id]))
    }

    /// A branch that loops for ever keeps the search from looking at the others. Could one of them matter?
    pub(super) fn may_be_rescued(&mut self, trapped: NodeId) -> bool {
        let (course, nodes) = (self.course, &self.outcome.tree.nodes);
        let inside = self.closure(self.edges.iter().map(|edge| (edge.source, edge.target)), vec![trapped]);
        let races = nodes
            .ids()
            .filter(|&id| inside[id])
            .flat_map(|id| &self.shelves[nodes[id].shelf].outlook.stubborn);
        let racing = distinct(races.copied());
        let fired = self.edges.iter().filter(|edge| inside[edge.source]).filter_map(|edge| edge.step);
        let (fired, class) = (distinct(fired), &nodes[trapped].class);
        let enabled: Vec<_> = class.enabled().collect();
        self.stubborn
            .spread(class.marking(), &enabled, |step| fired.contains(&step) || !racing.contains(&step));
        let matters = |step: StepId| {
            (if class.var(Owner::Watch).is_some() { course.is_to[step] } else { course.is_from[step] })
                || course.net.steps[step].phase == Phase::Excess
                || (!fired.contains(&step) && racing.iter().any(|&it| course.absorbs(step, it)))
        };
        course.net.steps.ids().any(|step| self.stubborn.may_fire(step) && matters(step))
    }
}
