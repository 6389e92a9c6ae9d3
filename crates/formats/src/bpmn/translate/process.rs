//! The processes that run on their own, and what starts them.

use flowproof_model::Role;

use super::level::Opening;
use super::{Context, Result, Translator};
use crate::bpmn::calls::Root;
use crate::bpmn::graph::{Kind, NodeId, describe};
use crate::bpmn::triggers::Trigger;
use crate::scope::{INSTANCES, Scope, Step};

/// A node whose occurrence creates an instance of its process.
struct Starter<'g> {
    node: NodeId,
    triggers: Vec<Trigger<'g>>,
}

impl<'g> Translator<'g> {
    pub(super) fn processes(&mut self, roots: &[Root]) -> Result<()> {
        let starters = roots.iter().map(|&root| self.starters(root)).collect::<Result<Vec<_>>>()?;
        let triggers = starters.iter().map(|all| all.iter().flat_map(|it| it.triggers.clone()).collect());
        let processes: Vec<_> = roots.iter().map(|root| root.process).zip(triggers).collect();
        let restarted = self.triggers.restarted(&processes);
        for (&root, starters) in roots.iter().zip(&starters) {
            self.process(root, starters, restarted.contains(&root.process))?;
        }
        Ok(())
    }

    /// Empty if the process just begins, at all its nodes without an incoming flow.
    fn starters(&self, Root { process, also_called }: Root) -> Result<Vec<Starter<'g>>> {
        let graph = self.graph;
        let mut nodes: Vec<_> = graph.starts(process).collect();
        if also_called {
            let entrances = graph.entrances(process);
            nodes.retain(|start| !entrances.contains(start));
        }
        let is_alone = nodes.is_empty() && graph.implicit_starts(process).count() == 1;
        let is_one_step = |id: NodeId| {
            let node = &graph.nodes[id];
            node.kind.catches()
                && node.repeat.is_none()
                && node.boundaries.is_empty()
                && !self.compensable[id]
        };
        for id in graph.implicit_starts(process).filter(|&id| is_alone || graph.nodes[id].instantiates) {
            match graph.nodes[id].kind {
                Kind::EventBased if graph.targets(id).all(is_one_step) => nodes.extend(graph.targets(id)),
                Kind::Receive | Kind::Catch if is_one_step(id) => nodes.push(id),
                _ => {}
            }
        }
        nodes.into_iter().map(|node| Ok(Starter { node, triggers: self.triggers.of(node)? })).collect()
    }

    fn process(&mut self, root: Root, starters: &[Starter<'g>], restarted: bool) -> Result<()> {
        let graph = self.graph;
        let (world, element) = (self.net.world(), graph.containers[root.process].element);
        let count = if restarted { INSTANCES } else { 1 };
        if restarted {
            let pool = graph.nodes[starters[0].node].party.map(|mut party| {
                while let Some(parent) = graph.parties[party].parent {
                    party = parent;
                }
                graph.parties[party].element
            });
            let pool = pool.map(|pool| format!("process of \"{}\"", graph.elements[pool].label()));
            self.assume_bound(&pool.unwrap_or_else(|| describe(&graph.elements[element])), count);
        }
        // Only these need to know when they are over; the others are spared the inhibitor arcs.
        let is_scope = restarted || graph.event_subprocesses(root.process).next().is_some();
        let slots: Vec<_> = (0..count).filter(|_| is_scope).map(|_| self.net.scope(world, element)).collect();
        let nodes: Vec<_> = starters.iter().map(|starter| starter.node).collect();
        let mut openings = Vec::new();
        for index in 0..count {
            let region = slots.get(index).map_or_else(|| self.net.region(world), |slot| slot.region);
            let context =
                Context { process: region, instances: None, ledger: world, copies: count, depth: 0 };
            let mut opening = self.level(root.process, region, &nodes, &[], context)?;
            if let Some(&slot) = slots.get(index) {
                self.net.add(slot.complete());
                let entry = if restarted { Scope::occupy(&slots, index) } else { Step::giving(slot.running) };
                opening.common = opening.common.and(&entry);
            }
            openings.push(opening);
        }
        self.start(root, starters, &openings, restarted);
        Ok(())
    }

    fn start(&mut self, root: Root, starters: &[Starter<'g>], openings: &[Opening], restarted: bool) {
        let (graph, world) = (self.graph, self.net.world());
        let is_outside = |trigger: &Trigger<'_>| matches!(trigger, Trigger::Outside | Trigger::Fault(_));
        let mut triggers = starters.iter().flat_map(|starter| &starter.triggers);
        // The world starts a process once. If the model can start it too, the world need not.
        let role = if triggers.clone().all(is_outside) { Role::Control } else { Role::Memory };
        let mut ready = Step::default();
        if starters.is_empty() || triggers.any(is_outside) {
            let place = self.net.place(world, graph.containers[root.process].element, role);
            self.net.mark(place);
            ready = Step::taking(place);
        }
        if starters.is_empty() {
            self.net.add(ready.clone().and(&openings[0].common).instant());
        }
        for (index, Starter { node, triggers }) in starters.iter().enumerate() {
            for trigger in triggers {
                let cause = match trigger {
                    Trigger::Outside | Trigger::Fault(_) => {
                        let is_plain = graph.nodes[*node].definitions.is_empty();
                        let cause = Step { instant: is_plain && !restarted, ..ready.clone() };
                        if is_plain && role == Role::Control {
                            cause
                        } else {
                            cause.timed(self.outside_tempo(*node))
                        }
                    }
                    Trigger::Messages(_) => self.receiving(trigger),
                    Trigger::Signal(name) => {
                        let (signal, queue) =
                            (self.signal(name, *node), self.place_with(world, *node, Role::Buffer));
                        self.net.subscribe(signal, queue);
                        Step { instant: !restarted, ..Step::taking(queue) }.and(&self.net.after_round(signal))
                    }
                };
                let cause = cause.and(&self.occurrence(*node));
                for Opening { common, starters, .. } in openings {
                    self.net.add(cause.clone().and(common).and(&starters[index]));
                }
            }
        }
    }
}
