//! What an observer sees of each case, and the signs in that which may tell something.

use flowproof_index::{Id, IdVec, Rows, id_type};
use flowproof_model::Channel;
use flowproof_model::log::{ActivityId, CaseId, EventLog, Instant, Step};

use super::measure::Signs;
use crate::statistics::{Condition, Scale};
use crate::variants::{VariantId, Variants};

/// All pairs are compared among this many of the commonest steps.
const MAX_PAIRED: usize = 10;

/// Signs about single steps are taken of at most this many activities, and of fewer in a huge log.
const MAX_ACTIVITIES: usize = 200;
const MAX_SAMPLES: usize = 10_000_000;

/// Rarer sequences count as one.
const RARE: u64 = 5;

/// A sentence names at most this many steps of a sequence.
const MAX_NAMED: usize = 8;

id_type!(
    /// One of the cases of a [`Sight`].
    Unit
);

/// Something that can be seen in a case. Times are those of completions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Occurs(ActivityId),
    Count(ActivityId),
    /// Whether the first of one comes before the first of the other.
    Before(ActivityId, ActivityId),
    Set,
    Sequence,
    /// From the first of one to the next of the other.
    Gap(ActivityId, ActivityId),
    /// From its first to the end of the case.
    Rest(ActivityId),
    /// The longest time from its start to its completion.
    Length(ActivityId),
    /// The longest time from the step seen before to its start.
    Idle(ActivityId),
    /// The longest time from the step seen before to its completion.
    Since(ActivityId),
}

pub(super) struct Sight<'s> {
    log: &'s EventLog,
    cases: &'s [CaseId],
    /// The indices in the log of the steps that are seen.
    steps: Rows<Unit, u32>,
    pub sees_end: bool,
    sequences: Classes,
    sets: Classes,
    /// The activities that are seen, the commonest first, each with whether a case repeats it.
    activities: Vec<(ActivityId, bool)>,
}

#[derive(Default)]
struct Classes {
    variants: Variants,
    of_units: Vec<VariantId>,
}

impl Classes {
    /// The class of `unit` if at least `least` units share it.
    fn common(&self, unit: usize, least: u64) -> Option<usize> {
        Some(self.of_units[unit]).filter(|&id| self.variants.counts[id] >= least).map(Id::index)
    }
}

impl<'s> Sight<'s> {
    /// Of `cases`, the steps at those indices for which `sees` holds, up to the first for which `stops` does.
    pub fn new(
        log: &'s EventLog,
        cases: &'s [CaseId],
        sees: impl Fn(usize) -> bool,
        stops: impl Fn(usize) -> bool,
    ) -> Self {
        let (mut steps, mut sequences, mut sets) = (Rows::default(), Classes::default(), Classes::default());
        let mut counts: IdVec<ActivityId, (usize, bool)> = IdVec::filled(log.activities.len(), (0, false));
        let (mut own, mut trace) = (Vec::new(), Vec::new());
        for &case in cases {
            own.extend(
                log.range(case).filter(|&at| sees(at)).take_while(|&at| !stops(at)).map(|at| at as u32),
            );
            steps.push(&own);
            trace.extend(own.drain(..).map(|at| log.steps[at as usize].activity));
            sequences.of_units.push(sequences.variants.add(&trace, 1));
            trace.sort_unstable();
            trace.windows(2).for_each(|pair| counts[pair[0]].1 |= pair[0] == pair[1]);
            trace.dedup();
            sets.of_units.push(sets.variants.add(&trace, 1));
            trace.drain(..).for_each(|activity| counts[activity].0 += 1);
        }
        let mut activities: Vec<_> = counts.ids().filter(|&activity| counts[activity].0 > 0).collect();
        activities.sort_by_key(|&activity| std::cmp::Reverse(counts[activity].0));
        let activities = activities.into_iter().map(|activity| (activity, counts[activity].1)).collect();
        Self { log, cases, steps, sees_end: true, sequences, sets, activities }
    }

    /// Whether some pairs of steps are left out.
    pub fn is_abridged(&self) -> bool {
        self.activities.len() > MAX_PAIRED
    }

    /// Whether each step that is seen of `unit` has a timestamp.
    pub fn is_timed(&self, unit: usize) -> bool {
        self.seen(unit).all(|step| step.end.get().is_some())
    }

    /// The sequence that is seen of `unit`, if at least `least` cases show it.
    pub fn common_sequence(&self, unit: usize, least: u64) -> Option<usize> {
        self.sequences.common(unit, least)
    }

    /// The signs of a channel, the plainest first.
    pub fn signs(&self, channel: Channel) -> Vec<Sign> {
        let most = (MAX_SAMPLES / self.cases.len().max(1)).clamp(MAX_PAIRED, MAX_ACTIVITIES);
        let all = self.activities.iter().take(most).map(|&(activity, _)| activity);
        let repeated = self.activities.iter().take(most).filter(|it| it.1).map(|it| it.0);
        let few = all.clone().take(MAX_PAIRED);
        let pairs = few.clone().flat_map(|a| few.clone().map(move |b| (a, b)));
        if channel == Channel::Choice {
            let single = all.map(Sign::Occurs).chain(repeated.map(Sign::Count));
            let orders = pairs.filter(|(a, b)| a < b).map(|(a, b)| Sign::Before(a, b));
            return single.chain(orders).chain([Sign::Set, Sign::Sequence]).collect();
        }
        let has_starts =
            self.steps.items().iter().any(|&at| self.log.steps[at as usize].start.get().is_some());
        let inner = all.clone().filter(|_| has_starts).flat_map(|it| [Sign::Length(it), Sign::Idle(it)]);
        let since = self.activities.iter().take(most).filter(|it| it.1 || self.is_abridged());
        let rest = all.filter(|_| self.sees_end).map(Sign::Rest);
        pairs
            .map(|(a, b)| Sign::Gap(a, b))
            .chain(inner)
            .chain(since.map(|it| Sign::Since(it.0)))
            .chain(rest)
            .collect()
    }

    fn seen(&self, unit: usize) -> impl Iterator<Item = &'s Step> + Clone {
        let steps = &self.log.steps;
        self.steps[Unit::from_index(unit)].iter().map(|&at| &steps[at as usize])
    }

    fn name(&self, activity: ActivityId) -> String {
        format!("\"{}\"", self.log.activities[activity].text)
    }

    fn list(&self, classes: &Classes, class: i64, separator: &str) -> String {
        let Ok(class) = usize::try_from(class) else { return "a rare combination of steps".into() };
        let trace = &classes.variants.traces[VariantId::from_index(class)];
        let mut names: Vec<_> = trace.iter().take(MAX_NAMED).map(|&activity| self.name(activity)).collect();
        names.extend((trace.len() > MAX_NAMED).then(|| format!("{} more", trace.len() - MAX_NAMED)));
        if names.is_empty() { "no step".into() } else { names.join(separator) }
    }
}

impl Signs for Sight<'_> {
    type Sign = Sign;

    fn scale(&self, sign: Sign) -> Scale {
        match sign {
            Sign::Occurs(_) | Sign::Count(_) | Sign::Before(..) | Sign::Set | Sign::Sequence => {
                Scale::Category
            }
            _ => Scale::Quantity,
        }
    }

    fn value(&self, sign: Sign, unit: usize) -> Option<i64> {
        let mut seen = self.seen(unit);
        let between = |from: Option<Instant>, to: Option<Instant>| Some((to? - from?).millis());
        let class = |classes: &Classes| Some(classes.common(unit, RARE).map_or(-1, |class| class as i64));
        let after_others = |activity, time: fn(&Step) -> Option<Instant>| {
            let pairs =
                self.seen(unit).zip(self.seen(unit).skip(1)).filter(|(_, step)| step.activity == activity);
            pairs.filter_map(|(before, step)| between(before.end.get(), time(step))).max()
        };
        match sign {
            Sign::Occurs(a) => Some(seen.any(|step| step.activity == a).into()),
            Sign::Count(a) => Some(seen.filter(|step| step.activity == a).take(MAX_NAMED).count() as i64),
            Sign::Before(a, b) => {
                let first = seen.find(|step| step.activity == a || step.activity == b)?.activity;
                seen.any(|step| step.activity == if first == a { b } else { a })
                    .then_some((first == a).into())
            }
            Sign::Set => class(&self.sets),
            Sign::Sequence => class(&self.sequences),
            Sign::Gap(a, b) => between(
                seen.find(|step| step.activity == a)?.end.get(),
                seen.find(|step| step.activity == b)?.end.get(),
            ),
            Sign::Rest(a) => between(
                seen.find(|step| step.activity == a)?.end.get(),
                self.log.trace(self.cases[unit]).last()?.end.get(),
            ),
            Sign::Length(a) => seen
                .filter(|step| step.activity == a)
                .filter_map(|it| between(it.start.get(), it.end.get()))
                .max(),
            Sign::Idle(a) => after_others(a, |step| step.start.get()),
            Sign::Since(a) => after_others(a, |step| step.end.get()),
        }
    }

    fn describe(&self, sign: Sign, condition: Condition) -> String {
        let (value, time) = (condition.up_to.unwrap_or(0), condition.as_duration());
        match sign {
            Sign::Occurs(a) | Sign::Count(a) if value == 0 => format!("{} does not take place", self.name(a)),
            Sign::Occurs(a) => format!("{} takes place", self.name(a)),
            Sign::Count(a) if value == 1 => format!("{} takes place once", self.name(a)),
            Sign::Count(a) if value == MAX_NAMED as i64 => {
                format!("{} takes place {value} times or more", self.name(a))
            }
            Sign::Count(a) => format!("{} takes place {value} times", self.name(a)),
            Sign::Before(a, b) if value == 1 => format!("{} comes before {}", self.name(a), self.name(b)),
            Sign::Before(a, b) => format!("{} comes before {}", self.name(b), self.name(a)),
            Sign::Set => format!("all that is seen is {}", self.list(&self.sets, value, " and ")),
            Sign::Sequence => format!("what is seen is {}", self.list(&self.sequences, value, " then ")),
            Sign::Gap(a, b) if a == b => format!("{} is repeated after {time}", self.name(a)),
            Sign::Gap(a, b) => format!("{} comes {time} after {}", self.name(b), self.name(a)),
            Sign::Rest(a) => format!("the case ends {time} after {}", self.name(a)),
            Sign::Length(a) => format!("{} lasts {time}", self.name(a)),
            Sign::Idle(a) => format!("the longest pause before {} starts is {time}", self.name(a)),
            Sign::Since(a) => format!("the longest wait for {} is {time}", self.name(a)),
        }
    }

    fn title(&self, sign: Sign) -> String {
        match sign {
            Sign::Gap(a, b) => format!("Time from {} to {}", self.name(a), self.name(b)),
            Sign::Rest(a) => format!("Time from {} to the end of the case", self.name(a)),
            Sign::Length(a) => format!("Duration of {}", self.name(a)),
            Sign::Idle(a) => format!("Longest pause before {} starts", self.name(a)),
            Sign::Since(a) => format!("Longest wait for {}", self.name(a)),
            _ => "What the observer sees".into(),
        }
    }

    fn case(&self, unit: usize) -> CaseId {
        self.cases[unit]
    }
}
