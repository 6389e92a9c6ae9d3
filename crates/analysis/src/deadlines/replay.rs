//! Runs a schedule on concrete clocks, and adds what the other branches do meanwhile.

use flowproof_index::{Id, IdVec};
use flowproof_model::{Duration, Entry, Timeline};

use super::schedule::Event;
use crate::time::{Moment, Phase, StepId, TimedNet};

/// A timeline takes no more steps than this from the branches that its end does not depend on.
const MAX_ADDED: usize = 100_000;

/// `None` if the events are no run of `net`.
pub(super) fn timeline(net: &TimedNet, events: Vec<Event>, zero: Duration) -> Option<Timeline> {
    let whole = if events.iter().any(|it| it.rounds_left_out > 0) { None } else { complete(net, &events)? };
    let schedule = whole.as_ref().map(|all| all.iter().map(|it| (it.at, it.step.index())).collect());
    let mut rung = hashbrown::HashMap::new();
    let mut entries = Vec::<Entry>::new();
    for Event { step, mut began, at, mut is_critical, rounds_left_out } in whole.unwrap_or(events) {
        let step = &net.steps[step];
        if step.phase == Phase::Fire {
            if let Some(ring) = step.takes.iter().find_map(|arc| rung.remove(&arc.place)) {
                (began, is_critical) = ring;
            }
            entries.push(Entry { transition: step.transition, began, at, is_critical, rounds_left_out: 0 });
        } else if step.phase == Phase::Ring {
            rung.insert(step.gives[0].place, (began, is_critical));
        }
        entries.last_mut().into_iter().for_each(|entry| entry.rounds_left_out += rounds_left_out);
    }
    Some(Timeline { zero, entries, schedule })
}

/// The inner `None` says that there is too much to add.
fn complete(net: &TimedNet, events: &[Event]) -> Option<Option<Vec<Event>>> {
    let (mut moment, mut all) = (Moment::initial(net), Vec::new());
    let mut fired = IdVec::<StepId, u32>::filled(net.steps.len(), 0);
    for (done, &event) in events.iter().enumerate() {
        while !moment.wait(net, event.at - moment.now()) {
            if all.len() - done > MAX_ADDED {
                return Some(None);
            }
            let due = |&(step, began): &(StepId, Duration)| {
                Some((began + net.steps[step].delay.most?, step, began))
            };
            // The step that has fired least often is the way out of a loop.
            let turn = |&(at, step, _): &(Duration, StepId, Duration)| {
                (at, net.steps[step].phase == Phase::Excess, fired[step])
            };
            let (at, step, began) = moment.clocks().iter().filter_map(due).min_by_key(turn)?;
            moment.wait(net, at - moment.now()).then_some(())?;
            moment.fire(net, step)?;
            fired[step] += 1;
            all.push(Event { step, began, at, is_critical: false, rounds_left_out: 0 });
        }
        moment.fire(net, event.step)?;
        fired[event.step] += 1;
        all.push(event);
    }
    Some(Some(all))
}
