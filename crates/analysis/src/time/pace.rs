//! How long each transition of a workflow takes, from the policy and from the model's own timers.

use flowproof_index::IdVec;
use flowproof_model::{Cycle, Duration, ElementId, ElementKind, Interval, Schedule, Tempo, Timing, Workflow};
use flowproof_net::TransitionId;
use hashbrown::HashMap;

/// The ways in which a transition takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Instant,
    /// Once begun, it is only given up if something interrupts it.
    Work,
    /// It races with whatever else wants its tokens.
    Wait,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    pub kind: Kind,
    /// `None` if nobody says.
    pub known: Option<Interval>,
}

impl Pace {
    pub fn delay(self) -> Interval {
        self.known.unwrap_or(Interval::ANY)
    }
}

/// The element by which a policy gives `t` a duration.
pub fn subject(workflow: &Workflow, t: TransitionId) -> Option<ElementId> {
    let transition = &workflow.transitions[t];
    transition.task.map(|task| workflow.tasks[task].element).or(transition.element)
}

pub(super) fn paces(workflow: &Workflow, timing: &Timing) -> IdVec<TransitionId, Pace> {
    let timers: HashMap<_, _> = workflow.diagram.timers.iter().map(|it| (it.event, &it.schedule)).collect();
    let net = &workflow.net;
    let pace = |t| {
        let transition = &workflow.transitions[t];
        let subject = subject(workflow, t);
        let is_task = subject.is_some_and(|it| workflow.elements[it].kind == ElementKind::Task);
        let given = subject.and_then(|it| timing.duration(it)).or(timing.other_tasks.filter(|_| is_task));
        let timer = transition.element.and_then(|it| Some((it, timers.get(&it)?)));
        let (kind, known) = match (&transition.tempo, timer) {
            (Tempo::Prelude | Tempo::Leaves(_) | Tempo::Lapse, _) => (Kind::Instant, Some(Interval::INSTANT)),
            (Tempo::Awaited, _) => (Kind::Wait, given),
            (_, Some((event, schedule))) => {
                let starts_process = workflow.elements[event].kind == ElementKind::StartEvent
                    && net.inputs(t).iter().all(|arc| net.initial()[arc.place] > 0);
                (Kind::Wait, given.or_else(|| scheduled(schedule.as_ref()?, starts_process)))
            }
            _ if is_task || given.is_some() => (Kind::Work, given),
            _ => (Kind::Instant, Some(Interval::INSTANT)),
        };
        Pace { kind, known }
    };
    net.transitions().map(pace).collect()
}

/// How long after it is armed a timer fires. A date says nothing about that.
fn scheduled(schedule: &Schedule, starts_process: bool) -> Option<Interval> {
    match schedule {
        Schedule::After(text) => text.trim().parse().ok(),
        Schedule::Every(text) => {
            let cycle: Cycle = text.parse().ok().filter(|it: &Cycle| !it.is_dated)?;
            // A cycle that starts a process has been running since before the case.
            Some(if starts_process {
                Interval { least: Duration::ZERO, ..cycle.period }
            } else {
                cycle.period
            })
        }
        Schedule::At(_) => None,
    }
}
