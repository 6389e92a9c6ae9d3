//! Builds a flow from its end to its start: each activity is given the node after it and returns its first.

use std::collections::VecDeque;

use flowproof_index::{Id, IdVec};
use flowproof_model::ElementId;
use flowproof_model::words::quoted;
use hashbrown::HashMap;

use super::{Edge, Flow, Node, NodeId, Origin, Region, RegionId, Thread, ThreadId, Trigger};
use crate::cdl::store::{Case, MAX_CASES, Store};
use crate::cdl::tree::{Activity, Choreography, Effect, RoleId, WriteId};
use crate::cdl::{Result, too_large};

/// The most cases that all steps together may have.
const MAX_TOTAL: usize = 2_000_000;

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub thread: ThreadId,
    pub region: RegionId,
    /// Where an exception goes.
    pub catcher: NodeId,
    /// Where the performs that do not block run.
    pub nursery: RegionId,
}

pub(super) struct Builder<'c> {
    pub tree: &'c Choreography,
    pub store: &'c Store<'c>,
    pub flow: Flow,
    pub outgoing: IdVec<NodeId, Vec<Edge>>,
    pub watchers: HashMap<RegionId, Vec<Edge>>,
    /// The ends of the threads that have been spawned in the scope at hand.
    pub spawned: Vec<NodeId>,
    total: usize,
}

impl Flow {
    pub fn new(tree: &Choreography, store: &Store<'_>) -> Result<Self> {
        let (element, first) = (ElementId::from_index(0), NodeId::from_index(0));
        let region = Region { parent: None, element, is_concurrent: false, stop: None };
        let flow = Self {
            threads: IdVec::new(),
            regions: vec![region].into(),
            nodes: IdVec::new(),
            edges: IdVec::new(),
            start: first,
            failed: first,
            tests: Vec::new(),
        };
        let (outgoing, watchers) = (IdVec::new(), HashMap::new());
        let mut builder = Builder { tree, store, flow, outgoing, watchers, spawned: Vec::new(), total: 0 };
        let (region, role) = (RegionId::from_index(0), RoleId::from_index(0));
        let root = Context { thread: builder.flow.main(), region, catcher: first, nursery: region };
        let (context, done) = builder.thread(root, element, role);
        builder.flow.failed = builder.node(context, element, role);
        let [last, catcher] =
            [done, builder.flow.failed].map(|end| builder.before(context, element, end, |edge| edge));
        let entry = builder.activity(&tree.body, Context { catcher, ..context }, last)?;
        builder.flow.start = builder.before(context, element, entry, |edge| edge);
        Ok(builder.finish())
    }
}

impl Builder<'_> {
    pub fn node(&mut self, context: Context, element: ElementId, role: RoleId) -> NodeId {
        self.outgoing.push(Vec::new());
        self.flow.nodes.push(Node { thread: context.thread, region: context.region, element, role })
    }

    pub fn region(&mut self, context: Context, element: ElementId, is_concurrent: bool) -> Context {
        let region = Region { parent: Some(context.region), element, is_concurrent, stop: None };
        Context { region: self.flow.regions.push(region), ..context }
    }

    /// A new thread in the region of `context`, and its end.
    pub fn thread(&mut self, context: Context, element: ElementId, role: RoleId) -> (Context, NodeId) {
        let context = Context { thread: ThreadId::from_index(self.flow.threads.len()), ..context };
        let end = self.node(context, element, role);
        self.flow.threads.push(Thread { element, end });
        (context, end)
    }

    /// An edge that is taken at once and does nothing.
    pub fn edge(&self, from: NodeId, to: NodeId) -> Edge {
        Edge {
            from: Origin::Node(from),
            to,
            trigger: Trigger::Instant,
            role: self.flow.nodes[from].role,
            partner: None,
            cases: vec![Case::default()],
            takes: Vec::new(),
            gives: Vec::new(),
            joins: false,
            shown: None,
            sequels: Vec::new(),
            branch: None,
            landmark: None,
            leads_to: Vec::new(),
        }
    }

    pub fn add(&mut self, edge: Edge) {
        match edge.from {
            _ if edge.cases.is_empty() => {}
            Origin::Node(node) => self.outgoing[node].push(edge),
            Origin::Region(region, _) => self.watchers.entry(region).or_default().push(edge),
        }
    }

    /// A node whose only edge leads to `next`, and is what `shape` makes of a plain one.
    pub fn before(
        &mut self,
        context: Context,
        element: ElementId,
        next: NodeId,
        shape: impl FnOnce(Edge) -> Edge,
    ) -> NodeId {
        let node = self.node(context, element, self.flow.nodes[next].role);
        let edge = shape(self.edge(node, next));
        self.flow.nodes[node].role = edge.role;
        self.add(edge);
        node
    }

    /// `cases`, unless there are too many of them at `element`.
    pub fn counted(&mut self, element: ElementId, cases: Option<Vec<Case>>) -> Result<Vec<Case>> {
        self.total += cases.as_ref().map_or(0, Vec::len);
        cases.filter(|_| self.total <= MAX_TOTAL).ok_or_else(|| {
            let (name, limit) = (
                quoted(self.tree.label(element)),
                if self.total > MAX_TOTAL { MAX_TOTAL } else { MAX_CASES },
            );
            too_large(
                &self.tree.elements[element],
                format!("the variables at {name} have more than {limit} combinations of values"),
            )
        })
    }

    pub fn effect(&mut self, element: ElementId, writes: &[WriteId]) -> Result<Vec<Case>> {
        self.counted(element, self.store.effect(writes))
    }

    /// Does `writes` before `next`, if any of them matters.
    pub fn keeping(
        &mut self,
        context: Context,
        element: ElementId,
        writes: &[WriteId],
        next: NodeId,
    ) -> Result<NodeId> {
        let cases = self.effect(element, writes)?;
        if cases.iter().all(|case| case.sets.is_empty()) {
            return Ok(next);
        }
        Ok(self.before(context, element, next, |edge| Edge { cases, ..edge }))
    }

    /// The edge of a step that shows as `element` and has `effect`. It starts at `next` until it is given a start.
    fn step(&mut self, context: Context, element: ElementId, effect: &Effect, next: NodeId) -> Result<Edge> {
        Ok(Edge {
            cases: self.effect(element, &effect.writes)?,
            shown: Some(element),
            landmark: Some(element),
            sequels: effect.sequels.clone(),
            ..self.edge(next, if effect.raises { context.catcher } else { next })
        })
    }

    pub fn activity(&mut self, activity: &Activity, context: Context, next: NodeId) -> Result<NodeId> {
        let tree = self.tree;
        match activity {
            Activity::Sequence(parts) => {
                parts.iter().rev().try_fold(next, |next, it| self.activity(it, context, next))
            }
            Activity::Parallel(element, branches) => self.parallel(*element, branches, context, next),
            Activity::Choice(choice) => self.choice(choice, context, next),
            Activity::Unit(unit) => self.unit(unit, context, next),
            Activity::Scope(scope) => self.scope(scope, context, next),
            Activity::Spawn(element, body) => self.spawn(*element, body, context, next),
            Activity::Task(id) => {
                let task = &tree.tasks[*id];
                let step = self.step(context, task.element, &task.effect, next)?;
                let (trigger, partner) = (Trigger::Task(*id), task.message.as_ref().map(|it| it.receiver));
                let shape = |edge: Edge| Edge { from: edge.from, trigger, role: task.role, partner, ..step };
                Ok(self.before(context, task.element, next, shape))
            }
            Activity::Assign(element, role, effect) => {
                let step = self.step(context, *element, effect, next)?;
                Ok(self.before(context, *element, next, |edge| Edge { from: edge.from, role: *role, ..step }))
            }
            Activity::Limited(body, timer, partner, effect) => {
                let element = tree.timers[*timer].element;
                let inner = self.region(context, element, false);
                let entry = self.activity(body, inner, next)?;
                let step = self.step(context, element, effect, next)?;
                self.add(Edge {
                    from: Origin::Region(inner.region, context.thread),
                    trigger: Trigger::Timer(*timer),
                    role: tree.timers[*timer].role.unwrap_or(*partner),
                    partner: Some(*partner),
                    ..step
                });
                Ok(entry)
            }
        }
    }

    /// Keeps the edges that can be reached, in the order of a run.
    fn finish(mut self) -> Flow {
        let mut is_entered = IdVec::filled(self.flow.regions.len(), false);
        let mut pending = VecDeque::from([self.flow.start]);
        while let Some(node) = pending.pop_front() {
            let mut edges = std::mem::take(&mut self.outgoing[node]);
            for region in self.flow.around(self.flow.nodes[node].region) {
                if std::mem::replace(&mut is_entered[region], true) {
                    break;
                }
                edges.extend(self.watchers.remove(&region).unwrap_or_default());
            }
            for edge in edges {
                pending.extend(edge.gives.iter().chain([&edge.to]));
                self.flow.edges.push(edge);
            }
        }
        self.flow
    }
}
