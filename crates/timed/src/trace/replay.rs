//! Runs a scheduled plan on concrete clock values, with no zones, and checks that it shows what it claims.

use super::follow::Plan;
use super::schedule::Schedule;
use super::{Ending, Trace, Witness};
use crate::program::{Eval, Program, Test};
use crate::{Simulation, Time};

pub(super) fn replay(
    program: &Program<'_>,
    plan: &Plan,
    schedule: &Schedule,
    witness: &Witness,
) -> Eval<Option<Trace>> {
    let Some(mut run) = Simulation::start(program, plan.start)? else { return Ok(None) };
    let (start, mut steps, mut lasso) = (run.locations(), Vec::new(), None);
    let (trigger, keep) = match witness {
        Witness::Reach { .. } => (None, None),
        Witness::Keep { after, keep, .. } => (after.as_ref().map(|(_, trigger)| trigger), Some(keep)),
    };
    for (index, leg) in plan.legs.iter().enumerate().skip(1) {
        let delay = schedule.times[index] - schedule.times[index - 1];
        let possible = keep
            .filter(|_| index > plan.kept_from)
            .map_or(Ok(true), |keep| run.keeps(keep, delay))?
            && run.wait(delay)
            && trigger.filter(|_| index == plan.kept_from).map_or(Ok(true), |trigger| run.passes(trigger))?;
        if !possible {
            return Ok(None);
        }
        if !leg.arcs.is_empty() {
            let edges: Vec<_> = leg.arcs.iter().map(|&arc| program.arc(arc).edge).collect();
            let Some(step) = run.fire(&edges)? else { return Ok(None) };
            steps.push(step);
        }
        if let Some((_, length)) = plan.lasso.filter(|(first, length)| first + length == index + 1) {
            let ending = Ending::Loop { first: steps.len() - length, zeno: schedule.zeno };
            lasso = Some((steps.len(), ending, run.snapshot()));
        }
    }
    if let Some((shown, ending, end)) = lasso {
        steps.truncate(shown);
        return Ok(Some(Trace { start, steps, last_delay: Time::ZERO, end, ending }));
    }
    let ending = match witness {
        Witness::Reach { goal, .. } => {
            let stuck = goal.mentions_deadlock() && run.passes(&Test::Deadlock(true))?;
            run.passes(goal)?.then_some(if stuck { Ending::Deadlock } else { Ending::Reached })
        }
        Witness::Keep { keep, .. } => run.ending(keep)?.filter(|&ending| ending == plan.ending),
    };
    Ok(ending.map(|ending| Trace { start, steps, last_delay: run.waited(), end: run.snapshot(), ending }))
}
