//! The zone graph: from one symbolic state to its successors.

use fearless_simd::Level;

use super::{Context, STOPWATCHES, Stop};
use crate::abstraction::{Abstraction, Precision};
use crate::program::{Eval, Fault, Test};
use crate::semantics::{Machine, Move, Moves, Piece, Stay};
use crate::zone::{Clock, ClockLimit, Constraint, Dbm, Entry, Framed, Signature};

/// A cursor in the zone graph. It rests on a source state and builds one successor at a time, the target.
pub(crate) struct ZoneGraph<'a, E> {
    pub context: &'a Context<'a>,
    pub(super) abstraction: &'a Abstraction,
    /// In the target's discrete state while there is a target, else in the source's.
    pub machine: Machine<'a>,
    pub source: Framed<E>,
    pub target: Framed<E>,
    /// Of the target.
    pub stay: Stay,
    /// Whether a stopwatch has made some zone larger than it really is.
    pub approximate: bool,
    /// On a thread that works ahead, warnings are not given. This says whether there would have been a new one.
    pub(super) withheld: Option<bool>,
    pub level: Level,
    guarded: Dbm<E>,
    limits: Vec<ClockLimit>,
    pub(super) signature: Signature<E>,
    moves: Moves,
}

impl<'a, E: Entry> ZoneGraph<'a, E> {
    pub fn new(context: &'a Context<'a>, abstraction: &'a Abstraction) -> Self {
        let level = if context.on.vector_instructions { Level::new() } else { Level::baseline() };
        let clocks = context.program.layout.clocks();
        Self {
            context,
            abstraction,
            machine: Machine::new(context.program),
            source: Framed::new(clocks, level),
            target: Framed::new(clocks, level),
            stay: Stay::default(),
            approximate: false,
            withheld: None,
            level,
            guarded: Dbm::new(level),
            limits: Vec::new(),
            signature: Signature::default(),
            moves: Moves::default(),
        }
    }

    /// Makes each initial state the target in turn, before any time has passed, and passes on its number.
    pub fn initial_states(
        &mut self,
        mut visit: impl FnMut(&mut Self, u32) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (mut number, mut any) = (0, false);
        while self.machine.start(number) {
            self.context.budget.poll(0, 0)?;
            if self.begin()? {
                any = true;
                visit(self, number)?;
            }
            number += 1;
        }
        if any { Ok(()) } else { Err(Machine::no_start().into()) }
    }

    /// Makes the machine's state, with all clocks at 0, the target. Returns whether the invariants allow that.
    pub fn begin(&mut self) -> Eval<bool> {
        self.frame_target();
        self.target.zone.set_zero(&self.target.frame);
        Ok(self.machine.settle(&mut self.stay)? && self.confine())
    }

    #[inline]
    pub(super) fn frame_target(&mut self) {
        self.abstraction.limits(&self.machine.memory.cells, &mut self.limits);
        self.target.frame.fill(&self.limits);
    }

    /// Moves to a discrete state. The caller sets the source zone.
    pub fn resume(&mut self, key: &[u32], meta: &[u32]) {
        self.machine.memory.load(key, meta);
        self.abstraction.limits(&self.machine.memory.cells, &mut self.limits);
        self.source.frame.fill(&self.limits);
    }

    /// Makes the target the source.
    pub fn step_on(&mut self) {
        self.machine.memory.forget();
        std::mem::swap(&mut self.source, &mut self.target);
    }

    /// Where a formula holds in the source state.
    pub fn cases(&mut self, test: &Test) -> Eval<Vec<Piece>> {
        self.machine.cases(test, &self.source.valuations())
    }

    /// Whether a formula holds anywhere in the source state.
    pub fn satisfies(&mut self, test: &Test) -> Eval<bool> {
        match test {
            Test::Data(code) => self.machine.memory.value(code).map(|value| value != 0),
            _ => self.cases(test).map(|cases| !cases.is_empty()),
        }
    }

    /// Makes the part of the source in `piece` the target. Returns whether there is any.
    pub fn branch(&mut self, piece: &[Constraint]) -> Eval<bool> {
        self.frame_target();
        self.target.zone.copy_from(&self.source.zone);
        Ok(self.machine.settle(&mut self.stay)? && self.target.zone.constrain(&self.target.frame, piece))
    }

    /// Makes each successor of the source by a `wanted` move the target in turn, with time passed if `wait`.
    #[inline]
    pub fn successors(
        &mut self,
        wait: bool,
        wanted: impl Fn(Move<'_>) -> bool,
        mut visit: impl FnMut(&mut Self, Move<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let moves = self.moves()?;
        self.try_each(moves, |graph, step| {
            if wanted(step) && graph.take(step, wait)? { visit(graph, step) } else { Ok(()) }
        })
    }

    /// The moves from the source.
    #[inline]
    pub fn moves(&mut self) -> Eval<Moves> {
        let mut moves = std::mem::take(&mut self.moves);
        self.machine.moves(&self.source.valuations(), &mut moves)?;
        Ok(moves)
    }

    /// Comes back to the source after each `attempt`, and keeps `moves` as the buffer for the next state.
    #[inline]
    pub(super) fn try_each(
        &mut self,
        moves: Moves,
        mut attempt: impl FnMut(&mut Self, Move<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mark = self.machine.memory.mark();
        for step in moves.iter() {
            attempt(self, step)?;
            self.machine.memory.undo(mark);
        }
        self.moves = moves;
        Ok(())
    }

    /// Makes the state after `step` the target, with time passed if `wait`. Returns whether there is one.
    pub(super) fn take(&mut self, step: Move<'_>, wait: bool) -> Eval<bool> {
        let Framed { frame, zone, .. } = &self.source;
        if !step.guard.iter().all(|&constraint| zone.meets(frame, constraint)) {
            return Ok(false);
        }
        let narrows = !step.guard.iter().all(|&constraint| zone.implies(frame, constraint));
        if narrows {
            self.guarded.copy_from(zone);
            if !self.guarded.constrain(frame, step.guard) {
                return Ok(false);
            }
        }
        self.arrive(step, |graph| {
            let guarded = if narrows { &graph.guarded } else { &graph.source.zone };
            graph.target.zone.assign(
                &graph.target.frame,
                guarded,
                &graph.source.frame,
                &graph.machine.memory.resets,
            );
            if wait { graph.elapse() } else { Ok(graph.confine()) }
        })
    }

    /// Makes the discrete state after `step` the target's. `set_zone` does the rest, and says if any zone is left.
    #[inline(always)]
    pub(super) fn arrive(
        &mut self,
        step: Move<'_>,
        set_zone: impl FnOnce(&mut Self) -> Eval<bool>,
    ) -> Eval<bool> {
        let attempt = || {
            self.machine.fire(step)?;
            if !self.machine.settle(&mut self.stay)? {
                return Ok(false);
            }
            self.frame_target();
            set_zone(self)
        };
        let exists = attempt().map_err(|mut fault: Box<Fault>| {
            fault.guard = step.guard.to_vec();
            fault.on(self.context.program.arc(step.arcs[0]).edge)
        })?;
        if !exists && step.arcs.len() > 1 {
            self.note_cancelled_broadcast(step);
        }
        Ok(exists)
    }

    fn confine(&mut self) -> bool {
        self.target.zone.constrain(&self.target.frame, &self.stay.invariant)
    }

    /// Lets time pass in the target, as far as it may. Returns whether any valuation satisfies the invariants.
    #[inline]
    pub fn elapse(&mut self) -> Eval<bool> {
        if !self.stay.may_delay {
            return Ok(self.confine());
        }
        let stopped = if self.stay.rates.is_empty() { Vec::new() } else { self.stopped_clocks()? };
        let Framed { frame, zone, .. } = &mut self.target;
        if stopped.is_empty() {
            return Ok(zone.elapse(frame, &self.stay.invariant));
        }
        self.approximate = true;
        Ok(zone.elapse_except(frame, &self.stay.invariant, &stopped))
    }

    /// The rate of a clock that nothing will read, such as one that adds up a cost, makes no difference.
    fn stopped_clocks(&self) -> Eval<Vec<Clock>> {
        let active = self.stay.rates.iter().filter(|(clock, _)| self.target.frame.is_active(*clock));
        let stopped = active.map(|&(clock, rate)| match rate {
            Some(0) if self.abstraction.precision == Precision::Reachability => Ok(clock),
            Some(0) => Err(Fault::unsupported(STOPWATCHES)),
            _ => {
                let program = self.context.program;
                let name = program.layout.clock_name(program.network, clock);
                Err(Fault::unsupported(format!("hybrid clocks: `{name}` has a rate other than 0 and 1")))
            }
        });
        stopped.collect()
    }
}
