//! Runs a scheduled plan on concrete clock values, with no zones, and checks that it shows what it claims.

use super::follow::Plan;
use super::schedule::Schedule;
use super::{Ending, Snapshot, Step, Time, Trace, Witness};
use crate::model::LocationId;
use crate::program::{ArcId, Eval, Program, Test};
use crate::semantics::{Machine, Moves, Stay, complement};
use crate::zone::{Clock, Constraint, Valuations};

/// The valuations that one valuation passes through in a delay. Nothing holds of a clock without a value.
struct Stretch<'a> {
    clocks: &'a [Option<Time>],
    length: Time,
}

impl Valuations for Stretch<'_> {
    fn admits(&self, constraints: &[Constraint]) -> bool {
        // The delays that satisfy them all, with a flag that orders each end's strictness.
        let (mut least, mut most) = ((Time::ZERO, false), (self.length, true));
        for constraint in constraints {
            let (Some(left), Some(right)) =
                (self.clocks[constraint.left.index()], self.clocks[constraint.right.index()])
            else {
                return false;
            };
            let (slack, strict) =
                (Time::from(constraint.bound.value()) - (left - right), constraint.bound.is_strict());
            if constraint.is_upper() {
                most = most.min((slack, !strict));
            } else if constraint.is_lower() {
                least = least.max((Time::ZERO - slack, strict));
            } else if (slack, !strict) <= (Time::ZERO, false) {
                return false;
            }
        }
        least.0 < most.0 || (least.0 == most.0 && !least.1 && most.1)
    }
}

/// A concrete state. Its methods return `false` or `None` for what the network cannot do.
struct Simulation<'a> {
    machine: Machine<'a>,
    clocks: Vec<Option<Time>>,
    stay: Stay,
}

fn instant(clocks: &[Option<Time>]) -> Stretch<'_> {
    Stretch { clocks, length: Time::ZERO }
}

impl Simulation<'_> {
    fn settle(&mut self) -> Eval<bool> {
        Ok(self.machine.settle(&mut self.stay)? && instant(&self.clocks).admits(&self.stay.invariant))
    }

    fn holds(&mut self, test: &Test) -> Eval<bool> {
        Ok(!self.machine.cases(test, &instant(&self.clocks))?.is_empty())
    }

    fn wait(&mut self, length: Time, keep: Option<&Test>) -> Eval<bool> {
        if let Some(keep) = keep {
            let stretch = Stretch { clocks: &self.clocks, length };
            if !complement(&self.machine.cases(keep, &stretch)?, &stretch).is_empty() {
                return Ok(false);
            }
        }
        if length == Time::ZERO {
            return Ok(true);
        }
        self.clocks[1..].iter_mut().flatten().for_each(|value| *value = *value + length);
        self.stay.rates.iter().for_each(|(clock, _)| self.clocks[clock.index()] = None);
        Ok(length > Time::ZERO && self.stay.may_delay && instant(&self.clocks).admits(&self.stay.invariant))
    }

    fn fire(&mut self, arcs: &[ArcId], delay: Time) -> Eval<Option<Step>> {
        let (mut moves, now) = (Moves::default(), instant(&self.clocks));
        self.machine.moves(&now, &mut moves)?;
        let Some(step) = moves.iter().find(|step| step.arcs == arcs && now.admits(step.guard)) else {
            return Ok(None);
        };
        let before = self.machine.memory.cells.clone();
        self.machine.fire(step)?;
        let memory = &self.machine.memory;
        let value =
            |reset: &crate::zone::Reset| self.clocks[reset.from.index()].map(|old| old + reset.offset.into());
        let set: Vec<_> = memory.resets.iter().map(|reset| (reset.clock, value(reset))).collect();
        set.iter().for_each(|&(clock, value)| self.clocks[clock.index()] = value);
        let step = Step {
            delay,
            edges: arcs.iter().map(|&arc| memory.program.arc(arc).edge).collect(),
            variables: self.variables(|cell| before[cell] != memory.cells[cell]),
            clocks: self.named(set.into_iter().map(|(clock, _)| clock)),
        };
        Ok(self.settle()?.then_some(step))
    }

    fn locations(&self) -> Vec<LocationId> {
        let memory = &self.machine.memory;
        memory.cells[..memory.program.sites.len()].iter().map(|&at| LocationId::new(at as usize)).collect()
    }

    fn variables(&self, wanted: impl Fn(usize) -> bool) -> Vec<(String, i32)> {
        let (cells, program) = (&self.machine.memory.cells, self.machine.memory.program);
        let stored = program.layout.stored.iter().map(|&(cell, _)| cell);
        let chosen = stored.filter(|&cell| cell >= program.sites.len() && wanted(cell));
        chosen.map(|cell| (program.layout.name(program.network, cell), cells[cell])).collect()
    }

    fn named(&self, clocks: impl Iterator<Item = Clock>) -> Vec<(String, Time)> {
        let program = self.machine.memory.program;
        let named = |clock: Clock| {
            Some((program.layout.clock_name(program.network, clock), self.clocks[clock.index()]?))
        };
        clocks.filter_map(named).collect()
    }

    fn snapshot(&self) -> Snapshot {
        let observer = self.machine.memory.program.layout.observer();
        let clocks = self.named((1..observer.0).map(Clock));
        Snapshot { locations: self.locations(), variables: self.variables(|_| true), clocks }
    }

    /// How the run goes on from its last state, if that state is what the witness promises.
    fn ending(&mut self, witness: &Witness, planned: Ending) -> Eval<Option<Ending>> {
        Ok(match witness {
            Witness::Reach { goal, .. } => {
                let stuck = goal.mentions_deadlock() && self.holds(&Test::Deadlock(true))?;
                self.holds(goal)?.then_some(if stuck { Ending::Deadlock } else { Ending::Reached })
            }
            Witness::Keep { keep, .. } => {
                let ending = self.machine.final_valuations(keep, &instant(&self.clocks))?;
                ending.map(|(ending, _)| ending).filter(|&ending| ending == planned)
            }
        })
    }
}

pub(super) fn replay(
    program: &Program<'_>,
    plan: &Plan,
    schedule: &Schedule,
    witness: &Witness,
) -> Eval<Option<Trace>> {
    let clocks = vec![Some(Time::ZERO); program.layout.clocks()];
    let mut run = Simulation { machine: Machine::new(program), clocks, stay: Stay::default() };
    if !(run.machine.start(plan.start) && run.settle()?) {
        return Ok(None);
    }
    let (start, mut steps, mut delay, mut lasso) = (run.locations(), Vec::new(), Time::ZERO, None);
    let (trigger, keep) = match witness {
        Witness::Reach { .. } => (None, None),
        Witness::Keep { after, keep, .. } => (after.as_ref().map(|(_, trigger)| trigger), Some(keep)),
    };
    for (index, leg) in plan.legs.iter().enumerate().skip(1) {
        let length = schedule.times[index] - schedule.times[index - 1];
        delay = delay + length;
        if !run.wait(length, keep.filter(|_| index > plan.kept_from))? {
            return Ok(None);
        }
        if let Some(trigger) = trigger.filter(|_| index == plan.kept_from)
            && !run.holds(trigger)?
        {
            return Ok(None);
        }
        if !leg.arcs.is_empty() {
            let Some(step) = run.fire(&leg.arcs, std::mem::take(&mut delay))? else { return Ok(None) };
            steps.push(step);
        }
        if let Some((_, length)) = plan.lasso.filter(|(first, length)| first + length == index + 1) {
            lasso = Some((
                steps.len(),
                Ending::Loop { first: steps.len() - length, zeno: schedule.zeno },
                run.snapshot(),
            ));
        }
    }
    if let Some((shown, ending, end)) = lasso {
        steps.truncate(shown);
        return Ok(Some(Trace { start, steps, last_delay: Time::ZERO, end, ending }));
    }
    let ending = run.ending(witness, plan.ending)?;
    Ok(ending.map(|ending| Trace { start, steps, last_delay: delay, end: run.snapshot(), ending }))
}
