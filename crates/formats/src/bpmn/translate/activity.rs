//! Tasks, subprocesses and calls, with their loops and instances.

use flowproof_model::{Role, Tempo};
use flowproof_net::PlaceId;

use super::catching::Host;
use super::compensation::Completed;
use super::level::{Level, Site};
use super::{Context, Result, Translator};
use crate::bpmn::calls::too_deep;
use crate::bpmn::graph::{Kind, MAX_NESTING, NodeId, Repeat};
use crate::scope::{Link, Scope, Step};

/// The inside of an activity, built.
pub(super) struct Work {
    /// The part of a step that sets it going.
    pub entry: Step,
    /// The activities in it that compensation can undo.
    pub completed: Vec<Completed>,
}

impl Translator<'_> {
    pub(super) fn activity(&mut self, level: &mut Level, site: Site, input: PlaceId) -> Result<()> {
        self.entered_activity(level, site, input, None)
    }

    /// An activity after an event-based gateway: `winner` takes the token from `waiting` only with its message.
    pub(super) fn race_activity(
        &mut self,
        level: &mut Level,
        site: Site,
        waiting: PlaceId,
        winner: &Step,
    ) -> Result<()> {
        self.entered_activity(level, site, waiting, Some(winner))
    }

    fn entered_activity(
        &mut self,
        level: &mut Level,
        site: Site,
        input: PlaceId,
        winner: Option<&Step>,
    ) -> Result<()> {
        let (races, begin) = (winner.is_some(), winner.cloned().unwrap_or_else(|| Step::taking(input)));
        let (id, graph) = (site.node, self.graph);
        let node = &graph.nodes[id];
        let (region, context) = (level.strands[site.strand].region, level.strands[site.strand].context);
        let mut exit = self.exit(level, site);
        let done = self.compensable[id].then(|| self.place_with(context.ledger, id, Role::Memory));
        if let Some(done) = done {
            exit = exit.set(done);
        }
        let counts_firings = node.boundaries.iter().any(|&event| self.firings(event).is_some());
        let mut inner = Vec::new();
        if self.is_one_step(id) && node.repeat.is_none() && (races || !counts_firings) {
            // Most tasks need no scope: the token on their input says that they run.
            let host = Host { waiting: input, region: None };
            self.arm_boundaries(level, site, host)?;
            let tempo = if races && !self.triggers.has_sender(id) { Tempo::Awaited } else { Tempo::Usual };
            self.complete_task(id, &begin.timed(tempo).and(&exit))?;
        } else {
            let scope = self.net.scope(region, node.element);
            let host = Host { waiting: scope.running, region: Some(scope.region) };
            let armed = self.arm_boundaries(level, site, host)?;
            let work = self.work(id, scope, &exit, context)?;
            let entry = begin.give(scope.running).and(&work.entry).and(&self.disarm(armed));
            if races {
                // The message is only looked at here, and taken when the activity gets to it.
                for receipt in self.receipts(id)? {
                    let arrived = receipt.sources().map(Link::Read).fold(entry.clone(), Step::with);
                    let tempo = if self.triggers.has_sender(id) { Tempo::Usual } else { Tempo::Awaited };
                    self.net.add(arrived.timed(tempo));
                }
            } else {
                self.net.add(entry.instant());
            }
            inner = work.completed;
        }
        level.completed.extend(done.map(|done| Completed { node: id, done, inner }));
        Ok(())
    }

    /// Whether one instance of the activity is one transition. A task that sends and receives is a request
    /// that waits for its answer, and so is two.
    fn is_one_step(&self, id: NodeId) -> bool {
        let node = &self.graph.nodes[id];
        let asks = self.triggers.has_sender(id) && !self.triggers.outbox(id).is_empty();
        node.body.is_none() && (node.kind == Kind::Receive || !asks)
    }

    /// Makes `step` the one-step task `id`.
    fn complete_task(&mut self, id: NodeId, step: &Step) -> Result<()> {
        let step = self.occurrence(id).and(step).and(&self.sending(id));
        if !self.triggers.has_sender(id) {
            self.net.add(step);
            return Ok(());
        }
        for receipt in self.receipts(id)? {
            self.net.add(receipt.and(&step));
        }
        Ok(())
    }

    /// Builds the activity `id` in `scope`, with all its repetitions. The step that leaves it includes `exit`.
    pub(super) fn work(&mut self, id: NodeId, scope: Scope, exit: &Step, context: Context) -> Result<Work> {
        let Some(repeat) = self.graph.nodes[id].repeat else {
            return self.instance(id, scope, std::slice::from_ref(exit), context);
        };
        self.net.add(scope.complete().and(exit));
        if !self.is_one_step(id) {
            return self.instances(id, scope, repeat, context);
        }
        let (entry, tickets) = self.tickets(id, scope, repeat.least, repeat.most);
        let tempo = if repeat.concurrent { batch(&tickets) } else { Tempo::Usual };
        for ticket in tickets {
            self.complete_task(id, &ticket.timed(tempo.clone()))?;
        }
        Ok(Work { entry, completed: Vec::new() })
    }

    /// The right to start `least` instances that must be used and, up to `most`, more that may be given up.
    /// Gives the part of a step that grants it, and the alternative parts that use it once.
    fn tickets(&mut self, id: NodeId, scope: Scope, least: u32, most: Option<u32>) -> (Step, Vec<Step>) {
        let (mut entry, mut tickets) = (Step::default(), Vec::new());
        if least > 0 {
            let due = self.place_with(scope.region, id, Role::Counter);
            entry = entry.with(Link::Give(due, least));
            tickets.push(Step::taking(due));
        }
        if most != Some(least) {
            let open = self.place(scope.region, id);
            entry = entry.give(open);
            let (mut ticket, mut close) = (Step::reading(open), Step::taking(open));
            if let Some(most) = most {
                let left = self.place_with(scope.region, id, Role::Counter);
                entry = entry.with(Link::Give(left, most - least));
                (ticket, close) = (ticket.take(left), close.with(Link::Clear(left)));
            }
            // Another round of a task is decided when the last is over. Instances side by side are decided at once.
            let repeats = self.graph.nodes[id].repeat.is_some_and(|repeat| !repeat.concurrent);
            let tempo = if repeats && !self.is_one_step(id) { Tempo::Lapse } else { Tempo::Usual };
            // The instances that are due go first, which spares the search the other orders.
            let due = tickets.iter().flat_map(Step::sources).map(Link::PaceUntilEmpty);
            let ticket = due.clone().fold(ticket, Step::with);
            self.net.add(due.fold(close, Step::with).timed(tempo));
            tickets.push(ticket);
        }
        (entry, tickets)
    }

    fn instances(&mut self, id: NodeId, scope: Scope, repeat: Repeat, context: Context) -> Result<Work> {
        let Repeat { least, most, concurrent, ends_early } = repeat;
        let slots = self.slots(scope.region, id, if concurrent { most } else { Some(1) }, context);
        let context = Context { instances: Some(scope.region), ..context.among(slots.len()) };
        let mut exits = vec![Step::default()];
        if ends_early && concurrent {
            exits.push(Step::default().with(Link::Cancel(scope.region)));
        }
        // The first instance starts with the activity.
        let first = least.min(1);
        let (mut entry, tickets) = self.tickets(id, scope, least - first, most.map(|most| most - first));
        let mut completed = Vec::new();
        for (index, &slot) in slots.iter().enumerate() {
            let work = self.instance(id, slot, &exits, context)?;
            let occupy = match concurrent {
                true => Scope::occupy(&slots, index),
                false => Step::giving(slot.running).unless([slot.running]),
            };
            let tempo = if concurrent && index + 1 == slots.len() { batch(&tickets) } else { Tempo::Usual };
            for ticket in &tickets {
                self.net.add(ticket.clone().timed(tempo.clone()).and(&occupy).and(&work.entry));
            }
            if index == 0 && first == 1 {
                entry = entry.give(slot.running).timed(tempo).and(&work.entry);
            }
            completed.extend(work.completed);
        }
        Ok(Work { entry, completed })
    }

    /// Builds one instance in `scope`. The step that leaves it includes one of `exits`.
    fn instance(&mut self, id: NodeId, scope: Scope, exits: &[Step], context: Context) -> Result<Work> {
        let mut work = Work { entry: Step::default(), completed: Vec::new() };
        let leave = if let Some(body) = self.graph.nodes[id].body {
            if context.depth > MAX_NESTING {
                return Err(too_deep(self.graph, id));
            }
            // A region of its own, which a terminate event empties without touching the boundary events.
            let inside = self.net.region(scope.region);
            let opening = self.level(body, inside, &[], &[], context)?;
            work.entry = self.occurrence(id).and(&self.sending(id)).and(&opening.common);
            work.completed = opening.completed;
            scope.complete()
        } else if self.is_one_step(id) {
            for exit in exits {
                self.complete_task(id, &scope.interrupt().and(exit))?;
            }
            return Ok(work);
        } else {
            let (asking, asked) = (self.place(scope.region, id), self.place(scope.region, id));
            self.net.add(
                self.occurrence(id).timed(Tempo::Prelude).take(asking).give(asked).and(&self.sending(id)),
            );
            self.assume(id, "sends its messages first and then waits for one");
            work.entry = Step::giving(asking);
            self.occurrence(id).take(asked).and(&scope.interrupt())
        };
        for receipt in self.receipts(id)? {
            for exit in exits {
                self.net.add(leave.clone().and(&receipt).and(exit));
            }
        }
        Ok(work)
    }
}

/// The tempo of an instance that stands for all those for which there are still `tickets`.
fn batch(tickets: &[Step]) -> Tempo {
    Tempo::Batch(tickets.iter().flat_map(Step::sources).collect())
}
