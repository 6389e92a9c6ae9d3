//! The automaton of one role in one thread.

use std::collections::VecDeque;

use flowproof_model::{Duration, ElementId, Interval};
use flowproof_timed::model::{
    Action, Comparison, Condition, Edge, Expr, Location, LocationId, Process, ProcessId, Statement, Type,
    UnaryOp, Urgency, Variable, VariableId,
};
use hashbrown::HashMap;

use super::Translator;
use super::moves::{MAX_EDGES, View, refusal};
use crate::cdl::Result;
use crate::cdl::flow::{EdgeId, NodeId, Origin, Trigger};
use crate::uppaal::identifier;
use crate::uppaal::identifiers::Taken;

struct Automaton<'t, 'c> {
    translator: &'t mut Translator<'c>,
    view: &'t View,
    process: Process,
    taken: Taken,
    waits: HashMap<NodeId, LocationId>,
    landmarks: HashMap<(ElementId, NodeId), LocationId>,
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
            landmarks: HashMap::new(),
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
        while let Some(node) = automaton.pending.pop_front() {
            for (edge, to) in automaton.translator.moves.next(view, node).0 {
                automaton.follow(node, edge, to);
            }
            if *size + automaton.process.edges.len() > MAX_EDGES {
                return Err(refusal(automaton.translator.tree));
            }
        }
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
        let translator = &mut *self.translator;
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
        *self.clocks.entry(event).or_insert_with(|| {
            let globals = &mut translator.globals;
            let name = self.taken.fresh(identifier(&name), &[&globals.taken]);
            let owner = Some(ProcessId::new(globals.network.processes.len()));
            globals.network.declare(Variable { owner, ..Variable::new(name, Type::Clock) })
        })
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

    /// Where `edge` takes it, whose thread goes to `to`. A step that it takes part in has a location to name it by.
    fn target(&mut self, id: EdgeId, to: NodeId) -> LocationId {
        let translator = &*self.translator;
        let flow = translator.flow;
        let edge = &flow.edges[id];
        let landmark = edge.landmark.filter(|_| self.view.takes_part(flow, id));
        if let Some(&known) = landmark.and_then(|element| self.landmarks.get(&(element, to))) {
            return known;
        }
        let is_its_turn = translator
            .moves
            .turns(flow, to, self.view.role)
            .iter()
            .any(|&turn| flow.edges[turn].from == Origin::Node(to));
        let name =
            match edge.landmark.or(edge.branch).filter(|_| !is_its_turn && translator.moves.ways_in[to] == 1)
            {
                Some(element) => format!("after_{}", translator.id(element)),
                None => format!("before_{}", translator.id(flow.nodes[to].element)),
            };
        let passing = landmark.map(|element| {
            let name = self.translator.id(element).to_owned();
            (element, self.location(&name, Urgency::Committed))
        });
        let wait = self.waits.get(&to).copied().unwrap_or_else(|| self.wait(to, name));
        let Some((element, passing)) = passing else { return wait };
        self.process.edges.push(Edge::new(passing, wait));
        self.landmarks.insert((element, to), passing);
        passing
    }

    fn follow(&mut self, node: NodeId, id: EdgeId, to: NodeId) {
        let mut plain = Edge::new(self.waits[&node], self.target(id, to));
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
