//! Priorities and delays. The analyses know neither, so a net may have them only where they never decide anything.

use flowproof_index::IdVec;
use flowproof_model::Workflow;
use flowproof_model::words::quoted;
use flowproof_net::{Marking, Net, TransitionId};
use hashbrown::HashSet;

use super::label::{Label, flag};
use super::unsupported;
use crate::ReadError;
use crate::xml::Node;

/// How many numbers of tokens and transitions the search for a pre-emption looks at before it gives up.
const EFFORT: usize = 4_000_000;

/// When a transition may fire, beyond being enabled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Timing {
    /// In a stochastic net: it fires only when no immediate transition can.
    is_timed: bool,
    priority: Option<i64>,
    has_least_delay: bool,
    has_deadline: bool,
}

impl Timing {
    pub fn of(transition: Node<'_>) -> Result<Self, ReadError> {
        let mut timing = Self { is_timed: flag(transition, "timed"), ..Self::default() };
        if let Some(rate) = Label::of(transition, "rate")
            && (rate.value.contains('(') || rate.value.parse() == Ok(0.0))
        {
            return Err(unsupported(rate.node, "a rate that is zero or depends on the marking"));
        }
        // ProM's and pm4py's stochastic nets.
        if let Some(law) = Label::of_any_tool(transition, "distributionType") {
            timing.is_timed = !law.is("immediate");
            let is_bounded = timing.is_timed && !law.is("exponential");
            (timing.has_least_delay, timing.has_deadline) = (is_bounded, is_bounded);
        }
        // TINA's firing interval.
        if let Some(delay) = transition.child("delay") {
            let interval =
                delay.child("interval").ok_or_else(|| unsupported(delay, "a delay of this form"))?;
            let mut bounds = interval.children().map(|bound| bound.text().trim().parse::<f64>().ok());
            let starts_open = interval.attribute("closure").is_some_and(|it| it.starts_with("open"));
            timing.has_least_delay = starts_open || bounds.next().flatten() != Some(0.0);
            timing.has_deadline =
                interval.children().nth(1).is_some_and(|bound| !bound.text().trim().starts_with("inf"));
        }
        if let Some(priority) = Label::of_any_tool(transition, "priority").filter(|_| !timing.is_timed) {
            let message = || format!("the priority {} is not a whole number", quoted(&priority.value));
            timing.priority = Some(priority.value.parse().map_err(|_| priority.node.error(message()))?);
        }
        Ok(timing)
    }

    /// What may let one of two enabled transitions keep the other from firing.
    fn preemption(self, other: Self) -> Option<&'static str> {
        if self.is_timed != other.is_timed {
            Some("a mix of timed and immediate transitions")
        } else if self.priority != other.priority {
            Some("a priority between transitions")
        } else if (self.has_deadline && other.has_least_delay) || (other.has_deadline && self.has_least_delay)
        {
            Some("a race between timed transitions")
        } else {
            None
        }
    }
}

/// Refuses `workflow` unless it is shown that no transition ever pre-empts another.
pub(super) fn refuse_preemption(
    workflow: &mut Workflow,
    timings: &IdVec<TransitionId, (Timing, Node<'_>)>,
) -> Result<(), ReadError> {
    let clash = |transitions: &[TransitionId]| {
        // Pre-emption needs two that differ, or one with each bound. So these few stand for all.
        let with = |bound: fn(Timing) -> bool| transitions.iter().find(|&&t| bound(timings[t].0));
        let samples = [transitions.first(), with(|it| it.has_deadline), with(|it| it.has_least_delay)];
        samples.into_iter().flatten().find_map(|&a| {
            let mut others = transitions.iter().filter(|&&b| b != a);
            others.find_map(|&b| Some((a, b, timings[a].0.preemption(timings[b].0)?)))
        })
    };
    let Some(possible) = clash(&workflow.net.transitions().collect::<Vec<_>>()) else { return Ok(()) };
    let ((a, b, what), verb) = match search(&workflow.net, clash) {
        Search::Found(found) => (found, "can"),
        Search::GaveUp => (possible, "may"),
        Search::Exhausted => {
            let note =
                "Priorities and delays are left out: in this net they never decide between transitions.";
            workflow.assumptions.push(note.into());
            return Ok(());
        }
    };
    let name = |t: TransitionId| {
        quoted(workflow.transitions[t].element.map_or("", |it| workflow.elements[it].label()))
    };
    let message = format!("{what} is not supported: {} and {} {verb} be enabled together", name(a), name(b));
    Err(ReadError::Unsupported(timings[b].1.error(message)))
}

enum Search<T> {
    Found(T),
    Exhausted,
    GaveUp,
}

/// Offers the enabled transitions of each reachable marking to `inspect`.
fn search<T>(net: &Net, inspect: impl Fn(&[TransitionId]) -> Option<T>) -> Search<T> {
    let mut firings_left = EFFORT / (net.places().len() + net.transitions().len());
    let mut seen: HashSet<Marking> = HashSet::from([net.initial().clone()]);
    let mut queue = std::collections::VecDeque::from([net.initial().clone()]);
    while let Some(marking) = queue.pop_front() {
        let enabled: Vec<_> = net.enabled(&marking).collect();
        if let Some(found) = inspect(&enabled) {
            return Search::Found(found);
        }
        let Some(left) = firings_left.checked_sub(enabled.len()) else { return Search::GaveUp };
        firings_left = left;
        for t in enabled {
            let mut next = marking.clone();
            net.fire(&mut next, t);
            if seen.insert(next.clone()) {
                queue.push_back(next);
            }
        }
    }
    Search::Exhausted
}
