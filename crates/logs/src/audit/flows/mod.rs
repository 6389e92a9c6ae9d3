//! Follows data through the steps of each case: a step passes all that it reads to all that it writes or sends.

mod judge;
mod plan;

use std::collections::BTreeMap;

use flowproof_budget::Exhausted;
use flowproof_index::{Id, IdVec};
use flowproof_model::log::CaseId;
use flowproof_model::{AccessMode, ElementId, ItemId, SecretId};

use super::{Context, Observations};
use judge::{Judge, Moment};
use plan::Plan;

/// Where information comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Origin {
    Item(ItemId),
    /// That the secret with this index took place.
    Secret(SecretId),
}

/// Information, and the index in [`Trails`] of the last element on its way.
type Load = Vec<(Origin, usize)>;

/// The ways that information has taken in one case: each element with the index of the one before it.
#[derive(Default)]
struct Trails(Vec<(ElementId, Option<usize>)>);

impl Trails {
    fn push(&mut self, before: Option<usize>, element: ElementId) -> usize {
        self.0.push((element, before));
        self.0.len() - 1
    }

    fn path(&self, last: usize) -> Vec<ElementId> {
        let back = std::iter::successors(Some(last), |&at| self.0[at].1);
        let mut path: Vec<_> = back.map(|at| self.0[at].0).collect();
        path.reverse();
        path
    }
}

pub(super) fn check(context: Context<'_>, audit: &mut Observations) -> Result<(), Exhausted> {
    let subject = context.subject;
    let plan = Plan::new(subject);
    let items = &subject.workflow.diagram.items;
    if !plan.is_guarded.contains(&true) && (subject.policy.secrets.is_empty() || items.is_empty()) {
        return Ok(());
    }
    let mut walk = Walk {
        context,
        plan: &plan,
        loads: BTreeMap::new(),
        trails: Trails::default(),
        stored: BTreeMap::new(),
        has_stored_more: true,
        is_used: IdVec::filled(items.len(), false),
    };
    // What one case puts into a store may reach a case that the log lists earlier.
    let mut judge = Judge::new(context);
    while std::mem::take(&mut walk.has_stored_more) {
        judge = Judge::new(context);
        for case in subject.log.cases() {
            if case.index().is_multiple_of(1024) {
                context.chance.budget.poll(0, 0)?;
            }
            walk.case(case, &mut judge);
        }
    }
    judge.finish(audit);
    for item in items.ids().filter(|&item| plan.is_guarded[item] && !walk.is_used[item]) {
        let name = subject.name(items[item].element);
        audit
            .undecided
            .push(format!("No step of the log is known to use {name}; [access] can say which do."));
    }
    Ok(())
}

struct Walk<'w> {
    context: Context<'w>,
    plan: &'w Plan<'w>,
    /// What has been put into each item and message in this case.
    loads: BTreeMap<ElementId, Load>,
    trails: Trails,
    /// For each store and item: when the item first got into it, in any case, and how.
    stored: BTreeMap<ElementId, BTreeMap<ItemId, (i64, Vec<ElementId>)>>,
    has_stored_more: bool,
    is_used: IdVec<ItemId, bool>,
}

impl Walk<'_> {
    fn case(&mut self, case: CaseId, judge: &mut Judge<'_>) {
        let subject = self.context.subject;
        let items = &subject.workflow.diagram.items;
        self.loads.clear();
        self.trails.0.clear();
        for (at, index) in subject.log.range(case).enumerate() {
            let step = &subject.log.steps[index];
            let (declared, uses) = (&self.plan.activities[step.activity], self.plan.uses(step));
            let Some(&element) = subject.binding.elements[step.activity].first() else { continue };
            let moment = Moment { case, steps: at + 1, index, element };
            // Without timestamps, the order of the log is that of time.
            let now = step.end.get().map_or(index as i64, |end| end.0);
            let mut load = Load::new();
            for (item, mode, is_carried) in uses.clone() {
                self.is_used[item] = true;
                let (holder, is_guarded) = (items[item].element, self.plan.is_guarded[item]);
                // Whoever changes a protected value has it in hand.
                if mode == AccessMode::Read || is_carried && is_guarded && self.loads.contains_key(&holder) {
                    self.read(holder, is_guarded.then_some(item), now, &mut load);
                } else if is_carried {
                    judge.supplies(moment, item);
                }
            }
            declared.receives.iter().for_each(|&message| self.read(message, None, now, &mut load));
            for (origin, trail) in &mut load {
                *trail = self.trails.push(Some(*trail), element);
                judge.reads(moment, *origin, || self.trails.path(*trail));
            }
            load.extend(
                declared.secrets.iter().map(|&it| (Origin::Secret(it), self.trails.push(None, element))),
            );
            if declared.declassifies {
                load.clear();
            }
            for (item, ..) in uses.filter(|&(_, mode, _)| mode == AccessMode::Write) {
                for (origin, trail) in self.write(items[item].element, &load) {
                    let Origin::Item(origin) = origin else { continue };
                    judge.writes(moment, origin, item, || self.trails.path(trail));
                    if items[item].persistent {
                        self.store(items[item].element, origin, now, trail);
                    }
                }
            }
            for &(message, receiver) in &declared.sends {
                for (origin, trail) in self.write(message, &load) {
                    receiver
                        .into_iter()
                        .for_each(|it| judge.tells(moment, it, origin, || self.trails.path(trail)));
                }
            }
        }
    }

    /// Adds to `load` what `holder`, which is the protected item `own` if any, holds at the time `now`.
    fn read(&mut self, holder: ElementId, own: Option<ItemId>, now: i64, load: &mut Load) {
        let mut add = |origin, trail: &mut dyn FnMut() -> usize| {
            if !load.iter().any(|(other, _)| *other == origin) {
                load.push((origin, trail()));
            }
        };
        own.into_iter().for_each(|item| add(Origin::Item(item), &mut || self.trails.push(None, holder)));
        self.loads.get(&holder).into_iter().flatten().for_each(|&(origin, trail)| add(origin, &mut || trail));
        for (&item, (_, path)) in self.stored.get(&holder).into_iter().flatten().filter(|(_, it)| it.0 < now)
        {
            let mut retrace =
                || path.iter().fold(None, |before, &it| Some(self.trails.push(before, it))).unwrap_or(0);
            add(Origin::Item(item), &mut retrace);
        }
    }

    /// Puts `load` into `holder`, and returns it with the trails that lead there.
    fn write(&mut self, holder: ElementId, load: &Load) -> Load {
        let held = self.loads.entry(holder).or_default();
        let moved: Load =
            load.iter().map(|&(origin, trail)| (origin, self.trails.push(Some(trail), holder))).collect();
        for &(origin, trail) in &moved {
            if !held.iter().any(|(other, _)| *other == origin) {
                held.push((origin, trail));
            }
        }
        moved
    }

    fn store(&mut self, store: ElementId, item: ItemId, now: i64, trail: usize) {
        let stored = self.stored.entry(store).or_default();
        if stored.get(&item).is_none_or(|(since, _)| now < *since) {
            stored.insert(item, (now, self.trails.path(trail)));
            self.has_stored_more = true;
        }
    }
}
