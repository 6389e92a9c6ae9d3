//! Event handlers, which run beside the activity of their scope.

use flowproof_index::Id;
use flowproof_model::{ElementId, Role};
use flowproof_net::PlaceId;

use super::{Context, Result, Translator, occurrence};
use crate::bpel::tree::{ActivityId, Scope};
use crate::scope::{self, Link, Step};

impl Translator<'_> {
    fn holds_start(&self, id: ActivityId) -> bool {
        self.order.count(self.tree.activities[id].span.len());
        self.tree.activities[id]
            .span
            .clone()
            .any(|at| self.tree.activities[ActivityId::from_index(at)].starts)
    }

    /// The events of a scope around the first message wait for that message.
    pub(super) fn prepare_creation(&mut self) {
        let has_events = |id| self.tree.activities[id].scope().is_some_and(|scope| !scope.events.is_empty());
        let waiting = self.tree.activities.ids().find(|&id| has_events(id) && self.holds_start(id));
        self.created = waiting.map(|id| self.net.place(self.net.world(), self.element(id), Role::Memory));
    }

    /// What the message of `id` has to do if it creates the case.
    pub(super) fn creation(&self, id: ActivityId) -> Step {
        self.created.filter(|_| self.tree.activities[id].starts).into_iter().fold(Step::default(), Step::set)
    }

    /// Builds the activity and the event handlers of `scope`. Gives the parts of a step that begin and end them.
    pub(super) fn with_events(
        &mut self,
        id: ActivityId,
        scope: &Scope,
        context: Context,
    ) -> Result<(Step, Step)> {
        let region = context.region;
        let done = self.place(region, id);
        if scope.events.is_empty() {
            return Ok((
                Step::giving(self.branch(scope.body, &Step::giving(done), context)?),
                Step::taking(done),
            ));
        }
        let context = context.beside_others(region);
        let (armed, closing) = (self.place(region, id), self.place(region, id));
        let mut begin = Step::giving(self.branch(scope.body, &Step::giving(done), context)?).give(armed);
        let (mut disarm, mut end) = (Step::taking(done).take(armed).give(closing), Step::taking(closing));
        let mut listening = Step::reading(armed);
        listening.links.extend(self.created.filter(|_| self.holds_start(id)).map(Link::Read));
        for handler in &scope.events {
            let mut ways = Vec::new();
            let mut is_due = Step::default();
            if let Some(first) = handler.first {
                let due = self.net.place(region, first.element, Role::Control);
                (begin, disarm) = (begin.give(due), disarm.with(Link::Clear(due)));
                let mut way = occurrence(first).take(due);
                if handler.again.is_some() {
                    let repeating = self.net.place(region, first.element, Role::Control);
                    (way, disarm) = (way.give(repeating), disarm.with(Link::Clear(repeating)));
                    is_due = Step::reading(repeating);
                }
                ways.push(way);
            }
            ways.extend(handler.again.map(|again| occurrence(again).and(&is_due)));
            let event = handler.again.or(handler.first).map_or(self.element(id), |it| it.element);
            let (wanted, context) = if handler.again.is_some() {
                (None, context.repeating(handler.body))
            } else {
                (Some(1), context)
            };
            for Instance { slot, occupy, done } in self.instances(event, handler.body, wanted, context)? {
                for way in &ways {
                    self.net.add(way.clone().and(&listening).and(&occupy));
                }
                self.net.add(Step::taking(done).take(slot));
                end = end.unless([slot]);
            }
        }
        self.net.add(disarm);
        Ok((begin, end))
    }

    /// Builds the copies of `body` that can run at once, of which there are at most `wanted`.
    pub(super) fn instances(
        &mut self,
        owner: ElementId,
        body: ActivityId,
        wanted: Option<u32>,
        context: Context,
    ) -> Result<Vec<Instance>> {
        let (slots, is_bound) = self.net.slots(context.region, owner, wanted, context.copies);
        if is_bound {
            let what = format!("\"{}\"", self.tree.label(owner));
            self.assumptions.push(scope::bound_assumption(&format!("activity of {what}"), slots.len()));
        }
        let copies = scope::copies_among(context.copies, slots.len());
        let instance = |(index, slot): (usize, &scope::Scope)| {
            let done = self.place(slot.region, body);
            let input =
                self.branch(body, &Step::giving(done), Context { region: slot.region, copies, ..context })?;
            Ok(Instance { slot: slot.running, occupy: scope::Scope::occupy(&slots, index).give(input), done })
        };
        slots.iter().enumerate().map(instance).collect()
    }
}

/// One copy of an activity that runs beside itself.
pub(super) struct Instance {
    /// Marked while it is in use.
    pub slot: PlaceId,
    /// The part of a step that begins it.
    pub occupy: Step,
    /// Marked when it has completed.
    pub done: PlaceId,
}
