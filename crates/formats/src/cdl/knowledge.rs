//! Choices that a participant must follow and cannot see.
//!
//! A choreography says what all do together, so both translations resolve a choice alike for everybody. Services
//! that are built from it can only do so if a message or their own data tells them.

use flowproof_model::TaskId;
use flowproof_model::words::quoted;
use hashbrown::HashSet;

use super::tree::{Activity, Choreography, ParticipantId, Timers, Unit};

/// A sentence for each choice in which somebody acts without knowing the outcome.
pub fn unobserved_choices(tree: &Choreography) -> Vec<String> {
    let mut found = Vec::new();
    tree.body.visit(&mut |activity| {
        let (element, uninformed) = match activity {
            Activity::Choice(choice) if choice.guarded.len() + choice.free.len() > 1 => {
                let decider = choice.free.iter().find_map(|(_, part)| tree.first_role(part));
                let deciders: HashSet<_> = decider.map(|role| tree.participant_of(role)).into_iter().collect();
                let free = || choice.free.iter().find_map(|(_, it)| first_uninformed(tree, it, &mut deciders.clone()));
                (choice.element, choice.guarded.iter().find_map(|unit| in_unit(tree, unit)).or_else(free))
            }
            Activity::Unit(unit) => (unit.element, in_unit(tree, unit)),
            _ => return,
        };
        if let Some(task) = uninformed.map(|task| &tree.tasks[task]) {
            found.push(format!(
                "{} does {} although no message tells it how the choice on line {} went. It is taken to know; \
                 separate services could choose differently.",
                quoted(tree.label(tree.participants[tree.participant_of(task.role)])),
                quoted(tree.label(task.element)),
                tree.elements[element].position.line,
            ));
        }
    });
    found
}

fn in_unit(tree: &Choreography, unit: &Unit) -> Option<TaskId> {
    let guard = &tree.conditions[unit.guard?];
    let holders = guard.term.variables().into_iter().flatten().filter_map(|slot| slot.at);
    let mut informed: HashSet<_> = holders.chain([tree.participant_of(guard.role)]).collect();
    // A plain delay chooses nothing.
    let is_delay = matches!(guard.timers, Timers::Only(_));
    first_uninformed(tree, &unit.body, &mut informed).filter(|_| !is_delay)
}

/// The first task in `activity` whose performer is not among `informed` and has had no message since.
fn first_uninformed(
    tree: &Choreography,
    activity: &Activity,
    informed: &mut HashSet<ParticipantId>,
) -> Option<TaskId> {
    match activity {
        Activity::Sequence(parts) => parts.iter().find_map(|part| first_uninformed(tree, part, informed)),
        Activity::Parallel(_, parts) => side_by_side(tree, parts.iter(), informed),
        Activity::Choice(choice) => side_by_side(tree, choice.alternatives(), informed),
        Activity::Unit(unit) => first_uninformed(tree, &unit.body, informed),
        Activity::Task(id) => {
            let task = &tree.tasks[*id];
            let knows = informed.contains(&tree.participant_of(task.role));
            informed.extend(task.message.as_ref().map(|message| tree.participant_of(message.receiver)));
            (!knows).then_some(*id)
        }
        Activity::Assign(..) => None,
        Activity::Limited(body, ..) | Activity::Spawn(_, body) => first_uninformed(tree, body, informed),
        Activity::Scope(scope) => first_uninformed(tree, &scope.body, informed),
    }
}

fn side_by_side<'a>(
    tree: &Choreography,
    mut parts: impl Iterator<Item = &'a Activity>,
    informed: &mut HashSet<ParticipantId>,
) -> Option<TaskId> {
    let before = informed.clone();
    parts.find_map(|part| {
        let mut after = before.clone();
        let found = first_uninformed(tree, part, &mut after);
        informed.extend(after);
        found
    })
}
