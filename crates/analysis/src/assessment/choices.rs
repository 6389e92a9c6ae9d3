//! The levels that are open to one task.

use flowproof_budget::Budget;
use flowproof_model::{Label, Level, Policy, TaskId, Workflow};

use super::{AssessOptions, Assessment, Range, assess};

/// The result of [`choices`].
#[derive(Clone, Debug)]
pub struct Choices {
    /// The levels that lead to no leak.
    pub levels: Vec<Level>,
    /// The assessment that says why the others do.
    pub assessment: Assessment,
}

/// The levels that `tasks` can be given together, whatever their labels are now.
pub fn choices(workflow: &Workflow, policy: &Policy, tasks: &[TaskId], budget: &Budget) -> Choices {
    let lattice = &policy.lattice;
    let labelled = |label| {
        let mut policy = policy.clone();
        tasks.iter().for_each(|&task| policy.labels[task] = label);
        assess(workflow, &policy, AssessOptions::default(), budget)
    };
    let open = labelled(None);
    let ranges = Vec::from_iter(
        open.ranges.entries().filter(|it| tasks.contains(&it.0)).filter_map(|it| it.1.as_ref()),
    );
    let fits = |level, range: &Range| lattice.leq(range.least, level) && lattice.leq(level, range.most);
    let mut levels =
        Vec::from_iter(lattice.levels().filter(|&level| ranges.iter().all(|it| fits(level, it))));
    // Secrets and rules on data can keep a task in house that noninterference would let go.
    let is_planned = open.cheapest.as_ref().is_some_and(|plan| plan.kept.is_some());
    let outsourced = (is_planned && levels.contains(&lattice.bottom()))
        .then(|| labelled(Some(Label::Level(lattice.bottom()))))
        .filter(|assessment| assessment.impasse.is_some());
    levels.retain(|&level| outsourced.is_none() || level != lattice.bottom());
    Choices { levels, assessment: outsourced.unwrap_or(open) }
}
