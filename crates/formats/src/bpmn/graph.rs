//! A model as a graph of flow nodes: what the reader makes of the XML, and what the translation works on.

use flowproof_index::{IdVec, id_type};
use flowproof_model::{Diagnostic, Diagram, Element, ElementId, Party, PartyId, Task, TaskId};
use smallvec::SmallVec;

use crate::scope::{Fault, FaultKind};

/// How deeply subprocesses and calls may nest.
pub(super) const MAX_NESTING: usize = 100;
/// The largest number of repetitions that is counted. A larger one is taken as any number.
pub(super) const MAX_COUNT: u32 = 100;

id_type!(pub(super) NodeId);
id_type!(pub(super) FlowId);
id_type!(pub(super) ContainerId);

/// The processes of one file, and those that they call in others.
#[derive(Default)]
pub(super) struct Graph {
    pub elements: IdVec<ElementId, Element>,
    /// A subprocess comes before the nodes in it.
    pub nodes: IdVec<NodeId, Node>,
    pub flows: IdVec<FlowId, Flow>,
    pub containers: IdVec<ContainerId, Container>,
    pub messages: Vec<MessageFlow>,
    pub tasks: IdVec<TaskId, Task>,
    pub parties: IdVec<PartyId, Party>,
    pub diagram: Diagram,
    pub assumptions: Vec<String>,
}

/// A process, a choreography or the inside of a subprocess.
pub(super) struct Container {
    pub element: ElementId,
    /// The process that it is part of; itself for a process.
    pub process: ContainerId,
    pub nodes: Vec<NodeId>,
    pub ad_hoc: Option<AdHoc>,
}

#[derive(Clone, Copy)]
pub(super) struct AdHoc {
    pub sequential: bool,
    pub cancels_remaining: bool,
}

/// An activity, event or gateway.
pub(super) struct Node {
    pub element: ElementId,
    pub container: ContainerId,
    pub kind: Kind,
    pub incoming: SmallVec<[FlowId; 2]>,
    pub outgoing: SmallVec<[FlowId; 2]>,
    /// What an event catches or throws; for a send or receive task, its message.
    pub definitions: Vec<Definition>,
    /// What an activity holds or calls. Without one it is a task.
    pub body: Option<ContainerId>,
    pub repeat: Option<Repeat>,
    /// The boundary events of an activity, but for compensation.
    pub boundaries: Vec<NodeId>,
    /// The activity that undoes this one.
    pub compensation: Option<NodeId>,
    /// For a boundary event or the start of an event subprocess: whether it cancels its scope.
    pub interrupts: bool,
    /// Whether an event needs all its triggers, or an event-based gateway all its events.
    pub needs_all: bool,
    /// Whether a receive task or event-based gateway starts its process.
    pub instantiates: bool,
    pub party: Option<PartyId>,
    pub task: Option<TaskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Activity,
    /// An activity that waits for its message before it sends any.
    Receive,
    /// An activity that only compensation starts.
    CompensationHandler,
    EventSubprocess,
    Start,
    Catch,
    Throw,
    Boundary,
    End,
    Exclusive,
    EventBased,
    Parallel,
    Inclusive,
    Complex,
}

impl Kind {
    pub fn is_activity(self) -> bool {
        matches!(self, Self::Activity | Self::Receive | Self::CompensationHandler)
    }

    pub fn is_gateway(self) -> bool {
        matches!(self, Self::Exclusive | Self::EventBased | Self::Parallel | Self::Inclusive | Self::Complex)
    }

    pub fn catches(self) -> bool {
        matches!(self, Self::Start | Self::Catch | Self::Boundary | Self::Receive)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Definition {
    /// With the message's name, if it is declared.
    Message(Option<String>),
    /// With the signal's name, if it is declared.
    Signal(Option<String>),
    /// With how often it fires once armed, if that is known.
    Timer(Option<u32>),
    Conditional,
    Link(String),
    Compensate {
        activity: Option<NodeId>,
        waits: bool,
    },
    Fault(Fault),
    Terminate(Termination),
}

/// How far a terminate end event reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Termination {
    Scope,
    /// Flowable's `terminateMultiInstance`.
    AllInstances,
    /// Flowable's `terminateAll`.
    Process,
}

/// A loop or a multi-instance marker.
#[derive(Clone, Copy, Debug)]
pub(super) struct Repeat {
    pub least: u32,
    pub most: Option<u32>,
    pub concurrent: bool,
    /// Whether an instance that completes may end the others.
    pub ends_early: bool,
}

/// A sequence flow, or the jump between two link events.
pub(super) struct Flow {
    pub element: ElementId,
    pub source: NodeId,
    pub target: NodeId,
    pub guard: Guard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Guard {
    Always,
    Condition,
    Default,
}

/// An event subprocess, with one of the events that start it.
#[derive(Clone, Copy)]
pub(super) struct EventSubprocess {
    pub node: NodeId,
    pub body: ContainerId,
    pub start: NodeId,
}

/// A message flow. An end that is `None` is a pool as a whole.
pub(super) struct MessageFlow {
    pub element: ElementId,
    pub source: Option<NodeId>,
    pub target: Option<NodeId>,
}

impl Node {
    /// Whether it is a gateway that waits for several flows.
    pub fn is_join(&self) -> bool {
        matches!(self.kind, Kind::Parallel | Kind::Inclusive | Kind::Complex) && self.incoming.len() > 1
    }

    pub fn has_compensate(&self) -> bool {
        self.definitions.iter().any(|it| matches!(it, Definition::Compensate { .. }))
    }
}

impl Graph {
    pub fn element(&self, node: NodeId) -> &Element {
        &self.elements[self.nodes[node].element]
    }

    /// `node` in a sentence.
    pub fn describe(&self, node: NodeId) -> String {
        describe(self.element(node))
    }

    /// A message about `node`.
    pub fn diagnostic(&self, node: NodeId, message: String) -> Diagnostic {
        let Element { position, file, .. } = self.element(node);
        match file {
            None => Diagnostic::at(*position, message),
            Some(file) => Diagnostic::new(format!("{file}:{}: {message}", position.line)),
        }
    }

    pub fn nodes_in(&self, container: ContainerId) -> impl Iterator<Item = (NodeId, &Node)> + Clone {
        self.containers[container].nodes.iter().map(|&id| (id, &self.nodes[id]))
    }

    pub fn starts(&self, container: ContainerId) -> impl Iterator<Item = NodeId> + Clone {
        self.nodes_in(container).filter(|(_, node)| node.kind == Kind::Start).map(|(id, _)| id)
    }

    /// The nodes with no incoming flow that a container without start events begins at, all at once.
    pub fn implicit_starts(&self, container: ContainerId) -> impl Iterator<Item = NodeId> + Clone {
        let begins = |node: &Node| {
            node.incoming.is_empty()
                && !matches!(node.kind, Kind::Boundary | Kind::EventSubprocess | Kind::CompensationHandler)
                && !(node.kind == Kind::Catch && matches!(node.definitions[..], [Definition::Link(_)]))
        };
        self.nodes_in(container).filter(move |(_, node)| begins(node)).map(|(id, _)| id)
    }

    /// The start events that entering `container` as an activity chooses from: the plain ones, if it has any.
    pub fn entrances(&self, container: ContainerId) -> Vec<NodeId> {
        let (plain, triggered): (Vec<_>, _) =
            self.starts(container).partition(|&start| self.nodes[start].definitions.is_empty());
        let is_called = self.containers[container].process == container;
        if is_called && !plain.is_empty() { plain } else { [plain, triggered].concat() }
    }

    /// The targets of the flows that leave `node`.
    pub fn targets(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.nodes[node].outgoing.iter().map(|&flow| self.flows[flow].target)
    }

    /// Where control can go from `node`, along flows and to its boundary events.
    pub fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.targets(node).chain(self.nodes[node].boundaries.iter().copied())
    }

    /// Whether a token at `node` ends its whole scope before any time passes: it is a terminate, error or
    /// cancel end event, or only merges before one. A second token there is cancelled, and so is no flaw.
    pub fn is_last_word(&self, mut node: NodeId) -> bool {
        const MAX_MERGES: usize = 16;
        for _ in 0..MAX_MERGES {
            let Node { kind: Kind::Exclusive, outgoing, .. } = &self.nodes[node] else { break };
            let [flow] = outgoing[..] else { break };
            node = self.flows[flow].target;
        }
        let stops = |definition: &Definition| match definition {
            Definition::Fault(fault) => fault.kind != FaultKind::Escalation,
            other => matches!(other, Definition::Terminate(_)),
        };
        self.nodes[node].kind == Kind::End && self.nodes[node].definitions.iter().any(stops)
    }

    /// The event subprocesses of `container`: each one with one of its start events.
    pub fn event_subprocesses(
        &self,
        container: ContainerId,
    ) -> impl Iterator<Item = EventSubprocess> + Clone {
        self.nodes_in(container)
            .filter(|(_, node)| node.kind == Kind::EventSubprocess)
            .filter_map(|(id, node)| Some((id, node.body?)))
            .flat_map(|(node, body)| {
                self.starts(body).map(move |start| EventSubprocess { node, body, start })
            })
    }
}

/// `element` in a sentence.
pub(super) fn describe(element: &Element) -> String {
    format!("{} \"{}\"", element.kind.noun(), element.label())
}
