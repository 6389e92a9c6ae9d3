//! The moves of a discrete state whatever the clocks are, with what each does to them.

use super::cycles::{Link, Lists};
use super::states::StateId;
use super::{Skeleton, Sought};
use crate::Ending;
use crate::abstraction::Ranges;
use crate::program::{Eval, Program};
use crate::semantics::{Machine, Moves, Stay};
use crate::symmetry::Sorter;
use crate::zone::{Clock, Constraint, Polyhedron, Valuations};

/// Whether a run can stop taking transitions in a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Never,
    /// At valuations that the invariants allow, but that may not be reached.
    Doubtful,
    Possible,
}

/// Makes the links of one state at a time.
pub(super) struct Linker<'a> {
    pub sought: &'a Sought<'a>,
    pub machine: Machine<'a>,
    pub stay: Stay,
    moves: Moves,
    pub sorter: Sorter,
    /// By clock, the greatest value that it is ever set to.
    floors: Vec<i64>,
    pub links: Vec<Link>,
    pub lists: Lists,
}

impl<'a> Linker<'a> {
    pub fn new(program: &'a Program<'a>, sought: &'a Sought<'a>) -> Self {
        let mut floors = vec![0; program.layout.clocks()];
        for ((clock, from), offset) in Ranges::new(program, &[]).assignments {
            let value = if from == Clock::ZERO { offset } else { i64::MAX };
            floors[clock.index()] = floors[clock.index()].max(value);
        }
        let (stay, moves, sorter, links, lists) = Default::default();
        Self { sought, machine: Machine::new(program), stay, moves, sorter, floors, links, lists }
    }

    /// Adds the links from the state that the machine is in.
    pub fn expand(&mut self, skeleton: &Skeleton<'_>, from: StateId) -> Eval<End> {
        let Self { sought, machine, stay, moves, sorter, floors, links, lists } = self;
        let program = machine.memory.program;
        machine.settle(stay)?;
        let anywhere = Polyhedron(&stay.invariant);
        let pieces = machine.cases(&sought.keep, &anywhere)?;
        let in_all = |clock: &Clock| pieces.iter().all(|piece| bounded(piece).any(|other| other == *clock));
        let kept = pieces.iter().take(1).flat_map(|piece| bounded(piece)).filter(in_all);
        let in_state = lists.intern(bounded(&stay.invariant).chain(kept));
        machine.moves(&anywhere, moves)?;
        let is_possible = |guard: &[Constraint]| {
            guard.is_empty() || pieces.iter().any(|piece| anywhere.admits(&[piece, guard].concat()))
        };
        for step in moves.iter().filter(|step| is_possible(step.guard)) {
            // A move that has a fault is one that no reachable valuation enables.
            if machine.fire(step).is_ok()
                && let Some(to) = skeleton.find(&mut machine.memory, sorter)
            {
                let is_aged = |c: &&Constraint| c.is_lower() && -c.bound.value() > floors[c.right.index()];
                let turning = skeleton.symmetry.iter().filter(|_| !sorter.turn().is_sorted());
                links.push(Link {
                    from,
                    to,
                    bounded: [in_state, lists.intern(bounded(step.guard))],
                    aged: lists.intern(step.guard.iter().filter(is_aged).map(|constraint| constraint.right)),
                    set: lists.intern(machine.memory.resets.iter().map(|reset| reset.clock)),
                    names: lists.intern(turning.flat_map(|symmetry| symmetry.clocks(program, sorter.turn()))),
                });
            }
            machine.memory.undo(0);
        }
        Ok(match machine.possible_ending(&sought.keep, stay) {
            Ok(None) => End::Never,
            Ok(Some(Ending::WaitsForever)) => End::Possible,
            _ => End::Doubtful,
        })
    }
}

/// The clocks that have an upper bound.
fn bounded(constraints: &[Constraint]) -> impl Iterator<Item = Clock> {
    constraints.iter().filter(|constraint| constraint.is_upper()).map(|constraint| constraint.left)
}
