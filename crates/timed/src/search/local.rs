//! Takes moves in local time. The cursor's own zones are then the local ones with all timelines brought together.
//!
//! Whether a move is tried, what subsumes what and what a query sees are all decided on those ordinary zones.

use super::ZoneGraph;
use crate::independence::Timelines;
use crate::program::Eval;
use crate::semantics::Move;
use crate::zone::{Constraint, Dbm, Entry, Instant, Valuations};

pub(crate) struct LocalTime<'a, E> {
    pub timelines: &'a Timelines,
    source: Dbm<E>,
    /// The source after a move's guard, before its resets.
    pub moved: Dbm<E>,
    pub target: Dbm<E>,
    /// Local zones are not extrapolated. Up to this entry, the sums of one move do not overflow.
    most: E,
    /// Whether time may pass in the source.
    pub may_delay: bool,
    /// The source's invariants, and the timeline of each.
    invariants: Vec<Constraint>,
    owners: Vec<u32>,
    /// The timelines that the last move touched, and what it asked of the clocks.
    pub touched: Vec<u32>,
    pub constraints: Vec<Constraint>,
    all: Vec<u32>,
}

impl<'a, E: Entry> LocalTime<'a, E> {
    pub fn new(timelines: &'a Timelines, graph: &ZoneGraph<'_, E>) -> Self {
        let dbm = Dbm::new(graph.level);
        Self {
            timelines,
            source: dbm.clone(),
            moved: dbm.clone(),
            target: dbm,
            most: E::narrow(E::INFINITY.into() / 4 - 4 * (graph.abstraction.greatest + 1)),
            may_delay: true,
            invariants: Vec::new(),
            owners: Vec::new(),
            touched: Vec::new(),
            constraints: Vec::new(),
            all: (0..timelines.count() as u32).collect(),
        }
    }

    /// Takes up the local zone of the source of `graph`. Without one, all timelines start from its ordinary zone.
    pub fn resume(&mut self, graph: &mut ZoneGraph<'_, E>, zone: &[E]) -> Eval<()> {
        if zone.is_empty() || !self.source.expand(&graph.source.frame, zone, self.most) {
            self.source.anchor(&graph.source.zone, self.all.len());
        }
        self.settle(graph)
    }

    /// Makes the target the source, here and in `graph`.
    pub fn step_on(&mut self, graph: &mut ZoneGraph<'_, E>) -> Eval<()> {
        graph.step_on();
        std::mem::swap(&mut self.source, &mut self.target);
        self.settle(graph)
    }

    fn settle(&mut self, graph: &mut ZoneGraph<'_, E>) -> Eval<()> {
        graph.machine.settle(&mut graph.stay)?;
        self.may_delay = graph.stay.may_delay;
        self.invariants.clear();
        self.owners.clear();
        for &process in &graph.context.program.constrained {
            graph.machine.invariant_of(process, &mut self.invariants)?;
            self.owners.resize(self.invariants.len(), self.timelines.of_cell(process) as u32);
        }
        Ok(())
    }

    /// Makes the state after `step` the target of `graph`. Returns whether there is one.
    #[inline]
    pub fn take(&mut self, graph: &mut ZoneGraph<'_, E>, step: Move<'_>) -> Eval<bool> {
        if !graph.source.valuations().admits(step.guard) {
            return Ok(false);
        }
        self.touched.clear();
        step.arcs
            .iter()
            .flat_map(|&arc| self.timelines.of_arc(arc))
            .for_each(|&line| self.touched.push(line));
        self.constraints.clear();
        step.guard.iter().for_each(|&constraint| self.constraints.push(constraint));
        for (&constraint, owner) in self.invariants.iter().zip(&self.owners) {
            if self.touched.contains(owner) {
                self.constraints.push(constraint);
            }
        }
        let instant =
            Instant { after: &self.touched, constraints: &self.constraints, is_new: self.may_delay };
        if !self.moved.advance(&self.source, &graph.source.frame, instant) {
            return Ok(false);
        }
        graph.arrive(step, |graph| {
            self.target.assign(
                &graph.target.frame,
                &self.moved,
                &graph.source.frame,
                &graph.machine.memory.resets,
            );
            let now = Instant {
                after: &self.all,
                constraints: &graph.stay.invariant,
                is_new: graph.stay.may_delay,
            };
            Ok(graph.target.zone.synchronise(&self.target, &graph.target.frame, now))
        })
    }
}
