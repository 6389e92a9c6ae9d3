//! Reading, showing and drawing the delays of a model.

use fastrand::Rng;
use flowproof_model::{Duration, DurationError, Interval};
use flowproof_timed::{Time, Window};

/// Delays of automata have numerators up to this, so that sums of fractions cannot overflow.
const MAX_NUMERATOR: i128 = 1_000_000_000_000_000;
/// A random delay that has no upper bound is at most this many grains longer than it must be.
const HORIZON: i128 = 10;

/// How a model counts time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clock {
    None,
    /// In milliseconds. A random delay is a multiple of this where it can be.
    Durations(Duration),
    /// In the model's own unit, with exact fractions.
    Units,
}

pub(super) fn time(duration: Duration) -> Time {
    duration.millis().into()
}

pub(super) fn duration(time: Time) -> Duration {
    let (numerator, denominator) = time.fraction();
    Duration::from_millis((numerator / denominator).try_into().unwrap_or(i64::MAX))
}

pub(super) fn window(interval: Interval) -> Window {
    let (earliest, latest) = (time(interval.least), interval.most.map(time));
    Window { earliest, after_earliest: false, latest, before_latest: false }
}

impl Clock {
    pub fn show(self, time: Time) -> Option<String> {
        match self {
            Self::None => None,
            Self::Durations(_) => Some(duration(time).to_string()),
            Self::Units => Some(time.to_string()),
        }
    }

    pub fn parse(self, text: &str) -> Result<Time, String> {
        match self {
            Self::None => Err("this run has no time".into()),
            Self::Durations(_) => match text.parse::<Interval>() {
                Ok(Interval { least, most }) if most == Some(least) => Ok(time(least)),
                Ok(_) => Err(format!("\"{text}\" is a range of times, not one delay")),
                Err::<_, DurationError>(error) => {
                    Err(format!("\"{text}\" is no delay such as 2h 30m: {error}"))
                }
            },
            Self::Units => {
                fraction(text.trim()).ok_or_else(|| format!("\"{text}\" is no delay such as 3, 2.5 or 1/3"))
            }
        }
    }

    /// The delays in `window`, in words.
    pub fn describe(self, window: Window) -> Option<String> {
        let (earliest, latest) = (self.show(window.earliest)?, window.latest.and_then(|it| self.show(it)));
        let more = if window.after_earliest { "more than " } else { "" };
        let less = if window.before_latest { "less than " } else { "" };
        Some(match latest {
            _ if window.latest == Some(Time::ZERO) => "now".into(),
            Some(latest) if latest == earliest => format!("after {latest}"),
            Some(latest) => format!("after {more}{earliest} to {less}{latest}"),
            None if window.earliest == Time::ZERO && !window.after_earliest => "at any time".into(),
            None if window.after_earliest => format!("after more than {earliest}"),
            None => format!("after {earliest} or more"),
        })
    }

    /// A delay in `window`. Its two ends come more often than the rest, since that is where races are.
    pub fn draw(self, window: Window, random: &mut Rng) -> Time {
        let grain = if let Self::Durations(grain) = self { grain.millis().into() } else { 1 };
        let grains = |time: Time| time.fraction().0 / time.fraction().1 / grain;
        let least = grains(window.earliest);
        let most = window.latest.map_or(least + HORIZON, grains);
        let delay = match random.u8(..8) {
            0 => window.earliest,
            1 => window.latest.unwrap_or(window.earliest),
            _ => Time::new(grain * random.i128(least..=most), 1),
        };
        if window.contains(delay) { delay } else { window.soonest() }
    }
}

fn fraction(text: &str) -> Option<Time> {
    let whole = |text: &str| text.parse::<u64>().ok().map(i128::from).filter(|&it| it <= MAX_NUMERATOR);
    let (numerator, denominator) = match (text.split_once('/'), text.split_once('.')) {
        (Some((numerator, denominator)), _) => (whole(numerator)?, whole(denominator)?),
        (_, Some((units, decimals))) => {
            (whole(&format!("{units}{decimals}"))?, 10i128.checked_pow(decimals.len().try_into().ok()?)?)
        }
        _ => (whole(text)?, 1),
    };
    (denominator > 0).then(|| Time::new(numerator, denominator))
}
