//! What a network can do in one discrete state, with the clocks left as lists of constraints.
//!
//! Zones, traces and the replay of traces all rest on this one definition of a transition.

mod formula;
mod moves;
mod stuck;

pub(crate) use formula::{Everywhere, Piece, complement};
pub(crate) use moves::{Move, Moves, likeness};

use crate::model::{LocationId, Network, Urgency};
use crate::program::{ArcId, Eval, Fault, Memory, Program, Site};
use crate::zone::{Clock, Constraint};

/// How time may pass in a discrete state.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stay {
    pub invariant: Vec<Constraint>,
    pub may_delay: bool,
    /// Clocks with a rate other than 1, or with one that the engine cannot compute.
    pub rates: Vec<(Clock, Option<i64>)>,
}

/// A discrete state, and the rules that change it.
#[derive(Clone)]
pub(crate) struct Machine<'a> {
    pub memory: Memory<'a>,
    join: moves::Join,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self { memory: Memory::new(program), join: moves::Join::default() }
    }

    /// Moves to the initial state with this number, if there are so many.
    pub fn start(&mut self, mut number: u32) -> bool {
        let program = self.memory.program;
        self.memory.undo(0);
        for (cell, process) in program.network.processes.iter().enumerate() {
            let Some(choice) = number.checked_rem(process.initial.len() as u32) else { return false };
            self.memory.set(cell, process.initial[choice as usize].index() as i32);
            number /= process.initial.len() as u32;
        }
        number == 0
    }

    /// The number of the initial state with these locations.
    pub fn start_number(network: &Network, locations: &[LocationId]) -> Option<u32> {
        let mut choices = network.processes.iter().zip(locations).rev();
        let number = choices.try_fold(0_u32, |number, (process, location)| {
            let choice = process.initial.iter().position(|initial| initial == location)?;
            number.checked_mul(process.initial.len() as u32)?.checked_add(choice as u32)
        });
        number.filter(|_| locations.len() == network.processes.len())
    }

    /// The error of a network without an initial state.
    pub fn no_start() -> Box<Fault> {
        Fault::error("the initial state breaks an invariant")
    }

    #[inline(always)]
    pub fn site(&self, process: usize) -> &'a Site {
        &self.memory.program.sites[process][self.memory.cells[process] as usize]
    }

    /// Runs the updates of a move and changes the locations. The clocks that it sets are in `memory.resets`.
    #[inline]
    pub fn fire(&mut self, step: Move<'_>) -> Eval<()> {
        self.memory.resets.clear();
        for &id in step.arcs {
            let arc = self.memory.program.arc(id);
            self.memory.update(&arc.update).map_err(|mut fault| {
                fault.guard = step.guard.to_vec();
                fault.on(arc.edge)
            })?;
            self.memory.set(arc.process, arc.target);
        }
        Ok(())
    }

    /// Evaluates invariants, rates and urgency. Returns `false` if an invariant fails whatever the clocks are.
    pub fn settle(&mut self, stay: &mut Stay) -> Eval<bool> {
        stay.invariant.clear();
        stay.rates.clear();
        stay.may_delay = true;
        let mut offers_urgently = false;
        for &process in &self.memory.program.constrained {
            let site = self.site(process);
            stay.may_delay &= site.urgency == Urgency::Normal;
            offers_urgently |= !site.urgent_sends.is_empty();
            if !self.invariant_at(process, site, &mut stay.invariant)? {
                return Ok(false);
            }
            for (clock, rate) in &site.rates {
                let (clock, rate) = (Clock(self.memory.value(clock)? as u32), self.memory.value(rate));
                match rate {
                    Ok(1) => {}
                    Err(fault) if fault.kind == crate::program::FaultKind::Error => return Err(fault),
                    rate => stay.rates.push((clock, rate.ok())),
                }
            }
        }
        if offers_urgently && stay.may_delay {
            stay.may_delay = !self.urgent_synchronisation()?;
        }
        Ok(true)
    }

    /// Appends the invariant of one process's location.
    #[inline(always)]
    pub fn invariant_of(&mut self, process: usize, out: &mut Vec<Constraint>) -> Eval<bool> {
        self.invariant_at(process, self.site(process), out)
    }

    #[inline(always)]
    fn invariant_at(&mut self, process: usize, site: &Site, out: &mut Vec<Constraint>) -> Eval<bool> {
        // Most have one constraint or none, for which a call to copy memory costs too much.
        site.fixed.iter().for_each(|&constraint| out.push(constraint));
        let Some(test) = &site.invariant else { return Ok(true) };
        self.memory.gather(test, out).map_err(|mut fault| {
            let owner = &self.memory.program.network.processes[process];
            let location = &owner.locations[self.memory.cells[process] as usize].name;
            fault.message = format!("{}, in the invariant of {}.{location}", fault.message, owner.name);
            fault
        })
    }

    fn urgent_synchronisation(&mut self) -> Eval<bool> {
        let program = self.memory.program;
        for process in 0..program.sites.len() {
            for &sender in &self.site(process).urgent_sends {
                if !self.holds_without_clocks(sender)? {
                    continue;
                }
                let channel = self.channel_of(sender)?;
                if !program.layout.channels[channel].urgent {
                    continue;
                }
                if program.channels[channel].broadcast {
                    return Ok(true);
                }
                for &receiver in &program.channels[channel].receivers {
                    if self.listens(receiver, process)
                        && self.holds_without_clocks(receiver)?
                        && self.channel_of(receiver)? == channel
                    {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    fn holds_without_clocks(&mut self, id: ArcId) -> Eval<bool> {
        let arc = self.memory.program.arc(id);
        let mut constraints = Vec::new();
        let holds = self.memory.gather(&arc.guard, &mut constraints).map_err(|fault| fault.on(arc.edge))?;
        if !constraints.is_empty() {
            return Err(Fault::unsupported("a clock guard on an urgent channel").on(arc.edge));
        }
        Ok(holds)
    }

    /// Whether the process of a receiving edge is at its source and is not the sender.
    #[inline(always)]
    fn listens(&self, receiver: ArcId, sender: usize) -> bool {
        let arc = self.memory.program.arc(receiver);
        self.memory.cells[arc.process] == arc.source && arc.process != sender
    }

    #[inline(always)]
    fn channel_of(&mut self, id: ArcId) -> Eval<usize> {
        let arc = self.memory.program.arc(id);
        let code = arc.channel.as_ref().expect("the edge sends or receives");
        self.memory.value(code).map(|channel| channel as usize).map_err(|fault| fault.on(arc.edge))
    }

    /// What the clocks must satisfy for a move to exist: its guard, and the invariants after it.
    pub fn enabling(&mut self, step: Move<'_>) -> Eval<Option<Piece>> {
        let (mark, mut after) = (self.memory.mark(), Stay::default());
        let exists = self.fire(step).and_then(|()| self.settle(&mut after));
        self.memory.undo(mark);
        let before = after.invariant.iter().map(|constraint| constraint.before(&self.memory.resets));
        Ok(exists?.then(|| step.guard.iter().copied().chain(before).collect()))
    }
}
