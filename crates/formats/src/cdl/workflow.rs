//! A flow as a workflow: a place for each node and each value of a cell, and a transition for each case of an edge.

use flowproof_index::{Id, IdVec};
use flowproof_model::{
    Access, AccessMode, DataItem, Diagram, ElementId, Ending, ItemId, Party, PartyId, Role, Task, TaskId,
    Tempo, Timer, Workflow,
};
use flowproof_net::PlaceId;
use hashbrown::HashMap;

use super::Result;
use super::flow::{self, Edge, Flow, NodeId, Origin, Trigger};
use super::store::{Case, CellId, Store};
use super::term::Term;
use super::tree::{Choreography, Reference, RoleId, VariableId};
use crate::scope::{Builder, Link, RegionId, Step};

struct Translator<'c> {
    flow: &'c Flow,
    store: &'c Store<'c>,
    net: Builder,
    regions: IdVec<flow::RegionId, RegionId>,
    /// For each region that an edge can leave from anywhere, the place that is marked while it is active.
    active: HashMap<flow::RegionId, PlaceId>,
    nodes: HashMap<NodeId, PlaceId>,
    values: HashMap<CellId, Vec<PlaceId>>,
    /// All performances of a choreography share its tasks.
    tasks: IdVec<TaskId, TaskId>,
}

pub fn translate(
    tree: &Choreography,
    store: &Store<'_>,
    flow: &Flow,
    assumptions: Vec<String>,
) -> Result<Workflow> {
    let (tasks, shared) = tasks(tree);
    let mut translator = Translator::new(flow, store, shared);
    let mut diagram = diagram(tree, flow);
    for edge in flow.edges.iter() {
        translator.edge(edge, &mut diagram);
        translator.net.check_size()?;
    }
    let built = translator.net.finish()?;
    Ok(Workflow {
        net: built.net,
        elements: tree.elements.clone(),
        places: built.places,
        transitions: built.transitions,
        tasks,
        parties: tree.participants.iter().map(|&element| Party { element, parent: None }).collect(),
        diagram: Diagram { pacing: built.pacing, ..diagram },
        ending: Ending::ByRoles,
        assumptions,
    })
}

fn party(tree: &Choreography, role: RoleId) -> PartyId {
    PartyId::from_index(tree.participant_of(role).index())
}

/// The workflow's tasks in the order of the text, and the one that each task of `tree` is.
fn tasks(tree: &Choreography) -> (IdVec<TaskId, Task>, IdVec<TaskId, TaskId>) {
    let originals = tree.originals();
    let mut order: Vec<_> = tree.tasks.ids().collect();
    order.sort_by_key(|&task| (tree.elements[tree.tasks[task].element].position, originals[task]));
    let (mut tasks, mut shared) = (IdVec::new(), originals.clone());
    for copies in order.chunk_by(|&a, &b| originals[a] == originals[b]) {
        let first = &tree.tasks[copies[0]];
        let must_be_possible = copies.iter().any(|&copy| tree.tasks[copy].must_be_possible);
        let party = Some(party(tree, first.role));
        let task = tasks.push(Task { element: first.element, party, must_be_possible, preset: None });
        copies.iter().for_each(|&copy| shared[copy] = task);
    }
    (tasks, shared)
}

fn diagram(tree: &Choreography, flow: &Flow) -> Diagram {
    let mut diagram = Diagram { nouns: tree.nouns.clone(), ..Diagram::default() };
    let mut item = |element| diagram.items.push(DataItem { element, persistent: false });
    let items: IdVec<VariableId, Option<ItemId>> =
        tree.variables.iter().map(|it| it.element.map(&mut item)).collect();
    let mut access = |by: ElementId, variable: VariableId, mode| {
        diagram.accesses.extend(items[variable].map(|item| Access { by, item, mode }));
    };
    let variables = |term: &Term<Reference>| -> Vec<_> {
        term.variables().into_iter().flatten().map(|it| it.variable).collect()
    };
    for write in tree.writes.iter() {
        if let Some((reader, writer)) = write.by {
            variables(&write.source).into_iter().for_each(|it| access(reader, it, AccessMode::Read));
            access(writer, write.target.variable, AccessMode::Write);
        }
    }
    for &(by, condition) in &flow.tests {
        variables(&tree.conditions[condition].term)
            .into_iter()
            .for_each(|it| access(by, it, AccessMode::Read));
    }
    diagram.accesses.sort_unstable();
    diagram.accesses.dedup();

    let shown = flow.edges.iter().filter_map(|edge| Some((edge.shown?, edge.role)));
    diagram.members =
        shown.chain(tree.members.iter().copied()).map(|(it, role)| (it, party(tree, role))).collect();
    diagram.members.sort_by_key(|member| member.0);
    diagram.members.dedup_by_key(|member| member.0);
    for task in tree.tasks.iter() {
        diagram.message_flows.extend(task.message.as_ref().map(|message| flowproof_model::Flow {
            element: message.arrow,
            source: task.element,
            target: message.receipt,
            condition: None,
        }));
    }
    diagram.timers =
        tree.timers.iter().map(|it| Timer { event: it.element, schedule: it.schedule.clone() }).collect();
    diagram
}

impl<'c> Translator<'c> {
    fn new(flow: &'c Flow, store: &'c Store<'c>, tasks: IdVec<TaskId, TaskId>) -> Self {
        let mut net = Builder::new();
        let mut regions = IdVec::new();
        for region in flow.regions.iter() {
            let region = region.parent.map_or(net.world(), |parent| net.region(regions[parent]));
            regions.push(region);
        }
        let mut active = HashMap::new();
        for edge in flow.edges.iter() {
            if let Origin::Region(region, _) = edge.from {
                let element = flow.regions[region].element;
                active.entry(region).or_insert_with(|| net.place(regions[region], element, Role::Control));
            }
        }
        let mut translator =
            Self { flow, store, net, regions, active, nodes: HashMap::new(), values: HashMap::new(), tasks };
        let start = translator.place(flow.start);
        translator.net.mark(start);
        translator
    }

    fn place(&mut self, id: NodeId) -> PlaceId {
        let flow = self.flow;
        let (node, is_end) = (flow.nodes[id], id == flow.failed || id == flow.threads[flow.main()].end);
        let role = if is_end { Role::End } else { Role::Control };
        *self.nodes.entry(id).or_insert_with(|| self.net.place(self.regions[node.region], node.element, role))
    }

    /// A place for each value of `cell`, of which one is marked.
    fn values(&mut self, cell: CellId) -> &[PlaceId] {
        self.values.entry(cell).or_insert_with(|| {
            let (world, element) = (self.net.world(), self.store.variable_of(cell));
            let places: Vec<_> = self.store.cells[cell]
                .values
                .iter()
                .map(|_| self.net.place(world, element, Role::Memory))
                .collect();
            self.net.mark(places[0]);
            places
        })
    }

    fn edge(&mut self, edge: &Edge, diagram: &mut Diagram) {
        let flow = self.flow;
        let mut step = Step::taking(match edge.from {
            Origin::Node(node) => self.place(node),
            Origin::Region(region, _) => self.active[&region],
        });
        let (left, entered) = flow.crossed(edge);
        let active = |regions: Vec<_>| regions.into_iter().filter_map(|it| self.active.get(&it).copied());
        match flow.cancelled(edge) {
            Some(region) => step.links.push(Link::Cancel(self.regions[region])),
            None => step.links.extend(active(left).map(Link::Take)),
        }
        step = active(entered).fold(step, Step::give);
        step = edge.takes.iter().fold(step, |step, &node| step.take(self.place(node)));
        step = edge.gives.iter().fold(step, |step, &node| step.give(self.place(node)));
        step = step.unless(flow.stops(edge).map(|(cell, value)| self.values(cell)[value]));

        // The receipt and the records are steps of their own, so that each has its own party.
        let mut next = self.place(edge.to);
        for &sequel in edge.sequels.iter().rev() {
            let place = self.net.place(self.regions[flow.nodes[edge.to].region], sequel, Role::Control);
            self.net.add(Step::taking(place).give(next).showing(sequel).instant());
            next = place;
        }
        step = step.give(next).leading_to(edge.leads_to.iter().map(|&task| self.tasks[task]).collect());
        step.element = edge.shown;
        match edge.trigger {
            Trigger::Task(task) => step.task = Some(self.tasks[task]),
            Trigger::Awaited => step.tempo = Tempo::Awaited,
            Trigger::Instant | Trigger::Timer(_) => {}
        }
        for case in &edge.cases {
            let step = self.in_case(step.clone(), case);
            let transition = self.net.add(step);
            diagram.branches.extend(edge.branch.map(|branch| (transition, branch)));
        }
    }

    fn in_case(&mut self, mut step: Step, case: &Case) -> Step {
        for &(cell, value) in &case.tests {
            let (place, is_set) = (self.values(cell)[value], case.sets.iter().any(|set| set.0 == cell));
            step.links.push(if is_set { Link::Take(place) } else { Link::Read(place) });
        }
        for &(cell, value) in &case.sets {
            let places = self.values(cell);
            if case.tested(cell).is_none() {
                step.links.extend(places.iter().copied().map(Link::Clear));
            }
            step = step.give(places[value]);
        }
        step
    }
}
