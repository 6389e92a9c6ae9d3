//! The channel `data`: the observer reads something that the secret step wrote.

use flowproof_model::{Channel, Conclusion, ElementId, Grounds, Observer, Sighting, Workflow};
use flowproof_net::GaveUp;

use super::{Disclosed, Question};
use crate::data::{Learner, Propagation, Source, Trail};
use crate::names::mention;

/// The step at which `learner` learns: its own, or the one that sends to its pool.
fn sighting(workflow: &Workflow, learner: &Learner) -> Sighting {
    match workflow.diagram.message_flows.iter().find(|flow| flow.element == learner.element) {
        Some(flow) => Sighting::Message { step: flow.source, sent: true },
        None => Sighting::Step(learner.element),
    }
}

pub fn is_observer(workflow: &Workflow, observer: &Observer, learner: &Learner) -> bool {
    let mut around = learner.party.into_iter().flat_map(|party| workflow.party_and_parents(party));
    observer.steps.contains(&learner.element) || around.any(|party| observer.parties.contains(&party))
}

/// The steps whose writes give the secret away: itself or, for a branch, the step that only it leads to.
pub fn sources(workflow: &Workflow, elements: &[ElementId]) -> Vec<Source> {
    let flows = &workflow.diagram.sequence_flows;
    let writer = |&element: &ElementId| match flows.iter().find(|flow| flow.element == element) {
        Some(branch) => {
            Some(branch.target).filter(|&to| flows.iter().filter(|it| it.target == to).count() == 1)
        }
        None => Some(element),
    };
    elements.iter().filter_map(writer).map(Source::Step).collect()
}

/// The first reading that is not accepted, and those before it that are.
pub fn disclosures(propagation: &Propagation<'_>, question: &Question<'_>) -> Result<Vec<Disclosed>, GaveUp> {
    let (workflow, secret) = (question.workflow, question.secret);
    let mut found: Vec<Disclosed> = Vec::new();
    for source in sources(workflow, &secret.elements) {
        let mut spread = propagation.spread(source)?;
        for learner in propagation.learners().iter().filter(|it| is_observer(workflow, &secret.observer, it))
        {
            let last = sighting(workflow, learner);
            let Some(Trail { path, run, .. }) = spread.trail_to_learner(|it| it == learner)? else {
                continue;
            };
            let is_open = question.acceptance(Channel::Data, last).is_none();
            if let Some(first) = found.iter_mut().find(|it| is_open && question.excuse(it).is_none()) {
                first
                    .also
                    .extend(Some(last).filter(|it| !first.seen.contains(it) && !first.also.contains(it)));
                continue;
            }
            let items = workflow.diagram.items.entries();
            let mut on_path =
                path.iter().filter_map(|&it| items.clone().find(|(_, item)| item.element == it));
            let (written, read) = (on_path.next(), on_path.next_back());
            let name = |element| mention(workflow, element);
            let what = written.map_or("what it writes".into(), |(_, item)| {
                format!("what it writes to {}", name(item.element))
            });
            let reason = match last {
                Sighting::Message { step, .. } => {
                    format!("{what} reaches the observer in the message from {}", name(step))
                }
                _ => format!("{what} reaches {}", name(learner.element)),
            };
            let grounds = Grounds::Data { item: read.or(written).map(|it| it.0), path };
            let (channel, conclusion) = (Channel::Data, Conclusion::Proves);
            found.push(Disclosed {
                channel,
                conclusion,
                reason,
                seen: vec![last],
                also: Vec::new(),
                run,
                grounds,
            });
        }
    }
    Ok(found)
}
