//! Events that catch: on the way, and on the boundary of an activity.

use flowproof_model::{Role, Tempo};
use flowproof_net::PlaceId;

use super::level::{Level, Site};
use super::{Result, Translator};
use crate::bpmn::graph::{Definition, Kind, NodeId};
use crate::bpmn::triggers::Trigger;
use crate::scope::{Handler, Link, RegionId, Step};

/// A running activity or level, as its events see it.
#[derive(Clone, Copy)]
pub(super) struct Host {
    /// Marked while its events can occur.
    pub waiting: PlaceId,
    /// What an interruption cancels, if there is more than that token.
    pub region: Option<RegionId>,
}

/// An event, ready to be triggered.
pub(super) struct Catcher {
    pub node: NodeId,
    /// The alternative parts of a step in which it occurs.
    triggers: Vec<Step>,
}

/// The events of a host whose inside is being built. Their handlers are on the stack.
pub(super) struct Armed {
    host: Host,
    /// The event of each of those handlers; `None` if there is no inside to throw to them.
    handled: Option<Vec<NodeId>>,
    /// The part of the host's first step that arms them.
    entry: Step,
}

impl<'g> Translator<'g> {
    /// An intermediate event, or the start event of a subprocess.
    pub(super) fn catch_event(&mut self, level: &mut Level, site: Site, input: PlaceId) -> Result<()> {
        if let Some(triggers) = self.triggers.one_by_one(site.node) {
            self.await_all(level, site, input, &triggers);
            return Ok(());
        }
        let node = &self.graph.nodes[site.node];
        let is_plain = node.definitions.is_empty() && node.kind == Kind::Start;
        let is_link = matches!(node.definitions[..], [Definition::Link(_)]);
        let instant = (is_plain || is_link) && !self.triggers.has_sender(site.node);
        self.await_event(level, site, input, &Step { instant, ..Step::taking(input) })
    }

    /// An event that needs all its `triggers`, which may come at different times.
    fn await_all(&mut self, level: &mut Level, site: Site, input: PlaceId, triggers: &[Trigger<'g>]) {
        let (node, region) = (site.node, level.strands[site.strand].region);
        let mut arm = Step::taking(input).instant();
        let mut occur = self.occurrence(node).and(&self.sending(node)).and(&self.exit(level, site));
        for trigger in triggers {
            let (waiting, caught) = (self.place(region, node), self.place(region, node));
            let catch = Step::taking(waiting).give(caught).and(&self.receiving(trigger));
            (arm, occur) = (arm.give(waiting), occur.take(caught));
            if let Trigger::Signal(name) = trigger {
                let signal = self.signal(name, node);
                self.net.listen(signal, waiting, catch);
                occur = occur.and(&self.net.after_round(signal));
            } else {
                self.net.add(catch);
            }
        }
        self.net.add(arm);
        self.net.add(occur);
    }

    /// Lets the event at `site` do `effect`, which takes the token from `waiting`.
    pub(super) fn await_event(
        &mut self,
        level: &mut Level,
        site: Site,
        waiting: PlaceId,
        effect: &Step,
    ) -> Result<()> {
        let region = level.strands[site.strand].region;
        let catcher = self.catcher(site.node, waiting, effect.clone(), region, None)?;
        let exit = self.sending(site.node).and(&self.exit(level, site));
        self.proceed(&catcher, &[exit]);
        Ok(())
    }

    /// Sets up the triggers of `node`. Without `handlers`, nothing can throw to it and faults come from outside.
    pub(super) fn catcher(
        &mut self,
        node: NodeId,
        waiting: PlaceId,
        effect: Step,
        region: RegionId,
        mut handlers: Option<&mut Vec<(NodeId, Handler)>>,
    ) -> Result<Catcher> {
        let interrupts = effect.links.contains(&Link::Take(waiting));
        let mut triggers = Vec::new();
        for trigger in self.triggers.of(node)? {
            // A signal or a fault has its effect in another's step, and leaves a token for the event's own.
            let mut relay = |this: &mut Self, proceed: Step| {
                let place = this.place(region, node);
                triggers.push(Step { instant: interrupts, ..proceed.take(place) });
                let step = effect.clone().give(place);
                if interrupts { step } else { step.with(Link::PaceUntilEmpty(place)) }
            };
            match (&trigger, &mut handlers) {
                (Trigger::Signal(name), _) => {
                    let signal = self.signal(name, node);
                    let receive = relay(self, self.net.after_round(signal));
                    self.net.listen(signal, waiting, receive);
                }
                (&Trigger::Fault(fault), Some(handlers)) => {
                    let effect = relay(self, Step::default());
                    handlers
                        .push((node, Handler { catches: fault.clone(), effect, interrupts, reached: false }));
                }
                (Trigger::Messages(_), _) => triggers.push(effect.clone().and(&self.receiving(&trigger))),
                _ if effect.instant => triggers.push(effect.clone()),
                _ => triggers.push(effect.clone().timed(self.outside_tempo(node))),
            }
        }
        Ok(Catcher { node, triggers })
    }

    /// The tempo of `event` when no step of the model triggers it.
    pub(super) fn outside_tempo(&self, event: NodeId) -> Tempo {
        match self.graph.nodes[event].definitions[..] {
            [Definition::Timer(_)] => Tempo::Usual,
            _ => Tempo::Awaited,
        }
    }

    /// Lets each trigger of `catcher` go on in any of `ways`.
    pub(super) fn proceed(&mut self, catcher: &Catcher, ways: &[Step]) {
        for trigger in &catcher.triggers {
            for way in ways {
                self.net.add(trigger.clone().and(&self.occurrence(catcher.node)).and(way));
            }
        }
    }

    /// How often a non-interrupting `event` can fire while its host runs, if that is known.
    pub(super) fn firings(&self, event: NodeId) -> Option<u32> {
        let node = &self.graph.nodes[event];
        match node.definitions[..] {
            [Definition::Timer(firings)] if !node.interrupts => firings,
            _ => None,
        }
    }

    /// What `event` does to `host` when it occurs. Adds to `entry` what that needs.
    pub(super) fn effect_on(&mut self, host: Host, event: NodeId, entry: &mut Step) -> Step {
        if self.graph.nodes[event].interrupts {
            return host.region.map(Link::Cancel).into_iter().fold(Step::taking(host.waiting), Step::with);
        }
        let effect = Step::reading(host.waiting);
        let Some((firings, region)) = self.firings(event).zip(host.region) else { return effect };
        let left = self.place_with(region, event, Role::Memory);
        entry.links.push(Link::Give(left, firings));
        effect.take(left)
    }

    /// Builds the boundary events of the activity at `site`. If that has a scope, [`Self::disarm`] must follow.
    pub(super) fn arm_boundaries(&mut self, level: &mut Level, site: Site, host: Host) -> Result<Armed> {
        let graph = self.graph;
        let activity = &graph.nodes[site.node];
        let mut handlers = activity.body.map(|_| Vec::new());
        let mut entry = Step::default();
        for &event in &activity.boundaries {
            let mut effect = self.effect_on(host, event, &mut entry);
            if graph.nodes[event].interrupts {
                effect = effect.leading_to(self.first_tasks_from(site.node, event));
            }
            let ways = self.ways_on(level, site, event);
            let region = level.strands[site.strand].region;
            let catcher = self.catcher(event, host.waiting, effect, region, handlers.as_mut())?;
            self.proceed(&catcher, &ways);
        }
        Ok(self.arm(host, handlers, entry))
    }

    /// The alternative ways in which control goes on after the boundary `event` of the activity at `site`.
    pub(super) fn ways_on(&mut self, level: &mut Level, site: Site, event: NodeId) -> Vec<Step> {
        if self.graph.nodes[event].interrupts {
            return vec![self.sending(event).and(&self.exit(level, site.at(event)))];
        }
        self.spawns(level, event, self.firings(event).filter(|_| !self.triggers.recurs(site.node)))
    }

    pub(super) fn arm(&mut self, host: Host, handlers: Option<Vec<(NodeId, Handler)>>, entry: Step) -> Armed {
        let handled = handlers.map(|handlers| {
            let (events, handlers) = handlers.into_iter().unzip();
            self.handlers.enter(handlers);
            events
        });
        Armed { host, handled, entry }
    }

    /// Takes the handlers off the stack, and gives the part of the host's first step that arms its events.
    ///
    /// A fault that nothing inside throws is raised by a task, at any time. That must not be a way out of every
    /// deadlock inside, so the possibility can also lapse at any time. It need not lapse, or completing the host
    /// would not be in conflict with the handler, which would hide a leak.
    pub(super) fn disarm(&mut self, Armed { host, handled, mut entry }: Armed) -> Step {
        let Some((events, region)) = handled.zip(host.region) else { return entry };
        let mut may_fail = None;
        for (event, handler) in events.into_iter().zip(self.handlers.leave()).filter(|(_, it)| !it.reached) {
            let may_fail = *may_fail.get_or_insert_with(|| self.place_with(region, event, Role::Memory));
            let link = if handler.interrupts { Link::Take(may_fail) } else { Link::Read(may_fail) };
            self.net.add(handler.effect.with(link).timed(Tempo::Awaited));
        }
        if let Some(may_fail) = may_fail {
            self.net.add(Step::taking(may_fail).timed(Tempo::Lapse));
            entry = entry.give(may_fail);
        }
        entry
    }
}
