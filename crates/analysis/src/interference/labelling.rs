//! What the labels of tasks mean for the transitions of the net.

use flowproof_index::IdVec;
use flowproof_model::{Label, Lattice, Level, Policy, TaskId, Workflow};
use flowproof_net::TransitionId;

/// A partial labelling of one workflow.
#[derive(Clone)]
pub struct Labelling<'a> {
    pub workflow: &'a Workflow,
    pub lattice: &'a Lattice,
    pub labels: IdVec<TaskId, Option<Label>>,
}

impl<'a> Labelling<'a> {
    pub fn new(workflow: &'a Workflow, policy: &'a Policy) -> Self {
        Self { workflow, lattice: &policy.lattice, labels: policy.labels.clone() }
    }

    pub fn level(&self, task: TaskId) -> Option<Level> {
        match self.labels[task] {
            Some(Label::Level(level)) => Some(level),
            _ => None,
        }
    }

    pub fn declassifies(&self, task: TaskId) -> bool {
        self.labels[task] == Some(Label::Declassify)
    }

    /// The transitions of declassifying tasks, and the branches that lead to such tasks only.
    pub fn declassifiers(&self) -> IdVec<TransitionId, bool> {
        let transitions = self.workflow.transitions.iter();
        transitions
            .map(|transition| match transition.task {
                Some(task) => self.declassifies(task),
                None => {
                    !transition.leads_to.is_empty()
                        && transition.leads_to.iter().all(|&task| self.declassifies(task))
                }
            })
            .collect()
    }
}
