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

use crate::Check;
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

/// Adds the verdict on the policy's secrets to `check`.
pub(crate) fn check(workflow: &Workflow, policy: &Policy, budget: &Budget, check: &mut Check) {
    let channels = Channels::new(workflow, policy, budget);
    let (mut leaked, mut undecided) = (false, Vec::new());
    for secret in &policy.secrets {
        let sight = Sight::new(workflow, &secret.observer);
        let question = Question::new(workflow, policy, secret, &sight);
        let answers = channels.ask(&question);
        let name = wording::secret(workflow, secret.elements[0]);
        check.findings.extend(answers.constant.map(|always| constant(&question, always)));
        for (reading, disclosed) in answers.disclosed {
            let reason = question.excuse(&disclosed).map(|it| it.reason.clone());
            let finding = question.finding(disclosed, reading.started);
            leaked |= reason.is_none();
            match reason {
                Some(reason) => check.accepted.push(Accepted { finding, reason }),
                None => check.findings.push(finding),
            }
        }
        let who = wording::observer(workflow, &secret.observer.members(workflow));
        check.assumptions.extend(Channel::ALL.into_iter().filter_map(|channel| {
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
    check.secrets_kept = (leaked || undecided.is_empty()).then_some(!leaked);
    check.undecided.append(&mut undecided);
    channels.assume(&mut check.assumptions);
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
