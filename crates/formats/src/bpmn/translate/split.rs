//! Gateways as far as they split, and the splits that conditional flows make.

use flowproof_net::PlaceId;

use super::level::{Level, Site};
use super::{Result, Translator};
use crate::bpmn::graph::{FlowId, Guard, Kind};
use crate::scope::Step;

impl Translator<'_> {
    pub(super) fn gateway(&mut self, level: &mut Level, site: Site, input: PlaceId) -> Result<()> {
        let node = &self.graph.nodes[site.node];
        if node.is_join() {
            self.join(level, site, input);
            return Ok(());
        }
        let step = Step::taking(input).showing(node.element).instant();
        match node.kind {
            Kind::Exclusive if node.outgoing.len() > 1 => {
                for &flow in &node.outgoing {
                    let branch = self.along(level, site.strand, flow);
                    self.net.add(step.clone().give(branch).and(&self.winning(flow)));
                }
            }
            Kind::EventBased if node.outgoing.len() > 1 && !node.needs_all => self.race(level, site, step)?,
            _ => {
                let exit = self.exit(level, site);
                self.net.add(step.and(&exit));
            }
        }
        Ok(())
    }

    /// The part of a step that says that it takes the branch `flow`.
    fn branching(&self, flow: FlowId) -> Step {
        Step { branches: vec![self.graph.flows[flow].element], ..Step::default() }
    }

    /// The same where `flow` is taken instead of its siblings.
    fn winning(&self, flow: FlowId) -> Step {
        self.branching(flow).leading_to(self.first_tasks_along(flow))
    }

    /// The events after an event-based gateway all wait on one place, so the first to occur takes the token.
    fn race(&mut self, level: &mut Level, site: Site, step: Step) -> Result<()> {
        let graph = self.graph;
        let waiting = self.place(level.strands[site.strand].region, site.node);
        self.net.add(step.give(waiting));
        for &flow in &graph.nodes[site.node].outgoing {
            let target = site.at(graph.flows[flow].target);
            let winner = Step::taking(waiting).and(&self.winning(flow));
            let node = &graph.nodes[target.node];
            if node.kind == Kind::Catch {
                self.await_event(level, target, waiting, &winner)?;
            } else if node.kind == Kind::Receive
                || (node.kind.is_activity() && self.triggers.has_sender(target.node))
            {
                self.race_activity(level, target, waiting, &winner)?;
            } else {
                let branch = self.along(level, site.strand, flow);
                self.net.add(winner.give(branch));
            }
        }
        Ok(())
    }

    /// The part of a step that leaves a node along several flows.
    pub(super) fn split(&mut self, level: &mut Level, site: Site) -> Step {
        let graph = self.graph;
        let node = &graph.nodes[site.node];
        let (mut always, mut optional, mut default) = (Vec::new(), Vec::new(), None);
        for &flow in &node.outgoing {
            match (node.kind, graph.flows[flow].guard) {
                (Kind::Parallel | Kind::EventBased, _) => always.push(flow),
                (_, Guard::Default) => default = Some(flow),
                (Kind::Inclusive | Kind::Complex, _) | (_, Guard::Condition) => optional.push(flow),
                (_, Guard::Always) => always.push(flow),
            }
        }
        if optional.is_empty() {
            always.extend(default);
        }
        let mut step = Step::default();
        for &flow in &always {
            step = step.give(self.along(level, site.strand, flow)).and(&self.branching(flow));
        }
        if optional.is_empty() {
            return step;
        }
        let may_take_none = !always.is_empty() || default.is_some();
        step.give(self.choose_some(level, site, &optional, default, may_take_none))
    }

    /// Decides the `optional` flows one after another, since a transition for each set of them would be
    /// exponential. Gives the place on which that begins.
    fn choose_some(
        &mut self,
        level: &mut Level,
        site: Site,
        optional: &[FlowId],
        default: Option<FlowId>,
        may_take_none: bool,
    ) -> PlaceId {
        let region = level.strands[site.strand].region;
        let flows: Vec<_> = optional.iter().copied().chain(default).collect();
        let branches: Vec<_> = flows.iter().map(|&flow| self.along(level, site.strand, flow)).collect();
        // It is one decision, so all its branches share a label, whichever comes first here.
        let mut leads_to: Vec<_> = flows.iter().flat_map(|&flow| self.first_tasks_along(flow)).collect();
        let first = self.place(region, site.node);
        let mut deciding = vec![first];
        let (mut none_yet, mut some) = (first, None);
        let take = |this: &Self, index: usize| this.branching(flows[index]).give(branches[index]);
        for index in 0..optional.len() {
            let is_last = index + 1 == optional.len();
            let next = (!is_last).then(|| (self.place(region, site.node), self.place(region, site.node)));
            let to_some = next.map_or_else(Step::default, |(_, some)| Step::giving(some));
            let to_none = match next {
                Some((none_yet, _)) => Some(Step::giving(none_yet)),
                None if default.is_some() => Some(take(self, optional.len())),
                None => may_take_none.then(Step::default),
            };
            let from_none = Step::taking(none_yet).instant().leading_to(std::mem::take(&mut leads_to));
            self.net.add(from_none.clone().and(&take(self, index)).and(&to_some));
            if let Some(to_none) = to_none {
                self.net.add(from_none.and(&to_none));
            }
            if let Some(some) = some {
                self.net.add(Step::taking(some).instant().and(&take(self, index)).and(&to_some));
                self.net.add(Step::taking(some).instant().and(&to_some));
            }
            if let Some(next) = next {
                (none_yet, some) = (next.0, Some(next.1));
                deciding.extend([next.0, next.1]);
            }
        }
        level.deciding.push((deciding, branches));
        first
    }
}
