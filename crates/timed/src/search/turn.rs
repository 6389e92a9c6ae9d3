//! Between a state and its representative under symmetry.

use super::ZoneGraph;
use crate::program::Program;
use crate::semantics::{Move, likeness};
use crate::symmetry::{Sorter, Symmetry, Turn};
use crate::zone::{Clock, Constraint, Entry, Framed};

/// Buffers that are used again for each state.
pub(super) struct Turner<E> {
    pub sorter: Sorter,
    /// The target before it was turned, and for each clock the one that it was then.
    pub unturned: Framed<E>,
    pub origins: Vec<Clock>,
}

impl<E: Entry> Turner<E> {
    pub fn new(graph: &ZoneGraph<'_, E>) -> Self {
        let unturned = Framed::new(graph.context.program.layout.clocks(), graph.level);
        Self { sorter: Sorter::default(), unturned, origins: Vec::new() }
    }

    /// Replaces the target of `graph` by its representative. Returns whether that is another state.
    #[inline]
    pub fn turn(&mut self, graph: &mut ZoneGraph<'_, E>, symmetry: &Symmetry) -> bool {
        let Framed { frame, zone, .. } = &graph.target;
        if !self.sorter.sort(symmetry, &graph.machine.memory.cells, zone, frame) {
            return false;
        }
        self.sorter.apply(symmetry, &mut graph.machine.memory);
        std::mem::swap(&mut graph.target, &mut self.unturned);
        graph.frame_target();
        self.origins.clear();
        self.origins.extend(symmetry.clocks(graph.context.program, self.sorter.back()));
        let (origin, Framed { frame, zone, .. }) =
            (|clock: Clock| self.origins[clock.index()], &mut graph.target);
        zone.rename(frame, &self.unturned.zone, &self.unturned.frame, origin, |line| line);
        true
    }
}

/// The mark of the move that `step` becomes.
pub(super) fn turned(step: Move<'_>, program: &Program<'_>, symmetry: &Symmetry, turn: &Turn) -> u32 {
    let clock = |clock| symmetry.clock(program, clock, turn);
    let guard =
        step.own_guard().iter().map(|c| Constraint { left: clock(c.left), right: clock(c.right), ..*c });
    likeness(step.arcs.iter().map(|&arc| symmetry.arc(arc, turn)), guard)
}
