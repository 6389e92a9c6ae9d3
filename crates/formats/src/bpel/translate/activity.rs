//! Basic activities, sequences and choices.

use flowproof_model::{ElementKind, Tempo};
use flowproof_net::PlaceId;

use super::{Context, Result, Translator, occurrence};
use crate::bpel::fault::Raised;
use crate::bpel::tree::{ActivityId, Kind};
use crate::scope::Step;

impl Translator<'_> {
    /// Builds `id`, which takes its token from `input`. The step that completes it includes `exit`.
    pub(super) fn activity(
        &mut self,
        id: ActivityId,
        input: PlaceId,
        exit: &Step,
        context: Context,
    ) -> Result<()> {
        self.check_limits()?;
        let activity = &self.tree.activities[id];
        let mut input = self.await_links(id, input, exit, context)?;
        let mut exit = self.set_links(id, exit, context);
        if activity.is_framed {
            let (begun, done) = (self.place(context.region, id), self.place(context.region, id));
            self.net.add(Step::taking(input).give(begun).showing(activity.element).instant());
            self.net.add(Step::taking(done).timed(Tempo::Leaves(activity.element)).and(&exit));
            (input, exit) = (begun, Step::giving(done));
        }
        let exit = &exit;
        let step = Step { task: activity.task, ..Step::taking(input) };

        // What the file only implies is no step of the user's.
        let is_shown = activity.task.is_some() || matches!(activity.kind, Kind::Basic);
        let step = if is_shown { step.showing(activity.element) } else { step.instant() };
        match &activity.kind {
            Kind::Basic if activity.starts => {
                _ = self.net.add(step.timed(Tempo::Awaited).and(&self.creation(id)).and(exit))
            }
            Kind::Basic => _ = self.net.add(step.and(exit)),
            Kind::Exit => _ = self.net.add(step.and(&self.halt(context))),
            Kind::Throw(fault) => {
                let raise = self.raise(Raised::Known(fault.clone()), context);
                self.net.add(step.and(&raise));
            }
            Kind::Rethrow => self.rethrow(&step, context),
            &Kind::Compensate(target) => self.compensate(id, target, step, exit, context)?,
            Kind::Sequence(parts) if parts.is_empty() => _ = self.net.add(step.and(exit)),
            Kind::Sequence(parts) => self.sequence(parts, input, exit, context)?,
            Kind::Flow { branches, links } => self.flow(id, branches, links, input, exit, context)?,
            Kind::If(branches) => {
                let decision = step.showing(activity.element);
                let way = |&it: &ActivityId| {
                    let step = Step {
                        branches: self.tree.activities[it].branch.into_iter().collect(),
                        ..decision.clone()
                    };
                    (step.leading_to(self.order.first_tasks(it)), it)
                };
                self.choice(branches.iter().map(way).collect(), exit, context)?;
            }
            Kind::Pick(branches) => {
                let step = Step::taking(input).and(&self.creation(id));
                let ways = branches.iter().map(|&(trigger, body)| (occurrence(trigger).and(&step), body));
                self.choice(ways.collect(), exit, context)?;
            }
            &Kind::Loop(details) => self.repeat(id, details, input, exit, context)?,
            Kind::Scope(scope) => self.scope(id, scope, input, exit, context)?,
        }
        self.fail(id, input, context);
        Ok(())
    }

    /// Lets `id` end in a fault while its token is on `place`, if it can.
    pub(super) fn fail(&mut self, id: ActivityId, place: PlaceId, context: Context) {
        let activity = &self.tree.activities[id];
        if let Some((raised, element)) = activity.failure.as_ref().filter(|it| !self.faults(&it.0).is_empty())
        {
            // A task can fail while it lasts. A decision or a timer fails when its expression is evaluated.
            let tempo = match self.tree.elements[activity.element].kind {
                ElementKind::Task | ElementKind::StartEvent => Tempo::Awaited,
                _ if activity.task.is_some() => Tempo::Prelude,
                _ => Tempo::Usual,
            };
            let step = Step { task: activity.task, ..Step::taking(place) }.showing(*element).timed(tempo);
            let raise = self.raise(raised.clone(), context);
            self.net.add(step.and(&raise));
        }
    }

    fn sequence(
        &mut self,
        parts: &[ActivityId],
        mut input: PlaceId,
        exit: &Step,
        context: Context,
    ) -> Result<()> {
        for (at, &part) in parts.iter().enumerate() {
            let next = parts.get(at + 1).map(|&next| self.place(context.region, next));
            self.activity(part, input, &next.map_or_else(|| exit.clone(), Step::giving), context)?;
            input = next.unwrap_or(input);
        }
        Ok(())
    }

    /// Lets each step of `ways` begin its branch, and skip the others.
    fn choice(&mut self, ways: Vec<(Step, ActivityId)>, exit: &Step, context: Context) -> Result<()> {
        let skips: Vec<_> = ways.iter().map(|&(_, branch)| (branch, self.skip(branch, false))).collect();
        let skips: Vec<_> = skips.into_iter().filter(|(_, skip)| !skip.links.is_empty()).collect();
        for (step, branch) in ways {
            let others = skips.iter().filter(|&&(other, _)| other != branch);
            self.order.count(skips.len());
            let step = others.fold(step, |step, (_, skip)| step.and(skip));
            let input = self.branch(branch, exit, context)?;
            self.net.add(step.give(input));
        }
        Ok(())
    }
}
