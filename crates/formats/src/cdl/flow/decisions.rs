//! Choices and work units.

use flowproof_model::{ElementId, TaskId};

use super::build::{Builder, Context};
use super::{Edge, NodeId, Origin, Trigger};
use crate::cdl::Result;
use crate::cdl::store::{Case, conjoin};
use crate::cdl::tree::{Activity, Choice, ConditionId, Flag, Timers, Unit};

pub(super) fn first_tasks(activity: &Activity) -> Vec<TaskId> {
    let mut found = Vec::new();
    activity.first_tasks(&mut found);
    found
}

/// A node at which guards are tested.
pub(super) struct Decision {
    /// Where to go to have them tested: the node, or the step that starts its timers.
    pub entry: NodeId,
    pub node: NodeId,
    /// The cases in which none holds.
    pub otherwise: Vec<Case>,
}

impl Builder<'_> {
    fn outcomes(&mut self, gateway: ElementId, guards: &[ConditionId]) -> Result<Vec<Vec<Case>>> {
        match self.store.decision(guards) {
            Some(outcomes) => outcomes.into_iter().map(|cases| self.counted(gateway, Some(cases))).collect(),
            None => self.counted(gateway, None).map(|_| Vec::new()),
        }
    }

    /// Goes on to the body of the first of `units` whose guard holds. Each is given with the first node of its body.
    pub fn decision(
        &mut self,
        gateway: ElementId,
        units: &[(&Unit, NodeId)],
        context: Context,
    ) -> Result<Decision> {
        let conditions = &self.tree.conditions;
        let guarded = || units.iter().filter_map(|&(unit, body)| Some((unit, unit.guard?, body)));
        let mut flags = Vec::new();
        let mut on_data = Vec::new();
        for (_, guard, _) in guarded() {
            if let Timers::Flags(own) = &conditions[guard].timers {
                flags.extend(own);
                on_data.push(guard);
            }
        }
        let mut outcomes = self.outcomes(gateway, &on_data)?.into_iter();
        let otherwise = outcomes.next_back().unwrap_or_default();
        let role =
            guarded().next().map_or(self.flow.nodes[context.catcher].role, |(_, it, _)| conditions[it].role);
        let inner = if flags.is_empty() { context } else { self.region(context, gateway, true) };
        let node = self.node(inner, gateway, role);
        for (unit, guard, body) in guarded() {
            let (trigger, cases) = match conditions[guard].timers {
                Timers::Only(timer) => (Trigger::Timer(timer), otherwise.clone()),
                Timers::Flags(_) => {
                    let cases = outcomes.next().unwrap_or_default();
                    let may_wait = units.iter().any(|(unit, _)| unit.blocks)
                        && cases.iter().any(|case| otherwise.iter().any(|it| it.meets(case)));
                    (if may_wait { Trigger::Awaited } else { Trigger::Instant }, cases)
                }
            };
            let effect = self.effect(gateway, &unit.on_match)?;
            let shown = if unit.blocks { unit.element } else { gateway };
            self.flow.tests.push((shown, guard));
            let cases = self.counted(gateway, conjoin(&cases, &effect))?;
            self.add(Edge {
                trigger,
                cases,
                role: conditions[guard].role,
                shown: Some(shown),
                branch: Some(unit.element).filter(|&it| it != shown),
                landmark: Some(unit.element),
                leads_to: first_tasks(&unit.body),
                ..self.edge(node, body)
            });
        }
        Ok(Decision { entry: self.start_timers(&flags, (context, inner), node)?, node, otherwise })
    }

    /// Lowers `flags` on the way from `outer` to `next` in `inner`, where a thread for each waits to raise it.
    pub fn start_timers(
        &mut self,
        flags: &[&Flag],
        (outer, inner): (Context, Context),
        next: NodeId,
    ) -> Result<NodeId> {
        if flags.is_empty() {
            return Ok(next);
        }
        let mut gives = Vec::new();
        for flag in flags {
            let timer = &self.tree.timers[flag.timer];
            let (element, role) = (timer.element, timer.role.unwrap_or(self.flow.nodes[next].role));
            let (thread, end) = self.thread(inner, element, role);
            let (cases, trigger) = (self.effect(element, &[flag.raise])?, Trigger::Timer(flag.timer));
            gives.push(self.before(thread, element, end, |edge| Edge {
                trigger,
                cases,
                shown: Some(element),
                ..edge
            }));
        }
        let element = self.flow.regions[inner.region].element;
        let cases = self.effect(element, &flags.iter().map(|flag| flag.lower).collect::<Vec<_>>())?;
        Ok(self.before(outer, element, next, |edge| Edge { cases, gives, ..edge }))
    }

    /// The first node of the body of `unit` and, if it is repeated, the node at which each round begins.
    pub fn rounds(
        &mut self,
        unit: &Unit,
        context: Context,
        next: NodeId,
    ) -> Result<(NodeId, Option<NodeId>)> {
        let Some((repeat, gateway)) = unit.repeat else {
            return Ok((self.activity(&unit.body, context, next)?, None));
        };
        let node = self.node(context, gateway, self.tree.conditions[repeat].role);
        let body = self.activity(&unit.body, context, node)?;
        let head = self.guard(unit, body, context, next)?;
        self.flow.tests.push((gateway, repeat));
        let ways = [(head, first_tasks(&unit.body)), (next, Vec::new())];
        for (cases, (to, leads_to)) in self.outcomes(gateway, &[repeat])?.into_iter().zip(ways) {
            self.add(Edge { cases, shown: Some(gateway), leads_to, ..self.edge(node, to) });
        }
        Ok((body, Some(head)))
    }

    /// Tests the guard of `unit` alone.
    fn guard(&mut self, unit: &Unit, body: NodeId, context: Context, next: NodeId) -> Result<NodeId> {
        if unit.guard.is_none() {
            return Ok(body);
        }
        let Decision { entry, node, otherwise: cases } =
            self.decision(unit.element, &[(unit, body)], context)?;
        if !unit.blocks {
            self.add(Edge {
                cases,
                shown: Some(unit.element),
                branch: Some(unit.skipped),
                ..self.edge(node, next)
            });
        }
        Ok(entry)
    }

    pub fn unit(&mut self, unit: &Unit, context: Context, next: NodeId) -> Result<NodeId> {
        match self.rounds(unit, context, next)? {
            (_, Some(head)) => Ok(head),
            (body, None) => self.guard(unit, body, context, next),
        }
    }

    pub fn choice(&mut self, choice: &Choice, context: Context, next: NodeId) -> Result<NodeId> {
        let mut units = Vec::new();
        for unit in &choice.guarded {
            units.push((unit, self.rounds(unit, context, next)?.0));
        }
        let Decision { entry, node, otherwise } = self.decision(choice.element, &units, context)?;
        let waits = choice.guarded.iter().any(|unit| unit.blocks);
        let decider = choice.free.iter().find_map(|(_, part)| self.tree.first_role(part));
        if let Some(decider) = decider.filter(|_| units.is_empty()) {
            self.flow.nodes[node].role = decider;
        }
        let pick = Edge { cases: otherwise, shown: Some(choice.element), ..self.edge(node, next) };
        for (branch, activity) in &choice.free {
            let to = self.activity(activity, context, next)?;
            // Beside a guard that is waited for, an alternative is chosen by the completion of its first task.
            match (waits && to != next).then(|| self.task_at(to, context)).flatten() {
                Some(edge) => {
                    let cases = self.counted(choice.element, conjoin(&pick.cases, &edge.cases))?;
                    self.add(Edge { from: Origin::Node(node), cases, ..edge });
                }
                None => self.add(Edge {
                    to,
                    trigger: if waits { Trigger::Awaited } else { Trigger::Instant },
                    role: decider.unwrap_or(pick.role),
                    branch: Some(*branch),
                    leads_to: first_tasks(activity),
                    ..pick.clone()
                }),
            }
        }
        if choice.free.is_empty() && !waits {
            self.add(Edge { branch: Some(choice.skipped), ..pick });
        }
        Ok(entry)
    }

    /// The task at `node`, if that is all that can happen there.
    fn task_at(&self, node: NodeId, context: Context) -> Option<Edge> {
        match &self.outgoing[node][..] {
            [edge @ Edge { trigger: Trigger::Task(_), .. }]
                if self.flow.nodes[node].region == context.region =>
            {
                Some(edge.clone())
            }
            _ => None,
        }
    }
}
