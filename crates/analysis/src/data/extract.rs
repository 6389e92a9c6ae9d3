//! From a workflow's accesses, messages and decisions to its propagation graph.

use std::collections::BTreeMap;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::{IdVec, distinct};
use flowproof_model::{AccessMode, ElementId, ElementKind, Label, PartyId, Policy, Role, Workflow};
use flowproof_net::TransitionId;
use hashbrown::{HashMap, HashSet};

use super::control::Control;
use super::decisions::{self, Decision};
use super::graph::{Edge, Graph, Learner, Node, NodeId};
use crate::behaviour::occurrences::Occurrences;

/// What one firing takes in and gives out on behalf of one step.
#[derive(Default)]
struct Firing {
    ins: Vec<NodeId>,
    outs: Vec<NodeId>,
}

struct Builder<'a> {
    workflow: &'a Workflow,
    policy: &'a Policy,
    occurrences: Occurrences<'a>,
    performers: IdVec<ElementId, Option<PartyId>>,
    firings: BTreeMap<(ElementId, TransitionId), Firing>,
    graph: Graph,
}

impl Graph {
    /// Extracts the graph of `workflow`. Of `policy` only the declassifying tasks count.
    pub fn new(workflow: &Workflow, policy: &Policy, budget: &Budget) -> Result<Self, Exhausted> {
        let mut builder = Builder {
            workflow,
            policy,
            occurrences: Occurrences::new(workflow),
            performers: workflow.performers(),
            firings: BTreeMap::new(),
            graph: Self::default(),
        };
        builder.accesses();
        builder.messages();
        builder.throws();
        let decisions = decisions::find(workflow, &builder.occurrences);
        if !decisions.is_empty() {
            builder.decisions(&decisions, &Control::new(workflow, budget)?, budget)?;
        }
        builder.borders();
        builder.steps();
        let mut graph = builder.graph;
        graph.edges.sort_unstable();
        graph.edges.dedup();
        Ok(graph)
    }
}

impl Builder<'_> {
    /// Leaves out the failing variants of a task, which have accesses of their own under the same id.
    fn own(&self, step: ElementId, mut transitions: Vec<TransitionId>) -> Vec<TransitionId> {
        let elements = &self.workflow.elements;
        let is_variant = |other: ElementId| other != step && elements[other].id == elements[step].id;
        transitions.retain(|&t| !self.workflow.transitions[t].element.is_some_and(is_variant));
        transitions
    }

    fn firing(&mut self, step: ElementId, t: TransitionId) -> &mut Firing {
        self.firings.entry((step, t)).or_default()
    }

    fn accesses(&mut self) {
        for access in &self.workflow.diagram.accesses {
            let (step, item) = (access.by, self.graph.node(Node::Item(access.item)));
            if access.mode == AccessMode::Read {
                for t in self.own(step, self.occurrences.beginnings(step)) {
                    self.firing(step, t).ins.push(item);
                }
            } else {
                for t in self.own(step, self.occurrences.ends(step)) {
                    self.firing(step, t).outs.push(item);
                }
            }
        }
    }

    fn messages(&mut self) {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let is_buffer = |place| workflow.places[place].role == Role::Buffer;
        // Glue sends and receives for the step at which its token waits.
        let owner = |t: TransitionId| {
            let waiting = || net.inputs(t).iter().find(|arc| !is_buffer(arc.place));
            workflow.transitions[t].element.or_else(|| Some(workflow.places[waiting()?.place].element))
        };
        let mut buffered = HashSet::new();
        for place in net.places().filter(|&place| is_buffer(place)) {
            let element = workflow.places[place].element;
            buffered.insert(element);
            let message = self.graph.node(Node::Message(element));
            for &t in net.producers(place).iter().filter(|&&t| net.can_increase(t, place)) {
                owner(t).into_iter().for_each(|step| self.firing(step, t).outs.push(message));
            }
            for &t in net.consumers(place).iter().filter(|&&t| net.can_decrease(t, place)) {
                owner(t).into_iter().for_each(|step| self.firing(step, t).ins.push(message));
            }
        }
        let pools: HashMap<_, _> = workflow.parties.entries().map(|(id, it)| (it.element, id)).collect();
        for flow in &workflow.diagram.message_flows {
            if buffered.contains(&flow.element) || pools.contains_key(&flow.source) {
                continue;
            }
            let node = self.graph.node(Node::Message(flow.element));
            for t in self.own(flow.source, self.occurrences.beginnings(flow.source)) {
                self.firing(flow.source, t).outs.push(node);
            }
            if let Some(&pool) = pools.get(&flow.target) {
                self.graph.learners.push(Learner { element: flow.element, party: Some(pool), node });
            }
            for t in self.own(flow.target, self.occurrences.ends(flow.target)) {
                self.firing(flow.target, t).ins.push(node);
            }
        }
    }

    /// A signal, an error or an escalation carries what its thrower reads. Its catchers are the events that get a
    /// token from the thrower without a sequence flow.
    fn throws(&mut self) {
        use ElementKind::{BoundaryEvent, EndEvent, IntermediateEvent, StartEvent};
        let (workflow, net, flows) =
            (self.workflow, &self.workflow.net, &self.workflow.diagram.sequence_flows);
        let kind = |element: ElementId| workflow.elements[element].kind;
        let throws = self.firings.iter().filter(|&(&(step, _), firing)| {
            matches!(kind(step), IntermediateEvent | EndEvent) && !firing.ins.is_empty() && !flows.is_empty()
        });
        let throws: Vec<_> = throws.map(|(&key, _)| key).collect();
        let drawn: HashSet<_> = flows.iter().map(|flow| (flow.source, flow.target)).collect();
        let next = |t: TransitionId| {
            let given = net.outputs(t).iter().map(|arc| arc.place);
            let given =
                given.filter(move |&it| net.can_increase(t, it) && workflow.places[it].role != Role::Buffer);
            given.flat_map(|place| net.consumers(place)).copied()
        };
        for (thrower, t) in throws {
            // A signal is handed over by glue.
            let glue = next(t).filter(|&u| workflow.transitions[u].element.is_none());
            for u in next(t).chain(glue.flat_map(next)) {
                let catcher = workflow.transitions[u].element.filter(|&it| {
                    matches!(kind(it), StartEvent | IntermediateEvent | BoundaryEvent)
                        && it != thrower
                        && !drawn.contains(&(thrower, it))
                });
                if let Some(catcher) = catcher {
                    let payload = self.graph.node(Node::Message(thrower));
                    self.firing(thrower, t).outs.push(payload);
                    self.firing(catcher, u).ins.push(payload);
                }
            }
        }
    }

    fn decisions(&mut self, all: &[Decision], control: &Control, budget: &Budget) -> Result<(), Exhausted> {
        let mut writes = IdVec::filled(self.workflow.transitions.len(), Vec::new());
        for (&(step, t), firing) in &self.firings {
            writes[t].extend(firing.outs.iter().map(|&out| (out, step)));
        }
        for Decision { step, items, choices, firings } in all {
            budget.poll(0, self.graph.edges.len() * size_of::<Edge>())?;
            let decision = self.graph.node(Node::Decision(*step));
            for &item in items {
                let item = self.graph.node(Node::Item(item));
                for &t in firings {
                    self.edge(*step, t, item, decision);
                    self.show(*step, t, item);
                }
            }
            for branches in choices {
                let region = control.region(branches);
                let mut written: Vec<_> = region
                    .iter()
                    .flat_map(|&t| writes[t].iter().map(move |&(out, writer)| (out, t, writer)))
                    .collect();
                written.sort_unstable();
                for alike in written.chunk_by(|a, b| a.0 == b.0) {
                    let writers: Vec<_> = alike.iter().map(|write| write.1).collect();
                    match self.graph.nodes[alike[0].0] {
                        Node::Item(item) if control.always_passes(branches, &region, &writers) => {
                            self.graph.written_anyway.push((*step, item));
                        }
                        _ => alike.iter().for_each(|&(out, t, writer)| self.edge(writer, t, decision, out)),
                    }
                }
            }
        }
        Ok(())
    }

    /// What a subprocess takes in may be in all that its steps give out, and what they take in, in all that it does.
    fn borders(&mut self) {
        let is_container = |step: ElementId| self.workflow.elements[step].kind == ElementKind::Subprocess;
        let mut edges = Vec::new();
        for container in distinct(self.firings.keys().map(|key| key.0).filter(|&step| is_container(step))) {
            let own = || self.firings.iter().filter(|it| it.0.0 == container).map(|it| it.1);
            let inside = self.occurrences.inside(container);
            let held = own().any(|it| !it.ins.is_empty()).then(|| self.graph.node(Node::Inside(container)));
            for (&(step, t), inner) in self.firings.iter().filter(|it| inside.contains(&it.0.1)) {
                edges.extend(inner.outs.iter().filter_map(|&to| Some((step, t, held?, to))));
                for &to in own().flat_map(|it| &it.outs) {
                    edges.extend(inner.ins.iter().map(|&from| (step, t, from, to)));
                }
            }
        }
        edges.into_iter().for_each(|(step, t, from, to)| self.edge(step, t, from, to));
    }

    /// Passes what each step takes in to what it gives out.
    fn steps(&mut self) {
        let diagram = &self.workflow.diagram;
        let transfers: HashSet<_> = diagram.transfers.iter().map(|it| (it.by, it.from, it.to)).collect();
        let firings = Vec::from_iter(std::mem::take(&mut self.firings));
        for firings in firings.chunk_by(|a, b| a.0.0 == b.0.0) {
            let step = firings[0].0.0;
            let (beginnings, ends) = (self.occurrences.beginnings(step), self.occurrences.ends(step));
            let takes_time =
                firings.iter().any(|((_, t), firing)| !ends.contains(t) && !firing.ins.is_empty());
            let inside = takes_time.then(|| self.graph.node(Node::Inside(step)));
            let is_itemised = diagram.itemised.binary_search(&step).is_ok();
            for &((_, t), Firing { ref ins, ref outs }) in firings {
                ins.iter().for_each(|&from| self.show(step, t, from));
                let earlier = inside.filter(|_| ends.contains(&t) || !beginnings.contains(&t));
                for &to in outs.iter().chain(&inside.filter(|_| !ends.contains(&t))) {
                    for &from in ins.iter().chain(&earlier) {
                        match (self.graph.nodes[from], self.graph.nodes[to]) {
                            (Node::Item(from), Node::Item(to))
                                if is_itemised && !transfers.contains(&(step, from, to)) => {}
                            _ => self.edge(step, t, from, to),
                        }
                    }
                    if matches!(self.graph.nodes[to], Node::Item(_)) {
                        let own = self.graph.node(Node::Own(self.named(step, t)));
                        self.edge(step, t, own, to);
                    }
                }
            }
        }
    }

    /// What users call `step`: the task, if it is a variant or a part of one.
    fn named(&self, step: ElementId, t: TransitionId) -> ElementId {
        let is_shown = self.workflow.transitions[t].element == Some(step);
        self.workflow.step_element(t).filter(|_| is_shown).unwrap_or(step)
    }

    /// Lets the performer of `step` see `from`.
    fn show(&mut self, step: ElementId, t: TransitionId, from: NodeId) {
        let element = self.named(step, t);
        let is_new = self.graph.find(Node::Seen(element)).is_none();
        let node = self.graph.node(Node::Seen(element));
        if is_new {
            self.graph.learners.push(Learner { element, party: self.performers[element], node });
        }
        self.edge(step, t, from, node);
    }

    fn edge(&mut self, step: ElementId, transition: TransitionId, from: NodeId, to: NodeId) {
        let task = self.workflow.transitions[transition].task;
        let declassifies = task.is_some_and(|task| self.policy.labels[task] == Some(Label::Declassify))
            && !matches!(self.graph.nodes[to], Node::Seen(_));
        if from != to {
            self.graph.edges.push(Edge {
                from,
                to,
                transition,
                step: self.named(step, transition),
                declassifies,
            });
        }
    }
}
