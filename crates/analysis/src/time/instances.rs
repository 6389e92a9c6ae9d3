//! Where the net is too coarse: it has one step, or a few, for all instances that run side by side.

use flowproof_index::{IdVec, distinct};
use flowproof_model::{
    Crowd, Duration, ElementId, ElementKind, Policy, Resource, Role, Schedule, Tempo, Workflow,
};
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::HashSet;

use super::{Class, Phase, Step, StepId, TimedNet};
use crate::behaviour::ifnet::claims;
use crate::behaviour::occurrences::Occurrences;

/// How many bytes of state classes are searched for a timer that finds no free slot.
const BRIEFLY: usize = 2 << 20;

/// The numbers of slots that are tried for instances which need more than usual.
const ROOM: [u32; 5] = [3, 4, 5, 6, 8];
/// Each instance is at one of its tasks or done, and more combinations than this make every search slow.
const MAX_COMBINATIONS: usize = 1100;

/// A point from which the times of the net may not be those of the process.
pub(crate) struct Gap {
    /// The timer, or the activity with parallel instances.
    pub element: ElementId,
    pub reason: String,
    /// The gap opens when one of these fires,
    pub steps: Vec<StepId>,
    /// unless one of these, which take a slot, is enabled then. Only a timer has any.
    pub outlets: Vec<StepId>,
}

/// The elements whose instances need more slots for the times that `policy` asks about to be exact.
pub fn cramped(workflow: &Workflow, policy: &Policy) -> Vec<ElementId> {
    let (timing, crowds) = (&policy.timing, &workflow.diagram.crowds);
    if crowds.is_empty() || !timing.has_durations() && timing.deadlines.is_empty() {
        return Vec::new();
    }
    let gaps = gaps(workflow, policy, &TimedNet::new(workflow, policy));
    distinct(gaps.iter().map(|gap| gap.element).filter(|&gap| crowds.iter().any(|it| it.element == gap)))
}

/// The ways worth trying to give the `cramped` elements more slots, the smallest first.
pub fn rooms(workflow: &Workflow, cramped: &[ElementId]) -> Vec<Vec<Crowd>> {
    if cramped.is_empty() {
        return Vec::new();
    }
    let occurrences = Occurrences::new(workflow);
    let size = |&element: &ElementId| {
        let tasks = occurrences.repeated(element).into_iter().filter_map(|t| workflow.transitions[t].task);
        let tasks = distinct(tasks).into_iter().map(|task| workflow.tasks[task].element);
        let is_copied = |&task: &ElementId| {
            workflow.elements[task].kind == ElementKind::Task && occurrences.beginnings(task).len() > 1
        };
        tasks.filter(is_copied).count()
    };
    let positions = 1 + cramped.iter().map(size).max().unwrap_or(0);
    let room = |slots: u32| cramped.iter().map(|&element| Crowd { element, slots: slots as usize }).collect();
    ROOM.into_iter().filter(|&slots| positions.saturating_pow(slots) <= MAX_COMBINATIONS).map(room).collect()
}

/// All gaps of `net`, the queues first.
pub(crate) fn gaps(workflow: &Workflow, policy: &Policy, net: &TimedNet) -> Vec<Gap> {
    let batch = |element| {
        let is_batch = |step: &Step| batched(workflow, step.transition) == Some(element);
        let steps = net.steps.ids().filter(|&id| is_batch(&net.steps[id]));
        Vec::from_iter(steps.filter(|&id| !net.unbatched.contains(&net.steps[id].transition)))
    };
    let queues = queues(workflow, &policy.resources).into_iter();
    let gaps =
        queues.map(|(element, reason)| Gap { element, reason, steps: batch(element), outlets: Vec::new() });
    gaps.filter(|gap| !gap.steps.is_empty()).chain(crowded(workflow, policy, net)).collect()
}

/// Why the workflow's own net cannot say how the instances of some activity queue for one of `resources`, if so.
pub(crate) fn queueing<'a>(
    workflow: &Workflow,
    resources: impl IntoIterator<Item = &'a Resource>,
) -> Option<String> {
    queues(workflow, resources).into_iter().next().map(|it| it.1)
}

/// The activity for whose remaining instances `t` stands, if it may stand for more than one.
pub(super) fn batched(workflow: &Workflow, t: TransitionId) -> Option<ElementId> {
    let transition = &workflow.transitions[t];
    let Tempo::Batch(tickets) = &transition.tempo else { return None };
    let element = workflow.places[*tickets.first()?].element;
    let is_task = transition.element == Some(element) && workflow.elements[element].kind == ElementKind::Task;
    Some(element).filter(|_| is_task || workflow.diagram.crowds.iter().any(|it| it.element == element))
}

/// The activities whose batches of instances take or give back one of `resources`, each with a sentence on it.
fn queues<'a>(
    workflow: &Workflow,
    resources: impl IntoIterator<Item = &'a Resource>,
) -> Vec<(ElementId, String)> {
    let (occurrences, mut queues) = (Occurrences::new(workflow), Vec::new());
    let batches = distinct(workflow.transitions.ids().filter_map(|t| batched(workflow, t)));
    for resource in resources {
        let users = |steps: &[ElementId]| {
            let user = |&batch: &ElementId| {
                let repeated = occurrences.repeated(batch);
                let is_inside = |step| {
                    let beginnings = occurrences.beginnings(step);
                    workflow.elements[batch].kind != ElementKind::Task
                        && beginnings.len() > 1
                        && beginnings.iter().any(|t| repeated.contains(t))
                };
                Some((batch, *steps.iter().find(|&&step| step == batch || is_inside(step))?))
            };
            Vec::from_iter(batches.iter().filter_map(user))
        };
        let mut found = users(&resource.acquire);
        if !found.is_empty() {
            found.extend(users(&resource.release));
        }
        queues.extend(found.into_iter().map(|(batch, step)| {
            let (step, name) = (workflow.mention(step), &resource.name);
            (
                batch,
                format!(
                    "parallel instances of {step} compete for \"{name}\"; draw them as parallel branches"
                ),
            )
        }));
    }
    queues
}

/// The timers that may start more instances at once than the net has room for.
fn crowded(workflow: &Workflow, policy: &Policy, net: &TimedNet) -> Vec<Gap> {
    let mut longest = IdVec::filled(workflow.transitions.len(), Some(Duration::ZERO));
    for step in net.steps.iter() {
        let most = &mut longest[step.transition];
        *most = most.zip(step.delay.most).map(|(a, b)| a.max(b));
    }
    let occurrences = Occurrences::new(workflow);
    policy.resources.iter().flat_map(|it| claims(it, &occurrences).0).for_each(|t| longest[t] = None);
    let suspect = |(id, bell): (StepId, &Step)| {
        let element = workflow.transitions[bell.transition].element.filter(|_| bell.phase == Phase::Ring)?;
        let timer = workflow.diagram.timers.iter().find(|timer| timer.event == element)?;
        let crowds = workflow.diagram.crowds.iter().filter(|it| it.element == element);
        let Crowd { slots, .. } = *crowds.min_by_key(|it| it.slots)?;
        let is_regular = matches!(timer.schedule, Some(Schedule::Every(_))) || bell.delay.most.is_some();
        let room = bell.delay.least.times(slots as i64);
        if !is_regular || lifetime(workflow, &longest, bell.transition).is_some_and(|it| it <= room) {
            return None;
        }
        let name = workflow.mention(element);
        let reason =
            format!("{name} may start more than {slots} instances at once, and no more were explored");
        let outlets = net.wanting[bell.gives[0].place].to_vec();
        Some(Gap { element, reason, steps: vec![id], outlets })
    };
    let suspects = Vec::from_iter(net.steps.entries().filter_map(suspect));
    let rung = Vec::from_iter(suspects.iter().map(|gap| net.steps[gap.steps[0]].gives[0].place));
    if rung.is_empty() || never_waits(net, &rung) { Vec::new() } else { suspects }
}

/// Whether a brief search proves that no time passes while one of `places` is marked.
fn never_waits(net: &TimedNet, places: &[PlaceId]) -> bool {
    let (mut pending, mut seen, mut bytes) = (vec![Class::initial(net)], HashSet::new(), 0);
    while let Some(class) = pending.pop() {
        let is_due = places.iter().any(|&place| class.marking().get(place) > 0);
        // Each successor has a zone with a row for each enabled step.
        bytes += class.bytes() + class.enabled().count().pow(3);
        if bytes > BRIEFLY || is_due && !class.enabled().any(|step| net.steps[step].is_instant()) {
            return false;
        }
        let next = class.successors(net).into_iter().map(|it| it.1);
        pending.extend(next.filter(|next| seen.insert(next.clone())));
    }
    true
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
