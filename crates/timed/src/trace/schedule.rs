//! The earliest times that satisfy a plan.

use super::follow::{Leg, Plan};
use super::instants::Instants;
use super::{ROUNDS, Witness};
use crate::Time;
use crate::zone::{Bound, Gap};

/// When each leg of a plan starts.
pub(super) struct Schedule {
    pub times: Vec<Time>,
    pub zeno: bool,
}

fn take(instants: &mut Instants, leg: &Leg) {
    instants.require(&leg.guard);
    instants.set(&leg.resets);
    instants.require(&leg.stay.invariant);
    for wait in &leg.waits {
        instants.require(&wait.from);
        if leg.stay.may_delay {
            instants.now += 1;
            instants.not_before(instants.now - 1);
            instants.require(&leg.stay.invariant);
        }
        instants.require(&wait.to);
    }
}

pub(super) fn schedule(plan: &Plan, clocks: usize, witness: &Witness) -> Option<Schedule> {
    let mut instants = Instants::new(clocks);
    let mut starts = Vec::new();
    for leg in &plan.legs {
        starts.push(instants.now);
        take(&mut instants, leg);
    }
    let (mut solution, mut zeno) = (None, false);
    if let (Some((first, length)), Witness::Keep { convex, .. }) = (plan.lasso, witness) {
        let end_of = |round: usize| starts[first + round * length - 1];
        let takes_time = |from, to| Gap { from: end_of(from), to: end_of(to), bound: Bound::new(0, true) };
        if !is_blocked(&plan.legs[first + length..][..length], *convex) {
            let every_round: Vec<_> = (0..ROUNDS).map(|round| takes_time(round, round + 1)).collect();
            solution = instants.solve(&every_round).or_else(|| instants.solve(&[takes_time(1, ROUNDS)]));
        }
        zeno = solution.is_none();
    }
    let times = solution.or_else(|| instants.solve(&[]))?;
    // A round infinitesimal, so small that all of them together stay below 1.
    let most = times.iter().map(|&(_, small)| small).max().unwrap_or(0);
    let scale =
        (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i128.pow(power))).find(|&s| s > most)?;
    let time = |&instant: &usize| Time::new(times[instant].0 * scale + times[instant].1, scale);
    Some(Schedule { times: starts.iter().map(time).collect(), zeno })
}

/// Whether a round keeps some clock below a bound and never sets it.
///
/// The bounds of the kept formula count only if it is `convex`, as otherwise they could be left behind.
fn is_blocked(round: &[Leg], convex: bool) -> bool {
    let is_set = |clock| round.iter().flat_map(|leg| &leg.resets).any(|reset| reset.clock == clock);
    round.iter().any(|leg| {
        let kept = leg.waits.iter().filter(|_| convex).flat_map(|wait| &wait.to);
        leg.guard.iter().chain(&leg.stay.invariant).chain(kept).any(|c| c.is_upper() && !is_set(c.left))
    })
}
