//! Without a policy: which party can tell most about which optional step of the others?

use flowproof_index::IdVec;
use flowproof_model::Channel;
use flowproof_model::log::{ActivityId, CaseId, PerformerId, PerformerKind};

use super::measure::{Study, is_enough};
use super::sight::Sight;
use super::{FALSE_ALARMS, Observations, Subject, secrets};
use crate::statistics::Tally;

/// The ranking looks at this many cases, observers and steps, and lists this many channels.
const MAX_CASES: usize = 4000;
const MAX_OBSERVERS: usize = 10;
const MAX_SECRETS: usize = 40;
const MAX_LISTED: usize = 10;

pub(super) fn rank(subject: Subject<'_>, audit: &mut Observations) {
    let log = subject.log;
    let mut cases: Vec<CaseId> = log.cases().collect();
    if cases.len() > MAX_CASES {
        cases = fastrand::Rng::with_seed(subject.seed).choose_multiple(cases, MAX_CASES);
        cases.sort_unstable();
        audit.assumptions.push(format!("Channels are ranked on a random sample of {MAX_CASES} cases."));
    }
    let mut occurs: IdVec<ActivityId, Vec<bool>> =
        IdVec::filled(log.activities.len(), vec![false; cases.len()]);
    let mut steps: IdVec<PerformerId, usize> = IdVec::filled(log.performers.len(), 0);
    for (unit, step) in
        cases.iter().enumerate().flat_map(|(unit, &case)| log.trace(case).iter().map(move |it| (unit, it)))
    {
        occurs[step.activity][unit] = true;
        log.teams[step.team].iter().for_each(|&performer| steps[performer] += 1);
    }
    let tallies = occurs.entries().map(|(activity, labels)| (activity, Tally::of(labels.iter().copied())));
    let mut optional: Vec<_> = tallies.filter(|&(_, tally)| is_enough(tally)).collect();
    optional.sort_by_key(|(_, tally)| tally.yes.abs_diff(tally.no()));
    optional.truncate(MAX_SECRETS);
    // Roles and groups say more than their members.
    let mut observers: Vec<_> = steps.ids().filter(|&performer| steps[performer] > 0).collect();
    observers.sort_by_key(|&it| {
        (log.performers[it].kind == PerformerKind::Resource, std::cmp::Reverse(steps[it]))
    });
    observers.truncate(MAX_OBSERVERS);
    if observers.is_empty() {
        let note =
            "The log names no resources or roles, so there are no observers whose channels could be ranked.";
        audit.assumptions.push(note.into());
    }

    for &observer in &observers {
        let sees = |at: usize| log.teams[log.steps[at].team].contains(&observer);
        let mut is_own = IdVec::filled(log.activities.len(), false);
        cases
            .iter()
            .flat_map(|&case| log.range(case))
            .filter(|&at| sees(at))
            .for_each(|at| is_own[log.steps[at].activity] = true);
        let sight = Sight::new(log, &cases, sees, |_| false);
        let strata = [
            (Channel::Choice, vec![0; cases.len()]),
            (Channel::Timing, secrets::strata_by_sequence(&sight, cases.len())),
        ];
        for (channel, strata) in strata.into_iter().filter(|_| optional.iter().any(|it| !is_own[it.0])) {
            let study = Study::new(&sight, channel, sight.signs(channel), strata);
            let odds = (6 * observers.len() * optional.len() * study.size().max(1)) as f64 / FALSE_ALARMS;
            let gains = optional
                .iter()
                .filter(|it| !is_own[it.0])
                .filter_map(|it| Some((it.0, study.best(&occurs[it.0])?.1)));
            let mut gains: Vec<_> = gains.filter(|(_, gain)| gain.is_rarer_than(odds)).collect();
            gains.sort_by(|a, b| b.1.nats.total_cmp(&a.1.nats));
            // No one observer and channel fills the list.
            for (activity, _) in gains.into_iter().take(MAX_LISTED / 3) {
                let names = [&log.activities[activity], &log.performers[observer].name]
                    .map(|it| format!("\"{}\"", it.text));
                audit.channels.push(study.measure(&occurs[activity], names, true));
            }
        }
    }
    audit.channels.sort_by(|a, b| b.bits.total_cmp(&a.bits));
    audit.channels.truncate(MAX_LISTED);
}
