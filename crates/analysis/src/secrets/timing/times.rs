//! Sets of durations.

use flowproof_model::{Duration, Interval};

/// Sorted intervals that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Times(Vec<Interval>);

/// An interval, and whether its lower and its upper end are left out.
pub type Span = (Interval, (bool, bool));

impl FromIterator<Interval> for Times {
    fn from_iter<I: IntoIterator<Item = Interval>>(intervals: I) -> Self {
        let mut all = Vec::from_iter(intervals);
        all.sort_unstable_by_key(|it| it.least);
        all.dedup_by(|later, kept| {
            let meets = kept.contains(later.least);
            *kept = if meets { kept.hull(*later) } else { *kept };
            meets
        });
        Self(all)
    }
}

impl Times {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The widest stretch of these that `others` lacks.
    pub fn beyond(&self, others: &Self) -> Option<Span> {
        let mut spans = Vec::new();
        for own in &self.0 {
            let mut from = Some((own.least, false));
            for other in others.0.iter().filter(|it| own.contains(it.least) || it.contains(own.least)) {
                if let Some((least, open)) = from.filter(|it| it.0 < other.least) {
                    spans.push((Interval::between(least, other.least), (open, true)));
                }
                from =
                    other.most.filter(|&end| own.most.is_none_or(|most| end < most)).map(|end| (end, true));
            }
            spans.extend(from.map(|(least, open)| (Interval { least, most: own.most }, (open, false))));
        }
        spans.into_iter().max_by_key(|(it, _)| (it.most.is_none(), it.most.map(|most| most - it.least)))
    }
}

/// Whether `interval` has a value in `span`.
pub fn meets(interval: Interval, (span, open): Span) -> bool {
    let reaches = |most: Option<Duration>, least, is_open: bool| {
        most.is_none_or(|most| least < most || least == most && !is_open)
    };
    reaches(interval.most, span.least, open.0) && reaches(span.most, interval.least, open.1)
}

/// `span` as it ends the phrase "comes … after".
pub fn describe((Interval { least, most }, open): Span) -> String {
    let lower = format!("{} {least}", if open.0 { "more than" } else { "at least" });
    match most {
        None => lower,
        Some(most) if most == least => format!("exactly {most}"),
        Some(most) => {
            let upper = format!("{} {most}", if open.1 { "less than" } else { "at most" });
            if least.millis() == 0 && !open.0 { upper } else { format!("{lower} and {upper}") }
        }
    }
}
