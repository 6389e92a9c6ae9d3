//! From the graph to the net.
//!
//! A token waits on a place before its node, and a task is the transition that completes it. Each pass through
//! a container is a [`level::Level`], built on demand from where its tokens can get, so that calls are inlined
//! and what nothing reaches has no transitions.

mod activity;
mod branches;
mod catching;
mod compensation;
mod event_subprocess;
mod join;
mod level;
mod process;
mod split;
mod throwing;

use std::cell::Cell;

use flowproof_index::IdVec;
use flowproof_model::{Crowd, Diagnostic, ElementId, Role};
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::HashMap;

use super::calls::Root;
use super::graph::{Graph, NodeId};
use super::triggers::{ChannelId, Trigger, Triggers};
use crate::ReadError;
use crate::scope::{
    Builder, Built, Handlers, RegionId, Scope, SignalId, Step, bound_assumption, copies_among,
};

/// The most nodes and places that the searches through the graph may visit, all together.
const MAX_VISITS: usize = 100_000_000;

type Result<T> = std::result::Result<T, ReadError>;

pub(super) struct Translation {
    pub built: Built,
    /// For [`flowproof_model::Diagram::branches`].
    pub branches: Vec<(TransitionId, ElementId)>,
    pub assumptions: Vec<String>,
}

/// Translates the processes `roots`, which run side by side.
pub(super) fn net(graph: &Graph, roots: &[Root], room: &[Crowd]) -> Result<Translation> {
    let triggers = Triggers::new(graph);
    let mut net = Builder::with_room(room);
    let world = net.world();
    let buffers = triggers.channels.iter().map(|it| net.place(world, it.element, Role::Buffer)).collect();
    let mut translator = Translator {
        graph,
        triggers,
        net,
        buffers,
        signals: HashMap::new(),
        handlers: Handlers::default(),
        compensable: compensation::compensable(graph),
        assumptions: Vec::new(),
        visits: Cell::new(0),
    };
    translator.processes(roots)?;
    if translator.net.steps().is_empty() && graph.tasks.is_empty() {
        let error = Diagnostic::new("the model is empty: it has no task, and nothing starts it");
        return Err(Diagnostic { position: graph.elements.first().map(|it| it.position), ..error }.into());
    }
    let branches = translator.net.branches();
    Ok(Translation { built: translator.net.finish()?, branches, assumptions: translator.assumptions })
}

struct Translator<'g> {
    graph: &'g Graph,
    triggers: Triggers<'g>,
    net: Builder,
    buffers: IdVec<ChannelId, PlaceId>,
    signals: HashMap<&'g str, SignalId>,
    handlers: Handlers,
    /// Whether anything may have to know that the activity has completed.
    compensable: IdVec<NodeId, bool>,
    assumptions: Vec<String>,
    visits: Cell<usize>,
}

/// What a part of the net inherits from those around it.
#[derive(Clone, Copy)]
struct Context {
    /// The instance of the outermost process.
    process: RegionId,
    /// All instances of the nearest multi-instance activity.
    instances: Option<RegionId>,
    /// Where completed activities are remembered. Interruptions leave it alone.
    ledger: RegionId,
    /// How many copies of it the instances around it make.
    copies: usize,
    depth: usize,
}

impl Context {
    /// The context of one of `count` instances.
    fn among(self, count: usize) -> Self {
        Self { copies: copies_among(self.copies, count), ..self }
    }
}

impl<'g> Translator<'g> {
    /// A place in `region` on which a token waits at `node`.
    fn place(&mut self, region: RegionId, node: NodeId) -> PlaceId {
        self.place_with(region, node, Role::Control)
    }

    fn place_with(&mut self, region: RegionId, node: NodeId, role: Role) -> PlaceId {
        self.net.place(region, self.graph.nodes[node].element, role)
    }

    /// The part of a step that makes it an occurrence of `node`.
    fn occurrence(&self, node: NodeId) -> Step {
        let node = &self.graph.nodes[node];
        Step { task: node.task, ..Step::default() }.showing(node.element)
    }

    /// The part of a step that sends the messages of `node`.
    fn sending(&self, node: NodeId) -> Step {
        self.triggers
            .outbox(node)
            .iter()
            .fold(Step::default(), |step, &channel| step.give(self.buffers[channel]))
    }

    /// The part of a step that takes the messages of `trigger`, if it has any.
    fn receiving(&self, trigger: &Trigger<'_>) -> Step {
        let Trigger::Messages(channels) = trigger else { return Step::default() };
        channels.iter().fold(Step::default(), |step, &channel| step.take(self.buffers[channel]))
    }

    /// The alternative ways for a node that catches nothing but messages to get one.
    fn receipts(&self, node: NodeId) -> Result<Vec<Step>> {
        Ok(self.triggers.of(node)?.iter().map(|trigger| self.receiving(trigger)).collect())
    }

    fn signal(&mut self, name: &'g str, user: NodeId) -> SignalId {
        *self.signals.entry(name).or_insert_with(|| self.net.signal(self.graph.nodes[user].element))
    }

    /// Scopes in `region` for the instances of `node` that may run at once, of which there are at most `wanted`.
    fn slots(&mut self, region: RegionId, node: NodeId, wanted: Option<u32>, context: Context) -> Vec<Scope> {
        let (slots, is_bound) =
            self.net.slots(region, self.graph.nodes[node].element, wanted, context.copies);
        if is_bound {
            self.assume_bound(&self.graph.describe(node), slots.len());
        }
        slots
    }

    fn assume_bound(&mut self, what: &str, count: usize) {
        self.assumptions.push(bound_assumption(what, count));
    }

    fn assume(&mut self, node: NodeId, what: &str) {
        self.assumptions.push(format!("The {} {what}.", self.graph.describe(node)));
    }

    fn count_visits(&self, visits: usize) {
        self.visits.set(self.visits.get() + visits);
    }

    fn check_limits(&self) -> Result<()> {
        if self.visits.get() > MAX_VISITS {
            let message =
                format!("the model's gateways are too entangled: over {MAX_VISITS} steps to trace them");
            return Err(ReadError::Unsupported(Diagnostic::new(message)));
        }
        self.net.check_size()
    }
}
