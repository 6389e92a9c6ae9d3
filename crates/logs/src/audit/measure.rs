//! Measures one channel: how much its signs tell of a label, and which of them tells it most plainly.

use std::f64::consts::LN_2;

use flowproof_budget::Exhausted;
use flowproof_model::log::CaseId;
use flowproof_model::{Channel, Interval};

use crate::statistics::{Chance, Condition, Estimator, Gain, Sample, Scale, Split, Tally, View};
use crate::statistics::{entropy, histogram, p_value};

/// The plainest rule is looked for among this many of the most telling signs.
const MAX_CANDIDATES: usize = 6;

/// A sign that is harder to put into words must tell this many times as much.
const PLAINNESS: f64 = 1.1;

/// A plot of categories has at most this many bars.
const MAX_CATEGORIES: usize = 12;

/// With fewer units, in all or of either label, finding nothing proves nothing.
const FEWEST: (u32, u32) = (50, 10);

/// How much one channel gives away.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// The name of what is to be hidden: a task, or a resource.
    pub hidden: String,
    /// The name of who observes.
    pub observer: String,
    /// How.
    pub channel: Channel,
    /// The mutual information, corrected for bias. For timing, beyond what the sequence of steps tells.
    pub bits: f64,
    /// The entropy of what is hidden: all that there is to know.
    pub entropy: f64,
    /// The p-value, if it was tested.
    pub p: Option<f64>,
    /// Whether it is more than chance.
    pub is_leak: bool,
    /// The cases or waits that were compared, and those in which the hidden thing took place.
    pub overall: Tally,
    /// The plainest rule that shows a leak.
    pub tell: Option<Tell>,
    /// What `bars` shows.
    pub title: String,
    /// The distribution of the most telling sign.
    pub bars: Vec<(Bar, Tally)>,
}

/// What one bar of a plot counts.
#[derive(Clone, Debug, PartialEq)]
pub enum Bar {
    /// The cases that show this.
    Category(String),
    /// Those with a time in this range.
    Time(Interval),
}

/// A condition that changes the odds.
#[derive(Clone, Debug, PartialEq)]
pub struct Tell {
    /// What is seen, as a clause: `"Answer" comes more than 3d after "Register"`.
    pub condition: String,
    /// The units that meet it.
    pub matching: Tally,
    /// Their cases, as far as it is right about them.
    pub cases: Vec<CaseId>,
}

impl Measure {
    /// Whether the plainest rule speaks for the hidden thing, and not against it.
    pub fn proves(&self) -> bool {
        self.tell.as_ref().is_none_or(|tell| tell.matching.share() > self.overall.share())
    }

    /// The plainest rule as a sentence.
    pub fn rule(&self) -> Option<String> {
        let Tell { condition, matching, .. } = self.tell.as_ref()?;
        let (hidden, own, usual) = (&self.hidden, percent(*matching), percent(self.overall));
        Some(match self.channel {
            Channel::Contention => {
                format!(
                    "When {condition}: {own} of {} waits were due to {hidden}, against {usual} overall.",
                    matching.all
                )
            }
            _ => format!(
                "When {condition}: {own} of {} cases have {hidden}, against {usual} overall.",
                matching.all
            ),
        })
    }

    /// `0.61 of 0.72 bits`.
    pub fn amount(&self) -> String {
        let digits = if self.is_leak && self.bits < 0.095 { 3 } else { 2 };
        format!("{:.digits$} of {:.digits$} bits", self.bits, self.entropy)
    }
}

/// Only all and none are rounded to 100% and 0%.
fn percent(tally: Tally) -> String {
    match 100.0 * tally.share() {
        share if tally.is_pure() || (1.0..=99.0).contains(&share) => format!("{share:.0}%"),
        ..1.0 => "under 1%".into(),
        _ => "over 99%".into(),
    }
}

/// Whether a test of so many units can be trusted to find a leak.
pub(super) fn is_enough(tally: Tally) -> bool {
    tally.all >= FEWEST.0 && tally.yes.min(tally.no()) >= FEWEST.1
}

/// What can be seen of some units, such as cases.
pub(super) trait Signs {
    type Sign: Copy;

    fn scale(&self, sign: Self::Sign) -> Scale;
    /// `None` if the unit does not show it.
    fn value(&self, sign: Self::Sign, unit: usize) -> Option<i64>;
    /// A clause that says that `sign` meets `condition`.
    fn describe(&self, sign: Self::Sign, condition: Condition) -> String;
    /// A heading for a plot of `sign`.
    fn title(&self, sign: Self::Sign) -> String;
    fn case(&self, unit: usize) -> CaseId;
}

/// The signs of one channel, ready to be compared with any labels.
pub(super) struct Study<'s, S: Signs> {
    source: &'s S,
    channel: Channel,
    /// The stratum of each unit.
    strata: Vec<u32>,
    signs: Vec<S::Sign>,
    views: Vec<View>,
    estimator: Estimator,
}

impl<'s, S: Signs> Study<'s, S> {
    pub fn new(source: &'s S, channel: Channel, candidates: Vec<S::Sign>, strata: Vec<u32>) -> Self {
        let (mut signs, mut views) = (Vec::new(), Vec::new());
        for sign in candidates {
            let samples = strata.iter().zip(0..).filter_map(|(&stratum, unit)| {
                Some(Sample { stratum, value: source.value(sign, unit as usize)?, unit })
            });
            if let Some(view) =
                View::new(samples.collect(), source.scale(sign)).filter(|it| !views.contains(it))
            {
                signs.push(sign);
                views.push(view);
            }
        }
        Self { source, channel, estimator: Estimator::new(strata.len()), strata, signs, views }
    }

    pub fn size(&self) -> usize {
        self.views.len()
    }

    /// The most telling sign, and what it tells.
    pub fn best(&self, labels: &[bool]) -> Option<(S::Sign, Gain)> {
        self.estimator.ranking(&self.views, labels).first().map(|&(at, gain)| (self.signs[at], gain))
    }

    /// Measures the channel, and tests it against chance.
    pub fn test(
        &self,
        labels: &[bool],
        names: [String; 2],
        chance: Chance<'_>,
    ) -> Result<Measure, Exhausted> {
        let p = p_value(&self.views, labels, &self.strata, chance)?;
        Ok(Measure { p: Some(p), ..self.measure(labels, names, p <= chance.level) })
    }

    /// `names` are those of what is hidden and of the observer.
    pub fn measure(&self, labels: &[bool], [hidden, observer]: [String; 2], is_leak: bool) -> Measure {
        let overall = Tally::of(labels.iter().copied());
        let ranking = self.estimator.ranking(&self.views, labels);
        let nats = match is_leak {
            true => self.estimator.combined(&self.views, &ranking, labels, &self.strata),
            false => ranking.first().map_or(0.0, |best| best.1.nats),
        };
        let in_bits = |nats: f64| nats / LN_2 / f64::from(overall.all.max(1));
        let plainest = is_leak.then(|| self.plainest(&ranking, labels)).flatten();
        let shown = plainest.map(|it| it.0).or(ranking.first().map(|best| self.signs[best.0]));
        Measure {
            hidden,
            observer,
            channel: self.channel,
            bits: in_bits(nats.min(entropy(overall)).max(0.0)),
            entropy: in_bits(entropy(overall)),
            p: None,
            is_leak,
            overall,
            tell: plainest.map(|(sign, split)| self.tell(sign, split, labels)),
            title: shown.map(|sign| self.source.title(sign)).unwrap_or_default(),
            bars: shown.map(|sign| self.bars(sign, labels)).unwrap_or_default(),
        }
    }

    fn samples(&self, sign: S::Sign, labels: &[bool]) -> Vec<(i64, bool)> {
        labels
            .iter()
            .enumerate()
            .filter_map(|(unit, &label)| Some((self.source.value(sign, unit)?, label)))
            .collect()
    }

    fn plainest(&self, ranking: &[(usize, Gain)], labels: &[bool]) -> Option<(S::Sign, Split)> {
        let good = ranking.iter().take(MAX_CANDIDATES).filter(|it| it.1.nats >= ranking[0].1.nats / 2.0);
        let mut candidates: Vec<usize> = good.chain(ranking.first()).map(|it| it.0).collect();
        candidates.sort_unstable();
        candidates.dedup();
        let splits = candidates.into_iter().map(|at| self.signs[at]).filter_map(|sign| {
            Some((sign, Split::best(self.samples(sign, labels), self.source.scale(sign))?))
        });
        // That something takes place is plainer than that its alternative does not.
        let worth = |split: Split| split.nats * if split.condition.up_to == Some(0) { 0.8 } else { 1.0 };
        splits.reduce(|best, next| if worth(next.1) > worth(best.1) * PLAINNESS { next } else { best })
    }

    fn tell(&self, sign: S::Sign, split: Split, labels: &[bool]) -> Tell {
        let verdict = split.inside.share() > Tally::of(labels.iter().copied()).share();
        let meets = |unit| self.source.value(sign, unit).is_some_and(|value| split.condition.holds(value));
        let units = (0..labels.len()).filter(|&unit| labels[unit] == verdict && meets(unit));
        let mut cases: Vec<_> = units.map(|unit| self.source.case(unit)).collect();
        cases.dedup();
        Tell { condition: self.source.describe(sign, split.condition), matching: split.inside, cases }
    }

    fn bars(&self, sign: S::Sign, labels: &[bool]) -> Vec<(Bar, Tally)> {
        let mut samples = self.samples(sign, labels);
        if self.source.scale(sign) == Scale::Quantity {
            return histogram(samples).into_iter().map(|(range, tally)| (Bar::Time(range), tally)).collect();
        }
        samples.sort_unstable();
        let classes = samples.chunk_by(|a, b| a.0 == b.0);
        let mut classes: Vec<_> =
            classes.map(|class| (class[0].0, Tally::of(class.iter().map(|it| it.1)))).collect();
        classes.sort_by_key(|class| std::cmp::Reverse(class.1.all));
        let others = classes
            .split_off(classes.len().min(MAX_CATEGORIES))
            .into_iter()
            .map(|it| it.1)
            .reduce(|a, b| a + b);
        let name = |value| self.source.describe(sign, Condition { above: None, up_to: Some(value) });
        let named = classes.into_iter().map(|(value, tally)| (Bar::Category(name(value)), tally));
        named.chain(others.map(|tally| (Bar::Category("anything else".into()), tally))).collect()
    }
}
