//! `while`, `repeatUntil` and `forEach`.

use flowproof_model::{Role, Tempo};
use flowproof_net::PlaceId;

use super::events::Instance;
use super::{Context, Result, Translator};
use crate::bpel::tree::{ActivityId, Loop, LoopStyle};
use crate::scope::{Link, Step};

impl Translator<'_> {
    pub(super) fn repeat(
        &mut self,
        id: ActivityId,
        details: Loop,
        input: PlaceId,
        exit: &Step,
        context: Context,
    ) -> Result<()> {
        let element = self.element(id);
        // The parts of a step that set the count, that use up one round, and that find none left.
        let (mut entry, mut round, mut stop) =
            (Step::taking(input).instant(), Step::default(), Step::default());
        if let Some(count) = details.count.filter(|&count| count > 0) {
            let left = self.net.place(context.region, element, Role::Memory);
            entry.links.extend(context.may_rerun.then_some(Link::Clear(left)));
            (entry, round, stop) =
                (entry.with(Link::Give(left, count)), round.take(left), stop.unless([left]));
        }
        let round = round.showing(element).leading_to(self.order.first_tasks(details.body));
        let last = exit.clone().showing(element).leading_to(self.order.first_tasks_after(id));
        if details.count == Some(0) {
            self.net.add(entry.and(&last));
            return Ok(());
        }
        if details.style == LoopStyle::Parallel {
            if details.ends_early {
                self.net.add(Step::taking(input).and(&last));
            }
            return self.side_by_side(id, details, [entry, round, stop, last], context);
        }
        let test = self.place(context.region, id);
        self.fail(id, test, context);
        let body = self.branch(details.body, &Step::giving(test), context.repeating(details.body))?;
        self.net.add(entry.give(if details.style == LoopStyle::TestsLast { body } else { test }));
        self.net.add(round.take(test).give(body));
        self.net.add(if details.ends_early { last.take(test) } else { last.take(test).and(&stop) });
        Ok(())
    }

    fn side_by_side(
        &mut self,
        id: ActivityId,
        details: Loop,
        parts: [Step; 4],
        context: Context,
    ) -> Result<()> {
        let [entry, round, stop, last] = parts;
        let region = self.net.region(context.region);
        let (open, waiting) = (self.place(region, id), self.place(region, id));
        self.net.add(entry.give(open).give(waiting));
        self.net.add(Step::taking(open).and(&stop));
        // In time, the last instance stands for all that the bound leaves out.
        let batch = Tempo::Batch(vec![round.sources().next().unwrap_or(open)]);
        let siblings = self.frame().children.len();
        let instances = self.instances(
            self.element(id),
            details.body,
            details.count,
            context.beside_others(region).repeating(details.body),
        )?;
        self.net.add(last.clone().take(waiting).unless(instances.iter().map(|it| it.slot).chain([open])));
        let count = instances.len();
        // A completion condition terminates the branches that still run.
        let stopping = details.ends_early.then(|| self.place(context.region, id));
        for (index, Instance { slot, occupy, done }) in instances.into_iter().enumerate() {
            let tempo = if index + 1 == count { batch.clone() } else { Tempo::Usual };
            self.net.add(round.clone().timed(tempo).with(Link::Read(open)).and(&occupy));
            self.net.add(Step::taking(done).take(slot));
            if let Some(stopping) = stopping {
                self.net.add(Step::taking(done).with(Link::Cancel(region)).give(stopping));
            }
        }
        if let Some(stopping) = stopping {
            let inside = self.frame().children[siblings..].to_vec();
            self.net.add(last.take(stopping).unless(inside));
        }
        Ok(())
    }
}
