//! A lap time: the stopwatch's reading at one step, kept while later steps may still narrow it.

use flowproof_model::Interval;

use super::Class;
use super::class::Owner;

impl Class {
    /// Notes the last step as the end of the lap.
    pub(crate) fn take_lap(&mut self) {
        if let Some(now) = self.var(Owner::Now) {
            self.set(Owner::Lap, now);
            self.compact();
        }
    }

    /// The values that the lap can have or, before it is taken, the stopwatch.
    pub(crate) fn lap(&self) -> Option<Interval> {
        Some(self.reading(self.var(Owner::Watch)?, self.var(Owner::Lap).or(self.var(Owner::Now))?))
    }

    /// The same without stopwatch and lap.
    pub(crate) fn untimed(&self) -> Self {
        let mut class = self.clone();
        class.owners.retain(|&(owner, _)| owner != Owner::Lap);
        class.stop_watch();
        class
    }

    /// Whether every delay that runs has begun with the last step.
    pub(crate) fn is_fresh(&self) -> bool {
        self.owners.iter().all(|it| Some(it.1) == self.var(Owner::Now))
    }

    /// Whether stopwatch and lap say nothing about when the enabled steps are due, counted from the last step.
    pub(crate) fn is_detached(&self) -> bool {
        let Some(now) = self.var(Owner::Now) else { return false };
        let is_history = |owner| matches!(owner, Owner::Watch | Owner::Lap);
        let through_now = |x, y| {
            self.zone.most(x, y) == self.zone.most(x, now).zip(self.zone.most(now, y)).map(|(a, b)| a + b)
        };
        let (past, live) = (self.owners.iter().filter(|it| is_history(it.0)), self.owners.iter());
        let live = live.filter(|it| !is_history(it.0));
        past.flat_map(|x| live.clone().map(|y| (x.1, y.1)))
            .all(|(x, y)| through_now(x, y) && through_now(y, x))
    }
}
