//! The main job: is the workflow sound, and does it meet its policy?

use flowproof_budget::Budget;
use flowproof_model::{Diagnostic, Finding, Label, Policy, Span, Verdict, Workflow};
use flowproof_net::Allowance;

use crate::answer::{Answer, verdict};
use crate::behaviour::proof::quick_proof;
use crate::{data, deadlines, interference, isolation, secrets, soundness};

/// A question that `check` can ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// Can every case end properly?
    Soundness,
    /// Do the labels keep high tasks hidden?
    Interference,
    /// Can one case observe another?
    Isolation,
    /// Does data reach only those who may have it?
    Data,
    /// Can an observer infer a secret?
    Secrets,
    /// Is every deadline met?
    Deadlines,
}

impl Aspect {
    /// All of them.
    pub const ALL: [Self; 6] =
        [Self::Soundness, Self::Interference, Self::Isolation, Self::Data, Self::Secrets, Self::Deadlines];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Soundness => "soundness",
            Self::Interference => "interference",
            Self::Isolation => "isolation",
            Self::Data => "data",
            Self::Secrets => "secrets",
            Self::Deadlines => "deadlines",
        }
    }
}

/// The result of [`check`].
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// Whether the workflow is sound; `None` if that was not asked or not decided.
    pub sound: Option<bool>,
    /// Whether the labels are free of interference; `None` if that was not asked, not decided, or nothing is labelled.
    pub secure: Option<bool>,
    /// Whether cases cannot notice each other; `None` if that was not asked or not decided.
    pub isolated: Option<bool>,
    /// Whether the rules on data and duties are met; `None` if that was not asked or not decided.
    pub confined: Option<bool>,
    /// The deadlines that were decided, in the order of the policy.
    pub deadlines: Vec<Span>,
    /// A fault of the policy that only the analysis could find. What it concerns is undecided.
    pub refusal: Option<Diagnostic>,
    /// Whether no secret gets out but in accepted ways; `None` if that was not asked or not decided.
    pub secrets_kept: Option<bool>,
    /// Whether the policy asks nothing of the kinds that were selected. Such a check passes, and proves nothing.
    pub is_vacuous: bool,
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// The disclosures that the policy tolerates.
    pub accepted: Vec<secrets::Accepted>,
    /// What the answers rest on.
    pub assumptions: Vec<String>,
    /// Each question that has no answer, with the reason.
    pub undecided: Vec<String>,
}

impl Check {
    /// The overall answer.
    pub fn verdict(&self) -> Verdict {
        verdict(&self.findings, &self.undecided)
    }

    /// Adds `answer`, and says whether it holds.
    fn add(&mut self, answer: Answer) -> Option<bool> {
        let holds = answer.holds();
        self.findings.extend(answer.findings);
        self.assumptions.extend(answer.assumptions);
        self.undecided.extend(answer.undecided);
        holds
    }
}

/// Answers the questions among `aspects`: soundness always, the others as far as `policy` raises them.
pub fn check(workflow: &Workflow, policy: &Policy, aspects: &[Aspect], budget: &Budget) -> Check {
    let mut check =
        Check { assumptions: [&workflow.assumptions[..], &policy.assumptions].concat(), ..Check::default() };
    let is_raised = |aspect: &Aspect| match aspect {
        Aspect::Soundness => true,
        Aspect::Interference => policy.labels.iter().any(|label| matches!(label, Some(Label::Level(_)))),
        Aspect::Isolation => policy.resources.iter().any(|resource| resource.isolate),
        Aspect::Data => data::is_asked(policy),
        Aspect::Secrets => !policy.secrets.is_empty(),
        Aspect::Deadlines => !policy.timing.deadlines.is_empty(),
    };
    let asked = Vec::from_iter(Aspect::ALL.into_iter().filter(|it| aspects.contains(it) && is_raised(it)));
    // Where soundness is asked, it has been tried with all of the budget.
    let mut proof = None;
    for aspect in &asked {
        match aspect {
            Aspect::Soundness => {
                let (answer, found) = soundness::check(workflow, Allowance::all(budget));
                (check.sound, proof) = (check.add(answer), Some(found));
            }
            Aspect::Interference => {
                let proof = proof.take().unwrap_or_else(|| quick_proof(workflow, budget));
                check.secure = check.add(interference::check(workflow, policy, proof.as_ref(), budget));
            }
            Aspect::Isolation => check.isolated = check.add(isolation::check(workflow, policy, budget)),
            Aspect::Data => check.confined = check.add(data::check(workflow, policy, budget)),
            Aspect::Secrets => {
                let (answer, accepted) = secrets::check(workflow, policy, budget);
                (check.secrets_kept, check.accepted) = (check.add(answer), accepted);
            }
            Aspect::Deadlines => {
                let found = deadlines::check(workflow, policy, budget);
                check.add(found.answer);
                (check.deadlines, check.refusal) = (found.spans, found.refusal);
            }
        }
    }
    // Several questions rest on the same bounds.
    let mut listed = hashbrown::HashSet::new();
    check.assumptions.retain(|assumption| listed.insert(assumption.clone()));
    check.is_vacuous = asked.is_empty();
    check
}
