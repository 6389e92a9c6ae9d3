//! Flows, links, join conditions and dead-path elimination.
//!
//! A link is one token on one of two places, true or false, which its target takes.

use flowproof_index::Id;
use flowproof_model::Role;
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::{HashMap, HashSet};

use super::{Context, Result, Translator};
use crate::bpel::fault::{Fault, Raised};
use crate::bpel::join::Condition;
use crate::bpel::order::Moment;
use crate::bpel::tree::{ActivityId, LinkId};
use crate::scope::{Link, RegionId, Step};

/// The places of a link, in one copy of its flow.
#[derive(Clone, Copy)]
pub(super) struct Wire {
    positive: PlaceId,
    negative: Option<PlaceId>,
    /// Marked until the status is determined, if anything but the target has to know that.
    open: Option<PlaceId>,
    /// Marked while the source's isolated scope runs.
    hidden: Option<PlaceId>,
    /// Where its flow keeps what may be left over at the end.
    leftovers: RegionId,
}

impl Translator<'_> {
    pub(super) fn flow(
        &mut self,
        id: ActivityId,
        branches: &[ActivityId],
        links: &[LinkId],
        input: PlaceId,
        exit: &Step,
        context: Context,
    ) -> Result<()> {
        let region = self.net.region(context.region);
        let inner =
            if branches.len() > 1 || !links.is_empty() { context.beside_others(region) } else { context };
        let leftovers = self.net.region(region);
        for &link in links {
            let details = &self.tree.links[link];
            let (home, role) =
                if details.may_linger { (leftovers, Role::Memory) } else { (region, Role::Control) };
            let positive = self.net.place(home, details.element, role);
            let negative = details.can_be_false.then(|| self.net.place(home, details.element, role));
            let hidden = details.hidden_by.map(|_| self.net.place(leftovers, details.element, Role::Memory));
            self.links[link] = Some(Wire { positive, negative, open: None, hidden, leftovers });
        }
        let first_step = self.net.steps().len();
        let (mut split, mut join) = (Step::taking(input).instant(), exit.clone());
        for &branch in branches {
            let done = self.place(inner.region, id);
            split = split.give(self.branch(branch, &Step::giving(done), inner)?);
            join = join.take(done);
        }
        // A handler that outlasts its flow can leave a status behind, so a new pass begins by forgetting too.
        if context.may_rerun {
            split = split.with(Link::Cancel(leftovers));
        }
        let opening = self.track(links, first_step);
        self.net.add(split.and(&opening));
        self.net.add(join.with(Link::Cancel(leftovers)));
        Ok(())
    }

    /// Makes the steps from `first_step` on close the `links` that they determine. Gives the part that opens them.
    fn track(&mut self, links: &[LinkId], first_step: usize) -> Step {
        let (mut opening, mut closes) = (Step::default(), HashMap::new());
        for &link in links {
            let Wire { positive, negative, open: Some(open), .. } = self.wire(link) else { continue };
            opening = opening.give(open);
            closes.extend(negative.into_iter().chain([positive]).map(|status| (status, open)));
        }
        for t in
            (first_step..self.net.steps().len()).filter(|_| !closes.is_empty()).map(TransitionId::from_index)
        {
            let closed: Vec<_> = self.net.steps()[t].targets().filter_map(|it| closes.get(&it)).collect();
            closed.into_iter().for_each(|&open| self.net.amend(t, Link::Clear(open)));
        }
        opening
    }

    fn wire(&self, link: LinkId) -> Wire {
        self.links[link].expect("both ends of a link lie inside its flow")
    }

    /// The place that is marked until the status of `link` is determined.
    pub(super) fn open(&mut self, link: LinkId) -> PlaceId {
        let wire = self.wire(link);
        let element = self.tree.links[link].element;
        let open = wire.open.unwrap_or_else(|| self.net.place(wire.leftovers, element, Role::Memory));
        self.links[link] = Some(Wire { open: Some(open), ..wire });
        open
    }

    /// The places that hide the links that leave the isolated scope `id`.
    pub(super) fn veils(&self, id: ActivityId) -> Vec<PlaceId> {
        let leaving = self.tree.activities[id].leaving.iter();
        leaving
            .filter(|&&it| self.tree.links[it].hidden_by == Some(id))
            .filter_map(|&it| self.wire(it).hidden)
            .collect()
    }

    /// Builds the join of `id`, if it has one, and gives the place on which a token then waits for `id` itself.
    ///
    /// The links are read one by one, with a place for each distinct rest of the condition. One transition for
    /// each combination would be exponential.
    pub(super) fn await_links(
        &mut self,
        id: ActivityId,
        input: PlaceId,
        exit: &Step,
        context: Context,
    ) -> Result<PlaceId> {
        let Some(join) = &self.tree.activities[id].join else { return Ok(input) };
        let mut layer = vec![(join.condition.clone(), input)];
        for &link in &join.incoming {
            self.check_limits()?;
            let wire = self.wire(link);
            let (mut next, mut places) = (Vec::new(), HashMap::new());
            for (condition, place) in layer {
                self.order.count(4 * condition.size());
                for (status, token) in [(true, Some(wire.positive)), (false, wire.negative)] {
                    let Some(token) = token else { continue };
                    let to = *places.entry(condition.given(link, status)).or_insert_with_key(
                        |rest: &Condition| {
                            let to = self.place(context.region, id);
                            next.push((rest.clone(), to));
                            to
                        },
                    );
                    self.net.add(Step::taking(place).take(token).unless(wire.hidden).give(to));
                }
            }
            layer = next;
        }
        let holds = layer.iter().find(|(condition, _)| *condition == Condition::Constant(true));
        let ready = holds.map(|&(_, place)| place).unwrap_or_else(|| self.place(context.region, id));
        for (condition, place) in layer.into_iter().filter(|&(_, place)| place != ready) {
            let failure = match join.suppresses {
                true => self.skip(id, true).and(exit),
                false => self.raise(Raised::Known(Fault::standard("joinFailure")), context),
            };
            self.net.add(Step::taking(place).instant().and(&failure));
            if condition != Condition::Constant(false) {
                self.net
                    .add(Step::taking(place).instant().give(ready).leading_to(self.order.first_tasks(id)));
            }
        }
        Ok(ready)
    }

    /// Builds the steps that determine the links from `id` and then do `exit`. Gives the part that begins them.
    pub(super) fn set_links(&mut self, id: ActivityId, exit: &Step, context: Context) -> Step {
        let tree = self.tree;
        let (conditional, certain): (Vec<LinkId>, Vec<_>) =
            tree.activities[id].outgoing.iter().partition(|&&link| tree.links[link].is_conditional);
        let mut next = exit.clone();
        for link in conditional.into_iter().rev() {
            let (details, wire) = (&tree.links[link], self.wire(link));
            let place = self.net.place(context.region, details.element, Role::Control);
            let step = Step::taking(place).showing(details.element).instant().and(&next);
            let decides =
                tree.activities[details.target].join.as_ref().is_some_and(|it| it.incoming.len() == 1);
            let first_tasks = if decides { self.order.first_tasks(details.target) } else { Vec::new() };
            self.net.add(self.affirm(step.clone(), link).leading_to(first_tasks));
            self.net.add(wire.negative.into_iter().fold(step, Step::give));
            next = Step::giving(place);
        }
        if !certain.is_empty() {
            let place = self.place(context.region, id);
            let step = Step::taking(place).instant().and(&next);
            self.net.add(certain.into_iter().fold(step, |step, link| self.affirm(step, link)));
            next = Step::giving(place);
        }
        next
    }

    /// Lets `step` make `link` true.
    fn affirm(&self, mut step: Step, link: LinkId) -> Step {
        step.branches.push(self.tree.links[link].element);
        step.give(self.wire(link).positive)
    }

    /// The part of a step that skips `id`: the links that leave it become false, each as soon as the links that
    /// its source would have waited for are determined. `has_joined` says that those to `id` itself are.
    pub(super) fn skip(&mut self, id: ActivityId, has_joined: bool) -> Step {
        let mut awaited = self.awaited(id, has_joined);
        let mut step = Step::default();
        for &link in &self.tree.activities[id].leaving {
            step = match awaited.remove(&link) {
                Some(awaited) => step.set(self.falsify(link, &awaited)),
                None => self.wire(link).negative.into_iter().fold(step, Step::give),
            };
        }
        step
    }

    /// The same for an activity that was stopped on its way. What it has determined stands.
    pub(super) fn abandon(&mut self, id: ActivityId) -> Step {
        let mut awaited = self.awaited(id, false);
        let leaving = self.tree.activities[id].leaving.iter();
        leaving.fold(Step::default(), |step, &link| {
            step.set(self.falsify(link, &awaited.remove(&link).unwrap_or_default()))
        })
    }

    /// A place whose token makes `link` false, if it is still open, once the `awaited` links are determined.
    fn falsify(&mut self, link: LinkId, awaited: &[LinkId]) -> PlaceId {
        let wire = self.wire(link);
        let doomed = self.net.place(wire.leftovers, self.tree.links[link].element, Role::Memory);
        let awaited: Vec<_> = awaited.iter().map(|&other| self.open(other)).collect();
        let step = Step::taking(doomed).take(self.open(link)).unless(awaited);
        self.net.add(wire.negative.into_iter().fold(step, Step::give));
        doomed
    }

    /// For the links that leave `id`, those that enter it and on which their sources depend.
    fn awaited(&self, id: ActivityId, has_joined: bool) -> HashMap<LinkId, Vec<LinkId>> {
        let (tree, mut awaited) = (self.tree, HashMap::<_, Vec<_>>::new());
        let activity = &tree.activities[id];
        let leaving: HashSet<_> = activity.leaving.iter().collect();
        for &entering in activity.entering.iter().filter(|_| !leaving.is_empty()) {
            let target = tree.links[entering].target;
            self.order.walk(Moment::Start(target), |moment| {
                let goes_on = activity.contains(moment.activity()) && !(has_joined && target == id);
                if let (true, Moment::End(source)) = (goes_on, moment) {
                    for link in tree.activities[source].outgoing.iter().filter(|it| leaving.contains(it)) {
                        awaited.entry(*link).or_default().push(entering);
                    }
                }
                goes_on
            });
        }
        awaited
    }
}
