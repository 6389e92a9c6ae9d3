//! Durations and intervals, with their arithmetic and display.

use std::fmt;
use std::ops::{Add, Sub};

/// A length of time in whole milliseconds. A day is 24 hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(i64);

impl Duration {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// One second.
    pub const SECOND: Self = Self(1000);
    /// One minute.
    pub const MINUTE: Self = Self(60_000);
    /// One hour.
    pub const HOUR: Self = Self(3_600_000);
    /// One day.
    pub const DAY: Self = Self(86_400_000);
    /// The longest duration that may be written: 1,000 years. Long runs can add up many of them.
    pub const MAX: Self = Self(366_000 * Self::DAY.0);

    /// So many milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// Its milliseconds.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// Its seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// `count` times as long.
    #[must_use]
    pub const fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count))
    }

    /// The longest duration of which all `durations` are whole multiples: a second if they are all zero.
    pub fn common_unit(durations: impl IntoIterator<Item = Self>) -> Self {
        let gcd = |mut a: i64, Self(mut b): Self| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a.abs()
        };
        match durations.into_iter().fold(0, gcd) {
            0 => Self::SECOND,
            unit => Self(unit),
        }
    }
}

impl Add for Duration {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Duration {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// As a policy writes it, such as `2d 4h`.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        let mut left = self.0.unsigned_abs();
        for (Self(unit), name) in [(Self::DAY, "d"), (Self::HOUR, "h"), (Self::MINUTE, "m")] {
            if left >= unit as u64 {
                parts.push(format!("{}{name}", left / unit as u64));
                left %= unit as u64;
            }
        }
        if left > 0 || parts.is_empty() {
            parts.push(format!("{}s", left as f64 / 1000.0));
        }
        f.pad(&format!("{}{}", if self.0 < 0 { "-" } else { "" }, parts.join(" ")))
    }
}

/// All durations from `least` to `most`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    /// The shortest.
    pub least: Duration,
    /// The longest, unless there is none.
    pub most: Option<Duration>,
}

impl Interval {
    /// No time at all.
    pub const INSTANT: Self = Self::exactly(Duration::ZERO);
    /// Anything from no time to for ever.
    pub const ANY: Self = Self { least: Duration::ZERO, most: None };

    /// Only `duration`.
    pub const fn exactly(duration: Duration) -> Self {
        Self::between(duration, duration)
    }

    /// From `least` to `most`.
    pub const fn between(least: Duration, most: Duration) -> Self {
        Self { least, most: Some(most) }
    }

    /// Whether `duration` lies in it.
    pub fn contains(self, duration: Duration) -> bool {
        self.least <= duration && self.most.is_none_or(|most| duration <= most)
    }

    /// The least interval that covers both.
    #[must_use]
    pub fn hull(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.zip(other.most).map(|(a, b)| a.max(b)) }
    }

    /// How long it takes until both are over, if they start together.
    #[must_use]
    pub fn beside(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), ..self.hull(other) }
    }
}

/// How long one takes after the other.
impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { least: self.least + other.least, most: self.most.zip(other.most).map(|(a, b)| a + b) }
    }
}

/// As a policy writes it: `2d`, `1h..4h` or `10m..`.
impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.most {
            Some(most) if most == self.least => most.fmt(f),
            Some(most) => f.pad(&format!("{}..{most}", self.least)),
            None => f.pad(&format!("{}..", self.least)),
        }
    }
}

/// An ISO 8601 repeating interval, such as `R3/PT10M`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cycle {
    /// How often it repeats, unless that has no limit.
    pub times: Option<u32>,
    /// The time from one repetition to the next.
    pub period: Interval,
    /// Whether it also names a first or last date, so that the period alone does not say when it fires.
    pub is_dated: bool,
}
