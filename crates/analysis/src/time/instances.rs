//! Where the net is too coarse: it has one step, or a few, for all instances that run side by side.

use flowproof_model::{Cycle, Duration, ElementKind, Resource, Role, Schedule, Tempo, Workflow};
use flowproof_net::{IdVec, TransitionId};
use hashbrown::HashSet;

use super::{Phase, TimedNet};
use crate::occurrences::Occurrences;

/// Why it cannot be said how long the instances of some activity queue for one of `resources`, if that is so.
pub(crate) fn queueing<'a>(
    workflow: &Workflow,
    resources: impl IntoIterator<Item = &'a Resource>,
) -> Option<String> {
    let is_batch = |t| matches!(workflow.transitions[t].tempo, Tempo::Batch(_));
    let batches =
        Vec::from_iter(workflow.transitions.ids().filter(|&t| is_batch(t)).map(|t| workflow.step_element(t)));
    let has_copies =
        batches.iter().any(|it| it.is_none_or(|it| workflow.elements[it].kind != ElementKind::Task));
    let occurrences = Occurrences::new(workflow);
    resources.into_iter().find_map(|resource| {
        let is_repeated = |&&step: &&_| {
            batches.contains(&Some(step)) || has_copies && occurrences.beginnings(step).len() > 1
        };
        let step = workflow.mention(*resource.acquire.iter().find(is_repeated)?);
        Some(format!(
            "parallel instances of {step} compete for \"{}\"; draw them as parallel branches",
            resource.name
        ))
    })
}

/// Why a cyclic timer may start more instances at once than the net has room for, if one may.
pub(crate) fn crowding(workflow: &Workflow, net: &TimedNet) -> Option<String> {
    let mut longest = IdVec::filled(workflow.transitions.len(), Some(Duration::ZERO));
    for step in net.steps.iter() {
        let most = &mut longest[step.transition];
        *most = most.zip(step.delay.most).map(|(a, b)| a.max(b));
    }
    net.steps.iter().filter(|step| step.phase == Phase::Ring).find_map(|bell| {
        let event = workflow.transitions[bell.transition].element?;
        let timer = workflow.diagram.timers.iter().find(|timer| timer.event == event)?;
        let Some(Schedule::Every(text)) = &timer.schedule else { return None };
        let slots = workflow.transitions.iter().filter(|it| it.element == Some(event)).count();
        let times = text.parse().ok().and_then(|cycle: Cycle| cycle.times);
        let room = bell.delay.least.times(slots as i64);
        let fits = times.is_some_and(|times| times as usize <= slots)
            || lifetime(workflow, &longest, bell.transition).is_some_and(|lifetime| lifetime <= room);
        let name = workflow.mention(event);
        (!fits).then(|| {
            format!("{name} may start more than {slots} instances at once, and no more were explored")
        })
    })
}

/// An upper bound on how long the work takes that `start` sets going: the sum of all its steps.
fn lifetime(
    workflow: &Workflow,
    longest: &IdVec<TransitionId, Option<Duration>>,
    start: TransitionId,
) -> Option<Duration> {
    let net = &workflow.net;
    let (mut sum, mut path, mut done) = (Duration::ZERO, HashSet::new(), HashSet::new());
    let mut pending = vec![(start, false)];
    while let Some((t, is_leaving)) = pending.pop() {
        if is_leaving {
            path.remove(&t);
        } else if path.contains(&t) {
            return None;
        } else if done.insert(t) {
            let role = |place| workflow.places[place].role;
            let repeats = net.inputs(t).iter().any(|arc| {
                matches!(role(arc.place), Role::Counter | Role::Buffer) || net.gives(t, arc.place) > 0
            });
            if t != start {
                sum = sum + longest[t].filter(|&time| !repeats || time == Duration::ZERO)?;
            }
            path.insert(t);
            pending.push((t, true));
            let given = net.outputs(t).iter().filter(|arc| net.can_increase(t, arc.place));
            let next =
                given.filter(|arc| role(arc.place) != Role::Buffer).flat_map(|arc| net.consumers(arc.place));
            // The timer's own transitions only look at which slots are taken.
            let own = workflow.transitions[start].element;
            pending
                .extend(next.filter(|&&it| workflow.transitions[it].element != own).map(|&it| (it, false)));
        }
    }
    Some(sum)
}
