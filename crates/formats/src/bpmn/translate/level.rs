//! One pass through a process or subprocess: where its tokens wait and where they go.
//!
//! Each firing of a non-interrupting boundary event is an activation of its own, so it gets a *strand*: a copy
//! of the nodes after the event. Its token may then pass the same nodes as the main one without the two being
//! a lack of synchronisation. It goes over to the main strand at a join that needs others' tokens too.

use std::rc::Rc;

use flowproof_index::{IdVec, id_type};
use flowproof_model::{Role, Tempo};
use flowproof_net::PlaceId;
use hashbrown::{HashMap, HashSet};

use super::compensation::{Completed, Request};
use super::join::Join;
use super::{Context, Result, Translator};
use crate::bpmn::graph::{AdHoc, ContainerId, FlowId, Kind, NodeId};
use crate::scope::{Link, RegionId, Scope, Step};

id_type!(pub(super) StrandId);

pub(super) struct Strand {
    pub region: RegionId,
    pub context: Context,
    /// For a side strand: the joins that its own tokens can fill.
    own_joins: Option<Rc<HashSet<NodeId>>>,
}

/// Where in a level a node is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub strand: StrandId,
    pub node: NodeId,
}

impl Site {
    pub fn at(self, node: NodeId) -> Self {
        Self { node, ..self }
    }
}

/// A level while it is being built.
pub(super) struct Level {
    pub container: ContainerId,
    pub main: StrandId,
    pub strands: IdVec<StrandId, Strand>,
    /// The nodes still to be built, each with the place on which its token waits.
    pub pending: Vec<(Site, PlaceId)>,
    /// Those places, by flow where it matters which flow a token came along.
    inputs: HashMap<(Site, Option<FlowId>), PlaceId>,
    exits: HashMap<Site, Step>,
    /// For each node that starts side strands, the alternative ways to start one.
    spawns: HashMap<NodeId, Vec<Step>>,
    pub parallel_joins: HashSet<Site>,
    /// The other joins, and where each is in that list.
    pub joins: Vec<Join>,
    pub join_at: HashMap<Site, usize>,
    /// The inclusive splits: the places on which each is half decided, and those of its branches.
    pub deciding: Vec<(Vec<PlaceId>, Vec<PlaceId>)>,
    pub completed: Vec<Completed>,
    pub requests: Vec<Request>,
}

impl Level {
    pub fn region(&self) -> RegionId {
        self.strands[self.main].region
    }

    pub fn context(&self) -> Context {
        self.strands[self.main].context
    }

    pub fn in_main(&self, node: NodeId) -> Site {
        Site { strand: self.main, node }
    }
}

/// How to enter a finished level.
pub(super) struct Opening {
    /// Part of every step that enters it.
    pub common: Step,
    /// For each starter, the rest of the step in which that one occurs.
    pub starters: Vec<Step>,
    pub completed: Vec<Completed>,
}

impl Translator<'_> {
    /// Builds a pass through `container` in `region`.
    ///
    /// `starters` are nodes that the caller lets occur as part of the entry. Without any, the level begins by
    /// itself. `outer` is what an event subprocess can compensate: the activities of the scope around it.
    pub(super) fn level(
        &mut self,
        container: ContainerId,
        region: RegionId,
        starters: &[NodeId],
        outer: &[Completed],
        context: Context,
    ) -> Result<Opening> {
        let context =
            Context { ledger: self.net.region(context.ledger), depth: context.depth + 1, ..context };
        let mut strands = IdVec::new();
        let level = &mut Level {
            container,
            main: strands.push(Strand { region, context, own_joins: None }),
            strands,
            pending: Vec::new(),
            inputs: HashMap::new(),
            exits: HashMap::new(),
            spawns: HashMap::new(),
            parallel_joins: HashSet::new(),
            joins: Vec::new(),
            join_at: HashMap::new(),
            deciding: Vec::new(),
            completed: Vec::new(),
            requests: Vec::new(),
        };
        let first_step = self.net.steps().len();
        let mut common = Step::default().with(Link::Cancel(context.ledger));
        if starters.is_empty() {
            common = common.and(&self.begin(level));
        }
        let starters = starters.iter().map(|&node| self.after_start(level, node)).collect();
        let event_subprocesses = self.arm_event_subprocesses(level)?;
        while let Some((site, input)) = level.pending.pop() {
            self.check_limits()?;
            self.node(level, site, input)?;
        }
        self.answer_requests(level, outer)?;
        common = common.and(&self.event_subprocesses(level, event_subprocesses)?);
        self.finish_joins(level, first_step)?;
        Ok(Opening { common, starters, completed: std::mem::take(&mut level.completed) })
    }

    fn node(&mut self, level: &mut Level, site: Site, input: PlaceId) -> Result<()> {
        match self.graph.nodes[site.node].kind {
            Kind::Activity | Kind::Receive | Kind::CompensationHandler | Kind::EventSubprocess => {
                self.activity(level, site, input)
            }
            Kind::Start | Kind::Catch | Kind::Boundary => self.catch_event(level, site, input),
            Kind::Throw | Kind::End => self.throw_event(level, site, input),
            Kind::Exclusive | Kind::EventBased | Kind::Parallel | Kind::Inclusive | Kind::Complex => {
                self.gateway(level, site, input)
            }
        }
    }

    /// The tokens with which a level begins by itself.
    fn begin(&mut self, level: &mut Level) -> Step {
        let graph = self.graph;
        let entrances = graph.entrances(level.container);
        if let Some(&first) = entrances.first() {
            let waiting = self.place(level.region(), first);
            for start in entrances {
                level.pending.push((level.in_main(start), waiting));
            }
            return Step::giving(waiting);
        }
        if let Some(ad_hoc) = graph.containers[level.container].ad_hoc {
            return self.ad_hoc(level, ad_hoc);
        }
        let starts = graph.implicit_starts(level.container);
        starts.fold(Step::default(), |step, node| step.give(self.input(level, level.in_main(node), None)))
    }

    /// What follows from the starter `node`. After a parallel event-based gateway its siblings are awaited.
    fn after_start(&mut self, level: &mut Level, node: NodeId) -> Step {
        let graph = self.graph;
        let mut step = self.sending(node).and(&self.exit(level, level.in_main(node)));
        let gateways = graph.nodes[node].incoming.iter().map(|&flow| &graph.nodes[graph.flows[flow].source]);
        for gateway in
            gateways.filter(|it| it.kind == Kind::EventBased && it.needs_all && it.incoming.is_empty())
        {
            for &flow in gateway.outgoing.iter().filter(|&&flow| graph.flows[flow].target != node) {
                step = step.give(self.along(level, level.main, flow));
            }
        }
        step
    }

    /// Lets each activity without an incoming flow start any number of times, until the subprocess is closed.
    fn ad_hoc(&mut self, level: &mut Level, AdHoc { sequential, cancels_remaining }: AdHoc) -> Step {
        let (graph, region) = (self.graph, level.region());
        let element = graph.containers[level.container].element;
        // Two places, so that an inclusive join does not wait for activities that may yet be started.
        let open = self.net.place(region, element, Role::Control);
        let choosing = self.net.place(region, element, Role::Memory);
        let entries: Vec<_> = graph.implicit_starts(level.container).collect();
        let wanted = sequential.then_some(1);
        let spawns: Vec<_> = entries.iter().flat_map(|&node| self.spawns(level, node, wanted)).collect();
        let running = spawns.iter().filter_map(|spawn| spawn.targets().next()).filter(|_| sequential);
        let choice = Step::reading(choosing).unless(running).timed(Tempo::Awaited);
        for spawn in &spawns {
            self.net.add(choice.clone().and(spawn));
        }
        let close = Step::taking(open).take(choosing).timed(Tempo::Awaited);
        self.net.add(if cancels_remaining { close.with(Link::Cancel(region)) } else { close });
        Step::giving(open).give(choosing)
    }

    /// The alternative ways to start a side strand: after the boundary event `node`, or before the activity.
    pub(super) fn spawns(&mut self, level: &mut Level, node: NodeId, wanted: Option<u32>) -> Vec<Step> {
        if let Some(spawns) = level.spawns.get(&node) {
            return spawns.clone();
        }
        let slots = self.slots(level.region(), node, wanted, level.context());
        let (own_joins, context) = (Rc::new(self.own_joins(node)), level.context().among(slots.len()));
        let mut spawns = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let strand = Strand { region: slot.region, context, own_joins: Some(own_joins.clone()) };
            let site = Site { strand: level.strands.push(strand), node };
            let first = match self.graph.nodes[node].kind {
                Kind::Boundary => self.sending(node).and(&self.exit(level, site)),
                _ => Step::giving(self.input(level, site, None)),
            };
            spawns.push(Scope::occupy(&slots, index).and(&first));
            self.net.add(slot.complete());
        }
        level.spawns.insert(node, spawns.clone());
        spawns
    }

    /// The joins whose inputs can all be reached from `origin` without help from other tokens.
    fn own_joins(&self, origin: NodeId) -> HashSet<NodeId> {
        let graph = self.graph;
        let mut arrivals = HashMap::<NodeId, usize>::new();
        let mut own = HashSet::new();
        let mut pending = vec![origin];
        while let Some(id) = pending.pop() {
            let interruptions =
                graph.nodes[id].boundaries.iter().copied().filter(|&it| graph.nodes[it].interrupts);
            for next in graph.targets(id).chain(interruptions) {
                let (node, arrived) = (&graph.nodes[next], arrivals.entry(next).or_default());
                *arrived += 1;
                if *arrived == if node.is_join() { node.incoming.len() } else { 1 } {
                    own.extend(node.is_join().then_some(next));
                    pending.push(next);
                }
            }
        }
        self.count_visits(arrivals.len());
        own
    }

    /// The place that a token gets to along `flow`.
    pub(super) fn along(&mut self, level: &mut Level, strand: StrandId, flow: FlowId) -> PlaceId {
        let node = self.graph.flows[flow].target;
        let target = &self.graph.nodes[node];
        // Two tokens that reach an end along two flows are an improper end, not a lack of synchronisation.
        let tells_flows_apart = target.is_join() || target.kind == Kind::End;
        self.input(level, Site { strand, node }, tells_flows_apart.then_some(flow))
    }

    /// The place on which tokens wait before a node. Asking for it has the node built.
    fn input(&mut self, level: &mut Level, site: Site, flow: Option<FlowId>) -> PlaceId {
        if let Some(&place) = level.inputs.get(&(site, flow)) {
            return place;
        }
        let Strand { region, own_joins, .. } = &level.strands[site.strand];
        let role = if self.graph.is_last_word(site.node) { Role::Counter } else { Role::Control };
        let place = self.place_with(*region, site.node, role);
        let is_foreign = own_joins.as_ref().is_some_and(|own| !own.contains(&site.node));
        level.inputs.insert((site, flow), place);
        match flow.filter(|_| self.graph.nodes[site.node].is_join()) {
            Some(flow) if is_foreign => self.hand_over(level, flow, place),
            _ => level.pending.push((site, place)),
        }
        place
    }

    /// The part of a step that passes control on from a node that has completed.
    pub(super) fn exit(&mut self, level: &mut Level, site: Site) -> Step {
        if let [flow] = self.graph.nodes[site.node].outgoing[..] {
            return Step::giving(self.along(level, site.strand, flow));
        }
        if let Some(exit) = level.exits.get(&site) {
            return exit.clone();
        }
        let exit = match self.graph.nodes[site.node].outgoing[..] {
            [] => Step::giving(self.place_with(level.strands[site.strand].region, site.node, Role::End)),
            _ => self.split(level, site),
        };
        level.exits.insert(site, exit.clone());
        exit
    }
}
