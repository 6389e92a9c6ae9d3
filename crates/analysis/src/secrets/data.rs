//! The channel `data`: the observer reads something that the secret has left behind, or sees what it steers.

use flowproof_model::{
    Acceptance, Channel, Conclusion, ElementId, Grounds, Observer, Secret, Sighting, Workflow,
};

use super::channels::{Channels, ready};
use super::imprints::Steered;
use super::view::Reading;
use super::{Disclosed, Obstacle, Question};
use crate::data::{Learner, Propagation, Source, Trail};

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

/// For each conclusion the first reading that is not accepted, and all that are.
pub fn disclosures(
    channels: &Channels<'_>,
    propagation: &Propagation<'_>,
    question: &Question<'_>,
    reading: Reading,
) -> Result<Vec<Disclosed>, Obstacle> {
    let (workflow, secret) = (question.workflow, question.secret);
    let (imprints, mut found) = (channels.imprints(propagation, &secret.elements, reading)?, Vec::new());
    let name = |element| workflow.mention(element);
    for &(writer, conclusion) in &imprints.writers {
        let mut spread = propagation.spread(Source::Step(writer))?;
        for learner in propagation.learners().iter().filter(|it| is_observer(workflow, &secret.observer, it))
        {
            let Some(trail) = spread.trail_to_learner(|it| it == learner)? else { continue };
            let last = sighting(workflow, learner);
            let arrival = match (trail.decision.map(name), last) {
                (None, Sighting::Message { step, .. }) => {
                    format!("reaches it in the message from {}", name(step))
                }
                (None, _) => format!("reaches {}", name(learner.element)),
                (Some(at), Sighting::Message { step, .. }) => {
                    format!("steers {at}, on whose branch the message from {} depends", name(step))
                }
                (Some(at), _) => {
                    format!("steers {at}, on whose branch it depends what reaches {}", name(learner.element))
                }
            };
            add(&mut found, question, along(question, trail, conclusion, vec![last], &arrival));
        }
    }
    let for_data = secret.accepted.iter().filter(|it| it.channel.is_none_or(|only| only == Channel::Data));
    let accepted = Vec::from_iter(for_data.map(|it| Acceptance { channel: None, ..it.clone() }));
    for Steered { branch, conclusion, trail } in imprints.steered {
        let branch = Secret { elements: vec![branch], accepted: accepted.clone(), ..secret.clone() };
        let asked = Question {
            witnesses: false,
            ..Question::new(workflow, question.policy, &branch, question.sight)
        };
        for told in ready(&channels.view(reading).plain)?.disclosures(&asked, channels.budget)?.1 {
            let arrival =
                format!("steers {}, whose branch it can tell", name(trail.path[trail.path.len() - 1]));
            add(&mut found, question, along(question, trail.clone(), conclusion, told.seen, &arrival));
        }
    }
    Ok(found)
}

fn along(
    question: &Question<'_>,
    trail: Trail,
    conclusion: Conclusion,
    seen: Vec<Sighting>,
    arrival: &str,
) -> Disclosed {
    let (workflow, Trail { path, run, .. }) = (question.workflow, trail);
    let item = |&element: &ElementId| workflow.diagram.items.entries().find(|it| it.1.element == element);
    let mut items = path.iter().filter_map(item);
    let (written, read) = (items.next(), items.next_back());
    let target = written.map_or(String::new(), |(_, item)| format!(" to {}", workflow.mention(item.element)));
    let only = if question.secret.elements.contains(&path[0]) { "" } else { ", which it does only then," };
    let reason = format!("what {} writes{target}{only} {arrival}", workflow.mention(path[0]));
    let grounds = Grounds::Data { item: read.or(written).map(|it| it.0), path };
    Disclosed { channel: Channel::Data, conclusion, reason, seen, also: Vec::new(), run, grounds }
}

fn add(found: &mut Vec<Disclosed>, question: &Question<'_>, new: Disclosed) {
    let is_open = |it: &Disclosed| question.excuse(it).is_none();
    let is_twin = |it: &&mut Disclosed| {
        it.conclusion == new.conclusion && (it.seen.last() == new.seen.last() || is_open(it) && is_open(&new))
    };
    match found.iter_mut().find(is_twin) {
        Some(first) => {
            let is_news = |it: &&Sighting| {
                first.seen.last().into_iter().chain(&first.also).all(|known| known.step() != it.step())
            };
            first.also.extend(new.seen.last().filter(is_news));
        }
        None => found.push(new),
    }
}
