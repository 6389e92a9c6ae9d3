//! A flow as a network of timed automata: one for each role in each thread.
//!
//! The role that takes an edge sends on that edge's channel, and every role that is concerned listens. So all
//! resolve a choice alike and keep the choreography's order, and a role has locations only where it matters.

mod data;
mod moves;
mod role;

use flowproof_index::{Id, IdVec};
use flowproof_model::name::Taken;
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Duration, ElementId, Interval, Schedule, TaskId, Timing};
use flowproof_timed::model::{BinaryOp, ChannelKind, Expr, Network, Storage, Type, Variable, VariableId};
use hashbrown::{HashMap, HashSet};

use self::data::Data;
use self::moves::{Moves, View};
use super::Result;
use super::flow::{Edge, EdgeId, Flow, NodeId, Origin, ThreadId, Trigger};
use super::store::Store;
use super::tree::{Choreography, RoleId};
use crate::automata::{Model, identifier};

const UNITS: [(&str, Duration); 4] = [
    ("DAY", Duration::DAY),
    ("HOUR", Duration::HOUR),
    ("MINUTE", Duration::MINUTE),
    ("SECOND", Duration::SECOND),
];

/// The network and its global names.
#[derive(Default)]
struct Globals {
    network: Network,
    taken: Taken,
    /// The names of steps, which are kept for their locations.
    reserved: Taken,
}

impl Globals {
    fn declare(&mut self, name: &str, ty: Type, storage: Storage, initial: Vec<i32>) -> VariableId {
        let name = self.taken.fresh(identifier(name), &[&self.reserved]);
        self.network.declare(Variable { storage, initial, ..Variable::new(name, ty) })
    }

    fn constant(&mut self, name: &str, value: i32) -> Expr {
        let ty = if i16::try_from(value).is_ok() {
            Type::Int(-32768, 32767)
        } else {
            Type::Int(value.min(0), value.max(0))
        };
        Expr::Read(self.declare(name, ty, Storage::Constant, vec![value]).into())
    }
}

struct Translator<'c> {
    tree: &'c Choreography,
    flow: &'c Flow,
    moves: Moves,
    globals: Globals,
    data: Data<'c>,
    /// How long each edge takes from when it is possible.
    delays: IdVec<EdgeId, Interval>,
    /// What clocks count, and the constants for larger units.
    tick: Duration,
    units: Vec<(Duration, Expr)>,
    /// The nodes at which some edge is always possible at once.
    urgent: HashSet<NodeId>,
    /// The tasks that nothing leads to.
    impossible: Vec<TaskId>,
    channels: IdVec<EdgeId, Option<VariableId>>,
    /// Whether each thread that is waited for is under way.
    busy: HashMap<ThreadId, VariableId>,
}

pub fn translate(tree: &Choreography, store: &Store<'_>, flow: &Flow, timing: &Timing) -> Result<Model> {
    let delays = delays(tree, flow, timing);
    let mut bounds = delays.iter().flat_map(|delay| [Some(delay.least), delay.most]).flatten();
    let tick =
        if bounds.all(|it| it.millis() % 1000 == 0) { Duration::SECOND } else { Duration::from_millis(1) };
    let mut globals = Globals::default();
    let unit =
        |(name, unit): (_, Duration)| (unit, globals.constant(name, (unit.millis() / tick.millis()) as i32));
    let units = UNITS.map(unit).to_vec();
    for element in flow.edges.iter().filter_map(|edge| edge.landmark) {
        globals.reserved.reserve(identifier(&tree.elements[element].id));
    }
    let moves = Moves::new(tree, flow)?;
    let views = moves.views(tree, flow);
    let names: Vec<_> =
        views.iter().map(|view| globals.taken.fresh(identifier(&name(tree, flow, view)), &[])).collect();
    let mut data = Data::new(tree, store, &mut globals);
    flow.edges.iter().for_each(|edge| data.prepare(&edge.cases, &mut globals));
    let impossible = impossible_tasks(tree, flow);
    let (urgent, channels, busy) = (HashSet::new(), IdVec::new(), HashMap::new());
    let mut translator = Translator {
        tree,
        flow,
        moves,
        globals,
        data,
        delays,
        tick,
        units,
        urgent,
        impossible,
        channels,
        busy,
    };
    translator.find_urgent_nodes();
    translator.declare_channels(&views);
    let mut size = 0;
    for (view, name) in views.iter().zip(names) {
        let process = translator.process(view, name, &mut size)?;
        translator.globals.network.processes.push(process);
    }
    let value_names = translator.data.value_names(&translator.globals.network).collect();
    let mut model = Model::new(translator.globals.network);
    model.value_names = value_names;
    model.warnings = open_timers(tree, flow, &translator.delays);
    Ok(model)
}

/// How long each edge takes. What has no duration takes anything from no time to forever.
fn delays(tree: &Choreography, flow: &Flow, timing: &Timing) -> IdVec<EdgeId, Interval> {
    let originals = tree.originals();
    let delay = |edge: &Edge| match edge.trigger {
        Trigger::Instant => None,
        Trigger::Awaited => timing.duration(edge.shown?),
        Trigger::Task(task) => timing.duration(tree.tasks[originals[task]].element).or(timing.other_tasks),
        Trigger::Timer(timer) => {
            timing.duration(edge.shown?).or_else(|| match &tree.timers[timer].schedule {
                Some(Schedule::After(text)) => text.parse().ok(),
                _ => None,
            })
        }
    };
    flow.edges.iter().map(|edge| delay(edge).unwrap_or(Interval::ANY)).collect()
}

/// A warning for each timer whose length is not known.
fn open_timers(tree: &Choreography, flow: &Flow, delays: &IdVec<EdgeId, Interval>) -> Vec<Diagnostic> {
    let warning = |(id, edge): (EdgeId, &Edge)| {
        let is_open = matches!(edge.trigger, Trigger::Timer(_)) && delays[id] == Interval::ANY;
        let element = &tree.elements[edge.shown.filter(|_| is_open)?];
        let message =
            format!("{} has no fixed length, so it may expire at any time or never", quoted(&element.id));
        Some(Diagnostic::at(element.position, message).with_help("give it one under [durations]"))
    };
    let mut warnings: Vec<_> = flow.edges.entries().filter_map(warning).collect();
    warnings.sort_by_key(|warning| warning.position);
    warnings.dedup();
    warnings
}

fn impossible_tasks(tree: &Choreography, flow: &Flow) -> Vec<TaskId> {
    let originals = tree.originals();
    let task_of =
        |edge: &Edge| if let Trigger::Task(task) = edge.trigger { Some(originals[task]) } else { None };
    let possible: HashSet<_> = flow.edges.iter().filter_map(task_of).collect();
    tree.tasks.ids().filter(|&task| originals[task] == task && !possible.contains(&task)).collect()
}

/// A participant's name where that is clear, and else the role's.
fn role_name(tree: &Choreography, role: RoleId) -> &str {
    let participant = tree.participant_of(role);
    let is_only = tree.roles.iter().filter(|other| other.participant == participant).count() == 1;
    tree.label(if is_only { tree.participants[participant] } else { tree.roles[role].element })
}

fn name(tree: &Choreography, flow: &Flow, view: &View) -> String {
    let role = role_name(tree, view.role);
    match view.thread.index() {
        0 => role.to_owned(),
        _ => format!("{role}_{}", tree.elements[flow.threads[view.thread].element].id),
    }
}

impl Translator<'_> {
    fn id(&self, element: ElementId) -> &str {
        &self.tree.elements[element].id
    }

    /// `duration` in the largest unit that fits.
    fn time(&self, duration: Duration) -> Expr {
        let millis = duration.millis();
        match self.units.iter().find(|(unit, _)| millis > 0 && millis % unit.millis() == 0) {
            Some((unit, name)) if *unit == duration => name.clone(),
            Some((unit, name)) => {
                Expr::binary(BinaryOp::Mul, Expr::Const(millis / unit.millis()), name.clone())
            }
            None => Expr::Const(millis / self.tick.millis()),
        }
    }

    fn find_urgent_nodes(&mut self) {
        let mut cases: HashMap<NodeId, Vec<_>> = HashMap::new();
        for edge in
            self.flow.edges.iter().filter(|edge| edge.trigger == Trigger::Instant && edge.takes.is_empty())
        {
            if let Origin::Node(node) = edge.from {
                cases.entry(node).or_default().extend(&edge.cases);
            }
        }
        cases.retain(|_, cases| self.data.guard(cases).constant() == Some(1));
        self.urgent = cases.into_keys().collect();
    }

    fn declare_channels(&mut self, views: &[View]) {
        let flow = self.flow;
        let mut followers = IdVec::filled(flow.edges.len(), Vec::new());
        for view in views {
            view.followed.iter().for_each(|&edge| followers[edge].push((view.thread, view.role)));
        }
        for (id, edge) in flow.edges.entries() {
            for thread in edge.takes.iter().map(|&end| flow.nodes[end].thread) {
                let name = format!("{}_busy", self.id(flow.threads[thread].element));
                let globals = &mut self.globals;
                self.busy
                    .entry(thread)
                    .or_insert_with(|| globals.declare(&name, Type::Bool, Storage::State, Vec::new()));
            }
            let thread = flow.thread_of(edge.from);
            let mut listeners = std::mem::take(&mut followers[id]);
            listeners.retain(|&listener| listener != (thread, edge.role));
            let urgent = edge.trigger == Trigger::Instant
                && !matches!(edge.from, Origin::Node(node) if self.urgent.contains(&node));
            let broadcast = edge.partner.is_none_or(|partner| listeners != [(thread, partner)]);
            let channel = (urgent || !listeners.is_empty()).then(|| {
                let ty = Type::Channel(ChannelKind { broadcast, urgent });
                self.globals.declare(&self.channel_name(edge), ty, Storage::State, Vec::new())
            });
            self.channels.push(channel);
        }
    }

    fn channel_name(&self, edge: &Edge) -> String {
        if let Trigger::Task(task) = edge.trigger
            && let Some(message) = &self.tree.tasks[task].message
        {
            return format!("{}_{}", message.carrier, self.id(self.tree.tasks[task].element));
        }
        match (edge.landmark.or(edge.branch), self.ending(edge.to)) {
            (Some(element), _) => format!("on_{}", self.id(element)),
            (None, Some(ending)) => format!("on_{ending}"),
            (None, None) => format!("to_{}", self.id(self.flow.nodes[edge.to].element)),
        }
    }

    /// What it is called that the whole choreography is at `node`, if that is an end.
    fn ending(&self, node: NodeId) -> Option<&'static str> {
        let flow = self.flow;
        (node == flow.failed)
            .then_some("Failed")
            .or((node == flow.threads[flow.main()].end).then_some("Done"))
    }
}
