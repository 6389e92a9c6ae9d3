//! Undoing completed activities, the later ones first.

use flowproof_index::IdVec;
use flowproof_net::PlaceId;
use hashbrown::HashSet;

use super::level::{Level, Site};
use super::{Context, Result, Translator};
use crate::bpmn::graph::{ContainerId, Definition, EventSubprocess, Graph, NodeId};
use crate::scope::{Fault, FaultKind, RegionId, Scope, Step};

/// An activity that can be undone.
pub(super) struct Completed {
    pub node: NodeId,
    /// Marked from its completion until it is undone.
    pub done: PlaceId,
    /// The same for the activities inside it.
    pub inner: Vec<Completed>,
}

/// An event that asks for compensation. It is answered when all activities of its level are built.
pub(super) struct Request {
    pub site: Site,
    /// The step that asks.
    pub step: Step,
    /// Where the handlers run.
    pub scope: Scope,
    /// The one activity to undo, if not all.
    pub activity: Option<NodeId>,
}

/// For each node, whether the model could ever undo it.
pub(super) fn compensable(graph: &Graph) -> IdVec<NodeId, bool> {
    let mut compensable = IdVec::filled(graph.nodes.len(), false);
    let asks = |it: &Definition| {
        matches!(it, Definition::Compensate { .. } | Definition::Fault(Fault { kind: FaultKind::Cancel, .. }))
    };
    if graph.nodes.iter().any(|node| !node.kind.catches() && node.definitions.iter().any(asks)) {
        for (id, node) in graph.nodes.entries().rev().filter(|(_, node)| node.kind.is_activity()) {
            let embedded = node.body.filter(|&body| graph.containers[body].process != body);
            compensable[id] = node.compensation.is_some()
                || embedded.is_some_and(|body| {
                    own_handler(graph, body).is_some()
                        || graph.nodes_in(body).any(|(inner, _)| compensable[inner])
                });
        }
    }
    compensable
}

/// The event subprocess that says how to undo `container`.
fn own_handler(graph: &Graph, container: ContainerId) -> Option<EventSubprocess> {
    graph.event_subprocesses(container).find(|it| graph.nodes[it.start].has_compensate())
}

impl Translator<'_> {
    pub(super) fn answer_requests(&mut self, level: &mut Level, outer: &[Completed]) -> Result<()> {
        for Request { site, step, scope, activity } in std::mem::take(&mut level.requests) {
            let in_reach = level.completed.iter().chain(outer);
            let targets: Vec<_> =
                in_reach.filter(|it| activity.is_none_or(|wanted| wanted == it.node)).collect();
            if let Some(activity) = activity.filter(|&it| targets.is_empty() && self.compensable[it]) {
                let activity = self.graph.describe(activity);
                self.assume(site.node, &format!("undoes nothing, because {activity} is not in its scope"));
            }
            let entry = self.undo_all(&targets, scope.region, level.strands[site.strand].context)?;
            self.net.add(step.give(scope.running).and(&entry));
        }
        Ok(())
    }

    /// Builds the undoing of `targets` in `region`, and gives the part of a step that sets it off.
    fn undo_all(&mut self, targets: &[&Completed], region: RegionId, context: Context) -> Result<Step> {
        let graph = self.graph;
        let scopes: Vec<_> =
            targets.iter().map(|it| self.net.scope(region, graph.nodes[it.node].element)).collect();
        let after: Vec<_> = targets.iter().map(|target| self.after(target.node)).collect();
        let mut entry = Step::default();
        for (index, (target, &scope)) in targets.iter().zip(&scopes).enumerate() {
            self.check_limits()?;
            self.count_visits(targets.len());
            if self.triggers.repeats(target.node) {
                self.assume(target.node, "is undone once, however often it has completed");
            }
            let is_later = |&other: &usize| {
                after[index].contains(&targets[other].node) && !after[other].contains(&target.node)
            };
            let later = (0..targets.len()).filter(is_later).map(|other| scopes[other].running);
            let due = self.place(scope.region, target.node);
            let turn = Step::taking(due).unless(later);
            // The handler has a scope to itself, since it may leave that by cancelling it.
            let handler = self.net.scope(scope.region, graph.nodes[target.node].element);
            let undo = self.undo(target, handler, context)?;
            self.net.add(turn.clone().take(target.done).give(handler.running).and(&undo));
            self.net.add(turn.unless([target.done]));
            self.net.add(scope.complete());
            entry = entry.give(scope.running).give(due);
        }
        Ok(entry)
    }

    /// Builds the undoing of `target` in `scope`, and gives the part of a step that sets it off.
    fn undo(&mut self, target: &Completed, scope: Scope, context: Context) -> Result<Step> {
        let node = &self.graph.nodes[target.node];
        if let Some(handler) = node.compensation {
            return Ok(self.work(handler, scope, &Step::default(), context)?.entry);
        }
        self.net.add(scope.complete());
        let Some(EventSubprocess { start, body, .. }) =
            node.body.and_then(|body| own_handler(self.graph, body))
        else {
            return self.undo_all(&target.inner.iter().collect::<Vec<_>>(), scope.region, context);
        };
        let opening = self.level(body, scope.region, &[start], &target.inner, context)?;
        Ok(self.occurrence(start).and(&opening.common).and(&opening.starters[0]))
    }

    /// The nodes that control can get to from `node`.
    fn after(&self, node: NodeId) -> HashSet<NodeId> {
        let mut seen = HashSet::new();
        let mut pending = vec![node];
        while let Some(id) = pending.pop() {
            pending.extend(self.graph.successors(id).filter(|&next| seen.insert(next)));
        }
        self.count_visits(4 * seen.len());
        seen
    }
}
