//! A log in figures.

use flowproof_index::IdVec;
use flowproof_model::log::{ActivityId, EventLog, Instant};
use flowproof_model::{Duration, Interval};

use crate::statistics::{Tally, histogram};
use crate::variants::Variants;

/// What a log holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// How many different sequences of steps its cases have.
    pub variants: usize,
    /// Its first and last timestamps.
    pub period: Option<(Instant, Instant)>,
    /// The shortest, the median and the longest time from the start of a case to its end.
    pub case_durations: Option<[Duration; 3]>,
    /// How many cases have each range of that time.
    pub histogram: Vec<(Interval, Tally)>,
    /// How often each activity takes place.
    pub activities: IdVec<ActivityId, ActivitySummary>,
}

/// How often an activity takes place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ActivitySummary {
    /// In all.
    pub steps: u64,
    /// In how many cases.
    pub cases: u64,
}

impl Summary {
    pub(super) fn of(log: &EventLog) -> Self {
        let (variants, _) = Variants::of(log);
        let mut activities = IdVec::filled(log.activities.len(), ActivitySummary::default());
        let mut latest: IdVec<ActivityId, _> = IdVec::filled(log.activities.len(), None);
        for (variant, (trace, count)) in variants.iter().enumerate() {
            for &activity in trace {
                activities[activity].steps += count;
                activities[activity].cases +=
                    count * u64::from(latest[activity].replace(variant) != Some(variant));
            }
        }
        let spans: Vec<_> = log.cases().filter_map(|case| log.span(case)).collect();
        let mut times: Vec<_> = spans.iter().map(|&(start, end)| ((end - start).millis(), false)).collect();
        times.sort_unstable();
        let time = |at: usize| Duration::from_millis(times[at].0);
        Self {
            variants: variants.counts.len(),
            period: spans.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
            case_durations: times.len().checked_sub(1).map(|last| [0, last / 2, last].map(time)),
            histogram: histogram(times),
            activities,
        }
    }
}
