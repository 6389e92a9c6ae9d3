//! The earliest times that satisfy a plan.
//!
//! A clock's value is the time since some earlier instant, so each constraint bounds the difference of two
//! instants, and the least solution is a matter of longest paths. Strict bounds add an infinitesimal.

use super::follow::{Leg, Plan};
use super::{ROUNDS, Witness};
use crate::Time;
use crate::zone::{Bound, Clock, Constraint};

/// When each leg of a plan starts.
pub(super) struct Schedule {
    pub times: Vec<Time>,
    pub zeno: bool,
}

/// The instant `from` is at most `bound` after the instant `to`.
#[derive(Clone, Copy)]
struct Gap {
    from: usize,
    to: usize,
    bound: Bound,
}

struct Instants {
    now: usize,
    /// For each clock the instant at which it was set, and to what.
    origins: Vec<(usize, i64)>,
    gaps: Vec<Gap>,
}

impl Instants {
    fn origin(&self, clock: Clock) -> (usize, i64) {
        if clock == Clock::ZERO { (self.now, 0) } else { self.origins[clock.index()] }
    }

    fn require(&mut self, constraints: &[Constraint]) {
        for constraint in constraints {
            let ((to, plus), (from, minus)) = (self.origin(constraint.left), self.origin(constraint.right));
            self.gaps.push(Gap { from, to, bound: constraint.bound.shifted(minus - plus) });
        }
    }

    fn take(&mut self, leg: &Leg) {
        self.require(&leg.guard);
        let origins: Vec<_> = leg.resets.iter().map(|reset| self.origin(reset.from)).collect();
        for (reset, (instant, value)) in leg.resets.iter().zip(origins) {
            self.origins[reset.clock.index()] = (instant, value + reset.offset);
        }
        self.require(&leg.stay.invariant);
        for wait in &leg.waits {
            self.require(&wait.from);
            if leg.stay.may_delay {
                self.gaps.push(Gap { from: self.now, to: self.now + 1, bound: Bound::ZERO });
                self.now += 1;
                self.require(&leg.stay.invariant);
            }
            self.require(&wait.to);
        }
    }

    /// Each instant as a whole number and a count of infinitesimals.
    fn solve(&self, extra: &[Gap]) -> Option<Vec<(i128, i128)>> {
        let mut times = vec![(0, 0); self.now + 1];
        for _ in 0..times.len() + 1 {
            let mut changed = false;
            // Lower bounds push later instants and upper bounds pull earlier ones, so sweep both ways.
            for gap in extra.iter().chain(&self.gaps).chain(self.gaps.iter().rev()) {
                let (whole, small) = times[gap.from];
                let least =
                    (whole - i128::from(gap.bound.value()), small + i128::from(gap.bound.is_strict()));
                if least > times[gap.to] {
                    (times[gap.to], changed) = (least, true);
                }
            }
            if times[0] != (0, 0) {
                return None;
            }
            if !changed {
                return Some(times);
            }
        }
        None
    }
}

pub(super) fn schedule(plan: &Plan, clocks: usize, witness: &Witness) -> Option<Schedule> {
    let mut instants = Instants { now: 0, origins: vec![(0, 0); clocks], gaps: Vec::new() };
    let mut starts = Vec::new();
    for leg in &plan.legs {
        starts.push(instants.now);
        instants.take(leg);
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
