//! A choreography with every name resolved and every performed choreography inlined.

use std::collections::BTreeMap;
use std::rc::Rc;

use flowproof_index::{Id, IdVec, id_type};
use flowproof_model::{Element, ElementId, Schedule, TaskId};

use super::term::Term;

id_type!(pub ParticipantId);
id_type!(pub RoleId);
id_type!(pub VariableId);
id_type!(pub WriteId);
id_type!(pub ConditionId);
id_type!(pub TimerId);

#[derive(Default)]
pub struct Choreography {
    /// The first is the root choreography, and the second [`Self::bookkeeping`].
    pub elements: IdVec<ElementId, Element>,
    pub nouns: Vec<&'static str>,
    pub participants: IdVec<ParticipantId, ElementId>,
    pub roles: IdVec<RoleId, Role>,
    pub variables: IdVec<VariableId, Variable>,
    pub writes: IdVec<WriteId, Write>,
    pub conditions: IdVec<ConditionId, Condition>,
    pub tasks: IdVec<TaskId, Task>,
    pub timers: IdVec<TimerId, Timer>,
    /// Who performs the receipts, copies and records.
    pub members: Vec<(ElementId, RoleId)>,
    pub body: Activity,
    pub assumptions: Vec<String>,
}

pub struct Role {
    pub element: ElementId,
    pub participant: ParticipantId,
}

/// A variable of one performance of a choreography. Each participant has its own copy.
#[derive(Default)]
pub struct Variable {
    pub name: String,
    /// `None` for the bookkeeping of exceptions, finalizers and timers.
    pub element: Option<ElementId>,
    pub is_boolean: bool,
    /// Whether its value is hidden from the choreography.
    pub is_silent: bool,
    pub is_channel: bool,
}

/// A part of one participant's copy of a variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub variable: VariableId,
    /// `None` for bookkeeping and, in the target of a write, for every copy.
    pub at: Option<ParticipantId>,
    pub part: Part,
}

/// The second and third arguments of `getVariable`. Both are empty for the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Part {
    pub name: Rc<str>,
    pub path: Rc<str>,
}

impl Slot {
    pub fn global(variable: VariableId) -> Self {
        Self { variable, at: None, part: Part::default() }
    }

    /// Whether a write to it may change `other`.
    pub fn changes(&self, other: &Self) -> bool {
        self.variable == other.variable
            && (self.at.is_none() || self.at == other.at)
            && self.part.overlaps(&other.part)
    }
}

impl Part {
    pub fn is_whole(&self) -> bool {
        self.name.is_empty() && self.path.is_empty()
    }

    /// Whether a write to one may change the other.
    fn overlaps(&self, other: &Self) -> bool {
        if self.name != other.name {
            return self.name.is_empty() || other.name.is_empty();
        }
        let (a, b) = (&*self.path, &*other.path);
        let is_plain = |path: &str| {
            !path.contains("//") && path.chars().all(|c| c.is_alphanumeric() || "/@_-".contains(c))
        };
        let diverge = a.split('/').zip(b.split('/')).any(|(a, b)| a != b && !a.is_empty() && !b.is_empty());
        !(is_plain(a) && is_plain(b) && a.starts_with('/') == b.starts_with('/') && diverge)
    }
}

/// The copies that a mention of a variable may mean: several if it names no role.
pub type Reference = Vec<Slot>;

pub struct Write {
    pub target: Slot,
    pub source: Term<Reference>,
    /// The step that reads the source and the one that stores it. `None` for bookkeeping.
    pub by: Option<(ElementId, ElementId)>,
}

pub struct Condition {
    pub term: Term<Reference>,
    /// The role that it names, else the first to act on it.
    pub role: RoleId,
    /// Whether it is awaited, and not just tested.
    pub awaited: bool,
    pub timers: Timers,
}

/// How an awaited condition depends on time.
pub enum Timers {
    /// It is nothing but this timer.
    Only(TimerId),
    /// Each timer raises a flag that the term reads.
    Flags(Vec<Flag>),
}

pub struct Flag {
    pub timer: TimerId,
    pub raise: WriteId,
    pub lower: WriteId,
}

pub struct Timer {
    pub element: ElementId,
    pub role: Option<RoleId>,
    pub schedule: Option<Schedule>,
}

/// What takes time: a message or a silent action.
pub struct Task {
    pub element: ElementId,
    pub role: RoleId,
    pub message: Option<Message>,
    pub effect: Effect,
    /// Handlers and finalizers are there just in case.
    pub must_be_possible: bool,
}

pub struct Message {
    pub receiver: RoleId,
    pub arrow: ElementId,
    pub receipt: ElementId,
    /// The relationship or channel variable that carries it.
    pub carrier: String,
}

/// What happens in one indivisible step.
#[derive(Default)]
pub struct Effect {
    pub writes: Vec<WriteId>,
    /// The receipt, and the copies and records that come after the step's own element.
    pub sequels: Vec<ElementId>,
    pub raises: bool,
}

pub enum Activity {
    Sequence(Vec<Activity>),
    Parallel(ElementId, Vec<Activity>),
    Choice(Box<Choice>),
    Unit(Box<Unit>),
    Task(TaskId),
    Assign(ElementId, RoleId, Effect),
    /// An interaction with a time-out, the role that it is directed to, and what happens on expiry.
    Limited(Box<Activity>, TimerId, RoleId, Effect),
    Scope(Box<Scope>),
    /// A `perform` that does not block.
    Spawn(ElementId, Box<Activity>),
}

impl Default for Activity {
    fn default() -> Self {
        Self::Sequence(Vec::new())
    }
}

pub struct Choice {
    pub element: ElementId,
    pub guarded: Vec<Unit>,
    /// Each other alternative, with its branch.
    pub free: Vec<(ElementId, Activity)>,
    /// The branch that is taken when nothing matches.
    pub skipped: ElementId,
}

impl Choice {
    pub fn alternatives(&self) -> impl Iterator<Item = &Activity> {
        self.guarded.iter().map(|unit| &unit.body).chain(self.free.iter().map(|(_, part)| part))
    }
}

pub struct Unit {
    pub element: ElementId,
    pub guard: Option<ConditionId>,
    /// The condition, and the gateway that tests it.
    pub repeat: Option<(ConditionId, ElementId)>,
    pub blocks: bool,
    /// The branch that is taken when the guard is false.
    pub skipped: ElementId,
    /// Bookkeeping that is one step with the guard's test.
    pub on_match: Vec<WriteId>,
    pub body: Activity,
}

/// One performance of a choreography.
pub struct Scope {
    pub element: ElementId,
    pub body: Activity,
    /// The condition that ends it early, and the event that it holds.
    pub complete: Option<(ConditionId, ElementId)>,
    /// The gateway that picks a work unit of the exception block, and those units.
    pub handlers: Option<(ElementId, Vec<Unit>)>,
    /// Whether it must wait for performs that did not block.
    pub spawns: bool,
    pub on_entry: Vec<WriteId>,
    pub on_success: Vec<WriteId>,
    pub on_failure: Vec<WriteId>,
    /// Hands the type of an exception that no handler matches to the next scope with handlers.
    pub on_escape: Vec<WriteId>,
}

impl Choreography {
    pub fn participant_of(&self, role: RoleId) -> ParticipantId {
        self.roles[role].participant
    }

    /// Stands for the variables that the file does not declare: those of exceptions, finalizers and timers.
    pub fn bookkeeping(&self) -> ElementId {
        ElementId::from_index(1)
    }

    pub fn label(&self, element: ElementId) -> &str {
        self.elements[element].label()
    }

    /// For each task, the first that was inlined from the same text.
    pub fn originals(&self) -> IdVec<TaskId, TaskId> {
        let mut first = BTreeMap::new();
        let original =
            |(id, task): (TaskId, &Task)| *first.entry(self.elements[task.element].position).or_insert(id);
        self.tasks.entries().map(original).collect()
    }

    /// Adds an element, which sentences call `noun`.
    pub fn add(&mut self, element: Element, noun: &'static str) -> ElementId {
        self.nouns.push(noun);
        self.elements.push(element)
    }
}
