//! The automaton of one role in one thread.

use std::collections::{BTreeMap, VecDeque};

use flowproof_model::name::Taken;
use flowproof_model::{Duration, ElementId, Interval};
use flowproof_timed::model::{
    Action, Comparison, Condition, Edge, Expr, Location, LocationId, Process, ProcessId, Statement, Type,
    UnaryOp, Urgency, Variable, VariableId,
};
use hashbrown::HashMap;

use super::Translator;
use super::moves::{MAX_EDGES, View, refusal};
use crate::automata::identifier;
use crate::cdl::Result;
use crate::cdl::flow::{EdgeId, NodeId, Origin, Trigger};

/// A location that is passed in no time, right after a step.
struct Landmark {
    location: LocationId,
    /// The edges into it, and where each goes on to.
    visits: Vec<(usize, LocationId)>,
}

struct Automaton<'t, 'c> {
    translator: &'t mut Translator<'c>,
    view: &'t View,
    process: Process,
    taken: Taken,
    waits: HashMap<NodeId, LocationId>,
    /// By name, and by whether that is a task's. All copies of a step share one, so that a query means them all.
    landmarks: BTreeMap<(String, bool), Landmark>,
    /// By the event that they time. The one for tasks has none.
    clocks: HashMap<Option<ElementId>, VariableId>,
    pending: VecDeque<NodeId>,
}

impl Translator<'_> {
    /// `size` counts the edges of all automata.
    pub(super) fn process(&mut self, view: &View, name: String, size: &mut usize) -> Result<Process> {
        let flow = self.flow;
        let is_main = view.thread == flow.main();
        let mut automaton = Automaton {
            translator: self,
            view,
            process: Process { name, ..Process::default() },
            taken: Taken::default(),
            waits: HashMap::new(),
            landmarks: BTreeMap::new(),
            clocks: HashMap::new(),
            pending: VecDeque::new(),
        };
        let (first, name) =
            if is_main { (flow.start, "Start") } else { (flow.threads[view.thread].end, "Idle") };
        automaton.process.initial = vec![automaton.wait(first, name.to_owned())];
        if is_main {
            // Queries can name an end even where nothing leads to it.
            automaton.wait(flow.threads[flow.main()].end, "Done".to_owned());
            automaton.wait(flow.failed, "Failed".to_owned());
        }
        // Tasks have the first claim to their names.
        let mut tasks: Vec<_> = view.followed.iter().copied().collect();
        tasks.retain(|&edge| matches!(flow.edges[edge].trigger, Trigger::Task(_)));
        tasks.sort_unstable();
        for task in tasks {
            automaton.landmark(task);
        }
        if is_main {
            automaton.add_impossible_tasks();
        }
        while let Some(node) = automaton.pending.pop_front() {
            for (edge, to) in automaton.translator.moves.next(view, node).0 {
                automaton.follow(node, edge, to);
            }
            if *size + automaton.process.edges.len() > MAX_EDGES {
                return Err(refusal(automaton.translator.tree));
            }
        }
        automaton.leave_landmarks();
        *size += automaton.process.edges.len();
        Ok(automaton.process)
    }
}

impl Automaton<'_, '_> {
    fn location(&mut self, name: &str, urgency: Urgency) -> LocationId {
        let name = self.taken.fresh(identifier(name), &[&self.translator.globals.taken]);
        self.process.locations.push(Location { urgency, ..Location::new(name) });
        LocationId::new(self.process.locations.len() - 1)
    }

    /// The edges that it can take at `node` and whose time is limited.
    fn timed_turns(&self, node: NodeId) -> Vec<EdgeId> {
        let translator = &*self.translator;
        let mut turns = translator.moves.turns(translator.flow, node, self.view.role);
        turns.retain(|&edge| translator.delays[edge] != Interval::ANY);
        turns
    }

    /// Each time limit has a clock. Tasks share one, since all at one node start together.
    fn clock(&mut self, edge: EdgeId) -> VariableId {
        let translator = &*self.translator;
        let edge = &translator.flow.edges[edge];
        let event = edge.shown.filter(|_| !matches!(edge.trigger, Trigger::Task(_)));
        let name = match event {
            Some(element) => {
                let id = translator.id(element);
                let stem = id.strip_suffix(".timeout").or(id.strip_suffix(".complete")).unwrap_or(id);
                format!("{stem}_clock")
            }
            None => "elapsed".to_owned(),
        };
        let clock = self.clocks.get(&event).copied().unwrap_or_else(|| self.local(&name, Type::Clock));
        self.clocks.insert(event, clock);
        clock
    }

    fn local(&mut self, name: &str, ty: Type) -> VariableId {
        let globals = &mut self.translator.globals;
        let name = self.taken.fresh(identifier(name), &[&globals.taken]);
        let owner = Some(ProcessId::new(globals.network.processes.len()));
        globals.network.declare(Variable { owner, ..Variable::new(name, ty) })
    }

    /// A new location in which it is when its thread has come to `node`.
    fn wait(&mut self, node: NodeId, name: String) -> LocationId {
        let translator = &*self.translator;
        let has_turn = !translator.moves.turns(translator.flow, node, self.view.role).is_empty();
        let is_urgent = has_turn && translator.urgent.contains(&node);
        // An end is no deadlock.
        let loops = translator.ending(node).is_some() && translator.globals.network.processes.is_empty();
        let location = self.location(&name, if is_urgent { Urgency::Urgent } else { Urgency::Normal });
        let mut limits = Vec::new();
        for edge in self.timed_turns(node) {
            if let Some(most) = self.translator.delays[edge].most {
                limits.push(Condition::clock(self.clock(edge), Comparison::Le, self.translator.time(most)));
            }
        }
        limits.dedup();
        self.process.locations[location.index()].invariant = Condition::all(limits);
        self.process.edges.extend(loops.then(|| Edge::new(location, location)));
        self.waits.insert(node, location);
        self.pending.push_back(node);
        location
    }

    /// The location in which it waits after `edge` has taken its thread to `to`.
    fn target(&mut self, edge: EdgeId, to: NodeId) -> LocationId {
        if let Some(&known) = self.waits.get(&to) {
            return known;
        }
        let Translator { flow, moves, .. } = &*self.translator;
        let turns = moves.turns(flow, to, self.view.role);
        let is_its_turn = turns.iter().any(|&turn| flow.edges[turn].from == Origin::Node(to));
        let cause = flow.edges[edge].landmark.or(flow.edges[edge].branch);
        let name = match cause.filter(|_| !is_its_turn && moves.ways_in[to] == 1) {
            Some(element) => format!("after_{}", self.translator.id(element)),
            None => format!("before_{}", self.translator.id(flow.nodes[to].element)),
        };
        self.wait(to, name)
    }

    /// The landmark after `id`, if that is a named step in which it takes part.
    fn landmark(&mut self, id: EdgeId) -> Option<&mut Landmark> {
        let edge = &self.translator.flow.edges[id];
        let element = edge.landmark.filter(|_| self.view.takes_part(self.translator.flow, id))?;
        let key = (self.translator.id(element).to_owned(), matches!(edge.trigger, Trigger::Task(_)));
        if !self.landmarks.contains_key(&key) {
            let location = self.location(&key.0, Urgency::Committed);
            self.landmarks.insert(key.clone(), Landmark { location, visits: Vec::new() });
        }
        self.landmarks.get_mut(&key)
    }

    /// A location that nothing leads to for each of its tasks that no edge does, so that a query can ask about it.
    fn add_impossible_tasks(&mut self) {
        let (tree, role) = (self.translator.tree, self.view.role);
        for task in self.translator.impossible.clone().into_iter().map(|task| &tree.tasks[task]) {
            if task.role == role || task.message.as_ref().is_some_and(|message| message.receiver == role) {
                self.location(&tree.elements[task.element].id, Urgency::Committed);
            }
        }
    }

    /// Where a landmark has several ways out, a variable remembers which belongs to the way in.
    fn leave_landmarks(&mut self) {
        let landmarks = std::mem::take(&mut self.landmarks);
        let most = landmarks.values().map(|landmark| landmark.visits.len()).max().unwrap_or(0);
        let mut resume = None;
        for Landmark { location, mut visits } in landmarks.into_values() {
            visits.sort_by_key(|&(_, next)| next);
            for (number, way) in (0..).zip(visits.chunk_by(|a, b| a.1 == b.1)) {
                let mut out = Edge::new(location, way[0].1);
                if way.len() < visits.len() {
                    let resume =
                        *resume.get_or_insert_with(|| self.local("resume", Type::Int(0, most as i32)));
                    for &(edge, _) in way {
                        self.process.edges[edge].update.push(Statement::assign(resume, Expr::Const(number)));
                    }
                    out.guard = Condition::Data(Expr::compare(
                        Expr::Read(resume.into()),
                        Comparison::Eq,
                        Expr::Const(number),
                    ));
                    out.update.push(Statement::assign(resume, Expr::Const(0)));
                }
                self.process.edges.push(out);
            }
        }
    }

    fn follow(&mut self, node: NodeId, id: EdgeId, to: NodeId) {
        let (first, next) = (self.process.edges.len(), self.target(id, to));
        let target = self.landmark(id).map_or(next, |landmark| landmark.location);
        self.add_edges(node, id, to, Edge::new(self.waits[&node], target));
        let added = first..self.process.edges.len();
        if let Some(landmark) = self.landmark(id) {
            landmark.visits.extend(added.map(|edge| (edge, next)));
        }
    }

    /// Adds `plain` with the synchronisation, guards and updates of `id`.
    fn add_edges(&mut self, node: NodeId, id: EdgeId, to: NodeId, mut plain: Edge) {
        let running = self.timed_turns(node);
        for started in self.timed_turns(to).into_iter().filter(|turn| !running.contains(turn)) {
            let reset = Statement::set_clock(self.clock(started), Expr::Const(0));
            if !plain.update.contains(&reset) {
                plain.update.push(reset);
            }
        }
        let (flow, channel) = (self.translator.flow, self.translator.channels[id]);
        if !self.view.owns(flow, id) {
            plain.action = Action::Receive(channel.expect("an edge with a listener has a channel").into());
            self.process.edges.push(plain);
            return;
        }
        plain.action = channel.map_or(Action::Internal, |channel| Action::Send(channel.into()));
        let least = self.translator.delays[id].least;
        let is_due = (least > Duration::ZERO)
            .then(|| Condition::clock(self.clock(id), Comparison::Ge, self.translator.time(least)));
        let Translator { data, busy, moves, .. } = &*self.translator;
        let edge = &flow.edges[id];
        let is_idle =
            |&end: &NodeId| Expr::unary(UnaryOp::Not, Expr::Read(busy[&flow.nodes[end].thread].into()));
        let is_free = flow.stops(edge).map(|(cell, value)| data.is(cell, Comparison::Ne, value));
        let may_go = Expr::all(edge.takes.iter().map(is_idle).chain(is_free));
        for &(thread, is_busy) in &moves.threads[id] {
            plain
                .update
                .extend(busy.get(&thread).map(|&it| Statement::assign(it, Expr::Const(is_busy.into()))));
        }
        for (guard, update) in data.alternatives(&edge.cases) {
            let guard = Condition::all(
                [Condition::Data(Expr::all([may_go.clone(), guard]))].into_iter().chain(is_due.clone()),
            );
            self.process.edges.push(Edge {
                guard,
                update: [update, plain.update.clone()].concat(),
                ..plain.clone()
            });
        }
    }
}
