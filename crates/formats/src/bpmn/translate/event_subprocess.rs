//! Event subprocesses: handlers that are armed for as long as their level runs.

use flowproof_model::Role;

use super::catching::{Armed, Catcher, Host};
use super::level::Level;
use super::{Result, Translator};
use crate::bpmn::graph::EventSubprocess;
use crate::scope::{Scope, Step};

/// The event subprocesses of a level, armed, with their bodies yet to be built.
pub(super) struct EventSubprocesses {
    armed: Armed,
    catchers: Vec<(Catcher, EventSubprocess)>,
}

impl Translator<'_> {
    pub(super) fn arm_event_subprocesses(&mut self, level: &mut Level) -> Result<Option<EventSubprocesses>> {
        let (graph, region) = (self.graph, level.region());
        let mut subprocesses = graph
            .event_subprocesses(level.container)
            .filter(|it| !graph.nodes[it.start].has_compensate())
            .peekable();
        if subprocesses.peek().is_none() {
            return Ok(None);
        }
        let waiting = self.net.place(region, graph.containers[level.container].element, Role::Memory);
        let host = Host { waiting, region: Some(region) };
        let (mut entry, mut handlers, mut catchers) = (Step::giving(waiting), Vec::new(), Vec::new());
        for subprocess @ EventSubprocess { node, body, start } in subprocesses {
            // What follows its boundary events is part of this level, and so is built before its body.
            for &event in &graph.nodes[node].boundaries {
                self.ways_on(level, level.in_main(node), event);
            }
            let mut effect = self.effect_on(host, start, &mut entry);
            if graph.nodes[start].interrupts {
                effect = effect.leading_to(self.first_tasks_in(body));
            }
            catchers.push((self.catcher(start, waiting, effect, region, Some(&mut handlers))?, subprocess));
        }
        Ok(Some(EventSubprocesses { armed: self.arm(host, Some(handlers), entry), catchers }))
    }

    /// Builds the bodies of the event subprocesses, and gives the part of the level's entry that arms them.
    pub(super) fn event_subprocesses(
        &mut self,
        level: &mut Level,
        all: Option<EventSubprocesses>,
    ) -> Result<Step> {
        let Some(EventSubprocesses { armed, catchers }) = all else { return Ok(Step::default()) };
        // One that interrupts has disarmed its siblings, so they do not catch what it throws.
        let (interrupting, others): (Vec<_>, _) =
            catchers.iter().partition(|(catcher, _)| self.graph.nodes[catcher.node].interrupts);
        for (catcher, subprocess) in others {
            self.event_subprocess(level, catcher, *subprocess)?;
        }
        let entry = self.disarm(armed);
        for (catcher, subprocess) in interrupting {
            self.event_subprocess(level, catcher, *subprocess)?;
        }
        Ok(entry)
    }

    fn event_subprocess(
        &mut self,
        level: &mut Level,
        catcher: &Catcher,
        subprocess: EventSubprocess,
    ) -> Result<()> {
        let interrupts = self.graph.nodes[catcher.node].interrupts;
        let wanted = if interrupts { Some(1) } else { self.firings(catcher.node) };
        let slots = self.slots(level.region(), catcher.node, wanted, level.context());
        let context = level.context().among(slots.len());
        let mut ways = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let host = Host { waiting: slot.running, region: Some(slot.region) };
            let armed = self.arm_boundaries(level, level.in_main(subprocess.node), host)?;
            let inside = self.net.region(slot.region);
            let opening = self.level(subprocess.body, inside, &[catcher.node], &level.completed, context)?;
            // An interruption finds the slot free: nothing is armed while it is taken.
            let entry = if interrupts { Step::giving(slot.running) } else { Scope::occupy(&slots, index) };
            ways.push(entry.and(&self.disarm(armed)).and(&opening.common).and(&opening.starters[0]));
            self.net.add(slot.complete());
        }
        self.proceed(catcher, &ways);
        Ok(())
    }
}
