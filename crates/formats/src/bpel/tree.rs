//! A process as a tree of activities, with links across it.

use std::ops::Range;

use flowproof_index::{Id, IdVec};
use flowproof_model::{Diagram, Element, ElementId, Party, PartyId, Task, TaskId};

use super::fault::{Catch, Fault, Raised};
pub(super) use super::ids::{ActivityId, LinkId};
use super::join::Condition;

#[derive(Default)]
pub(super) struct Tree {
    /// The first is the process.
    pub activities: IdVec<ActivityId, Activity>,
    pub links: IdVec<LinkId, ControlLink>,
    pub elements: IdVec<ElementId, Element>,
    pub tasks: IdVec<TaskId, Task>,
    pub parties: IdVec<PartyId, Party>,
    pub diagram: Diagram,
    pub assumptions: Vec<String>,
}

pub(super) struct Activity {
    pub element: ElementId,
    pub task: Option<TaskId>,
    pub kind: Kind,
    pub parent: Option<ActivityId>,
    /// The indices of itself and all that is inside it.
    pub span: Range<usize>,
    /// The fault that it may end in without being told to, and what a witness shows for that.
    pub failure: Option<(Raised, ElementId)>,
    /// Whether steps of their own begin and end it, so that a policy can name it as it would a subprocess.
    pub is_framed: bool,
    /// The branch of a decision that it is.
    pub branch: Option<ElementId>,
    /// Whether it is one of the messages that create the case.
    pub starts: bool,
    pub join: Option<Join>,
    /// The links whose source it is.
    pub outgoing: Vec<LinkId>,
    /// The links from outside to it or into it.
    pub entering: Vec<LinkId>,
    /// The links from it or from inside it to the outside.
    pub leaving: Vec<LinkId>,
}

/// What the target of links waits for.
pub(super) struct Join {
    pub incoming: Vec<LinkId>,
    pub condition: Condition,
    /// Whether a false condition skips the activity. If not, it is the fault `joinFailure`.
    pub suppresses: bool,
}

pub(super) enum Kind {
    /// One step that leads on.
    Basic,
    Throw(Fault),
    Rethrow,
    Exit,
    /// Undoes the given scope, or all scopes, inside the one whose handler it is in.
    Compensate(Option<ActivityId>),
    /// If it is empty it does nothing, without a step.
    Sequence(Vec<ActivityId>),
    Flow {
        branches: Vec<ActivityId>,
        links: Vec<LinkId>,
    },
    If(Vec<ActivityId>),
    Pick(Vec<(Trigger, ActivityId)>),
    Loop(Loop),
    /// A scope with something to do. The others are read as sequences.
    Scope(Box<Scope>),
}

/// A message or an alarm.
#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub element: ElementId,
    pub task: TaskId,
    pub is_alarm: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub body: ActivityId,
    pub style: LoopStyle,
    /// The number of rounds, if the file gives it.
    pub count: Option<u32>,
    /// Whether a completion condition may end it before that.
    pub ends_early: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoopStyle {
    TestsFirst,
    TestsLast,
    Parallel,
}

/// A scope, with the handlers that the standard supplies by default spelt out.
pub(super) struct Scope {
    pub body: ActivityId,
    pub catches: Vec<Catch>,
    pub events: Vec<EventHandler>,
    pub termination: Option<ActivityId>,
    pub compensation: Option<ActivityId>,
    pub is_isolated: bool,
    /// If it is isolated: the variables and partner links from outside that it uses, sorted.
    pub shares: Vec<ElementId>,
    pub exits_on_standard_fault: bool,
}

pub(super) struct EventHandler {
    /// What triggers it once.
    pub first: Option<Trigger>,
    /// What triggers it any number of times, after `first` if there is one.
    pub again: Option<Trigger>,
    pub body: ActivityId,
}

pub(super) struct ControlLink {
    pub element: ElementId,
    pub source: ActivityId,
    pub target: ActivityId,
    pub is_conditional: bool,
    pub can_be_false: bool,
    /// Whether its flow can end with its status unread.
    pub may_linger: bool,
    /// The outermost isolated scope that it leaves, until whose end its status is hidden.
    pub hidden_by: Option<ActivityId>,
}

impl Scope {
    /// Its fault and termination handlers, each once.
    pub fn recoveries(&self) -> impl Iterator<Item = ActivityId> + Clone {
        let catches = self.catches.iter().map(|catch| catch.body);
        let termination = self.termination.filter(|&it| catches.clone().all(|other| other != it));
        catches.chain(termination)
    }
}

impl Activity {
    pub fn contains(&self, other: ActivityId) -> bool {
        self.span.contains(&other.index())
    }

    pub fn scope(&self) -> Option<&Scope> {
        match &self.kind {
            Kind::Scope(scope) => Some(scope),
            _ => None,
        }
    }
}

impl Tree {
    /// `id` and the activities around it, innermost first.
    pub fn upwards(&self, id: ActivityId) -> impl Iterator<Item = ActivityId> + Clone {
        std::iter::successors(Some(id), |&id| self.activities[id].parent)
    }

    /// The activities directly inside `id`.
    pub fn children(&self, id: ActivityId) -> impl Iterator<Item = ActivityId> {
        std::iter::successors(self.inside(id, id.index() + 1), |&child| self.next_sibling(child))
    }

    pub fn next_sibling(&self, id: ActivityId) -> Option<ActivityId> {
        self.inside(self.activities[id].parent?, self.activities[id].span.end)
    }

    fn inside(&self, id: ActivityId, index: usize) -> Option<ActivityId> {
        (index < self.activities[id].span.end).then(|| ActivityId::from_index(index))
    }

    /// The scopes whose fault handlers guard `id`, innermost first.
    pub fn guards(&self, id: ActivityId) -> impl Iterator<Item = &Scope> {
        self.upwards(id).filter_map(|inner| {
            let scope = self.activities[self.activities[inner].parent?].scope()?;
            (scope.body == inner || scope.events.iter().any(|it| it.body == inner)).then_some(scope)
        })
    }

    /// Whether `id` is a fault, termination or compensation handler.
    pub fn is_handler(&self, id: ActivityId) -> bool {
        let scope = self.activities[id].parent.and_then(|parent| self.activities[parent].scope());
        scope.is_some_and(|it| it.body != id && it.events.iter().all(|event| event.body != id))
    }

    /// Whether `id` lies in a compensation handler, whose faults arise wherever it is called.
    pub fn is_called(&self, id: ActivityId) -> bool {
        self.upwards(id).any(|inner| {
            let scope = self.activities[inner].parent.and_then(|parent| self.activities[parent].scope());
            scope.is_some_and(|scope| scope.compensation == Some(inner))
        })
    }

    /// The scopes in handlers that get faults from elsewhere, through a `rethrow` or a `compensate` inside them.
    pub fn relaying_scopes(&self) -> Vec<ActivityId> {
        let relays = self
            .activities
            .entries()
            .filter(|(_, it)| matches!(it.kind, Kind::Rethrow | Kind::Compensate(_)));
        let around = relays.flat_map(|(id, _)| self.upwards(id).take_while(|&it| !self.is_handler(it)));
        let mut scopes: Vec<_> = around.filter(|&it| self.activities[it].scope().is_some()).collect();
        scopes.sort_unstable();
        scopes.dedup();
        scopes
    }

    pub fn label(&self, element: ElementId) -> &str {
        self.elements[element].label()
    }
}
