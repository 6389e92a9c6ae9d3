//! The channel `timing`: what the time between two sightings tells.

mod prelude;
mod remedy;
mod runs;
mod search;
mod times;

use flowproof_budget::Budget;
use flowproof_model::{Channel, Conclusion, Gap, Grounds, Policy, Sighting, Workflow};

use super::knowledge::{Knowledge, Seen};
use super::order::Setting;
use super::search::Terms;
use super::{Disclosed, Obstacle, Question, wording};
use crate::time::{TimedNet, gaps};
use runs::Runs;
use search::{Telling, search};

/// The timed net, unless a duration or a firing of a timer is missing: that could hide a leak, or feign one.
pub fn net(workflow: &Workflow, policy: &Policy) -> Result<TimedNet, Obstacle> {
    let net = TimedNet::new(workflow, policy);
    match &net.missing[..] {
        [] => gaps(workflow, policy, &net).pop().map_or(Ok(net), |gap| Err(Obstacle::Other(gap.reason))),
        missing => {
            Err(Obstacle::Other(format!("[durations] says nothing of {}", workflow.mention_all(missing))))
        }
    }
}

/// The telling times that were found, and why the search stopped early if all of them are accepted.
fn tellings(
    (plain, runs): (&Setting, &mut Runs<'_>),
    question: &Question<'_>,
    first_only: bool,
    budget: &Budget,
) -> Result<(Vec<Telling>, Option<Obstacle>), Obstacle> {
    let (watched, _) = plain.watch(question);
    let accepts = |seen: Seen| question.acceptance(Channel::Timing, sighting(question, seen)).is_some();
    let terms = Terms { excuses_own_doing: true, first_only, accepts: &accepts };
    let mut found = Vec::new();
    let ended = search(runs, &mut Knowledge::new(&watched, budget)?, terms, &mut found);
    let obstacle =
        ended.err().filter(|_| found.iter().all(|it| it.seen.last().copied().is_some_and(accepts)));
    Ok((found, obstacle))
}

fn sighting(question: &Question<'_>, seen: Seen) -> Sighting {
    seen.map_or(Sighting::End, |sign| question.sight.sightings[sign])
}

/// What some time tells that the policy does not accept, if any does.
pub fn leak(
    plain: &Setting,
    net: &TimedNet,
    question: &Question<'_>,
    budget: &Budget,
) -> Result<Option<Conclusion>, Obstacle> {
    let (found, obstacle) = tellings((plain, &mut Runs::new(net, question, budget)), question, true, budget)?;
    obstacle.map_or(Ok(()), Err)?;
    let last = |it: &Telling| sighting(question, it.seen[it.seen.len() - 1]);
    Ok(found
        .iter()
        .find(|it| question.acceptance(Channel::Timing, last(it)).is_none())
        .map(|it| it.conclusion))
}

/// What the observer can learn with a clock, and why there may be more.
pub fn disclosures(
    plain: &Setting,
    net: &TimedNet,
    question: &Question<'_>,
    budget: &Budget,
) -> Result<(Vec<Disclosed>, Option<Obstacle>), Obstacle> {
    let mut runs = Runs::new(net, question, budget);
    let (mut found, obstacle) = tellings((plain, &mut runs), question, false, budget)?;
    found.sort_by_key(|it| it.conclusion);
    let (mut disclosed, mut remedies) = (Vec::<Disclosed>::new(), remedy::Finder::new(net, question, budget));
    let mut remedy = None;
    for Telling { seen: signs, ends: (from, to), span, conclusion, by_order } in found {
        let seen: Vec<_> = signs.iter().map(|&it| sighting(question, it)).collect();
        let last = seen[seen.len() - 1];
        let is_open = question.acceptance(Channel::Timing, last).is_none();
        let is_twin = |it: &&mut Disclosed| it.conclusion == conclusion && question.excuse(it).is_none();
        if let Some(first) = disclosed.iter_mut().find(is_twin).filter(|_| is_open) {
            first.also.push(last);
            continue;
        }
        let name = |at: usize| wording::sighting(question.workflow, question.policy, seen[at]);
        let reason = match by_order {
            true => {
                format!("the durations let it see what it sees, up to {}, only then", name(seen.len() - 1))
            }
            false => format!("{} comes {} after {} only then", name(to), times::describe(span), name(from)),
        };
        let run =
            if question.witnesses { runs.witness(&signs, (from, to), span, conclusion)? } else { Vec::new() };
        if is_open && remedy.is_none() {
            remedy = remedies.find(&run, seen[from], seen[to]);
        }
        let grounds = Grounds::Time(Gap {
            from,
            to,
            interval: span.0,
            open: span.1,
            remedy: remedy.clone().filter(|_| is_open),
        });
        disclosed.push(Disclosed {
            channel: Channel::Timing,
            conclusion,
            reason,
            seen,
            also: Vec::new(),
            run,
            grounds,
        });
    }
    Ok((disclosed, obstacle))
}
