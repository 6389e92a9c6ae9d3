//! Concrete states, with an exact value for each clock: for stepping through a model and for replaying traces.

mod time;
mod window;

pub use time::Time;
pub use window::Window;

use self::window::Stretch;
use crate::model::{Condition, EdgeId, Expr, LocationId, Network};
use crate::program::{Eval, Program, Test};
use crate::semantics::{Machine, Moves, Stay, complement};
use crate::zone::{Clock, Reset, Valuations};
use crate::{Ending, Obstacle, Snapshot, Step};

/// A network, compiled for [`Simulation`]s.
pub struct Simulator<'a>(Program<'a>);

impl<'a> Simulator<'a> {
    /// Compiles `network`.
    pub fn new(network: &'a Network) -> Self {
        Self(Program::new(network))
    }

    /// The first initial state that the invariants allow.
    pub fn start(&self) -> Result<Simulation<'_>, Obstacle> {
        let mut machine = Machine::new(&self.0);
        for number in (0..).take_while(|&number| machine.start(number)) {
            if let Some(simulation) = Simulation::start(&self.0, number)? {
                return Ok(simulation);
            }
        }
        Err(Machine::no_start().into())
    }

    /// The initial state with these locations, as in [`Trace::start`](crate::Trace::start), if it is one.
    pub fn start_at(&self, locations: &[LocationId]) -> Result<Option<Simulation<'_>>, Obstacle> {
        let Some(number) = Machine::start_number(self.0.network, locations) else { return Ok(None) };
        Ok(Simulation::start(&self.0, number)?)
    }
}

/// Edges that can be taken together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    /// The sender first.
    pub edges: Vec<EdgeId>,
    /// The delays after which they can.
    pub window: Window,
}

/// A concrete state that moves on. Clone it to come back. What fails or is refused changes nothing.
#[derive(Clone)]
pub struct Simulation<'a> {
    machine: Machine<'a>,
    /// A clock has no value once it has run at a rate other than 0 and 1.
    clocks: Vec<Option<Time>>,
    stay: Stay,
    now: Time,
    /// Since the last transition.
    waited: Time,
}

impl Simulation<'_> {
    /// The time since the start.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Where each process is.
    pub fn locations(&self) -> Vec<LocationId> {
        let memory = &self.machine.memory;
        memory.cells[..memory.program.sites.len()].iter().map(|&at| LocationId::new(at as usize)).collect()
    }

    /// The locations, variables and clocks.
    pub fn snapshot(&self) -> Snapshot {
        let observer = self.machine.memory.program.layout.observer();
        let clocks = self.named((1..observer.0).map(Clock));
        Snapshot { locations: self.locations(), variables: self.variables(|_| true), clocks }
    }

    /// The value of an expression without side effects.
    pub fn value(&mut self, expr: &Expr) -> Result<i64, Obstacle> {
        let code = self.machine.memory.program.lowering().expr(expr);
        Ok(self.machine.memory.value(&code)?)
    }

    /// Whether a state formula holds now.
    pub fn holds(&mut self, condition: &Condition) -> Result<bool, Obstacle> {
        Ok(self.passes(&self.machine.memory.program.lowering().test(condition))?)
    }

    /// How long time may pass.
    pub fn delays(&self) -> Window {
        let still = Window::up_to(Some(Time::ZERO));
        let free = Stretch { clocks: &self.clocks, rates: &self.stay.rates, delays: Window::up_to(None) };
        free.window(&self.stay.invariant).filter(|_| self.stay.may_delay).unwrap_or(still)
    }

    /// What can be taken now or after a delay. The same edges come again if their delays are not one interval.
    ///
    /// A transition whose updates fail is listed, and fails when it is taken.
    pub fn transitions(&mut self) -> Result<Vec<Transition>, Obstacle> {
        let future = Stretch { clocks: &self.clocks, rates: &self.stay.rates, delays: self.delays() };
        let (mut moves, mut transitions) = (Moves::default(), Vec::new());
        self.machine.moves(&future, &mut moves)?;
        for step in moves.iter().filter(|step| future.admits(step.guard)) {
            let enabling = self.machine.enabling(step).unwrap_or_else(|_| Some(step.guard.to_vec()));
            let edges = step.arcs.iter().map(|&arc| self.machine.memory.program.arc(arc).edge).collect();
            transitions.extend(
                enabling.and_then(|piece| future.window(&piece)).map(|window| Transition { edges, window }),
            );
        }
        Ok(transitions)
    }

    /// Lets time pass. Returns whether that much may.
    #[must_use]
    pub fn wait(&mut self, delay: Time) -> bool {
        let allowed = self.delays().contains(delay);
        if allowed && delay > Time::ZERO {
            for (index, value) in self.clocks.iter_mut().enumerate().skip(1) {
                *value = match self.stay.rates.iter().find(|(clock, _)| clock.index() == index) {
                    None => value.map(|value| value + delay),
                    Some((_, rate)) => value.filter(|_| *rate == Some(0)),
                };
            }
            (self.now, self.waited) = (self.now + delay, self.waited + delay);
        }
        allowed
    }

    /// Takes `edges` together, now, if that is possible. The step's delay is the time since the last one.
    pub fn take(&mut self, edges: &[EdgeId]) -> Result<Option<Step>, Obstacle> {
        let mut next = self.clone();
        Ok(next.fire(edges)?.inspect(|_| *self = next))
    }
}

impl<'a> Simulation<'a> {
    pub(crate) fn start(program: &'a Program<'a>, number: u32) -> Eval<Option<Self>> {
        let (machine, clocks) = (Machine::new(program), vec![Some(Time::ZERO); program.layout.clocks()]);
        let mut run = Self { machine, clocks, stay: Stay::default(), now: Time::ZERO, waited: Time::ZERO };
        Ok((run.machine.start(number) && run.settle()?).then_some(run))
    }

    pub(crate) fn waited(&self) -> Time {
        self.waited
    }

    pub(crate) fn passes(&mut self, test: &Test) -> Eval<bool> {
        Ok(!self.machine.cases(test, &Stretch::instant(&self.clocks))?.is_empty())
    }

    /// Whether `keep` would hold all through a delay.
    pub(crate) fn keeps(&mut self, keep: &Test, delay: Time) -> Eval<bool> {
        let stretch =
            Stretch { clocks: &self.clocks, rates: &self.stay.rates, delays: Window::up_to(Some(delay)) };
        Ok(complement(&self.machine.partition(keep, &stretch)?, &stretch).is_empty())
    }

    /// How a run on which `keep` is to hold forever may end here.
    pub(crate) fn ending(&mut self, keep: &Test) -> Eval<Option<Ending>> {
        Ok(self.machine.final_valuations(keep, &Stretch::instant(&self.clocks))?.map(|(ending, _)| ending))
    }

    /// Like [`Self::take`], but the state is meaningless unless it succeeds.
    pub(crate) fn fire(&mut self, edges: &[EdgeId]) -> Eval<Option<Step>> {
        let (mut moves, now) = (Moves::default(), Stretch::instant(&self.clocks));
        self.machine.moves(&now, &mut moves)?;
        let program = self.machine.memory.program;
        let mut named =
            moves.iter().filter(|step| step.arcs.iter().map(|&arc| &program.arc(arc).edge).eq(edges));
        let Some(step) = named.find(|step| now.admits(step.guard)) else { return Ok(None) };
        let before = self.machine.memory.cells.clone();
        self.machine.fire(step)?;
        self.machine.memory.forget();
        let memory = &self.machine.memory;
        let value = |reset: &Reset| self.clocks[reset.from.index()].map(|old| old + reset.offset.into());
        let set: Vec<_> = memory.resets.iter().map(|reset| (reset.clock, value(reset))).collect();
        set.iter().for_each(|&(clock, value)| self.clocks[clock.index()] = value);
        let step = Step {
            delay: std::mem::take(&mut self.waited),
            edges: edges.to_vec(),
            variables: self.variables(|cell| before[cell] != memory.cells[cell]),
            clocks: self.named(set.into_iter().map(|(clock, _)| clock)),
        };
        Ok(self.settle()?.then_some(step))
    }

    fn settle(&mut self) -> Eval<bool> {
        Ok(self.machine.settle(&mut self.stay)?
            && Stretch::instant(&self.clocks).admits(&self.stay.invariant))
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
}
