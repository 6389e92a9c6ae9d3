//! What each node waits for and what it sends, and which processes can be started more than once.

use std::cell::OnceCell;

use flowproof_index::graph::{Components, reachable, reached};
use flowproof_index::{Id, IdVec, id_type};
use flowproof_model::ElementId;
use hashbrown::{HashMap, HashSet};

use super::graph::{ContainerId, Definition, Graph, Kind, NodeId};
use crate::ReadError;
use crate::scope::Fault;

id_type!(
    /// A way along which messages pass between nodes of the model.
    pub(super) ChannelId
);

/// One way in which a node can be triggered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Trigger<'g> {
    /// By something that the model does not show, at any time.
    Outside,
    /// By a message on each of these.
    Messages(Vec<ChannelId>),
    Signal(&'g str),
    Fault(&'g Fault),
}

pub(super) struct Channel {
    pub element: ElementId,
    senders: Vec<NodeId>,
}

pub(super) struct Triggers<'g> {
    graph: &'g Graph,
    pub channels: IdVec<ChannelId, Channel>,
    outboxes: HashMap<NodeId, Vec<ChannelId>>,
    /// `None` is a message flow from a pool as a whole.
    inboxes: HashMap<NodeId, Vec<Option<ChannelId>>>,
    throwers: HashMap<&'g str, Vec<NodeId>>,
    repeating: OnceCell<HashSet<NodeId>>,
}

impl<'g> Triggers<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let mut this = Self {
            graph,
            channels: IdVec::new(),
            outboxes: HashMap::new(),
            inboxes: HashMap::new(),
            throwers: HashMap::new(),
            repeating: OnceCell::new(),
        };
        let mut drawn = HashSet::new();
        for flow in &graph.messages {
            drawn.extend(flow.source.into_iter().chain(flow.target));
            if let Some(target) = flow.target {
                let channel = flow.source.map(|source| this.channel(flow.element, vec![source]));
                this.inboxes.entry(target).or_default().push(channel);
            }
        }
        let mut senders = HashMap::<_, Vec<_>>::new();
        let mut receivers = Vec::new();
        for (id, node) in graph.nodes.entries() {
            for definition in &node.definitions {
                match (definition, node.kind.catches()) {
                    (Definition::Signal(Some(name)), false) => {
                        this.throwers.entry(name).or_default().push(id)
                    }
                    (Definition::Message(Some(_)), _) if drawn.contains(&id) => {}
                    (Definition::Message(Some(name)), false) => senders.entry(name).or_default().push(id),
                    (Definition::Message(Some(name)), true) => receivers.push((name, id)),
                    _ => {}
                }
            }
        }
        // Where no flow is drawn, a message goes by its name to another process, as in an engine.
        let mut by_name = HashMap::new();
        for (name, receiver) in receivers {
            let Some(senders) = senders.get(name) else { continue };
            let process = this.process(receiver);
            let channel = *by_name.entry((name, process)).or_insert_with(|| {
                let others: Vec<_> =
                    senders.iter().copied().filter(|&it| this.process(it) != process).collect();
                Some(this.channel(graph.nodes[*others.first()?].element, others))
            });
            if channel.is_some() {
                this.inboxes.entry(receiver).or_default().push(channel);
            }
        }
        this
    }

    fn process(&self, node: NodeId) -> ContainerId {
        self.graph.containers[self.graph.nodes[node].container].process
    }

    fn channel(&mut self, element: ElementId, senders: Vec<NodeId>) -> ChannelId {
        let channel = ChannelId::from_index(self.channels.len());
        senders.iter().for_each(|&sender| self.outboxes.entry(sender).or_default().push(channel));
        self.channels.push(Channel { element, senders })
    }

    /// The channels on each of which `node` sends a message.
    pub fn outbox(&self, node: NodeId) -> &[ChannelId] {
        self.outboxes.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Whether a node of the model sends to `node`.
    pub fn has_sender(&self, node: NodeId) -> bool {
        self.inboxes.get(&node).is_some_and(|inbox| inbox.iter().any(Option::is_some))
    }

    /// The alternatives that trigger `node`. One that waits for nothing has `Outside` alone.
    pub fn of(&self, id: NodeId) -> Result<Vec<Trigger<'g>>, ReadError> {
        let (mut triggers, outside) = self.within_model(id);
        if self.needs_all(id) && !triggers.is_empty() {
            return self.all_of(id, triggers);
        }
        triggers.extend(outside.then_some(Trigger::Outside));
        Ok(triggers)
    }

    /// The triggers of an event that needs several, if it cannot take them in one step: a signal does not wait.
    pub fn one_by_one(&self, id: NodeId) -> Option<Vec<Trigger<'g>>> {
        let (triggers, _) = self.needs_all(id).then(|| self.within_model(id))?;
        triggers.iter().any(|trigger| matches!(trigger, Trigger::Signal(_))).then_some(triggers)
    }

    fn needs_all(&self, id: NodeId) -> bool {
        self.graph.nodes[id].needs_all && self.graph.nodes[id].definitions.len() > 1
    }

    /// The triggers of `id` that the model causes, and whether one comes from outside as well.
    fn within_model(&self, id: NodeId) -> (Vec<Trigger<'g>>, bool) {
        let node = &self.graph.nodes[id];
        let inbox = self.inboxes.get(&id).map_or(&[][..], Vec::as_slice);
        let mut triggers: Vec<_> = inbox
            .iter()
            .map(|it| it.map_or(Trigger::Outside, |channel| Trigger::Messages(vec![channel])))
            .collect();
        for definition in node.definitions.iter().filter(|_| node.kind.catches()) {
            triggers.push(match definition {
                Definition::Message(_) if !inbox.is_empty() => continue,
                Definition::Signal(Some(name)) if self.throwers.contains_key(name.as_str()) => {
                    Trigger::Signal(name)
                }
                Definition::Fault(fault) => Trigger::Fault(fault),
                _ => Trigger::Outside,
            });
        }
        let outside = triggers.is_empty() || triggers.contains(&Trigger::Outside);
        triggers.retain(|trigger| *trigger != Trigger::Outside);
        (triggers, outside)
    }

    /// One trigger that stands for all `triggers` together.
    fn all_of(&self, node: NodeId, triggers: Vec<Trigger<'g>>) -> Result<Vec<Trigger<'g>>, ReadError> {
        if triggers.len() == 1 {
            return Ok(triggers);
        }
        let mut all = Vec::new();
        for trigger in triggers {
            let Trigger::Messages(channels) = trigger else {
                let event = self.graph.describe(node);
                let message =
                    format!("{event} is `parallelMultiple` over a signal or error and another trigger");
                return Err(ReadError::Unsupported(self.graph.diagnostic(node, message)));
            };
            all.extend(channels);
        }
        Ok(vec![Trigger::Messages(all)])
    }

    /// The nodes whose occurrence causes `trigger`.
    fn causes(&self, trigger: &Trigger<'g>) -> Vec<NodeId> {
        match trigger {
            Trigger::Messages(channels) => self.channels[channels[0]].senders.clone(),
            Trigger::Signal(name) => self.throwers[name].clone(),
            Trigger::Outside | Trigger::Fault(_) => Vec::new(),
        }
    }

    /// Which of the processes, each given with what starts it, may be started more than once in one case.
    /// The answer errs towards yes, which only costs a larger net.
    pub fn restarted(&self, processes: &[(ContainerId, Vec<Trigger<'g>>)]) -> HashSet<ContainerId> {
        let graph = self.graph;
        let mut restarted = HashSet::new();
        let mut starts = HashMap::<_, Vec<_>>::new();
        for (process, triggers) in processes {
            let causes: Vec<_> = triggers.iter().flat_map(|trigger| self.causes(trigger)).collect();
            if causes.len() + usize::from(triggers.contains(&Trigger::Outside)) > 1 {
                restarted.insert(*process);
            }
            causes.into_iter().for_each(|cause| starts.entry(cause).or_default().push(*process));
        }
        if starts.is_empty() {
            return restarted;
        }
        let mut pending: Vec<_> = graph.nodes.ids().filter(|&id| self.repeats(id)).collect();
        let bodies = graph.nodes.iter().filter_map(|node| node.body);
        let callees = bodies.filter(|&body| graph.containers[body].process == body);
        pending.extend(restarted.iter().copied().chain(callees).flat_map(|it| &graph.containers[it].nodes));
        reached(graph.nodes.len(), pending, |id, pending| {
            let started = starts.get(&id).map_or(&[][..], Vec::as_slice);
            restarted.extend(started);
            let inside = graph.nodes[id].body.iter().chain(started);
            pending.extend(inside.flat_map(|&container| &graph.containers[container].nodes));
            pending.extend(graph.nodes[id].compensation);
        });
        restarted
    }

    /// Whether `node` may occur twice in one pass through its container.
    pub fn repeats(&self, node: NodeId) -> bool {
        self.graph.nodes[node].repeat.is_some() || self.recurs(node)
    }

    /// Whether it may be reached twice. The rounds and instances of an activity are one visit to it.
    pub fn recurs(&self, node: NodeId) -> bool {
        self.repeating.get_or_init(|| self.find_repeating()).contains(&node)
    }

    fn find_repeating(&self) -> HashSet<NodeId> {
        let graph = self.graph;
        let edges = graph.nodes.ids().flat_map(|from| graph.successors(from).map(move |to| (from, to)));
        let Components { members, of } = Components::<NodeId>::new(graph.nodes.len(), edges);
        let mut found: HashSet<_> = graph.nodes.ids().filter(|&node| members[of[node]].len() > 1).collect();
        let mut forked = Vec::new();
        for (id, node) in graph.nodes.entries() {
            if graph.containers[node.container].ad_hoc.is_some() {
                found.insert(id);
            }
            if graph.targets(id).any(|target| target == id)
                || (!node.interrupts && matches!(node.kind, Kind::Boundary | Kind::Start))
            {
                forked.push(id);
            }
        }
        found.extend(reachable(forked, |id, next| next.extend(graph.successors(id))));
        found
    }
}
