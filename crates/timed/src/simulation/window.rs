//! The delays after which one valuation of the clocks satisfies some constraints.

use super::Time;
use crate::zone::{Clock, Constraint, Valuations};

/// An interval of delays. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its lower end.
    pub earliest: Time,
    /// Whether the lower end itself is outside.
    pub after_earliest: bool,
    /// Its upper end, if it has one.
    pub latest: Option<Time>,
    /// Whether the upper end itself is outside.
    pub before_latest: bool,
}

impl Window {
    /// From 0 to `latest`.
    pub(crate) fn up_to(latest: Option<Time>) -> Self {
        Self { earliest: Time::ZERO, after_earliest: false, latest, before_latest: false }
    }

    /// Whether `delay` is in it.
    pub fn contains(&self, delay: Time) -> bool {
        self.since(delay, false).and_then(|window| window.until(delay, false)).is_some()
    }

    /// Its least delay. Where there is none, one that is at most 1 above the lower end.
    pub fn soonest(&self) -> Time {
        let next = self.earliest + 1.into();
        match self.latest {
            _ if !self.after_earliest => self.earliest,
            Some(latest) if !self.contains(next) => {
                let (numerator, denominator) = (self.earliest + latest).fraction();
                Time::new(numerator, 2 * denominator)
            }
            _ => next,
        }
    }

    fn since(mut self, earliest: Time, strict: bool) -> Option<Self> {
        (self.earliest, self.after_earliest) = (self.earliest, self.after_earliest).max((earliest, strict));
        self.unless_empty()
    }

    fn until(mut self, latest: Time, strict: bool) -> Option<Self> {
        if self.latest.is_none_or(|known| (latest, !strict) < (known, !self.before_latest)) {
            (self.latest, self.before_latest) = (Some(latest), strict);
        }
        self.unless_empty()
    }

    fn unless_empty(self) -> Option<Self> {
        let closed = !self.after_earliest && !self.before_latest;
        self.latest
            .is_none_or(|latest| self.earliest < latest || self.earliest == latest && closed)
            .then_some(self)
    }
}

/// The valuations that one valuation passes through in some delays. Nothing holds of a clock without a value.
pub(crate) struct Stretch<'a> {
    pub clocks: &'a [Option<Time>],
    /// The clocks that stand still, or run at an unknown rate.
    pub rates: &'a [(Clock, Option<i64>)],
    pub delays: Window,
}

impl<'a> Stretch<'a> {
    pub fn instant(clocks: &'a [Option<Time>]) -> Self {
        Self { clocks, rates: &[], delays: Window::up_to(Some(Time::ZERO)) }
    }

    /// A clock's value, and whether it runs.
    fn reading(&self, clock: Clock) -> Option<(Time, bool)> {
        let runs = match self.rates.iter().find(|(other, _)| *other == clock) {
            None => clock != Clock::ZERO,
            Some((_, Some(0))) => false,
            Some(_) => return None,
        };
        Some((self.clocks[clock.index()]?, runs))
    }

    /// The delays after which all of `constraints` hold.
    pub fn window(&self, constraints: &[Constraint]) -> Option<Window> {
        constraints.iter().try_fold(self.delays, |window, constraint| {
            let ((left, grows), (right, shrinks)) =
                (self.reading(constraint.left)?, self.reading(constraint.right)?);
            let (slack, strict) =
                (Time::from(constraint.bound.value()) - (left - right), constraint.bound.is_strict());
            match (grows, shrinks) {
                (true, false) => window.until(slack, strict),
                (false, true) => window.since(Time::ZERO - slack, strict),
                _ => ((slack, !strict) > (Time::ZERO, false)).then_some(window),
            }
        })
    }
}

impl Valuations for Stretch<'_> {
    fn admits(&self, constraints: &[Constraint]) -> bool {
        self.window(constraints).is_some()
    }
}
