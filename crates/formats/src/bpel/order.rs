//! What comes after what: the control dependencies of the standard, and the first tasks of a branch.

use std::cell::Cell;

use flowproof_index::Id;
use flowproof_index::graph::reachable;
use flowproof_model::TaskId;

use super::tree::{ActivityId, Kind, LoopStyle, Tree};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Moment {
    Start(ActivityId),
    End(ActivityId),
}

impl Moment {
    pub fn activity(self) -> ActivityId {
        let (Self::Start(id) | Self::End(id)) = self;
        id
    }
}

pub(super) struct Order<'t> {
    tree: &'t Tree,
    /// How many activities the searches have visited, all together.
    pub visits: Cell<usize>,
}

impl<'t> Order<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        Self { tree, visits: Cell::new(0) }
    }

    pub fn count(&self, visits: usize) {
        self.visits.set(self.visits.get() + visits);
    }

    /// Calls `goes_on` once with `from` and each moment that depends on it, as far as that returns true.
    pub fn walk(&self, from: Moment, mut goes_on: impl FnMut(Moment) -> bool) {
        let seen = reachable([from], |moment, found| {
            if goes_on(moment) {
                self.successors(moment, found);
            }
        });
        self.count(8 * seen.len());
    }

    /// Adds the moments that depend directly on `moment`.
    pub fn successors(&self, moment: Moment, found: &mut Vec<Moment>) {
        let (tree, activity) = (self.tree, &self.tree.activities[moment.activity()]);
        match moment {
            Moment::Start(id) => found.extend(tree.children(id).map(Moment::Start).chain([Moment::End(id)])),
            Moment::End(id) => {
                found.extend(activity.outgoing.iter().map(|&it| Moment::Start(tree.links[it].target)));
                found.extend(self.next(id).map(Moment::Start).or(activity.parent.map(Moment::End)));
            }
        }
    }

    /// What follows `id` in its sequence.
    fn next(&self, id: ActivityId) -> Option<ActivityId> {
        let parent = &self.tree.activities[self.tree.activities[id].parent?];
        self.tree.next_sibling(id).filter(|_| matches!(parent.kind, Kind::Sequence(_)))
    }

    /// The tasks that can come first in `id`. A branch shares their label in noninterference, so that a decision
    /// hides no conflict between them.
    pub fn first_tasks(&self, id: ActivityId) -> Vec<TaskId> {
        let mut tasks = Vec::new();
        self.collect(id, &mut tasks);
        tasks
    }

    /// The same for what follows `id`, up to where it merges with other branches.
    pub fn first_tasks_after(&self, id: ActivityId) -> Vec<TaskId> {
        let mut tasks = Vec::new();
        for inner in self.tree.upwards(id) {
            let Some(parent) = self.tree.activities[inner].parent else { break };
            let goes_on = match &self.tree.activities[parent].kind {
                Kind::Sequence(parts) => {
                    let later = &parts[parts.partition_point(|it| it.index() <= inner.index())..];
                    later.iter().all(|&part| self.collect(part, &mut tasks))
                }
                Kind::Scope(scope) => scope.body == inner,
                _ => false,
            };
            if !goes_on {
                break;
            }
        }
        tasks
    }

    /// Adds the first tasks in `id`, and says whether control can pass it without any.
    fn collect(&self, id: ActivityId, tasks: &mut Vec<TaskId>) -> bool {
        self.count(1);
        let activity = &self.tree.activities[id];
        tasks.extend(activity.task);
        let mut passing = |parts: &[ActivityId]| parts.iter().filter(|&&it| self.collect(it, tasks)).count();
        match &activity.kind {
            Kind::Basic | Kind::Compensate(_) => activity.task.is_none(),
            Kind::Throw(_) | Kind::Rethrow | Kind::Exit => false,
            Kind::Flow { branches, .. } => passing(branches) == branches.len(),
            Kind::If(branches) => passing(branches) > 0,
            Kind::Loop(it) => passing(&[it.body]) > 0 || it.style != LoopStyle::TestsLast,
            Kind::Scope(scope) => passing(&[scope.body]) > 0,
            Kind::Sequence(parts) => parts.iter().all(|&part| self.collect(part, tasks)),
            Kind::Pick(branches) => {
                tasks.extend(branches.iter().map(|(trigger, _)| trigger.task));
                false
            }
        }
    }
}
