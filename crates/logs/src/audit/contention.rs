//! What one case's waiting gives away of another's use of a resource.

use std::collections::{BTreeMap, VecDeque};

use flowproof_budget::Exhausted;
use flowproof_index::{Id, IdVec};
use flowproof_model::log::{CaseId, Instant};
use flowproof_model::{Channel, ElementId, Resource, ResourceId, SecretId};

use super::finding::Details;
use super::measure::{Signs, Study, is_enough};
use super::{Context, Observations, Subject, secrets};
use crate::statistics::{Condition, Scale, Tally};

/// A stretch of time in which a case holds one unit.
#[derive(Clone)]
struct Holding {
    case: CaseId,
    /// The indices in the log of the steps from its acquisition to its release.
    steps: std::ops::RangeInclusive<usize>,
    from: Instant,
    to: Instant,
    /// When the case was ready to acquire it: at its step before, or at the start of its first.
    ready: Option<Instant>,
}

/// Counts the holdings that cover an instant.
struct Occupancy {
    froms: Vec<Instant>,
    tos: Vec<Instant>,
}

impl Occupancy {
    fn of<'h>(holdings: impl Iterator<Item = &'h Holding>) -> Self {
        let (mut froms, mut tos): (Vec<_>, Vec<_>) =
            holdings.map(|holding| (holding.from, holding.to)).unzip();
        froms.sort_unstable();
        tos.sort_unstable();
        Self { froms, tos }
    }

    fn begun(&self, at: Instant) -> usize {
        self.froms.partition_point(|&from| from <= at)
    }

    fn at(&self, at: Instant) -> usize {
        self.begun(at) - self.tos.partition_point(|&to| to <= at)
    }
}

impl Holding {
    fn covers(&self, at: Instant) -> bool {
        self.from <= at && at < self.to
    }
}

/// The holdings of `resource`, by case. One that is never released lasts to the end of its case.
fn holdings(subject: Subject<'_>, resource: &Resource) -> Vec<Holding> {
    let log = subject.log;
    let (acquires, releases) =
        (subject.activities_of(&resource.acquire), subject.activities_of(&resource.release));
    let (mut holdings, mut open) = (Vec::<Holding>::new(), VecDeque::new());
    for case in log.cases() {
        let (range, Some((_, last))) = (log.range(case), log.span(case)) else { continue };
        for at in range.clone() {
            let step = &log.steps[at];
            if let Some(from) = step.began().filter(|_| acquires[step.activity]) {
                let ready = if at > range.start { log.steps[at - 1].end } else { step.start }.get();
                open.push_back(holdings.len());
                holdings.push(Holding { case, steps: at..=range.end - 1, from, to: last, ready });
            }
            if let Some(holding) = releases[step.activity].then(|| open.pop_front()).flatten() {
                let holding = &mut holdings[holding];
                (holding.steps, holding.to) = (*holding.steps.start()..=at, step.end.get().unwrap_or(last));
            }
        }
        open.clear();
    }
    holdings
}

/// The acquisitions whose waiting time is known.
struct Waits<'w> {
    subject: Subject<'w>,
    name: String,
    all: Vec<(&'w Holding, Instant)>,
}

#[derive(Clone, Copy)]
enum Until {
    Start,
    Completion,
}

impl Waits<'_> {
    fn study(&self) -> Study<'_, Self> {
        Study::new(self, Channel::Contention, vec![Until::Start, Until::Completion], vec![0; self.all.len()])
    }
}

impl Signs for Waits<'_> {
    type Sign = Until;

    fn scale(&self, _: Until) -> Scale {
        Scale::Quantity
    }

    fn value(&self, sign: Until, unit: usize) -> Option<i64> {
        let (holding, ready) = self.all[unit];
        let step = &self.subject.log.steps[*holding.steps.start()];
        Some((if let Until::Start = sign { step.start } else { step.end }.get()? - ready).millis())
    }

    fn describe(&self, _: Until, condition: Condition) -> String {
        format!("getting {} takes {}", self.name, condition.as_duration())
    }

    fn title(&self, _: Until) -> String {
        format!("Time taken to get {}", self.name)
    }

    fn case(&self, unit: usize) -> CaseId {
        self.all[unit].0.case
    }
}

pub(super) fn check(context: Context<'_>, audit: &mut Observations) -> Result<(), Exhausted> {
    let subject = context.subject;
    for (index, resource) in subject.policy.resources.entries() {
        let holdings = holdings(subject, resource);
        let all = holdings.iter().filter_map(|holding| Some((holding, holding.ready?))).collect();
        let waits = Waits { subject, name: format!("\"{}\"", resource.name), all };
        if waits.all.is_empty() && (resource.isolate || !subject.policy.secrets.is_empty()) {
            let why = "the log has no step that acquires it with a timestamp before that";
            audit.undecided.push(format!("Contention for {} is undecided: {why}.", waits.name));
            continue;
        }
        if resource.isolate {
            isolation(context, index, &holdings, &waits, audit)?;
        }
        for secret in subject.policy.secrets.ids() {
            disclosure(context, secret, resource, &holdings, &waits, audit)?;
        }
    }
    Ok(())
}

/// Does a wait tell whether other cases hold all units?
fn isolation(
    context: Context<'_>,
    index: ResourceId,
    holdings: &[Holding],
    waits: &Waits<'_>,
    audit: &mut Observations,
) -> Result<(), Exhausted> {
    let subject = context.subject;
    let occupancy = Occupancy::of(holdings.iter());
    let capacity = subject.policy.resources[index].capacity as usize;
    let own: BTreeMap<_, _> =
        holdings.chunk_by(|a, b| a.case == b.case).map(|it| (it[0].case, Occupancy::of(it.iter()))).collect();
    let is_taken = |&(holding, ready): &(&Holding, Instant)| {
        occupancy.at(ready) - own[&holding.case].at(ready) >= capacity
    };
    let labels: Vec<bool> = waits.all.iter().map(is_taken).collect();
    let measure = waits.study().test(
        &labels,
        [format!("another case's use of {}", waits.name), "a waiting case".into()],
        context.chance,
    )?;
    if measure.is_leak {
        let kept = waits.all.iter().zip(&labels).filter(|(_, is_taken)| **is_taken).map(|(wait, _)| wait.0);
        let low = commonest(subject, kept.map(|holding| (holding, 1)));
        let high = commonest(
            subject,
            holdings.iter().map(|holding| (holding, (holding.to - holding.from).millis())),
        );
        let (name, step) = (&waits.name, subject.name(low));
        let message = format!(
            "A case that waits for {name} in {step} learns {} about whether another holds it.",
            measure.amount()
        );
        let details = Details::Isolation { resource: index, high, low, measure: audit.channels.len() };
        audit.findings.push(secrets::statistical(subject, &measure, message, details));
    } else if measure.overall.yes == 0 {
        audit
            .assumptions
            .push(format!("No case found {} taken by others, so waiting told nothing.", waits.name));
    } else if !is_enough(measure.overall) {
        audit.undecided.push(too_few(waits, measure.overall));
    }
    audit.channels.push(measure);
    Ok(())
}

/// Does the observer's wait tell whether the resource is held for the secret?
fn disclosure(
    context: Context<'_>,
    index: SecretId,
    resource: &Resource,
    holdings: &[Holding],
    waits: &Waits<'_>,
    audit: &mut Observations,
) -> Result<(), Exhausted> {
    let Context { subject, actors, chance } = context;
    let (log, secret) = (subject.log, &subject.policy.secrets[index]);
    let has_secret = secrets::labels(subject, secret, log.cases());
    let observes = actors.seen_by(subject, &secret.observer);
    let is_watched = |holding: &Holding| {
        let at = *holding.steps.start();
        let accepts =
            |&step: &ElementId| secret.accepted.iter().any(|it| it.covers(Channel::Contention, Some(step)));
        observes[actors.of_steps[at]] && !actors.of(at).elements.iter().any(accepts)
    };
    // A holding is for the secret if that takes place during it, or if only cases with the secret acquire in that way.
    let is_secret = subject.activities_of(&secret.elements);
    let activity = |holding: &Holding| log.steps[*holding.steps.start()].activity;
    let mut is_ordinary = IdVec::filled(log.activities.len(), false);
    holdings.iter().for_each(|holding| is_ordinary[activity(holding)] |= !has_secret[holding.case.index()]);
    let is_for_secret = |holding: &Holding| {
        !is_ordinary[activity(holding)]
            || log.steps[holding.steps.clone()].iter().any(|it| is_secret[it.activity])
    };
    let (all, for_secret) =
        (Occupancy::of(holdings.iter()), Occupancy::of(holdings.iter().filter(|it| is_for_secret(it))));

    // Each wait with whether the resource was taken, and whether for the secret.
    let mut samples: Vec<_> = (waits.all.iter().filter(|(holding, _)| is_watched(holding)))
        .map(|&(holding, ready)| {
            let own = usize::from(holding.covers(ready));
            let is_taken = all.at(ready) - own >= resource.capacity as usize;
            (
                (holding, ready),
                is_taken,
                is_taken && for_secret.at(ready) > own * usize::from(is_for_secret(holding)),
            )
        })
        .collect();
    // Waits behind the same holding are one piece of evidence about it.
    let mut seen = hashbrown::HashSet::new();
    let mut kept = samples.clone();
    kept.retain(|&((_, ready), is_taken, _)| is_taken && seen.insert(all.begun(ready)));
    let (holders, usual) = (Tally::of(kept.iter().map(|it| it.2)), Tally::of(has_secret).share());
    if holders.yes == 0 {
        return Ok(());
    }
    // Being kept waiting tells of the secret only if it is commoner among the holders than among all cases.
    // Otherwise all that can tell is for how long.
    if holders.share() <= usual + 4.0 * (usual * (1.0 - usual) / f64::from(holders.all)).sqrt() {
        samples = kept;
    }
    let labels: Vec<bool> = samples.iter().map(|sample| sample.2).collect();
    let waits =
        Waits { subject, name: waits.name.clone(), all: samples.iter().map(|sample| sample.0).collect() };
    let measure = waits.study().test(&labels, secrets::names(subject, secret), chance)?;
    if !measure.is_leak && !is_enough(measure.overall) {
        audit.undecided.push(too_few(&waits, measure.overall));
    }
    secrets::report(subject, index, measure, audit);
    Ok(())
}

fn too_few(waits: &Waits<'_>, tally: Tally) -> String {
    format!(
        "Contention for {} is undecided: {} waits of one kind and {} of the other are too few.",
        waits.name,
        tally.yes,
        tally.no()
    )
}

/// The acquiring step with the greatest weight among `holdings`, of which there is at least one.
fn commonest<'h>(subject: Subject<'_>, holdings: impl Iterator<Item = (&'h Holding, i64)>) -> ElementId {
    let mut weights = BTreeMap::new();
    for (holding, weight) in holdings {
        let activity = subject.log.steps[*holding.steps.start()].activity;
        let sum: &mut i64 = weights.entry(subject.binding.elements[activity][0]).or_default();
        *sum = sum.saturating_add(weight);
    }
    weights.into_iter().max_by_key(|it| it.1).expect("a leak has holdings").0
}
