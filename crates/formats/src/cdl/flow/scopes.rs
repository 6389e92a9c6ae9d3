//! What runs side by side, and what ends early: parallel branches, choreographies and their exception blocks.

use flowproof_model::ElementId;

use super::build::{Builder, Context};
use super::decisions::{Decision, first_tasks};
use super::{Edge, NodeId, Origin, Trigger};
use crate::cdl::Result;
use crate::cdl::store::{COMPLETE, Case, MAY_BE_COMPLETE, conjoin};
use crate::cdl::tree::{Activity, ConditionId, Scope, Timers, Unit};

impl Builder<'_> {
    /// The first and the last node of a new thread that does `activity`.
    fn branch(
        &mut self,
        element: ElementId,
        activity: &Activity,
        context: Context,
    ) -> Result<(NodeId, NodeId)> {
        let (context, end) = self.thread(context, element, self.flow.nodes[context.catcher].role);
        let entry = self.activity(activity, context, end)?;
        self.flow.threads[context.thread].element = self.flow.nodes[entry].element;
        Ok((entry, end))
    }

    pub fn parallel(
        &mut self,
        element: ElementId,
        branches: &[Activity],
        context: Context,
        next: NodeId,
    ) -> Result<NodeId> {
        let inner = self.region(context, element, true);
        let (gives, takes) =
            branches.iter().map(|it| self.branch(element, it, inner)).collect::<Result<_>>()?;
        let join = self.before(inner, element, next, |edge| Edge { takes, joins: true, ..edge });
        Ok(self.before(context, element, join, |edge| Edge { gives, ..edge }))
    }

    pub fn spawn(
        &mut self,
        element: ElementId,
        body: &Activity,
        context: Context,
        next: NodeId,
    ) -> Result<NodeId> {
        let (entry, end) = self.branch(element, body, Context { region: context.nursery, ..context })?;
        self.spawned.push(end);
        Ok(self.before(context, element, next, |edge| Edge { takes: vec![end], gives: vec![entry], ..edge }))
    }

    pub fn scope(&mut self, scope: &Scope, context: Context, next: NodeId) -> Result<NodeId> {
        let element = scope.element;
        let succeeded = self.keeping(context, element, &scope.on_success, next)?;
        let catcher = match &scope.handlers {
            Some((gateway, units)) => self.handlers(scope, (*gateway, units), context, next)?,
            None => self.keeping(context, element, &scope.on_failure, context.catcher)?,
        };
        let inner = Context { catcher, ..context };
        let entry = match scope.complete {
            Some(complete) => self.until(scope, complete, inner, succeeded)?,
            None => self.body(scope, inner, succeeded)?,
        };
        self.keeping(context, element, &scope.on_entry, entry)
    }

    /// The activities of `scope`, and the wait for the threads that they spawn.
    fn body(&mut self, scope: &Scope, context: Context, next: NodeId) -> Result<NodeId> {
        if !scope.spawns {
            return self.activity(&scope.body, context, next);
        }
        let inner = self.region(context, scope.element, true);
        let join = self.node(inner, scope.element, self.flow.nodes[next].role);
        let around = std::mem::take(&mut self.spawned);
        let entry = self.activity(&scope.body, Context { nursery: inner.region, ..inner }, join)?;
        let ends = std::mem::replace(&mut self.spawned, around);
        self.add(Edge { takes: ends.clone(), joins: true, ..self.edge(join, next) });
        Ok(self.before(context, scope.element, entry, |edge| Edge { gives: ends, ..edge }))
    }

    /// The activities of `scope`, until `condition` holds.
    fn until(
        &mut self,
        scope: &Scope,
        (condition, event): (ConditionId, ElementId),
        context: Context,
        next: NodeId,
    ) -> Result<NodeId> {
        let (timers, role) = (&self.tree.conditions[condition].timers, self.tree.conditions[condition].role);
        let flags: Vec<_> =
            if let Timers::Flags(flags) = timers { flags.iter().collect() } else { Vec::new() };
        let inner = self.region(context, scope.element, !flags.is_empty());
        let entry = self.body(scope, inner, next)?;
        if entry == next {
            return Ok(next);
        }
        self.flow.tests.push((event, condition));
        let from = Origin::Region(inner.region, context.thread);
        let edge = Edge { from, role, shown: Some(event), landmark: Some(event), ..self.edge(next, next) };
        if let Timers::Only(timer) = timers {
            self.add(Edge { trigger: Trigger::Timer(*timer), ..edge });
            return Ok(entry);
        }
        let cell = self.store.completions[&condition];
        let test = |value| Some((cell, self.store.index_of(cell, &value)?));
        let (certain, possible) = (test(COMPLETE), test(MAY_BE_COMPLETE));
        self.flow.regions[inner.region].stop = certain;
        for (test, trigger) in [(certain, Trigger::Instant), (possible, Trigger::Awaited)] {
            let cases = test.map(|test| Case { tests: vec![test], ..Case::default() }).into_iter().collect();
            self.add(Edge { trigger, cases, ..edge.clone() });
        }
        self.start_timers(&flags, (context, inner), entry)
    }

    /// The node at which the exception block of `scope` picks a work unit.
    fn handlers(
        &mut self,
        scope: &Scope,
        (gateway, units): (ElementId, &[Unit]),
        context: Context,
        next: NodeId,
    ) -> Result<NodeId> {
        let handled = self.keeping(context, gateway, &scope.on_failure, next)?;
        let catcher = self.keeping(context, gateway, &scope.on_failure, context.catcher)?;
        let mut bodies = Vec::new();
        for unit in units {
            bodies.push((unit, self.rounds(unit, Context { catcher, ..context }, handled)?.0));
        }
        let Decision { entry, node, otherwise } = self.decision(gateway, &bodies, context)?;
        let edge = Edge { shown: Some(gateway), ..self.edge(node, catcher) };
        let edge = match bodies.iter().find(|(unit, _)| unit.guard.is_none()) {
            Some(&(unit, to)) => Edge {
                to,
                cases: otherwise,
                role: self.tree.first_role(&unit.body).unwrap_or(edge.role),
                branch: Some(unit.element),
                landmark: Some(unit.element),
                leads_to: first_tasks(&unit.body),
                ..edge
            },
            None => {
                let escape = self.effect(gateway, &scope.on_escape)?;
                Edge { cases: self.counted(gateway, conjoin(&otherwise, &escape))?, ..edge }
            }
        };
        if self.outgoing[node].is_empty() {
            self.flow.nodes[node].role = edge.role;
        }
        self.add(edge);
        Ok(entry)
    }
}
