//! Small networks in a form of their own, which the oracles run without any of the engine's code.

use flowproof_timed::model::{self, *};

/// A variable, a clock or a channel: a block by itself, or an element of one.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub block: usize,
    pub index: Option<Number>,
}

impl Name {
    pub fn plain(block: usize) -> Self {
        Self { block, index: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Const(i32),
    /// The value of a plain variable.
    Var(usize),
}

#[derive(Clone, Debug)]
pub enum Formula {
    At(usize, usize),
    Data(Name, Comparison, Number),
    /// A clock, maybe minus another.
    Clock(Name, Option<Name>, Comparison, Number),
    Deadlock,
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub const TRUE: Self = Self::All(Vec::new());

    /// The same with the first location of the first process in place of each test of clocks.
    pub fn untimed(self) -> Self {
        match self {
            Self::Clock(..) | Self::Deadlock => Self::At(0, 0),
            Self::Not(inner) => inner.untimed().negated(),
            Self::All(parts) => Self::All(parts.into_iter().map(Self::untimed).collect()),
            Self::Any(parts) => Self::Any(parts.into_iter().map(Self::untimed).collect()),
            data => data,
        }
    }

    pub fn negated(&self) -> Self {
        Self::Not(Box::new(self.clone()))
    }
}

#[derive(Clone, Debug)]
pub enum Update {
    Set(Name, Number),
    /// Adds 1, and wraps around to 0.
    Cycle(Name),
    SetClock(Name, i32),
    CopyClock(Name, Name),
}

#[derive(Clone, Copy, Debug)]
pub enum Label {
    Internal,
    Send(Name),
    Receive(Name),
    Event(usize),
}

#[derive(Clone, Debug)]
pub struct Arrow {
    pub source: usize,
    pub target: usize,
    pub guard: Formula,
    pub label: Label,
    pub updates: Vec<Update>,
}

#[derive(Clone, Debug)]
pub struct Automaton {
    pub locations: Vec<(Urgency, Formula)>,
    pub initial: Vec<usize>,
    pub arrows: Vec<Arrow>,
    pub priority: i32,
}

/// A scalar, or an array if it has a length. It starts at 0.
#[derive(Clone, Debug)]
pub struct Block {
    pub ty: Type,
    pub length: Option<usize>,
    /// Of channels.
    pub priority: i32,
}

#[derive(Clone, Debug, Default)]
pub struct Toy {
    pub blocks: Vec<Block>,
    pub automata: Vec<Automaton>,
    /// Processes with their events, and whether they are weak.
    pub vectors: Vec<Vec<(usize, usize, bool)>>,
    /// The engine gets every time multiplied by this.
    pub scale: i64,
}

impl Toy {
    pub fn declare(&mut self, ty: Type, length: Option<usize>) -> usize {
        self.blocks.push(Block { ty, length, priority: 0 });
        self.blocks.len() - 1
    }

    pub fn network(&self) -> Network {
        let mut network =
            Network { events: (0..8).map(|event| format!("e{event}")).collect(), ..Network::default() };
        for (number, block) in self.blocks.iter().enumerate() {
            let ty = block.length.map_or(block.ty.clone(), |length| Type::array(block.ty.clone(), length));
            let id = network.declare(Variable::new(format!("b{number}"), ty));
            network.channel_priorities.extend((block.priority != 0).then(|| (id.into(), block.priority)));
        }
        for (number, automaton) in self.automata.iter().enumerate() {
            let location = |(number, (urgency, invariant)): (usize, &(Urgency, Formula))| Location {
                urgency: *urgency,
                invariant: self.condition(invariant),
                ..Location::new(format!("l{number}"))
            };
            network.processes.push(Process {
                name: format!("P{number}"),
                locations: automaton.locations.iter().enumerate().map(location).collect(),
                initial: automaton.initial.iter().map(|&at| LocationId::new(at)).collect(),
                edges: automaton.arrows.iter().map(|arrow| self.edge(arrow)).collect(),
                priority: automaton.priority,
            });
        }
        let participant = |&(process, event, weak): &_| Participant {
            process: ProcessId::new(process),
            event: EventId::new(event),
            weak,
        };
        network.vectors =
            self.vectors.iter().map(|vector| vector.iter().map(participant).collect()).collect();
        network
    }

    fn edge(&self, arrow: &Arrow) -> Edge {
        let statement = |update: &Update| match *update {
            Update::Set(name, value) => Statement::assign(place(name), expr(value)),
            Update::Cycle(name) => {
                let next = Expr::binary(BinaryOp::Add, Expr::Read(place(name)), Expr::Const(1));
                let values = Expr::Const(i64::from(self.blocks[name.block].ty.range().1) + 1);
                Statement::assign(place(name), Expr::binary(BinaryOp::Rem, next, values))
            }
            Update::SetClock(name, value) => {
                Statement::set_clock(place(name), self.time(Number::Const(value)))
            }
            Update::CopyClock(name, from) => Statement::Do(Expr::SetClock(
                place(name),
                Some(Box::new(place(from))),
                Box::new(Expr::Const(0)),
            )),
        };
        Edge {
            source: LocationId::new(arrow.source),
            target: LocationId::new(arrow.target),
            guard: self.condition(&arrow.guard),
            action: match arrow.label {
                Label::Internal => Action::Internal,
                Label::Send(channel) => Action::Send(place(channel)),
                Label::Receive(channel) => Action::Receive(place(channel)),
                Label::Event(event) => Action::Event(EventId::new(event)),
            },
            update: arrow.updates.iter().map(statement).collect(),
        }
    }

    fn time(&self, number: Number) -> Expr {
        Expr::binary(BinaryOp::Mul, expr(number), Expr::Const(self.scale))
    }

    pub fn condition(&self, formula: &Formula) -> Condition {
        match *formula {
            Formula::At(process, at) => {
                Condition::Data(Expr::At(ProcessId::new(process), LocationId::new(at)))
            }
            Formula::Data(name, comparison, value) => {
                Condition::Data(Expr::compare(Expr::Read(place(name)), comparison, expr(value)))
            }
            Formula::Clock(clock, minus, comparison, bound) => Condition::Clock(Box::new(ClockTest {
                clock: place(clock),
                minus: minus.map(place),
                comparison,
                bound: self.time(bound),
            })),
            Formula::Deadlock => Condition::Deadlock(true),
            Formula::Not(ref inner) => self.condition(inner).negated(),
            Formula::All(ref parts) => Condition::all(parts.iter().map(|part| self.condition(part))),
            Formula::Any(ref parts) => Condition::any(parts.iter().map(|part| self.condition(part))),
        }
    }
}

pub fn place(name: Name) -> Place {
    let path = name.index.map(|index| Selector::Index(expr(index))).into_iter().collect();
    model::Place { root: Root::Variable(VariableId::new(name.block)), path }
}

fn expr(number: Number) -> Expr {
    match number {
        Number::Const(value) => Expr::Const(value.into()),
        Number::Var(block) => Expr::Read(VariableId::new(block).into()),
    }
}
