//! Systems of difference constraints over the instants of one run.

use flowproof_model::{Duration, Interval};

use crate::time::{Bound, Instant};

#[derive(Clone, Default)]
pub(super) struct Bounds(pub Vec<Bound>);

/// A time for each instant that has a lower bound.
pub(super) struct Times(Vec<Option<i64>>);

impl Times {
    fn get(&self, instant: Instant) -> Option<Duration> {
        self.0.get(instant as usize).copied().flatten().map(Duration::from_millis)
    }

    /// The time of an instant that comes after the source.
    pub fn at(&self, instant: Instant) -> Duration {
        self.get(instant).unwrap_or(Duration::ZERO)
    }
}

impl Bounds {
    /// These, and that the time from `earlier` to `later` lies in `gap`.
    pub fn with(&self, earlier: Instant, later: Instant, gap: Interval) -> Self {
        let mut all = self.clone();
        all.require(earlier, later, gap);
        all
    }

    pub fn require(&mut self, earlier: Instant, later: Instant, gap: Interval) {
        self.0.push(Bound { later: earlier, earlier: later, most: -gap.least.millis() });
        self.0.extend(gap.most.map(|most| Bound { later, earlier, most: most.millis() }));
    }

    /// The earliest times, counted from `source`, if there is a solution (Bellman and Ford).
    pub fn earliest(&self, source: Instant) -> Option<Times> {
        let last = self.0.iter().map(|it| it.later.max(it.earlier)).fold(source, Instant::max);
        let mut times = vec![None; last as usize + 1];
        times[source as usize] = Some(0i64);
        // The constraints are in the order of the run, so a few sweeps there and back settle them.
        for _ in 0..=times.len() {
            let mut is_settled = true;
            for bound in self.0.iter().chain(self.0.iter().rev()) {
                let least = times[bound.later as usize].map(|time| time.saturating_sub(bound.most));
                if least > times[bound.earlier as usize] {
                    (times[bound.earlier as usize], is_settled) = (least, false);
                }
            }
            if times[source as usize] != Some(0) {
                return None;
            } else if is_settled {
                return Some(Times(times));
            }
        }
        None
    }

    /// The most time that can lie between `earlier` and `later`, in a system that has a solution.
    pub fn most(&self, earlier: Instant, later: Instant) -> Option<Duration> {
        Some(Duration::ZERO - self.earliest(later)?.get(earlier)?)
    }
}
