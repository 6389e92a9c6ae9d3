//! What the sequence of an observer's steps, and their timing, give away of each secret.

use flowproof_budget::Exhausted;
use flowproof_model::log::CaseId;
use flowproof_model::{Channel, Secret, SecretId};
use hashbrown::HashMap;

use super::finding::{Details, Finding};
use super::measure::{Measure, Signs, Study, is_enough};
use super::sight::{Sight, Sign};
use super::{Context, Observations, Subject, cases};
use crate::statistics::Tally;

/// Times are compared within each sequence of steps that this many cases show.
const COMMON: u64 = 100;

pub(super) fn check(context: Context<'_>, audit: &mut Observations) -> Result<(), Exhausted> {
    let subject = context.subject;
    let all: Vec<CaseId> = subject.log.cases().collect();
    subject.policy.secrets.ids().try_for_each(|index| judge(context, index, &all, audit))
}

/// The names of `secret` and of its observer.
pub(super) fn names(subject: Subject<'_>, secret: &Secret) -> [String; 2] {
    [subject.names(&secret.elements, "or"), subject.names(&secret.observer.members(subject.workflow), "with")]
}

/// Whether each of `cases` has `secret`.
pub(super) fn labels(
    subject: Subject<'_>,
    secret: &Secret,
    cases: impl Iterator<Item = CaseId>,
) -> Vec<bool> {
    let is_secret = subject.activities_of(&secret.elements);
    cases.map(|case| subject.log.trace(case).iter().any(|step| is_secret[step.activity])).collect()
}

fn judge(
    context: Context<'_>,
    index: SecretId,
    all: &[CaseId],
    audit: &mut Observations,
) -> Result<(), Exhausted> {
    let Context { subject, actors, chance } = context;
    let secret = &subject.policy.secrets[index];
    let (names, labels) = (names(subject, secret), labels(subject, secret, all.iter().copied()));
    let question = format!("Whether {} can tell {}", names[1], names[0]);
    let observes = actors.seen_by(subject, &secret.observer);
    if !observes.contains(&true) || !labels.contains(&true) {
        let lacking = if labels.contains(&true) {
            "no step of the observer"
        } else {
            "no case in which it takes place"
        };
        audit.undecided.push(format!("{question} is undecided: the log has {lacking}."));
        return Ok(());
    }
    // From a step at which a disclosure is accepted, the observer may know.
    let sight = |channel| {
        let is_accepted = |step| secret.accepted.iter().any(|accepted| accepted.covers(channel, step));
        let stops = |at| actors.of(at).elements.iter().any(|&element| is_accepted(Some(element)));
        let mut sight = Sight::new(subject.log, all, |at| observes[actors.of_steps[at]], stops);
        sight.sees_end =
            secret.accepted.iter().all(|accepted| accepted.channel.is_some_and(|only| only != channel));
        sight
    };
    for accepted in &secret.accepted {
        let how = match accepted.step.as_deref() {
            None => format!("by {}", accepted.channel.map_or("any channel", Channel::name)),
            Some([]) => "from the end of the case on".into(),
            Some(step) => format!("from {} on", subject.names(step, "or")),
        };
        audit.assumptions.push(format!("{} may learn {} {how}: {}", names[1], names[0], accepted.reason));
    }

    let steps = sight(Channel::Choice);
    let study = Study::new(&steps, Channel::Choice, steps.signs(Channel::Choice), vec![0; all.len()]);
    let choice = study.test(&labels, names.clone(), chance)?;
    let telling = study.best(&labels).filter(|_| choice.is_leak).map(|best| best.0);
    drop(study);
    let (overall, mut has_leak) = (choice.overall, choice.is_leak);
    report(subject, index, choice, audit);

    let times = sight(Channel::Timing);
    if times.is_abridged() {
        audit
            .assumptions
            .push(format!("Of the steps of {}, pairs were compared among the ten commonest.", names[1]));
    }
    let timed = Tally::of(
        (0..all.len())
            .filter(|&unit| times.is_timed(unit) && subject.log.span(all[unit]).is_some())
            .map(|unit| labels[unit]),
    );
    let has_times = subject
        .log
        .steps
        .iter()
        .zip(&actors.of_steps)
        .any(|(step, &actor)| observes[actor] && step.end.get().is_some());
    let mut has_timing_leak = false;
    if has_times {
        let strata = strata(&times, all.len(), |unit| steps.value(telling?, unit));
        let timing = Study::new(&times, Channel::Timing, times.signs(Channel::Timing), strata)
            .test(&labels, names, chance)?;
        has_timing_leak = timing.is_leak;
        has_leak |= timing.is_leak;
        report(subject, index, timing, audit);
    }
    if !is_enough(overall) && !has_leak {
        let (with, without) = (cases(overall.yes as usize), overall.no());
        audit
            .undecided
            .push(format!("{question} is undecided: {with} with it and {without} without are too few."));
    } else if !has_times || is_enough(overall) && !is_enough(timed) && !has_timing_leak {
        audit.undecided.push(format!("{question} by timing is undecided: the log lacks timestamps."));
    } else if timed.all < overall.all {
        let count = cases((overall.all - timed.all) as usize);
        audit
            .assumptions
            .push(format!("{question} by timing is judged without the missing times of {count}."));
    }
    Ok(())
}

/// Groups cases that look alike but for their timing, so that timing gets no credit for what the steps tell.
/// Rare sequences are told apart only by the `telling` sign of a leak by choice.
pub(super) fn strata(sight: &Sight<'_>, units: usize, telling: impl Fn(usize) -> Option<i64>) -> Vec<u32> {
    let mut known = HashMap::new();
    let stratum = |unit| {
        let next = known.len() as u32;
        *known.entry((sight.common_sequence(unit, COMMON), telling(unit))).or_insert(next)
    };
    (0..units).map(stratum).collect()
}

/// The strata for any secret at all: each sequence that is not rare.
pub(super) fn strata_by_sequence(sight: &Sight<'_>, units: usize) -> Vec<u32> {
    strata(sight, units, |unit| sight.value(Sign::Sequence, unit))
}

/// Lists `measure` of the secret at `index`, and makes a finding of it if it is a leak.
pub(super) fn report(subject: Subject<'_>, index: SecretId, measure: Measure, audit: &mut Observations) {
    if measure.is_leak {
        let Measure { observer, hidden, channel, .. } = &measure;
        let how = match channel {
            Channel::Choice => "the steps that it sees",
            Channel::Contention => "waiting for a resource",
            _ => "timing",
        };
        let message = format!("{observer} learns {} about {hidden} from {how}.", measure.amount());
        let details = Details::Secret {
            secret: index,
            channel: *channel,
            proves: measure.proves(),
            measure: Some(audit.channels.len()),
        };
        audit.findings.push(statistical(subject, &measure, message, details));
    }
    audit.channels.push(measure);
}

/// A finding that `measure` backs. Its cases are those that its plainest rule gives away.
pub(super) fn statistical(
    subject: Subject<'_>,
    measure: &Measure,
    message: String,
    details: Details,
) -> Finding {
    let cases = measure.tell.as_ref().map(|tell| tell.cases.clone()).unwrap_or_default();
    let shown_after = cases.first().map_or(0, |&case| subject.log.trace(case).len());
    let message = [message].into_iter().chain(measure.rule()).collect::<Vec<_>>().join(" ");
    Finding { is_error: true, message, cases, shown_after, details }
}
