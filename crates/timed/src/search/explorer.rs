//! From a state to the successors that a search for reachable states stores, with its reductions applied.

use super::turn::Turner;
use super::{LocalTime, Order, Stop, ZoneGraph};
use crate::independence::{Stubborn, Timelines};
use crate::program::ArcId;
use crate::symmetry::{Symmetry, Turn};
use crate::zone::{Chunk, Entry, Framed, Signed};

/// How a search goes on from a state. All threads share it.
pub(super) struct Strategy<'a> {
    pub order: Order,
    pub timelines: Option<&'a Timelines>,
    pub symmetry: Option<Symmetry>,
    pub stubborn: Option<Stubborn>,
}

/// A state that is offered to the store.
#[derive(Clone, Copy)]
pub(super) struct Successor<'a, E> {
    /// The fingerprint of its move, or the number of its initial state.
    pub via: u32,
    pub key: i64,
    pub packed: &'a [u32],
    pub signature: Signed<'a, E>,
    /// Empty without local time.
    pub local: &'a [Chunk<E>],
    /// What made it the representative. Empty without symmetry.
    pub turn: &'a Turn,
}

pub(super) struct Explorer<'a, E> {
    local: Option<LocalTime<'a, E>>,
    turner: Turner<E>,
}

impl<'a, E: Entry> Explorer<'a, E> {
    pub fn new(graph: &ZoneGraph<'_, E>, strategy: &Strategy<'a>) -> Self {
        Self {
            local: strategy.timelines.map(|timelines| LocalTime::new(timelines, graph)),
            turner: Turner::new(graph),
        }
    }

    pub fn roots(
        &mut self,
        graph: &mut ZoneGraph<'_, E>,
        strategy: &Strategy<'_>,
        mut offer: impl FnMut(Successor<'_, E>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        graph.initial_states(|graph, number| {
            if graph.elapse()? { self.pass_on(graph, strategy, (number, &[]), 0, &mut offer) } else { Ok(()) }
        })
    }

    /// Offers the successors of the source of `graph`, which has `key` and maybe a `local` zone.
    #[inline]
    pub fn expand(
        &mut self,
        graph: &mut ZoneGraph<'_, E>,
        strategy: &Strategy<'_>,
        (key, local): (i64, &[E]),
        mut offer: impl FnMut(Successor<'_, E>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (program, moves) = (graph.context.program, graph.moves()?);
        let chosen = strategy.stubborn.as_ref().and_then(|stubborn| {
            let Framed { frame, zone, .. } = &graph.source;
            stubborn.choose(&mut graph.machine, &moves, |constraint| zone.implies(frame, constraint))
        });
        // The move that stands in for another must itself be followed.
        let symmetry = strategy.symmetry.as_ref().filter(|symmetry| symmetry.is_exact && chosen.is_none());
        if let Some(symmetry) = symmetry {
            self.turner.sorter.find_echoes(
                symmetry,
                &graph.machine.memory.cells,
                &graph.source.zone,
                &graph.source.frame,
            );
        }
        if let Some(time) = &mut self.local {
            time.resume(graph, local)?;
        }
        graph.try_each(moves, |graph, step| {
            let exists = chosen.as_ref().is_none_or(|chosen| chosen[program.arc(step.arcs[0]).process])
                && symmetry.is_none_or(|symmetry| {
                    !self
                        .turner
                        .sorter
                        .is_echo(symmetry, step.arcs.iter().map(|&arc| program.arc(arc).process))
                })
                && match &mut self.local {
                    Some(time) => time.take(graph, step)?,
                    None => graph.take(step, true)?,
                };
            if exists {
                self.pass_on(graph, strategy, (step.fingerprint(), step.arcs), key, &mut offer)
            } else {
                Ok(())
            }
        })
    }

    /// Offers the target of `graph`. An initial state has no arcs.
    #[inline]
    fn pass_on(
        &mut self,
        graph: &mut ZoneGraph<'_, E>,
        strategy: &Strategy<'_>,
        (via, arcs): (u32, &[ArcId]),
        parent_key: i64,
        offer: &mut impl FnMut(Successor<'_, E>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if let Some(symmetry) = &strategy.symmetry
            && self.turner.turn(graph, symmetry)
            && let Some(time) = self.local.as_mut().filter(|_| !arcs.is_empty())
        {
            let Turner { sorter, unturned, origins } = &self.turner;
            let line = |line: usize| {
                time.timelines.of_cell(symmetry.cell(time.timelines.cells[line], sorter.back()))
            };
            time.moved.rename(
                &graph.target.frame,
                &time.target,
                &unturned.frame,
                |clock| origins[clock.index()],
                line,
            );
            std::mem::swap(&mut time.moved, &mut time.target);
        }
        let key = strategy.order.key(parent_key, arcs, graph);
        let local =
            self.local.as_ref().filter(|_| !arcs.is_empty()).map_or(&[][..], |time| time.target.as_chunks());
        let turn = self.turner.sorter.turn();
        graph.signatures(|memory, signature| {
            offer(Successor { via, key, packed: &memory.packed, signature, local, turn })
        })
    }
}
