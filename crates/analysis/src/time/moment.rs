//! Concrete states of a [`TimedNet`], for simulation and for replaying witnesses.

use flowproof_model::{Duration, Interval};

use super::{Bag, StepId, TimedNet};

/// A marking at one time, with a value for each clock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    marking: Bag,
    now: Duration,
    /// Each enabled step, with the time at which it was enabled. Sorted.
    clocks: Vec<(StepId, Duration)>,
}

impl Moment {
    /// The start of a case.
    pub fn initial(net: &TimedNet) -> Self {
        let clocks = net.enabled(&net.initial).map(|step| (step, Duration::ZERO)).collect();
        Self { marking: net.initial.clone(), now: Duration::ZERO, clocks }
    }

    /// Its marking.
    pub fn marking(&self) -> &Bag {
        &self.marking
    }

    /// The time since the start of the case.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Each enabled step, with the time at which it was enabled.
    pub fn clocks(&self) -> &[(StepId, Duration)] {
        &self.clocks
    }

    /// When `step` was enabled, if it is.
    fn since(&self, step: StepId) -> Option<Duration> {
        self.clocks.binary_search_by_key(&step, |it| it.0).ok().map(|at| self.clocks[at].1)
    }

    /// How much time can pass before some step must fire.
    pub fn slack(&self, net: &TimedNet) -> Option<Duration> {
        self.clocks
            .iter()
            .filter_map(|&(step, since)| Some(since + net.steps[step].delay.most? - self.now))
            .min()
    }

    /// The steps that can come next, each with the delays after which it can.
    pub fn next_steps(&self, net: &TimedNet) -> impl Iterator<Item = (StepId, Interval)> {
        let most = self.slack(net);
        self.clocks.iter().filter_map(move |&(step, since)| {
            let least = (since + net.steps[step].delay.least - self.now).max(Duration::ZERO);
            most.is_none_or(|most| least <= most).then_some((step, Interval { least, most }))
        })
    }

    /// Lets time pass, if that much may.
    #[must_use]
    pub fn wait(&mut self, net: &TimedNet, delay: Duration) -> bool {
        let may = Interval { least: Duration::ZERO, most: self.slack(net) }.contains(delay);
        self.now = if may { self.now + delay } else { self.now };
        may
    }

    /// Fires `step` now, if it can, and gives the steps whose clocks start.
    pub fn fire(&mut self, net: &TimedNet, step: StepId) -> Option<Vec<StepId>> {
        if self.since(step)? + net.steps[step].delay.least > self.now {
            return None;
        }
        let firing = net.fire(&self.marking, step);
        self.clocks.retain(|(step, _)| firing.stopped.binary_search(step).is_err());
        self.clocks.extend(firing.started.iter().map(|&step| (step, self.now)));
        self.clocks.sort_unstable();
        self.marking = firing.marking;
        Some(firing.started)
    }
}
