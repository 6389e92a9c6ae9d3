//! The transitions of a toy, straight from the definitions.

use flowproof_timed::model::{ChannelKind, Type, Urgency};

use crate::region::{GREATEST, GREATEST_RESET, Grain, Region};
use crate::toy::{Arrow, Formula, Label, Name, Number, Toy, Update};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub locations: Vec<usize>,
    pub variables: Vec<i32>,
    pub region: Region,
}

/// Processes with the positions of their arrows.
pub type Joint = Vec<(usize, usize)>;

pub struct Rules<'a> {
    pub toy: &'a Toy,
    pub grain: Grain,
    /// Where each block starts among the variables, the clocks or the channels.
    firsts: Vec<usize>,
    variables: usize,
}

impl<'a> Rules<'a> {
    pub fn new(toy: &'a Toy, diagonals: bool, whole_numbers: bool) -> Self {
        let mut counts = [0; 3];
        let firsts = toy.blocks.iter().map(|block| {
            let count =
                &mut counts[if block.ty.is_number() { 0 } else { 2 - usize::from(block.ty == Type::Clock) }];
            std::mem::replace(count, *count + block.length.unwrap_or(1))
        });
        let firsts = firsts.collect();
        let ceiling = 2 * (GREATEST + if diagonals { GREATEST_RESET } else { 0 }) as i8 + 1;
        let grain = Grain { ceilings: vec![ceiling; counts[1]], diagonals, whole_numbers };
        Self { toy, grain, firsts, variables: counts[0] }
    }

    fn number(&self, state: &State, number: Number) -> i32 {
        match number {
            Number::Const(value) => value,
            Number::Var(block) => state.variables[self.firsts[block]],
        }
    }

    pub fn position(&self, state: &State, name: Name) -> usize {
        self.firsts[name.block] + name.index.map_or(0, |index| self.number(state, index) as usize)
    }

    pub fn holds(&self, state: &State, formula: &Formula, deadlock: bool) -> bool {
        let at = |name| self.position(state, name);
        match *formula {
            Formula::At(process, location) => state.locations[process] == location,
            Formula::Data(name, comparison, value) => {
                comparison.holds(state.variables[at(name)].into(), self.number(state, value).into())
            }
            Formula::Clock(clock, minus, comparison, bound) => {
                let region = &state.region;
                let halves =
                    minus.map_or(region.values[at(clock)], |minus| region.difference(at(clock), at(minus)));
                comparison.holds(halves.into(), (2 * self.number(state, bound)).into())
            }
            Formula::Deadlock => deadlock,
            Formula::Not(ref inner) => !self.holds(state, inner, deadlock),
            Formula::All(ref parts) => parts.iter().all(|part| self.holds(state, part, deadlock)),
            Formula::Any(ref parts) => parts.iter().any(|part| self.holds(state, part, deadlock)),
        }
    }

    fn is_valid(&self, state: &State) -> bool {
        let mut places = self.toy.automata.iter().zip(&state.locations);
        places.all(|(automaton, &at)| self.holds(state, &automaton.locations[at].1, false))
    }

    fn urgency(&self, state: &State, process: usize) -> Urgency {
        self.toy.automata[process].locations[state.locations[process]].0
    }

    pub fn initial(&self) -> Vec<State> {
        let choices =
            self.toy.automata.iter().map(|automaton| automaton.initial.iter().map(|&at| Some(at)).collect());
        let region = self.grain.region(&vec![0; self.grain.ceilings.len()], 1);
        let state =
            |locations| State { locations, variables: vec![0; self.variables], region: region.clone() };
        product(choices).into_iter().map(state).filter(|state| self.is_valid(state)).collect()
    }

    /// The state in the next region, if time may pass.
    pub fn delay(&self, state: &State) -> Option<State> {
        let free = (0..state.locations.len()).all(|process| self.urgency(state, process) == Urgency::Normal)
            && !self
                .joints(state)
                .iter()
                .any(|joint| self.channel(joint).is_some_and(|(kind, _)| kind.urgent));
        Some(State { region: self.grain.later(&state.region), ..state.clone() })
            .filter(|next| free && self.is_valid(next))
    }

    fn arrow(&self, (process, index): (usize, usize)) -> &Arrow {
        &self.toy.automata[process].arrows[index]
    }

    fn channel(&self, joint: &Joint) -> Option<(ChannelKind, i32)> {
        let Label::Send(name) = self.arrow(joint[0]).label else { return None };
        let block = &self.toy.blocks[name.block];
        if let Type::Channel(kind) = block.ty { Some((kind, block.priority)) } else { None }
    }

    /// The sets of arrows whose guards hold and whose labels fit.
    fn joints(&self, state: &State) -> Vec<Joint> {
        let processes = 0..state.locations.len();
        let enabled = |process: usize, fits: &dyn Fn(Label) -> bool, weak: bool| {
            let arrows = self.toy.automata[process].arrows.iter().enumerate().filter(|(_, arrow)| {
                arrow.source == state.locations[process]
                    && fits(arrow.label)
                    && self.holds(state, &arrow.guard, false)
            });
            let choices: Vec<_> = arrows.map(|(index, _)| Some((process, index))).collect();
            if weak && choices.is_empty() { vec![None] } else { choices }
        };
        let mut joints = Vec::new();
        for first in processes.clone().flat_map(|process| enabled(process, &|_| true, false)).flatten() {
            match self.arrow(first).label {
                Label::Receive(_) => {}
                Label::Event(event)
                    if self.toy.vectors.iter().flatten().any(|part| (part.0, part.1) == (first.0, event)) => {
                }
                Label::Internal | Label::Event(_) => joints.push(vec![first]),
                Label::Send(channel) => {
                    let broadcast = self.channel(&vec![first]).is_some_and(|(kind, _)| kind.broadcast);
                    let hears = |label| matches!(label, Label::Receive(other) if self.position(state, other) == self.position(state, channel));
                    let others = processes.clone().filter(|&other| other != first.0);
                    let receivers = others.map(|other| enabled(other, &hears, broadcast));
                    let receivers =
                        if broadcast { receivers.collect() } else { vec![receivers.flatten().collect()] };
                    joints.extend(product([vec![Some(first)]].into_iter().chain(receivers)));
                }
            }
        }
        for vector in &self.toy.vectors {
            joints.extend(product(vector.iter().map(|&(process, event, weak)| {
                enabled(process, &|label| matches!(label, Label::Event(other) if other == event), weak)
            })));
        }
        joints.retain(|joint| !joint.is_empty());
        joints
    }

    pub fn transitions(&self, state: &State) -> Vec<(Joint, State)> {
        let committed = |process| self.urgency(state, process) == Urgency::Committed;
        let any_committed = (0..state.locations.len()).any(committed);
        let joints = self.joints(state).into_iter();
        let allowed =
            joints.filter(|joint| !any_committed || joint.iter().any(|&(process, _)| committed(process)));
        let mut all: Vec<_> = allowed.map(|joint| (joint.clone(), self.fire(state, &joint))).collect();
        all.retain(|(_, next)| self.is_valid(next));
        let priority = |joint: &Joint| {
            let processes = joint.iter().map(|&(process, _)| self.toy.automata[process].priority);
            (self.channel(joint).map_or(0, |(_, priority)| priority), processes.max())
        };
        let highest = all.iter().map(|(joint, _)| priority(joint)).max();
        all.retain(|(joint, _)| Some(priority(joint)) == highest);
        all
    }

    fn fire(&self, state: &State, joint: &Joint) -> State {
        let mut next = state.clone();
        for &part in joint {
            next.locations[part.0] = self.arrow(part).target;
            for update in &self.arrow(part).updates {
                let (Update::Set(name, _)
                | Update::Cycle(name)
                | Update::SetClock(name, _)
                | Update::CopyClock(name, _)) = *update;
                let at = self.position(&next, name);
                match *update {
                    Update::Set(_, value) => next.variables[at] = self.number(&next, value),
                    Update::Cycle(_) => {
                        next.variables[at] =
                            (next.variables[at] + 1) % (self.toy.blocks[name.block].ty.range().1 + 1);
                    }
                    Update::SetClock(_, value) => next.region = self.grain.set(&next.region, at, value),
                    Update::CopyClock(_, from) => {
                        next.region = self.grain.copy(&next.region, at, self.position(&next, from))
                    }
                }
            }
        }
        next
    }
}

/// Every way to pick one from each list, without the `None`s.
fn product<T: Copy>(lists: impl Iterator<Item = Vec<Option<T>>>) -> Vec<Vec<T>> {
    lists.fold(vec![Vec::new()], |picks, list| {
        let extended = |pick: &Vec<T>, item: &Option<T>| pick.iter().chain(item).copied().collect();
        picks.iter().flat_map(|pick| list.iter().map(move |item| extended(pick, item))).collect()
    })
}
