//! Random toys, formulas about them, and mutants.

use std::ops::RangeInclusive;

use fastrand::Rng;
use flowproof_timed::model::{ChannelKind, Comparison, Comparison::*, Type, Urgency};

use crate::region::{GREATEST, GREATEST_RESET};
use crate::toy::{Arrow, Automaton, Formula, Label, Name, Number, Toy, Update};

/// What kind of toy to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Every process may use every clock, with every feature.
    Entangled,
    /// Processes have their own clocks and share little.
    Loose,
    /// Loose, and mostly on their own, with moves that are due at once or at an exact time.
    Punctual,
    /// Copies of one template, each with an identity, and maybe a server for them.
    Replicated,
}

/// What one process may use.
#[derive(Clone, Default)]
struct Scope {
    clocks: Vec<Name>,
    variables: Vec<Name>,
    channels: Vec<Name>,
    /// The variable that holds an identity, and the identity that this process deals with.
    identity: Option<(Name, i32)>,
}

pub struct Generator {
    pub rng: Rng,
    pub toy: Toy,
    pub diagonals: bool,
    /// No constraint on a clock is strict or ever negated, so whole-number time reaches the same.
    closed: bool,
    pub copies: bool,
    urgency: bool,
    events: bool,
    pub clocks: Vec<Name>,
    pub variables: Vec<Name>,
    /// The first so many processes are copies.
    replicas: usize,
}

impl Generator {
    /// A toy for an oracle.
    pub fn new(seed: u64, family: Family, closed: bool) -> Self {
        Self::with_processes(seed, family, closed, if closed { 2..=4 } else { 2..=3 })
    }

    /// An entangled toy has no more than three, whatever is asked.
    pub fn with_processes(seed: u64, family: Family, closed: bool, processes: RangeInclusive<usize>) -> Self {
        let processes = Rng::with_seed(!seed).usize(processes);
        let mut rng = Rng::with_seed(seed);
        let entangled = family == Family::Entangled;
        let mut generator = Self {
            // Both sides of each border between the widths of matrix entries.
            toy: Toy {
                scale: rng.choice([1, 1, 1, 130, 340, 680, 9_000, 44_000_000, 1 << 36]).unwrap(),
                ..Toy::default()
            },
            diagonals: rng.u8(..if entangled { 4 } else { 16 }) == 0,
            copies: entangled && rng.u8(..8) == 0,
            urgency: rng.bool(),
            events: rng.u8(..3) == 0,
            rng,
            closed,
            clocks: Vec::new(),
            variables: Vec::new(),
            replicas: 0,
        };
        match family {
            Family::Entangled => generator.entangled(),
            Family::Loose => generator.loose(processes),
            Family::Punctual => {
                generator.loose(processes);
                generator.hurry();
            }
            Family::Replicated => generator.replicated(processes),
        }
        generator
    }

    fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn declare(&mut self, ty: Type, length: Option<usize>) -> Vec<Name> {
        let block = self.toy.declare(ty.clone(), length);
        let element = |index| Name { block, index: length.map(|_| Number::Const(index as i32)) };
        let names: Vec<_> = (0..length.unwrap_or(1)).map(element).collect();
        match ty {
            Type::Clock => self.clocks.extend(&names),
            Type::Channel(_) => {}
            _ => self.variables.extend(&names),
        }
        names
    }

    fn channel(&mut self, length: Option<usize>) -> Vec<Name> {
        let kind = ChannelKind { broadcast: self.one_in(3), urgent: self.urgency && self.one_in(4) };
        self.declare(Type::Channel(kind), length)
    }

    fn entangled(&mut self) {
        let clocks = self.rng.usize(1..=3);
        let mut scope = Scope { clocks: self.declare(Type::Clock, Some(clocks)), ..Scope::default() };
        scope.variables = self.declare(Type::Int(0, 1), None);
        let chooser = Some(Number::Var(scope.variables[0].block));
        scope.variables.extend(self.declare(Type::Int(0, 2), None));
        scope.channels = [self.channel(Some(2)), self.channel(None)].concat();
        scope.channels.push(Name { index: chooser, ..scope.channels[0] });
        if clocks > 1 && self.one_in(4) {
            scope.clocks.push(Name { index: chooser, ..scope.clocks[0] });
        }
        (0..self.rng.usize(1..=3)).for_each(|_| self.add_automaton(&scope));
        self.add_vectors();
        if !self.closed && self.one_in(5) {
            self.toy.automata.iter_mut().for_each(|automaton| automaton.priority = self.rng.i32(0..2));
            self.toy.blocks[scope.channels[0].block].priority = self.rng.i32(-1..2);
        }
    }

    fn loose(&mut self, processes: usize) {
        let shared = self.declare(Type::Int(0, 1), None);
        let channels = [self.channel(None), self.channel(None), self.channel(None)].concat();
        for _ in 0..processes {
            let two = self.closed && self.one_in(4);
            let scope = Scope {
                clocks: self.declare(Type::Clock, two.then_some(2)),
                variables: if self.one_in(3) { shared.clone() } else { self.declare(Type::Int(0, 1), None) },
                channels: vec![self.pick(&channels), self.pick(&channels)],
                identity: None,
            };
            self.add_automaton(&scope);
        }
        self.add_vectors();
    }

    fn hurry(&mut self) {
        for Automaton { locations, arrows, .. } in &mut self.toy.automata {
            // The first arrows are the ring.
            for ((urgency, invariant), arrow) in locations.iter_mut().zip(arrows.iter_mut()) {
                match (self.rng.u8(..4), &*invariant) {
                    (0, _) => continue,
                    (1 | 2, &Formula::Clock(clock, None, Le, bound)) => {
                        arrow.guard = Formula::Clock(clock, None, Ge, bound);
                        arrow.updates.push(Update::SetClock(clock, 0));
                        // Only an ordinary channel takes any guard on a clock.
                        if let Label::Send(name) | Label::Receive(name) = arrow.label
                            && self.toy.blocks[name.block].ty != Type::Channel(ChannelKind::default())
                        {
                            arrow.label = Label::Internal;
                        }
                    }
                    _ => (*urgency, arrow.guard) = (Urgency::Urgent, Formula::TRUE),
                }
            }
            arrows.iter_mut().filter(|_| self.rng.bool()).for_each(|arrow| arrow.label = Label::Internal);
        }
    }

    fn replicated(&mut self, count: usize) {
        // The identities start at 0 like every variable, or leave 0 for nobody.
        let first = self.rng.usize(0..2);
        let length = Some(first + count);
        let holder = self.declare(Type::Int(0, (first + count - 1) as i32), None)[0];
        let held = |name: Name| Name { index: Some(Number::Var(holder.block)), ..name };
        let (shared, marks) = (self.declare(Type::Int(0, 1), None)[0], self.declare(Type::Int(0, 1), length));
        let (common, own) = (self.channel(None)[0], self.channel(length));
        let (template, server) = (self.rng.u64(..), self.rng.u64(..));
        for id in first..first + count {
            self.rng = Rng::with_seed(template);
            let scope = Scope {
                clocks: self.declare(Type::Clock, None),
                variables: vec![shared, marks[id], if self.one_in(2) { held(marks[0]) } else { marks[id] }],
                channels: vec![common, own[id], held(own[0])],
                identity: (!self.one_in(3)).then_some((holder, id as i32)),
            };
            self.add_automaton(&scope);
        }
        self.replicas = count;
        if self.one_in(2) {
            for (id, &own) in own.iter().enumerate().skip(first) {
                self.rng = Rng::with_seed(server);
                let (channels, identity) = (vec![common, own, own], Some((holder, id as i32)));
                self.add_automaton(&Scope {
                    clocks: Vec::new(),
                    variables: vec![shared],
                    channels,
                    identity,
                });
            }
            // Each has a server of its own, or one server has the edges of them all.
            if count > 2 || self.one_in(2) {
                let others = self.toy.automata.split_off(count + 1);
                self.toy.automata[count].arrows.extend(others.into_iter().flat_map(|other| other.arrows));
            }
        }
        if self.events {
            let weak = !self.closed && self.one_in(2);
            self.toy.vectors.push((0..count).map(|process| (process, 0, weak)).collect());
        }
    }

    fn add_vectors(&mut self) {
        for _ in 0..if self.events { 3 } else { 0 } {
            let mut processes: Vec<_> = (0..self.toy.automata.len()).collect();
            self.rng.shuffle(&mut processes);
            processes.truncate(self.rng.usize(2..=3));
            let vector =
                processes.iter().map(|&p| (p, self.rng.usize(..2), !self.closed && self.one_in(4))).collect();
            self.toy.vectors.push(vector);
        }
    }

    fn add_automaton(&mut self, scope: &Scope) {
        let size = self.rng.usize(2..=4);
        let locations = (0..size).map(|_| self.location(scope)).collect();
        let mut arrows = Vec::new();
        for number in 0..self.rng.usize(size..=size + 3) {
            // A ring first, so that most locations can be reached.
            let (source, target) = if number < size {
                (number, (number + 1) % size)
            } else {
                (self.rng.usize(..size), self.rng.usize(..size))
            };
            arrows.push(self.arrow(scope, source, target));
        }
        let initial = if self.one_in(10) { vec![0, 1] } else { vec![0] };
        self.toy.automata.push(Automaton { locations, initial, arrows, priority: 0 });
    }

    fn location(&mut self, scope: &Scope) -> (Urgency, Formula) {
        let urgency = if self.urgency && self.one_in(4) {
            self.pick(&[Urgency::Urgent, Urgency::Committed])
        } else {
            Urgency::Normal
        };
        let invariant = match self.rng.u8(..20) {
            0 => self.data_test(scope),
            _ if scope.clocks.is_empty() => Formula::TRUE,
            1 => self.clock_test(scope, &[Le, Ge, Lt, Gt]),
            2..12 => {
                let comparison = if !self.closed && self.one_in(4) { Lt } else { Le };
                Formula::Clock(
                    self.pick(&scope.clocks),
                    None,
                    comparison,
                    Number::Const(self.rng.i32(1..=GREATEST)),
                )
            }
            _ => Formula::TRUE,
        };
        (urgency, invariant)
    }

    fn arrow(&mut self, scope: &Scope, source: usize, target: usize) -> Arrow {
        let channel = self.pick(&scope.channels);
        let Type::Channel(kind) = self.toy.blocks[channel.block].ty else { unreachable!() };
        let (label, timed) = match self.rng.u8(..10) {
            0..3 if self.events => (Label::Event(self.rng.usize(..2)), true),
            3 | 4 => (Label::Send(channel), !kind.urgent),
            5 | 6 => (Label::Receive(channel), !(kind.urgent || kind.broadcast && self.closed)),
            _ => (Label::Internal, true),
        };
        let mut tests = Vec::new();
        while timed && !scope.clocks.is_empty() && tests.len() < 2 && self.one_in(2) {
            tests.push(self.clock_test(scope, &[Lt, Le, Le, Eq, Ge, Ge, Ge, Gt, Gt, Ne]));
        }
        if self.one_in(4) {
            tests.push(self.data_test(scope));
        }
        let guard = if tests.len() > 1 && self.one_in(4) { Formula::Any(tests) } else { Formula::All(tests) };
        Arrow {
            source,
            target,
            guard,
            label,
            updates: (0..self.rng.u8(..3)).map(|_| self.update(scope)).collect(),
        }
    }

    fn update(&mut self, scope: &Scope) -> Update {
        let variable = self.pick(&scope.variables);
        match (self.rng.u8(..12), scope.identity) {
            (0..3, Some((holder, id))) => Update::Set(holder, Number::Const(id)),
            (3, _) => Update::Cycle(variable),
            (roll, _) if roll == 4 || scope.clocks.is_empty() => {
                Update::Set(variable, Number::Const(self.rng.i32(0..2)))
            }
            (5, _) => Update::SetClock(self.pick(&scope.clocks), GREATEST_RESET),
            (6 | 7, _) if self.copies => {
                Update::CopyClock(self.pick(&scope.clocks), self.pick(&scope.clocks))
            }
            _ => Update::SetClock(self.pick(&scope.clocks), 0),
        }
    }

    fn data_test(&mut self, scope: &Scope) -> Formula {
        match scope.identity {
            Some((holder, id)) if self.one_in(2) => {
                Formula::Data(holder, self.pick(&[Eq, Ne]), Number::Const(id))
            }
            _ => Formula::Data(
                self.pick(&scope.variables),
                self.pick(&[Eq, Ne, Le]),
                Number::Const(self.rng.i32(0..2)),
            ),
        }
    }

    fn clock_test(&mut self, scope: &Scope, comparisons: &[Comparison]) -> Formula {
        let allowed: Vec<_> =
            comparisons.iter().copied().filter(|c| !self.closed || matches!(c, Le | Eq | Ge)).collect();
        let minus = (self.diagonals && self.one_in(2)).then(|| self.pick(&scope.clocks));
        // The engine refuses a difference whose bound has too wide a range.
        let may_vary = minus.is_none() || self.toy.scale == 1;
        let bound = match self.pick(&scope.variables) {
            Name { block, index: None } if self.one_in(6) && may_vary => Number::Var(block),
            _ => Number::Const(self.rng.i32(if minus.is_some() { -2 } else { 0 }..=GREATEST)),
        };
        Formula::Clock(self.pick(&scope.clocks), minus, self.pick(&allowed), bound)
    }

    /// A state formula. Among copies it mostly treats them all alike.
    pub fn formula(&mut self) -> Formula {
        let everything =
            Scope { clocks: self.clocks.clone(), variables: self.variables.clone(), ..Scope::default() };
        if self.replicas == 0 || self.one_in(4) {
            return self.nested(2, &everything, &(0..self.toy.automata.len()).collect::<Vec<_>>());
        }
        let seed = self.rng.u64(..);
        let about = |process: usize| {
            self.rng = Rng::with_seed(seed);
            let scope = Scope {
                clocks: vec![self.clocks[process]],
                variables: vec![self.variables[1]],
                ..Scope::default()
            };
            self.nested(1, &scope, &[process])
        };
        let parts: Vec<_> = (0..everything.clocks.len()).map(about).collect();
        let pairs = (0..parts.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
        match self.rng.u8(..3) {
            0 => Formula::All(parts),
            1 => Formula::Any(parts),
            _ => Formula::Any(
                pairs.map(|pair| Formula::All(pair.map(|part| parts[part].clone()).to_vec())).collect(),
            ),
        }
    }

    fn nested(&mut self, depth: u8, scope: &Scope, processes: &[usize]) -> Formula {
        let process = self.pick(processes);
        let at = Formula::At(process, self.rng.usize(..self.toy.automata[process].locations.len()));
        match self.rng.u8(..if depth == 0 { 10 } else { 22 }) {
            0..4 => at,
            4 => at.negated(),
            5 => self.data_test(scope),
            6 if !self.closed => {
                if self.one_in(3) {
                    Formula::Deadlock.negated()
                } else {
                    Formula::Deadlock
                }
            }
            6..10 => self.clock_test(scope, &[Lt, Le, Eq, Ge, Gt, Ne]),
            10..18 => Formula::All((0..2).map(|_| self.nested(depth - 1, scope, processes)).collect()),
            _ => Formula::Any((0..2).map(|_| self.nested(depth - 1, scope, processes)).collect()),
        }
    }

    /// Changes one arrow of one process. Among copies that breaks the symmetry, by as little as can be.
    pub fn mutate(&mut self) {
        let process = self.rng.usize(..self.toy.automata.len());
        let automaton = &mut self.toy.automata[process];
        let index = self.rng.usize(..automaton.arrows.len());
        let arrow = &mut automaton.arrows[index];
        match (self.rng.u8(..4), &mut arrow.guard) {
            (0 | 1, Formula::All(tests)) => match tests.first_mut() {
                Some(Formula::Clock(.., Number::Const(bound))) => *bound = (*bound + 1) % (GREATEST + 1),
                _ => arrow.updates.clear(),
            },
            (2, _) if !arrow.updates.is_empty() => _ = arrow.updates.pop(),
            (3, _) => arrow.guard = Formula::TRUE,
            _ => arrow.target = self.rng.usize(..automaton.locations.len()),
        }
    }
}
