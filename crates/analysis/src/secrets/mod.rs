//! Secrets: can an observer who knows the model tell whether something takes place in a case?
//!
//! This is opacity (Bryans, Koutny, Mazaré and Ryan) in both directions. `sight` says what an observer sees,
//! `knowledge` and `search` what it can conclude, and `summary` keeps that search small.

mod channels;
mod condition;
mod counts;
mod data;
mod disclosure;
mod imprints;
mod inquiry;
mod knowledge;
mod obstacle;
mod order;
mod proposals;
pub(crate) mod provider;
mod question;
mod search;
mod sight;
mod stage;
mod summary;
mod table;
mod ties;
mod timing;
mod view;
mod watched;
pub mod wording;

use flowproof_budget::Budget;
use flowproof_model::{Channel, Conclusion, Details, Finding, Policy, Rule, Witness, Workflow};

use crate::answer::Answer;
use channels::Channels;
pub use disclosure::disclosure;
use obstacle::Obstacle;
pub use provider::{Ground, Kept};
use question::{Disclosed, Question};
use sight::Sight;
pub use table::{Cell, Disclosure, Insight, Row, Topic};

/// A disclosure that the policy tolerates.
#[derive(Clone, Debug)]
pub struct Accepted {
    /// What would be the finding.
    pub finding: Finding,
    /// The policy's reason.
    pub reason: String,
}

/// Can an observer infer a secret? What the policy tolerates is no part of the answer.
pub(crate) fn check(workflow: &Workflow, policy: &Policy, budget: &Budget) -> (Answer, Vec<Accepted>) {
    let mut answer = Answer::default();
    let channels = Channels::new(workflow, policy, budget);
    let (mut accepted, mut undecided) = (Vec::new(), Vec::new());
    for secret in &policy.secrets {
        let sight = Sight::new(workflow, &secret.observer);
        let question = Question::new(workflow, policy, secret, &sight);
        let answers = channels.ask(&question);
        let name = wording::secret(workflow, secret.elements[0]);
        answer.findings.extend(answers.constant.map(|always| constant(&question, always)));
        for (reading, disclosed) in answers.disclosed {
            let reason = question.excuse(&disclosed).map(|it| it.reason.clone());
            let finding = question.finding(disclosed, reading.started);
            match reason {
                Some(reason) => accepted.push(Accepted { finding, reason }),
                None => answer.findings.push(finding),
            }
        }
        let who = wording::observer(workflow, &secret.observer.members(workflow));
        answer.assumptions.extend(Channel::ALL.into_iter().filter_map(|channel| {
            let reason = &secret.waiver(channel)?.reason;
            Some(format!("{who} may learn of {name} by {}, at any step: {reason}", channel.name()))
        }));
        if sight.sightings.is_empty() {
            undecided.push(format!(
                "{who} has no step in the model and sees nothing, so nothing shows that {name} is kept from it. \
                 Give it its tasks in [performers], or name them in `from`."
            ));
        }
        undecided.extend(answers.open.iter().map(|(channel, obstacle)| {
            let way_on = match channel {
                Channel::Timing => {
                    " To go without it, add a [[secret.accept]] with channel = \"timing\" and no step."
                }
                _ => "",
            };
            format!("Whether {name} gets out by {} is undecided: {obstacle}.{way_on}", channel.name())
        }));
    }
    undecided.dedup();
    answer.undecided.append(&mut undecided);
    channels.assume(&mut answer.assumptions);
    (answer, accepted)
}

fn constant(question: &Question<'_>, always: Conclusion) -> Finding {
    let task = question.secret.elements[0];
    let cases = if always == Conclusion::Proves { "every case" } else { "no case that ends" };
    Finding {
        rule: Rule::ConstantSecret,
        message: format!(
            "There is no secret to keep: {} in {cases}, as all who know the model can tell.",
            wording::fact(question.workflow, task, Conclusion::Proves, false)
        ),
        cause: None,
        elements: vec![task],
        witness: Witness::default(),
        details: Details::None,
    }
}
