//! The supremum and the infimum of a clock.
//!
//! A clock's values are exact in the zone graph only up to its limit. So each search sets a horizon as the
//! limit, and if the answer lies beyond it the next search looks further.

use super::shared::doubt;
use super::{Finding, Outcome, exhaustive_order, precision_for};
use crate::Extremum;
use crate::abstraction::{Abstraction, Ranges};
use crate::model::{Objective, Query};
use crate::program::{Fault, Program, Test};
use crate::search::{
    Context, NodeId, Order, Purpose, STOPWATCHES, Search, Stop, ZoneGraph, diverges, with_width,
};
use crate::semantics::Stay;
use crate::trace::Witness;
use crate::zone::{Bound, Clock, Constraint, Entry};

/// Each horizon is this many times the one before.
const GROWTH: i64 = 4;

#[derive(Clone, Copy)]
struct Measure<'a> {
    query: &'a Query,
    objective: Objective,
    condition: &'a Test,
    clock: Clock,
    horizon: i64,
}

enum Reading {
    Exact(Finding),
    /// The answer is beyond the horizon, as this many visits showed.
    Beyond(u64),
}

pub(super) fn extreme(
    context: &Context<'_>,
    query: &Query,
    objective: Objective,
    condition: &Test,
    clock: Clock,
) -> Outcome {
    let greatest =
        Abstraction::new(context.program, &[condition], precision_for(condition), &context.on)?.greatest;
    let mut measure = Measure { query, objective, condition, clock, horizon: greatest + 1 };
    let (mut bounded, mut effort) = (objective == Objective::Infimum, 1 << 10);
    loop {
        match measure.read(context, exhaustive_order(context))? {
            Reading::Exact(finding) => return Ok(finding),
            // The proof that there is no bound needs a larger graph, so it gets a share of the work and no more.
            Reading::Beyond(visits) if !bounded => {
                match measure.is_unbounded(context, greatest.max(1), 2 * visits + effort)? {
                    Some(true) => return Ok(Finding { value: Some(Extremum::Unbounded), witness: None }),
                    settled => bounded = settled.is_some(),
                }
            }
            Reading::Beyond(_) => {}
        }
        effort *= 4;
        measure.horizon *= GROWTH;
    }
}

/// The way to `goal` that takes the least time, given that one takes less than `known`.
pub(super) fn fastest(
    context: &Context<'_>,
    query: &Query,
    goal: &Test,
    known: i64,
) -> Result<Option<Witness>, Stop> {
    let clock = context.program.layout.observer();
    let measure = Measure { query, objective: Objective::Infimum, condition: goal, clock, horizon: known };
    Ok(match measure.read(context, Order::Earliest(clock))? {
        Reading::Exact(finding) => finding.witness,
        Reading::Beyond(_) => None,
    })
}

impl Measure<'_> {
    /// That the clock is at `value` or better, or with `strict` that it is better.
    fn reaches(&self, value: i64, strict: bool) -> Constraint {
        match self.objective {
            Objective::Supremum => Constraint::at_least(self.clock, value, strict),
            Objective::Infimum => Constraint::at_most(self.clock, value, strict),
        }
    }

    /// A bound that no state can beat, so that the search may end where it is met.
    fn utmost(&self, program: &Program<'_>) -> Option<Bound> {
        if self.objective == Objective::Infimum {
            return Some(Bound::ZERO);
        }
        let required = self.condition.required_spot(program.sites.len());
        let by_process = program.sites.iter().enumerate().filter_map(|(process, sites)| {
            let only = required.filter(|spot| spot.0 == process).and_then(|(_, at)| sites.get(at..=at));
            only.unwrap_or(sites).iter().try_fold(Bound::new(0, true), |most, site| {
                let bounds = site.fixed.iter().filter(|fixed| fixed.is_upper() && fixed.left == self.clock);
                Some(most.max(bounds.map(|fixed| fixed.bound).min()?))
            })
        });
        by_process.min()
    }

    fn read(&self, context: &Context<'_>, order: Order) -> Result<Reading, Stop> {
        let mut formulas = vec![self.condition.and([self.reaches(self.horizon, false)])];
        if matches!(order, Order::Earliest(_)) {
            formulas.push(Test::Fixed(self.reaches(self.horizon, false)));
        }
        let formulas: Vec<_> = formulas.iter().collect();
        let abstraction =
            Abstraction::new(context.program, &formulas, precision_for(self.condition), &context.on)?;
        with_width!(abstraction, read(self, context, &abstraction, order))
    }

    /// `period` should be one of the model's constants, or the ticks drift against those and multiply the zones.
    fn is_unbounded(&self, context: &Context<'_>, period: i64, visits: u64) -> Result<Option<bool>, Stop> {
        let mut assignments = Ranges::new(context.program, &[]).assignments.into_keys();
        if assignments.any(|(clock, from)| clock == self.clock && from != Clock::ZERO) {
            // Only a larger horizon can answer, and the growth of the horizon has an end.
            return Ok(Some(false));
        }
        let tick = Constraint::at_least(context.program.layout.observer(), period, false);
        let formulas = [self.condition, &Test::Fixed(tick)];
        let abstraction =
            Abstraction::new(context.program, &formulas, precision_for(self.condition), &context.on)?;
        with_width!(
            abstraction,
            diverges(context, &abstraction, self.condition, self.clock, tick, visits as usize)
        )
    }
}

fn read<E: Entry>(
    measure: &Measure<'_>,
    context: &Context<'_>,
    abstraction: &Abstraction,
    order: Order,
) -> Result<Reading, Stop> {
    let Measure { query, objective, condition, clock, horizon } = *measure;
    let (upwards, in_time_order) = (objective == Objective::Supremum, matches!(order, Order::Earliest(_)));
    // Either way the best is the loosest bound: on `clock - 0`, or on `0 - clock`.
    let (left, right) = if upwards { (clock, Clock::ZERO) } else { (Clock::ZERO, clock) };
    let purpose = Purpose { queries: vec![query], ..Purpose::default() };
    let mut search = Search::<E>::start(context, abstraction, order, Some(purpose))?;
    let (mut best, mut stay) = (None::<(Bound, NodeId)>, Stay::default());
    let utmost = measure.utmost(context.program);
    while best.zip(utmost).is_none_or(|((best, _), utmost)| best < utmost) {
        let improves = |graph: &mut ZoneGraph<'_, E>| {
            let Ok(cases) = graph.cases(condition) else { return true };
            let mut bounds = cases.iter().map(|piece| graph.source.bound_in(piece, left, right));
            bounds.any(|bound| {
                graph.approximate || bound.zip(best).is_none_or(|(bound, (best, _))| bound > best)
            })
        };
        let next = search.next(&improves, 0);
        let Some(node) = next.map_err(|stop| doubt(&search, stop))? else { break };
        // The key, and not the zone: the parts of a zone that diagonal constraints cut wait under one key.
        if in_time_order && best.is_some_and(|(best, _)| best >= Bound(-search.key())) {
            break;
        }
        let cases = search.graph.cases(condition);
        for piece in cases.map_err(|fault| doubt(&search, Stop::from(fault).after(|| search.path(node))))? {
            if search.graph.approximate {
                return Err(Fault::unsupported(STOPWATCHES).into());
            }
            match search.graph.source.bound_in(&piece, left, right) {
                Some(bound) if !upwards || bound <= Bound::new(horizon, false) => {
                    if best.is_none_or(|(best, _)| bound > best) {
                        best = Some((bound, node));
                    }
                }
                _ => {
                    search.graph.machine.settle(&mut stay)?;
                    // A piece made for `deadlock` omits what its zone implies, so it says nothing of later times.
                    let endless = stay.is_unbounded()
                        && !condition.mentions_deadlock()
                        && !piece.iter().any(|constraint| constraint.is_upper())
                        && stay.rates.is_empty();
                    let unbounded = Finding { value: Some(Extremum::Unbounded), witness: None };
                    return Ok(if endless {
                        Reading::Exact(unbounded)
                    } else {
                        Reading::Beyond(search.visited())
                    });
                }
            }
        }
    }
    let Some((bound, node)) = best else { return Ok(Reading::Exact(Finding::default())) };
    if !upwards && bound < Bound::new(-horizon, false) {
        return Ok(Reading::Beyond(search.visited()));
    }
    let value = bound.value().abs();
    let (extremum, shown) = match bound.is_strict() {
        true => {
            (Extremum::Approached(value), measure.reaches(if upwards { value - 1 } else { value + 1 }, true))
        }
        false => (Extremum::Reached(value), measure.reaches(value, false)),
    };
    let witness = Witness::Reach { path: search.path(node), goal: condition.and([shown]) };
    Ok(Reading::Exact(Finding { value: Some(extremum), witness: Some(witness) }))
}
