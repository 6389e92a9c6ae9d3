//! Networks of timed automata as plain data: templates are instantiated and names resolved.

mod condition;
mod expr;
mod types;
mod uses;

pub use condition::{ClockTest, Comparison, Condition, Objective, Quantity, Query};
pub use expr::{BinaryOp, Expr, Operand, Place, Root, Selector, Statement, UnaryOp};
pub use types::{ChannelKind, Type};
pub use uses::Uses;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The id of the item at `index` in its list.
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The item's position in its list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A position in [`Network::variables`].
    VariableId,
    /// A position in [`Network::functions`].
    FunctionId,
    /// A position in [`Network::processes`].
    ProcessId,
    /// A position in [`Process::locations`].
    LocationId,
    /// A position in [`Network::events`].
    EventId,
}

/// Processes that share variables, clocks and channels.
///
/// Whoever builds a network answers for its ids and types: the engine may panic on an id that points
/// nowhere or on a field of something that is no record.
#[derive(Clone, Debug, Default)]
pub struct Network {
    /// Data, clocks and channels, and the parameters and locals of functions.
    pub variables: Vec<Variable>,
    /// A function calls only functions before it, so there is no recursion.
    pub functions: Vec<Function>,
    /// The receivers of a broadcast update in this order.
    pub processes: Vec<Process>,
    /// The names of the events in [`Action::Event`].
    pub events: Vec<String>,
    /// Synchronisation vectors. An event that no vector lists for a process is internal to it.
    pub vectors: Vec<Vec<Participant>>,
    /// Channels, or whole arrays of them, with their priority. Everything else has priority 0.
    pub channel_priorities: Vec<(Place, i32)>,
}

impl Network {
    /// Adds a variable.
    pub fn declare(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId::new(self.variables.len() - 1)
    }

    /// The variable with this id.
    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.index()]
    }

    /// The process with this id.
    pub fn process(&self, id: ProcessId) -> &Process {
        &self.processes[id.index()]
    }

    /// The edge with this id.
    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.process(id.process).edges[id.index]
    }

    /// A variable's name, after that of its process if it has one.
    pub fn qualified_name(&self, id: VariableId) -> String {
        let variable = self.variable(id);
        match variable.owner.and_then(|owner| self.processes.get(owner.index())) {
            Some(process) => format!("{}.{}", process.name, variable.name),
            None => variable.name.clone(),
        }
    }

    /// An edge as `Process: source -> target`.
    pub fn describe(&self, id: EdgeId) -> String {
        let (process, edge) = (self.process(id.process), self.edge(id));
        let name = |location: LocationId| &process.locations[location.index()].name;
        format!("{}: {} -> {}", process.name, name(edge.source), name(edge.target))
    }

    /// The type of what is stored at `place`.
    ///
    /// # Panics
    ///
    /// If `place` is none of this network.
    pub fn type_of(&self, place: &Place) -> &Type {
        let root = match &place.root {
            Root::Variable(id) => &self.variable(*id).ty,
            Root::Result(function, _) => &self.variable(self.result_of(*function)).ty,
            Root::Either(either) => self.type_of(&either.1),
        };
        place.path.iter().fold(root, Type::select)
    }

    pub(crate) fn result_of(&self, function: FunctionId) -> VariableId {
        self.functions[function.index()].result.expect("only a function with a result is a place")
    }
}

/// A named piece of storage.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name within its owner.
    pub name: String,
    /// The process that declares it, or none if it is global.
    pub owner: Option<ProcessId>,
    /// Its type.
    pub ty: Type,
    /// How long its value lasts.
    pub storage: Storage,
    /// A value in range for each scalar in it, in order. Those left out start as near to 0 as they can.
    pub initial: Vec<i32>,
}

impl Variable {
    /// A global variable that is part of the state and starts at its default value.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), owner: None, ty, storage: Storage::State, initial: Vec::new() }
    }

    /// The value at the start of each scalar in it.
    pub fn initial_values(&self) -> Vec<i32> {
        let mut values = Vec::new();
        self.ty.for_each_scalar(&mut |scalar| {
            let (min, max) = scalar.range();
            values.push(self.initial.get(values.len()).copied().unwrap_or(0.clamp(min, max)));
        });
        values
    }
}

/// How long a variable's value lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// It is part of the state.
    State,
    /// It is carried along with the state, but does not tell two states apart.
    Meta,
    /// It never changes.
    Constant,
    /// It lasts for one call or one update.
    Local,
    /// It is a parameter that stands for the caller's variable.
    Reference,
}

/// A function over the variables.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name within its owner.
    pub name: String,
    /// The process that declares it, or none if it is global.
    pub owner: Option<ProcessId>,
    /// Variables with [`Storage::Local`] or [`Storage::Reference`].
    pub parameters: Vec<VariableId>,
    /// The local that [`Statement::Return`] stores into.
    pub result: Option<VariableId>,
    /// What it does.
    pub body: Vec<Statement>,
}

/// One timed automaton.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Its name.
    pub name: String,
    /// Its locations.
    pub locations: Vec<Location>,
    /// The locations that it may start in.
    pub initial: Vec<LocationId>,
    /// Its edges.
    pub edges: Vec<Edge>,
    /// Among transitions of one channel priority, those of higher processes block the others.
    pub priority: i32,
}

/// A control state of a process.
#[derive(Clone, Debug)]
pub struct Location {
    /// Its name.
    pub name: String,
    /// Whether time may pass here.
    pub urgency: Urgency,
    /// What must hold while the process is here. In each state it must be convex in the clocks.
    pub invariant: Condition,
    /// Clocks that advance at another rate than 1 here.
    pub rates: Vec<(Place, Expr)>,
    /// Names that queries may use for it.
    pub labels: Vec<String>,
}

impl Location {
    /// A location in which a process may stay forever.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            urgency: Urgency::Normal,
            invariant: Condition::TRUE,
            rates: Vec::new(),
            labels: Vec::new(),
        }
    }
}

/// Whether time may pass in a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// It may.
    Normal,
    /// It may not.
    Urgent,
    /// It may not, and the next transition must leave some committed location.
    Committed,
}

/// An edge of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeId {
    /// The process.
    pub process: ProcessId,
    /// The position in [`Process::edges`].
    pub index: usize,
}

/// A guarded step from one location to another.
#[derive(Clone, Debug)]
pub struct Edge {
    /// Where it starts.
    pub source: LocationId,
    /// Where it ends.
    pub target: LocationId,
    /// When it may be taken.
    pub guard: Condition,
    /// With whom it is taken.
    pub action: Action,
    /// What it changes.
    pub update: Vec<Statement>,
}

impl Edge {
    /// An internal edge that is always enabled and changes nothing.
    pub fn new(source: LocationId, target: LocationId) -> Self {
        Self { source, target, guard: Condition::TRUE, action: Action::Internal, update: Vec::new() }
    }
}

/// How an edge synchronises.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// It is taken alone.
    Internal,
    /// It sends on a channel.
    Send(Place),
    /// It receives on a channel.
    Receive(Place),
    /// It is taken as [`Network::vectors`] say.
    Event(EventId),
}

/// One process's part in a synchronisation vector. Updates run in the vector's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Participant {
    /// The process.
    pub process: ProcessId,
    /// The event on its edge.
    pub event: EventId,
    /// A weak participant joins whenever it can, but nobody waits for it.
    pub weak: bool,
}
