//! State classes (Berthomieu and Diaz): a marking, and the times at which its enabled steps can be due.

use std::hash::{Hash, Hasher};

use flowproof_model::{Duration, Interval};

use super::zone::Zone;
use super::{Bag, Phase, StepId, TimedNet, Var};

/// What an instant in a class is kept for. Several owners can share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Owner {
    /// When the stopwatch was started.
    Watch,
    /// When a lap time was taken.
    Lap,
    /// When the last step fired.
    Now,
    /// When a group of places last changed, where the parts of a run keep their own times.
    Stamp(u32),
    /// When an enabled step was enabled, until it first has to be compared with another.
    Since(StepId),
    /// When an enabled step fires, unless it is disabled first.
    Due(StepId),
}

impl Owner {
    /// What `step` owns when it has just been enabled.
    pub fn of(net: &TimedNet, step: StepId) -> Self {
        if net.steps[step].is_instant() { Self::Due(step) } else { Self::Since(step) }
    }
}

/// All the states that one sequence of steps leads to, right after the last of them.
///
/// A bounded net has finitely many classes while the stopwatch is off. With it on, a loop that takes time makes
/// new ones for ever, unless the watch is relaxed with [`Class::relax_watch`].
#[derive(Clone, Debug)]
pub struct Class {
    pub(crate) marking: Bag,
    /// Sorted.
    pub(crate) owners: Vec<(Owner, Var)>,
    pub(crate) zone: Zone,
}

impl Class {
    /// The start of a case.
    pub fn initial(net: &TimedNet) -> Self {
        let mut class =
            Self { marking: net.initial.clone(), owners: vec![(Owner::Now, 0)], zone: Zone::new() };
        net.enabled(&net.initial).for_each(|step| class.enable(net, step, 0));
        class
    }

    /// Its marking.
    pub fn marking(&self) -> &Bag {
        &self.marking
    }

    /// The enabled steps. If there are none, the case has ended or is stuck: see [`TimedNet::is_final`].
    pub fn enabled(&self) -> impl Iterator<Item = StepId> + Clone {
        self.owners.iter().filter_map(|&(owner, _)| match owner {
            Owner::Since(step) | Owner::Due(step) => Some(step),
            _ => None,
        })
    }

    /// Each step that can come next, with the class after it. Runs past `[repeats]` are left out.
    pub fn successors(&self, net: &TimedNet) -> Vec<(StepId, Self)> {
        let steps: Vec<_> = self.enabled().collect();
        let ready = self.with_dues(net, &steps);
        let fire = |&step: &StepId| {
            let (mut next, now, started) = ready.fire(net, step, &steps)?;
            next.set(Owner::Now, now);
            started.into_iter().for_each(|step| next.enable(net, step, now));
            next.compact();
            Some((step, next))
        };
        steps.iter().filter(|&&step| net.steps[step].phase != Phase::Excess).filter_map(fire).collect()
    }

    /// Starts the stopwatch, at the last step.
    pub fn start_watch(&mut self) {
        if let Some(now) = self.var(Owner::Now) {
            self.start_watch_at(now);
            self.compact();
        }
    }

    /// Drops the stopwatch.
    pub fn stop_watch(&mut self) {
        self.owners.retain(|&(owner, _)| owner != Owner::Watch);
        self.compact();
    }

    /// What the stopwatch showed at the last step. Every value in the interval is possible.
    pub fn watch(&self) -> Option<Interval> {
        Some(self.reading(self.var(Owner::Watch)?, self.var(Owner::Now)?))
    }

    /// Lets the stopwatch also show any higher value, or any lower one.
    pub fn relax_watch(&mut self, higher: bool) {
        if let Some(watch) = self.var(Owner::Watch) {
            self.zone.loosen(watch, !higher);
        }
    }

    /// Whether it holds all the states of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        self.marking == other.marking && self.owners == other.owners && self.zone.includes(&other.zone)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(self.marking.entries())
            + size_of_val(&self.owners[..])
            + size_of_val(&self.zone.bounds[..])
            + size_of_val(&self.zone.log[..])
    }
}

impl Class {
    pub(crate) fn var(&self, owner: Owner) -> Option<Var> {
        self.owners.binary_search_by_key(&owner, |it| it.0).ok().map(|at| self.owners[at].1)
    }

    pub(crate) fn set(&mut self, owner: Owner, var: Var) {
        match self.owners.binary_search_by_key(&owner, |it| it.0) {
            Ok(at) => self.owners[at].1 = var,
            Err(at) => self.owners.insert(at, (owner, var)),
        }
    }

    pub(crate) fn reading(&self, watch: Var, at: Var) -> Interval {
        let least = self.zone.most(watch, at).map_or(Duration::ZERO, |most| Duration::ZERO - most);
        Interval { least: least.max(Duration::ZERO), most: self.zone.most(at, watch) }
    }

    /// The watch gets a row of its own, so that it can be relaxed alone.
    pub(crate) fn start_watch_at(&mut self, at: Var) {
        let watch = self.zone.extend(&[(at, Interval::INSTANT)]);
        self.set(Owner::Watch, watch);
    }

    pub(crate) fn enable(&mut self, net: &TimedNet, step: StepId, at: Var) {
        self.set(Owner::of(net, step), at);
    }

    /// Whether the enabled `step` is never due before `instant`.
    pub(crate) fn is_due_after(&self, net: &TimedNet, step: StepId, instant: Var) -> bool {
        let since = self.var(Owner::Since(step)).map(|since| (since, net.steps[step].delay.least));
        let known = since.or_else(|| Some((self.var(Owner::Due(step))?, Duration::ZERO)));
        known.is_some_and(|(var, least)| self.zone.most(instant, var).is_some_and(|most| most <= least))
    }

    /// A copy in which each of `steps` has its [`Owner::Due`], and whose log starts afresh.
    pub(crate) fn with_dues(&self, net: &TimedNet, steps: &[StepId]) -> Self {
        let mut next = self.clone();
        next.zone.log.clear();
        let mut news = Vec::new();
        for (owner, var) in &mut next.owners {
            if let Owner::Since(step) = *owner
                && steps.contains(&step)
            {
                news.push((*var, net.steps[step].delay));
                (*owner, *var) = (Owner::Due(step), self.zone.instants.len() + news.len() - 1);
            }
        }
        if !news.is_empty() {
            next.zone.extend(&news);
            next.owners.sort_unstable();
        }
        next
    }

    /// Fires `step` no later than any of `rivals`, if it can. Also gives when, and the steps yet to be enabled.
    pub(crate) fn fire(
        &self,
        net: &TimedNet,
        step: StepId,
        rivals: &[StepId],
    ) -> Option<(Self, Var, Vec<StepId>)> {
        let due = self.var(Owner::Due(step))?;
        let rivals = rivals.iter().filter_map(|&rival| self.var(Owner::Due(rival)));
        let (mut zone, rivals) = (self.zone.clone(), Vec::from_iter(rivals.filter(|&rival| rival != due)));
        if !rivals.is_empty() && !zone.put_first(due, &rivals) {
            return None;
        }
        let firing = net.fire(&self.marking, step);
        let goes_on = |(owner, _): &&(Owner, Var)| match owner {
            Owner::Since(step) | Owner::Due(step) => firing.stopped.binary_search(step).is_err(),
            _ => true,
        };
        let owners = self.owners.iter().filter(goes_on).copied().collect();
        Some((Self { marking: firing.marking, owners, zone }, due, firing.started))
    }

    /// Drops the rows that nobody owns, and puts the others in the order of their first owners.
    pub(crate) fn compact(&mut self) {
        let (mut rows, mut moved) = (Vec::new(), vec![None; self.zone.instants.len()]);
        for (_, var) in &mut self.owners {
            *var = *moved[*var].get_or_insert_with(|| {
                rows.push(*var);
                rows.len() - 1
            });
        }
        self.zone.project(&rows);
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.marking == other.marking && self.owners == other.owners && self.zone.bounds == other.zone.bounds
    }
}

impl Eq for Class {}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.marking, &self.owners, &self.zone.bounds).hash(state);
    }
}
