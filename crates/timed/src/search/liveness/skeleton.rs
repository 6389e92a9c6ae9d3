//! The graph of the reachable discrete states in which a formula may hold, with the clocks left free.
//!
//! Each maximal run that keeps the formula is a way in it, to a state in which a run may end or into a cycle that
//! the clocks may allow. Often there is no such way, which answers the query without a search of zones in depth.
//! Otherwise the search can keep to the states that have one.

use flowproof_budget::Exhausted;

use super::cycles::{Cycles, Link, Lists};
use super::{Sought, States};
use crate::Ending;
use crate::abstraction::Ranges;
use crate::program::{Eval, Memory, Program};
use crate::search::{Account, Context, Stop};
use crate::semantics::{Machine, Moves, Stay};
use crate::symmetry::{Sorter, Symmetry};
use crate::zone::{Clock, Constraint, Polyhedron, Valuations};

const FAR: u32 = u32::MAX;
/// States that are handled between two looks at the budget.
const POLL_INTERVAL: usize = 256;

/// Whether a run can stop taking transitions in a state.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Never,
    /// At valuations that the invariants allow, but that may not be reached.
    Doubtful,
    Possible,
}

pub(crate) struct Skeleton<'a> {
    /// It is exact, so that the discrete state alone gives the representative.
    symmetry: Option<Symmetry>,
    states: States,
    starts: Vec<u32>,
    /// The target and the source of each link, sorted.
    incoming: Vec<(u32, u32)>,
    /// By state.
    ends: Vec<End>,
    loops: Vec<bool>,
    distances: Vec<u32>,
    account: Account<'a>,
}

impl<'a> Skeleton<'a> {
    /// `reached` has each reachable discrete state or a symmetric one, and no move from them has a fault.
    pub fn new(context: &'a Context<'a>, sought: &Sought<'_>, reached: &States) -> Result<Self, Stop> {
        let program = context.program;
        let symmetry = context.on.symmetry.then(|| Symmetry::of(program, &[sought.query])).flatten();
        let mut skeleton = Self {
            symmetry: symmetry.filter(|symmetry| symmetry.is_exact),
            states: States::new(&program.layout),
            starts: Vec::new(),
            incoming: Vec::new(),
            ends: Vec::new(),
            loops: Vec::new(),
            distances: Vec::new(),
            account: Account::new(context),
        };
        let mut builder = Builder::new(program, sought);
        skeleton.add_states(&mut builder, reached)?;
        skeleton.add_links(&mut builder)?;
        let Builder { links, lists, .. } = builder;
        let (states, clocks) = (skeleton.states.len(), program.layout.clocks());
        skeleton.loops = vec![false; states];
        let mut cycles = Cycles { states, clocks, lists: &lists, account: Account::new(context) };
        cycles.recurrent(&links)?.iter().for_each(|link| skeleton.loops[link.from as usize] = true);
        skeleton.incoming = links.iter().map(|link| (link.to, link.from)).collect();
        skeleton.incoming.sort_unstable();
        skeleton.measure();
        skeleton.weigh(0)?;
        Ok(skeleton)
    }

    /// Whether it shows that there is no run as sought.
    pub fn refutes(&self) -> bool {
        self.starts.iter().all(|&start| self.distances[start as usize] == FAR)
    }

    /// The fewest moves to where a run may end or loop. There is none for a state that no run as sought passes.
    pub fn distance(&self, memory: &mut Memory<'_>, sorter: &mut Sorter) -> Option<u32> {
        self.find(memory, sorter).map(|state| self.distances[state]).filter(|&distance| distance != FAR)
    }

    /// Whether there is a state in which only exact zones can tell if a run ends.
    pub fn has_doubts(&self) -> bool {
        self.ends.contains(&End::Doubtful)
    }

    /// The number of a state, if it is such a one.
    pub fn doubt(&self, memory: &mut Memory<'_>, sorter: &mut Sorter) -> Option<usize> {
        self.find(memory, sorter).filter(|&state| self.ends[state] == End::Doubtful)
    }

    /// Notes that a run ends in a state that was in doubt.
    pub fn confirm(&mut self, state: usize) {
        self.ends[state] = End::Possible;
    }

    /// Notes that no run ends in those that still are.
    pub fn dismiss_doubts(&mut self) {
        self.ends.iter_mut().filter(|end| **end == End::Doubtful).for_each(|end| *end = End::Never);
        self.measure();
    }

    /// Leaves the turn in `sorter`, and `memory` as it was.
    fn find(&self, memory: &mut Memory<'_>, sorter: &mut Sorter) -> Option<usize> {
        let mark = memory.mark();
        self.represent(memory, sorter);
        let state = self.states.find(memory);
        memory.undo(mark);
        state
    }

    fn represent(&self, memory: &mut Memory<'_>, sorter: &mut Sorter) {
        if let Some(symmetry) = &self.symmetry
            && sorter.sort_without_clocks(symmetry, &memory.cells)
        {
            sorter.apply(symmetry, memory);
        }
    }

    fn weigh(&mut self, building: usize) -> Result<(), Exhausted> {
        let by_state = 4 * size_of::<u32>() * self.states.len();
        self.account.hold(self.states.bytes() + by_state + size_of_val(&self.incoming[..]) + building)
    }

    fn add_states(&mut self, builder: &mut Builder<'_>, reached: &States) -> Result<(), Stop> {
        let Builder { machine, stay, sorter, sought, .. } = builder;
        for number in 0..reached.len() {
            if number % POLL_INTERVAL == 0 {
                self.weigh(0)?;
            }
            reached.load(number, &mut machine.memory);
            self.represent(&mut machine.memory, sorter);
            machine.settle(stay)?;
            let anywhere = Polyhedron(&stay.invariant);
            if self.states.find(&machine.memory).is_some()
                || machine.cases(&sought.keep, &anywhere)?.is_empty()
            {
                continue;
            }
            if let Some(trigger) = &sought.trigger
                && !machine.cases(trigger, &anywhere)?.is_empty()
            {
                self.starts.push(self.states.len() as u32);
            }
            self.states.insert(&machine.memory);
        }
        if sought.trigger.is_none() {
            let (mut machine, mut number) = (Machine::new(machine.memory.program), 0);
            while machine.start(number) {
                self.starts.extend(self.find(&mut machine.memory, sorter).map(|state| state as u32));
                number += 1;
            }
        }
        Ok(())
    }

    /// Looks only at the states that can be reached from the starts.
    fn add_links(&mut self, builder: &mut Builder<'_>) -> Result<(), Stop> {
        self.ends = vec![End::Never; self.states.len()];
        let (mut open, mut seen, mut visits) = (self.starts.clone(), vec![false; self.states.len()], 0);
        while let Some(state) = open.pop() {
            if std::mem::replace(&mut seen[state as usize], true) {
                continue;
            }
            if visits % POLL_INTERVAL == 0 {
                self.weigh(size_of_val(&builder.links[..]) + builder.lists.bytes)?;
            }
            visits += 1;
            self.states.load(state as usize, &mut builder.machine.memory);
            let known = builder.links.len();
            self.ends[state as usize] = builder.expand(self, state)?;
            open.extend(builder.links[known..].iter().map(|link| link.to).filter(|&to| !seen[to as usize]));
        }
        Ok(())
    }

    fn measure(&mut self) {
        let is_goal = |&state: &u32| self.loops[state as usize] || self.ends[state as usize] != End::Never;
        let mut queue: Vec<_> = (0..self.states.len() as u32).filter(is_goal).collect();
        self.distances = vec![FAR; self.states.len()];
        queue.iter().for_each(|&state| self.distances[state as usize] = 0);
        let mut next = 0;
        while let Some(&state) = queue.get(next) {
            next += 1;
            let first = self.incoming.partition_point(|&(to, _)| to < state);
            for &(_, from) in self.incoming[first..].iter().take_while(|&&(to, _)| to == state) {
                if self.distances[from as usize] == FAR {
                    self.distances[from as usize] = self.distances[state as usize] + 1;
                    queue.push(from);
                }
            }
        }
    }
}

/// Makes the links of one state at a time.
struct Builder<'a> {
    sought: &'a Sought<'a>,
    machine: Machine<'a>,
    stay: Stay,
    moves: Moves,
    sorter: Sorter,
    /// By clock, the greatest value that it is ever set to.
    floors: Vec<i64>,
    links: Vec<Link>,
    lists: Lists,
}

impl<'a> Builder<'a> {
    fn new(program: &'a Program<'a>, sought: &'a Sought<'a>) -> Self {
        let mut floors = vec![0; program.layout.clocks()];
        for ((clock, from), offset) in Ranges::new(program, &[]).assignments {
            let value = if from == Clock::ZERO { offset } else { i64::MAX };
            floors[clock.index()] = floors[clock.index()].max(value);
        }
        let (stay, moves, sorter, links, lists) = Default::default();
        Self { sought, machine: Machine::new(program), stay, moves, sorter, floors, links, lists }
    }

    /// Adds the links from the state that the machine is in.
    fn expand(&mut self, skeleton: &Skeleton<'_>, from: u32) -> Eval<End> {
        let Self { sought, machine, stay, moves, sorter, floors, links, lists } = self;
        let program = machine.memory.program;
        machine.settle(stay)?;
        let anywhere = Polyhedron(&stay.invariant);
        let pieces = machine.cases(&sought.keep, &anywhere)?;
        let in_all = |clock: &Clock| pieces.iter().all(|piece| bounded(piece).any(|other| other == *clock));
        let kept = pieces.iter().take(1).flat_map(|piece| bounded(piece)).filter(in_all);
        let in_state = lists.intern(bounded(&stay.invariant).chain(kept));
        machine.moves(&anywhere, moves)?;
        for step in moves.iter().filter(|step| step.guard.is_empty() || anywhere.admits(step.guard)) {
            // A move that has a fault is one that no reachable valuation enables.
            if machine.fire(step).is_ok()
                && let Some(to) = skeleton.find(&mut machine.memory, sorter)
            {
                let is_aged = |c: &&Constraint| c.is_lower() && -c.bound.value() > floors[c.right.index()];
                let turning = skeleton.symmetry.iter().filter(|_| !sorter.turn().is_sorted());
                links.push(Link {
                    from,
                    to: to as u32,
                    bounded: [in_state, lists.intern(bounded(step.guard))],
                    aged: lists.intern(step.guard.iter().filter(is_aged).map(|constraint| constraint.right)),
                    set: lists.intern(machine.memory.resets.iter().map(|reset| reset.clock)),
                    names: lists.intern(turning.flat_map(|symmetry| symmetry.clocks(program, sorter.turn()))),
                });
            }
            machine.memory.undo(0);
        }
        Ok(match machine.final_valuations(&sought.keep, &anywhere) {
            Ok(None) => End::Never,
            Ok(Some((Ending::WaitsForever, _))) => End::Possible,
            _ => End::Doubtful,
        })
    }
}

/// The clocks that have an upper bound.
fn bounded(constraints: &[Constraint]) -> impl Iterator<Item = Clock> {
    constraints.iter().filter(|constraint| constraint.is_upper()).map(|constraint| constraint.left)
}
