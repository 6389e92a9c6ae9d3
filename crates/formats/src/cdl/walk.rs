//! Questions about an activity as a whole.

use flowproof_model::TaskId;

use super::tree::{Activity, Choreography, RoleId, Unit};

impl Choreography {
    /// The role of the first thing that is written in `activity`.
    pub fn first_role(&self, activity: &Activity) -> Option<RoleId> {
        let of_unit = |unit: &Unit| {
            unit.guard.map(|guard| self.conditions[guard].role).or_else(|| self.first_role(&unit.body))
        };
        match activity {
            Activity::Sequence(parts) | Activity::Parallel(_, parts) => {
                parts.iter().find_map(|part| self.first_role(part))
            }
            Activity::Choice(choice) => (choice.guarded.iter().find_map(of_unit))
                .or_else(|| choice.free.iter().find_map(|(_, part)| self.first_role(part))),
            Activity::Unit(unit) => of_unit(unit),
            Activity::Task(task) => Some(self.tasks[*task].role),
            Activity::Assign(_, role, _) => Some(*role),
            Activity::Limited(body, ..) | Activity::Spawn(_, body) => self.first_role(body),
            Activity::Scope(scope) => self.first_role(&scope.body),
        }
    }
}

impl Activity {
    /// Calls `each` with it and every activity inside it.
    pub fn visit(&self, each: &mut impl FnMut(&Self)) {
        each(self);
        match self {
            Self::Sequence(parts) | Self::Parallel(_, parts) => {
                parts.iter().for_each(|part| part.visit(each))
            }
            Self::Choice(choice) => choice.alternatives().for_each(|part| part.visit(each)),
            Self::Unit(unit) => unit.body.visit(each),
            Self::Task(_) | Self::Assign(..) => {}
            Self::Limited(body, ..) | Self::Spawn(_, body) => body.visit(each),
            Self::Scope(scope) => {
                scope.body.visit(each);
                scope.handlers.iter().flat_map(|(_, units)| units).for_each(|unit| unit.body.visit(each));
            }
        }
    }

    /// Whether it cannot end without a task, an assignment, a time-out or the start of a spawned perform.
    fn always_acts(&self) -> bool {
        match self {
            Self::Sequence(parts) | Self::Parallel(_, parts) => parts.iter().any(Self::always_acts),
            Self::Choice(choice) => {
                (!choice.free.is_empty() || choice.guarded.iter().any(|unit| unit.blocks))
                    && choice.guarded.iter().all(|unit| unit.body.always_acts())
                    && choice.free.iter().all(|(_, part)| part.always_acts())
            }
            Self::Unit(unit) => (unit.blocks || unit.guard.is_none()) && unit.body.always_acts(),
            Self::Task(_) | Self::Assign(..) | Self::Limited(..) | Self::Spawn(..) => true,
            Self::Scope(scope) => scope.complete.is_none() && scope.body.always_acts(),
        }
    }

    /// Adds the tasks that it can begin with to `found`, and tells whether every run has one.
    pub fn first_tasks(&self, found: &mut Vec<TaskId>) -> bool {
        match self {
            Self::Sequence(parts) => parts.iter().any(|part| part.first_tasks(found)),
            Self::Parallel(_, parts) => parts.iter().filter(|part| part.first_tasks(found)).count() > 0,
            Self::Choice(choice) => {
                choice.alternatives().filter(|part| !part.first_tasks(found)).count() == 0
                    && self.always_acts()
            }
            Self::Unit(unit) => unit.body.first_tasks(found) && (unit.blocks || unit.guard.is_none()),
            Self::Task(task) => {
                found.push(*task);
                true
            }
            Self::Assign(..) => false,
            Self::Limited(body, ..) => body.first_tasks(found),
            Self::Scope(scope) => scope.body.first_tasks(found),
            Self::Spawn(_, body) => {
                body.first_tasks(found);
                false
            }
        }
    }
}
