//! Judges the cases of a log by a policy, from what really happened in them.

mod actors;
mod conformance;
mod contention;
mod deadlines;
mod duties;
mod finding;
mod flows;
mod measure;
mod secrets;
mod sight;
mod summary;
mod survey;
mod walls;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::IdVec;
use flowproof_model::log::{ActivityId, EventLog};
use flowproof_model::{ElementId, PartyId, Policy, Verdict, Workflow, words};

use crate::Binding;
use crate::statistics::Chance;
use actors::Actors;
pub use deadlines::Punctuality;
pub use finding::{Details, Finding};
pub use measure::{Bar, Measure, Tell};
pub use summary::{ActivitySummary, Summary};

/// The probability that chance alone gives an audit any statistical finding. Its tests share it equally.
const FALSE_ALARMS: f64 = 0.005;

/// A log, and what it is judged by.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    /// What happened.
    pub log: &'s EventLog,
    /// The model or the mined workflow, after [`Binding::withdraw_accesses`].
    pub workflow: &'s Workflow,
    /// The log's names in it.
    pub binding: &'s Binding,
    /// The policy, resolved against it.
    pub policy: &'s Policy,
    /// Whether the cases are to fit the workflow.
    pub is_model: bool,
    /// Seeds the permutation tests.
    pub seed: u64,
}

/// The result of [`audit`].
#[derive(Clone, Debug, Default)]
pub struct Observations {
    /// The log in figures.
    pub summary: Summary,
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// Each channel that the policy asks about or, if it asks nothing, the strongest that there are.
    pub channels: Vec<Measure>,
    /// Whether `channels` is such a ranking.
    pub is_survey: bool,
    /// How the cases did on each of the policy's deadlines.
    pub deadlines: Vec<Punctuality>,
    /// How many cases fit the model, if there is one.
    pub fitting: Option<usize>,
    /// What the answers rest on.
    pub assumptions: Vec<String>,
    /// Each question that has no answer, with the reason.
    pub undecided: Vec<String>,
}

impl Observations {
    /// The overall answer.
    pub fn verdict(&self) -> Verdict {
        if self.findings.iter().any(|finding| finding.is_error) {
            Verdict::Fail
        } else if self.undecided.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Unknown
        }
    }
}

/// Answers all that the policy asks of the log.
pub fn audit(subject: Subject<'_>, budget: &Budget) -> Observations {
    let Subject { log, policy, .. } = subject;
    let tests = policy.secrets.len() * (2 + policy.resources.len())
        + policy.resources.iter().filter(|resource| resource.isolate).count();
    let chance = Chance { level: FALSE_ALARMS / tests.max(1) as f64, seed: subject.seed, budget };
    let is_survey = tests == 0 && policy.data == Default::default() && policy.timing.deadlines.is_empty();
    let mut audit = Observations { summary: Summary::of(log), is_survey, ..Observations::default() };
    let actors = Actors::new(subject, !is_survey);
    let context = Context { subject, actors: &actors, chance };
    type Part = fn(Context<'_>, &mut Observations) -> Result<(), Exhausted>;
    let parts: [(&str, Part); 6] = [
        ("Whether the cases fit the model", conformance::check),
        ("Data flow", flows::check),
        ("A duty", duties::check),
        ("A deadline", deadlines::check),
        ("A secret", secrets::check),
        ("Contention", contention::check),
    ];
    for (question, part) in parts {
        if let Err(limit) = part(context, &mut audit) {
            audit.undecided.push(format!("{question} is undecided: {limit}."));
        }
    }
    if is_survey {
        survey::rank(subject, &mut audit);
    }
    audit
}

/// What the parts of an audit share.
#[derive(Clone, Copy)]
struct Context<'c> {
    subject: Subject<'c>,
    actors: &'c Actors,
    chance: Chance<'c>,
}

impl Subject<'_> {
    /// Whether each activity is one of `elements`.
    fn activities_of(&self, elements: &[ElementId]) -> IdVec<ActivityId, bool> {
        self.binding.elements.iter().map(|own| own.iter().any(|element| elements.contains(element))).collect()
    }

    fn name(&self, element: ElementId) -> String {
        format!("\"{}\"", self.workflow.elements[element].label())
    }

    fn party(&self, party: PartyId) -> String {
        self.name(self.workflow.parties[party].element)
    }

    /// `"A"`, or `"A" or "B"` with `word` between them.
    fn names(&self, elements: &[ElementId], word: &str) -> String {
        let mut names: Vec<_> = elements.iter().map(|&element| self.name(element)).collect();
        names.dedup();
        names.join(&format!(" {word} "))
    }
}

/// `1 case`, `2 cases`.
fn cases(count: usize) -> String {
    words::count(count, "case")
}
