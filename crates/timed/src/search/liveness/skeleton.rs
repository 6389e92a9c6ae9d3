//! The graph of the reachable discrete states in which a formula may hold, with the clocks left free.
//!
//! Each maximal run that keeps the formula is a way in it, to a state in which a run may end or into a cycle that
//! the clocks may allow. Often there is no such way, which answers the query without a search of zones in depth.
//! Otherwise the search can keep to the states that have one.

use std::collections::VecDeque;

use flowproof_budget::Exhausted;
use flowproof_index::{Id, IdVec, Rows};

use super::cycles::Cycles;
use super::links::{End, Linker};
use super::states::StateId;
use super::{Sought, States};
use crate::program::Memory;
use crate::search::{Account, Context, Stop};
use crate::semantics::Machine;
use crate::symmetry::{Sorter, Symmetry};
use crate::zone::Polyhedron;

const FAR: u32 = u32::MAX;
/// States that are handled between two looks at the budget.
const POLL_INTERVAL: usize = 16;

pub(crate) struct Skeleton<'a> {
    /// It is exact, so that the discrete state alone gives the representative.
    pub(super) symmetry: Option<Symmetry>,
    states: States,
    starts: Vec<StateId>,
    sources: Rows<StateId, StateId>,
    ends: IdVec<StateId, End>,
    loops: IdVec<StateId, bool>,
    distances: IdVec<StateId, u32>,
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
            sources: Rows::default(),
            ends: IdVec::new(),
            loops: IdVec::new(),
            distances: IdVec::new(),
            account: Account::new(context),
        };
        let mut linker = Linker::new(program, sought);
        skeleton.add_states(&mut linker, reached)?;
        skeleton.add_links(&mut linker)?;
        let Linker { links, lists, .. } = linker;
        let (states, clocks) = (skeleton.states.len(), program.layout.clocks());
        skeleton.loops = IdVec::filled(states, false);
        let mut cycles = Cycles { states, clocks, lists: &lists.all, account: Account::new(context) };
        cycles.recurrent(&links)?.iter().for_each(|link| skeleton.loops[link.from] = true);
        skeleton.sources = Rows::grouped(states, links.iter().map(|link| (link.to, link.from)));
        skeleton.measure();
        skeleton.weigh(0)?;
        Ok(skeleton)
    }

    /// Whether it shows that there is no run as sought.
    pub fn refutes(&self) -> bool {
        self.starts.iter().all(|&start| self.distances[start] == FAR)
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
    pub fn doubt(&self, memory: &mut Memory<'_>, sorter: &mut Sorter) -> Option<StateId> {
        self.find(memory, sorter).filter(|&state| self.ends[state] == End::Doubtful)
    }

    /// Notes that a run ends in a state that was in doubt.
    pub fn confirm(&mut self, state: StateId) {
        self.ends[state] = End::Possible;
    }

    /// Notes that no run ends in those that still are.
    pub fn dismiss_doubts(&mut self) {
        self.ends
            .as_mut_slice()
            .iter_mut()
            .filter(|end| **end == End::Doubtful)
            .for_each(|end| *end = End::Never);
        self.measure();
    }

    /// Leaves the turn in `sorter`, and `memory` as it was.
    pub(super) fn find(&self, memory: &mut Memory<'_>, sorter: &mut Sorter) -> Option<StateId> {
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
        self.account.hold(self.states.bytes() + by_state + size_of_val(self.sources.items()) + building)
    }

    fn add_states(&mut self, linker: &mut Linker<'_>, reached: &States) -> Result<(), Stop> {
        let Linker { machine, stay, sorter, sought, .. } = linker;
        for id in reached.ids() {
            if id.index() % POLL_INTERVAL == 0 {
                self.weigh(0)?;
            }
            reached.load(id, &mut machine.memory);
            self.represent(&mut machine.memory, sorter);
            machine.settle(stay)?;
            let anywhere = Polyhedron(&stay.invariant);
            if self.states.find(&machine.memory).is_some()
                || machine.cases(&sought.keep, &anywhere)?.is_empty()
            {
                continue;
            }
            let state = self.states.insert(&machine.memory);
            if let Some(trigger) = &sought.trigger
                && !machine.cases(trigger, &anywhere)?.is_empty()
            {
                self.starts.push(state);
            }
        }
        if sought.trigger.is_none() {
            let (mut machine, mut number) = (Machine::new(machine.memory.program), 0);
            while machine.start(number) {
                self.starts.extend(self.find(&mut machine.memory, sorter));
                number += 1;
            }
        }
        Ok(())
    }

    /// Looks only at the states that can be reached from the starts.
    fn add_links(&mut self, linker: &mut Linker<'_>) -> Result<(), Stop> {
        self.ends = IdVec::filled(self.states.len(), End::Never);
        let (mut open, mut seen, mut visits) =
            (self.starts.clone(), IdVec::filled(self.states.len(), false), 0);
        while let Some(state) = open.pop() {
            if std::mem::replace(&mut seen[state], true) {
                continue;
            }
            if visits % POLL_INTERVAL == 0 {
                self.weigh(size_of_val(&linker.links[..]) + 2 * size_of_val(linker.lists.all.items()))?;
            }
            visits += 1;
            self.states.load(state, &mut linker.machine.memory);
            let known = linker.links.len();
            self.ends[state] = linker.expand(self, state)?;
            open.extend(linker.links[known..].iter().map(|link| link.to).filter(|&to| !seen[to]));
        }
        Ok(())
    }

    fn measure(&mut self) {
        let is_goal = |&state: &StateId| self.loops[state] || self.ends[state] != End::Never;
        let mut queue: VecDeque<_> = self.states.ids().filter(is_goal).collect();
        self.distances = IdVec::filled(self.states.len(), FAR);
        queue.iter().for_each(|&state| self.distances[state] = 0);
        while let Some(state) = queue.pop_front() {
            for &source in &self.sources[state] {
                if self.distances[source] == FAR {
                    self.distances[source] = self.distances[state] + 1;
                    queue.push_back(source);
                }
            }
        }
    }
}
