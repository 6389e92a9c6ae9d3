//! The cases that do not fit the model.

use flowproof_budget::Exhausted;

use super::finding::{Details, Gathering};
use super::{Context, Observations, cases};
use crate::replay::{Fit, replay};

/// A message names at most this many of the steps that were expected.
const MAX_EXPECTED: usize = 4;

pub(super) fn check(
    Context { subject, chance, .. }: Context<'_>,
    audit: &mut Observations,
) -> Result<(), Exhausted> {
    let log = subject.log;
    if !subject.is_model {
        return Ok(());
    }
    let fits = replay(log, subject.workflow, subject.binding, chance.budget)?;
    let (mut misfits, mut unknown) = (Gathering::new(), Vec::new());
    for (case, fit) in fits.entries() {
        let Fit::Deviates { after, expected } = fit else {
            unknown.extend((*fit == Fit::Unknown).then_some(case));
            continue;
        };
        let trace = log.trace(case);
        let activity = trace.get(*after).map(|step| step.activity);
        let before = after.checked_sub(1).map(|at| trace[at].activity);
        let is_foreign = activity.is_some_and(|activity| subject.binding.missing.contains(&activity));
        let cause = (activity, (!is_foreign).then_some((before, expected)));
        misfits.add(cause, case, trace.len().min(after + 1), || {
            let name = |activity| format!("\"{}\"", log.activities[activity].text);
            let place = before.map_or("at the start".into(), |before| format!("after {}", name(before)));
            let more = if expected.len() > MAX_EXPECTED { " or others" } else { "" };
            let wanted = match subject.names(&expected[..expected.len().min(MAX_EXPECTED)], "or") {
                names if names.is_empty() => "allows no further step".into(),
                names => format!("expects {names}{more}"),
            };
            let message = match activity {
                Some(activity) if is_foreign => format!("{} is not in the model.", name(activity)),
                Some(activity) => {
                    format!("{} takes place {place}, where the model {wanted}.", name(activity))
                }
                None if expected.is_empty() => format!("The case ends {place}, where the model is stuck."),
                None => format!("The case ends {place}, where the model {wanted}."),
            };
            (message, Details::Misfit { activity, expected: expected.clone() })
        });
    }
    audit.findings.extend(misfits.finish());
    audit.fitting = Some(fits.iter().filter(|&fit| *fit == Fit::Fits).count());
    if let Some(&first) = unknown.first() {
        let (count, first) = (cases(unknown.len()), log.case_name(first));
        audit.undecided.push(format!(
            "For {count}, such as {first}, the model has too many silent runs to tell whether they fit."
        ));
    }
    Ok(())
}
