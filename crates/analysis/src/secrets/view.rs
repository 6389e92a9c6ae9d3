//! The readings of a question, and the nets on which they are put.

use flowproof_budget::Budget;
use flowproof_model::{Instance, Policy, Workflow};

use super::order::Setting;
use super::stage::Stage;
use super::{Obstacle, timing};
use crate::behaviour::ifnet::IfNet;
use crate::time::{TimedNet, queueing};

/// One way to put a question. A secret is kept only if it is in each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reading {
    /// Whether decisions that test one condition agree. Some write that the model omits may let them differ.
    pub tied: bool,
    /// Whether a task that can be interrupted counts once it is started, and not once it completes.
    pub started: bool,
}

/// The nets of one workflow, for the channels that search runs.
pub struct View {
    pub plain: Result<Setting, Obstacle>,
    /// The workflow unfolded over its resources, for one case and for two.
    pub contended: Vec<Result<Setting, Obstacle>>,
    /// `None` if the policy has no durations.
    pub timed: Option<Result<TimedNet, Obstacle>>,
}

impl View {
    pub fn new(workflow: &Workflow, policy: &Policy, budget: &Budget) -> Self {
        let mut contended = Vec::new();
        if !policy.resources.is_empty() {
            let one = (IfNet::one_case(workflow, &policy.resources), Instance::High);
            let two = (IfNet::two_cases(workflow, &policy.resources), Instance::Low);
            contended.extend([one, two].map(|(ifnet, case)| Setting::contended(ifnet, case, budget)));
            contended
                .extend(queueing(workflow, &policy.resources).map(|reason| Err(Obstacle::Other(reason))));
        }
        Self {
            plain: Stage::new(workflow, &[], budget).map(Setting::plain),
            contended,
            timed: policy.timing.has_durations().then(|| timing::net(workflow, policy)),
        }
    }

    /// The view of a workflow that could not be built.
    pub fn blocked(obstacle: Obstacle) -> Self {
        Self { plain: Err(obstacle), contended: Vec::new(), timed: None }
    }
}
