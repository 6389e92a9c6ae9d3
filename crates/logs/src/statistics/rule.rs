//! The plainest condition on a value that shows what it tells.

use flowproof_model::{Duration, Interval};

use super::{Scale, Tally, entropy};

/// A rounder threshold may lose this share of what the best one tells.
const ROUNDING_LOSS: f64 = 0.08;

/// A range must tell this many times as much as the best threshold.
const RANGE_PENALTY: f64 = 1.3;

/// Ranges begin and end at this many quantiles.
const RANGE_ENDS: usize = 48;

const MAX_BARS: i64 = 30;

/// Round lengths of time, the roundest first.
const UNITS: [Duration; 14] = {
    let (second, minute, hour, day) = (Duration::SECOND, Duration::MINUTE, Duration::HOUR, Duration::DAY);
    let (tenth, least) = (Duration::from_millis(100), Duration::from_millis(1));
    let [half, quarter] = [hour.times(12), hour.times(6)];
    [
        day.times(10),
        day,
        half,
        quarter,
        hour,
        minute.times(30),
        minute.times(10),
        minute,
        second.times(30),
        second.times(10),
        second,
        tenth,
        least.times(10),
        least,
    ]
};

/// The values above `above` and up to `up_to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub above: Option<i64>,
    pub up_to: Option<i64>,
}

impl Condition {
    pub fn holds(self, value: i64) -> bool {
        self.above.is_none_or(|above| value > above) && self.up_to.is_none_or(|up_to| value <= up_to)
    }

    /// As a length of time: `more than 3d`.
    pub fn as_duration(self) -> String {
        match [self.above, self.up_to].map(|bound| bound.map(Duration::from_millis)) {
            [Some(above), Some(up_to)] => format!("more than {above} and at most {up_to}"),
            [Some(above), None] => format!("more than {above}"),
            [None, up_to] => format!("at most {}", up_to.unwrap_or_default()),
        }
    }
}

/// A condition, with the units that meet it and how much that tells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    pub condition: Condition,
    pub inside: Tally,
    pub nats: f64,
}

/// Each distinct value, ascending, with the tally of the values up to it.
struct Totals(Vec<(i64, Tally)>);

impl Totals {
    fn all(&self) -> Tally {
        self.0.last().map_or(Tally::default(), |last| last.1)
    }

    fn up_to(&self, bound: i64) -> Tally {
        self.0[..self.0.partition_point(|it| it.0 <= bound)].last().map_or(Tally::default(), |last| last.1)
    }

    fn split(&self, above: Option<i64>, up_to: Option<i64>) -> Split {
        let inside = up_to.map_or(self.all(), |it| self.up_to(it))
            - above.map_or(Tally::default(), |it| self.up_to(it));
        let nats = entropy(self.all()) - entropy(inside) - entropy(self.all() - inside);
        Split { condition: Condition { above, up_to }, inside, nats }
    }

    /// The roundest bound near `bound` for which `split` tells nearly as much.
    fn round(&self, bound: i64, split: impl Fn(i64) -> Option<Split>) -> i64 {
        let nats = |bound| split(bound).map_or(0.0, |split| split.nats);
        let least = nats(bound) * (1.0 - ROUNDING_LOSS);
        let near = |unit: &Duration| {
            let below = bound - bound.rem_euclid(unit.millis());
            let best =
                [below + unit.millis(), below].into_iter().max_by(|&a, &b| nats(a).total_cmp(&nats(b)));
            best.filter(|&best| nats(best) >= least)
        };
        UNITS.iter().find_map(near).unwrap_or(bound)
    }

    /// Of a condition and its opposite, the one that raises the odds, unless the other changes them far more.
    fn plainer(&self, a: Split, b: Split) -> Split {
        let (raises, lowers) = if a.inside.share() >= b.inside.share() { (a, b) } else { (b, a) };
        let usual = self.all().share();
        // Kullback and Leibler's divergence.
        let surprise = |Split { inside, .. }: Split| {
            let expected = -f64::from(inside.yes) * usual.ln() - f64::from(inside.no()) * (1.0 - usual).ln();
            (expected - entropy(inside)) / f64::from(inside.all.max(1))
        };
        if !raises.inside.is_pure() && surprise(lowers) > 2.0 * surprise(raises) { lowers } else { raises }
    }
}

fn best(splits: impl Iterator<Item = Split>) -> Option<Split> {
    splits.reduce(|best, split| if split.nats > best.nats { split } else { best })
}

impl Split {
    /// The condition on `samples`, each a value and a label, that tells most. Quantities are lengths of time.
    pub fn best(mut samples: Vec<(i64, bool)>, scale: Scale) -> Option<Self> {
        samples.sort_unstable();
        let mut sum = Tally::default();
        let totals = samples.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            sum = sum + Tally::of(equal.iter().map(|sample| sample.1));
            (equal[0].0, sum)
        });
        let totals = Some(Totals(totals.collect())).filter(|totals| totals.0.len() > 1)?;
        let values = totals.0.iter().map(|it| it.0);
        if scale == Scale::Category {
            let each: Vec<_> = values.map(|value| totals.split(Some(value - 1), Some(value))).collect();
            return if let [a, b] = each[..] { Some(totals.plainer(a, b)) } else { best(each.into_iter()) };
        }
        let threshold = best(values.map(|value| totals.split(Some(value), None)))?;
        let ends: Vec<i64> = (1..RANGE_ENDS).map(|at| samples[samples.len() * at / RANGE_ENDS].0).collect();
        let range = |above, up_to| (above < up_to).then(|| totals.split(Some(above), Some(up_to)));
        let ranges = ends.iter().flat_map(|&above| ends.iter().filter_map(move |&up_to| range(above, up_to)));
        if let Some(Self { condition: Condition { above: Some(above), up_to: Some(up_to) }, .. }) =
            best(ranges).filter(|range| range.nats > threshold.nats * RANGE_PENALTY)
        {
            let above = totals.round(above, |above| range(above, up_to));
            return range(above, totals.round(up_to, |up_to| range(above, up_to)));
        }
        let bound = totals.round(threshold.condition.above?, |bound| Some(totals.split(Some(bound), None)));
        Some(totals.plainer(totals.split(Some(bound), None), totals.split(None, Some(bound))))
    }
}

/// Lengths of time with their labels, counted in bins of a round width. The last bin takes the longest hundredth.
pub(crate) fn histogram(mut samples: Vec<(i64, bool)>) -> Vec<(Interval, Tally)> {
    samples.sort_unstable();
    let (Some(&(least, _)), Some(&(most, _))) = (samples.first(), samples.get(samples.len() * 99 / 100))
    else {
        return Vec::new();
    };
    let needed = (most - least) / MAX_BARS + 1;
    let unit = UNITS.iter().map(|unit| unit.millis()).find(|&unit| unit <= needed).unwrap_or(1);
    let width = (needed + unit - 1) / unit * unit;
    let (first, last) = (least.div_euclid(width), most.div_euclid(width));
    let edge = |bin: i64| Duration::from_millis(bin * width);
    let mut bins: Vec<_> =
        (first..=last).map(|it| (Interval::between(edge(it), edge(it + 1)), Tally::default())).collect();
    for (value, label) in samples {
        let bin = value.div_euclid(width);
        let (range, tally) = &mut bins[(bin.min(last) - first) as usize];
        *tally = *tally + Tally::of([label]);
        range.most = range.most.filter(|_| bin <= last);
    }
    bins
}
