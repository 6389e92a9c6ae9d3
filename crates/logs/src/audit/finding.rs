//! What an audit finds.

use std::hash::Hash;

use flowproof_model::log::{ActivityId, CaseId};
use flowproof_model::{Breach, Channel, DeadlineId, Duration, ElementId, ResourceId, Rule, SecretId};
use hashbrown::HashMap;

/// Something that happened and should not have.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Whether it fails the audit. Otherwise it is a warning.
    pub is_error: bool,
    /// What happened, in the user's own names.
    pub message: String,
    /// The cases that show it, in the log's order.
    pub cases: Vec<CaseId>,
    /// How many steps of the first of them it takes to show it.
    pub shown_after: usize,
    /// What only its rule has to say.
    pub details: Details,
}

/// The part of a [`Finding`] that depends on its rule.
#[derive(Clone, Debug, PartialEq)]
pub enum Details {
    /// For the rules on data and duties.
    Data(Rule, Breach),
    /// An observer can tell a secret.
    Secret {
        /// Which.
        secret: SecretId,
        /// How.
        channel: Channel,
        /// Whether the plainest sign speaks for the secret, and not against it.
        proves: bool,
        /// Its index among the audit's channels, unless it is data.
        measure: Option<usize>,
    },
    /// One case's waiting shows that another holds a resource.
    Isolation {
        /// Which.
        resource: ResourceId,
        /// The step that most often holds it then.
        high: ElementId,
        /// The step that most often waits.
        low: ElementId,
        /// Its index among the audit's channels.
        measure: usize,
    },
    /// A deadline was missed.
    Deadline {
        /// Which.
        deadline: DeadlineId,
        /// The longest time taken.
        worst: Duration,
    },
    /// Cases leave the model.
    Misfit {
        /// The step that the model does not allow, or `None` for the end of the case.
        activity: Option<ActivityId>,
        /// What it allows there.
        expected: Vec<ElementId>,
    },
}

impl Details {
    /// Its rule.
    pub fn rule(&self) -> Rule {
        match self {
            Self::Data(rule, _) => *rule,
            Self::Secret { .. } => Rule::Secret,
            Self::Isolation { .. } => Rule::Isolation,
            Self::Deadline { .. } => Rule::Deadline,
            Self::Misfit { .. } => Rule::Conformance,
        }
    }
}

/// Gathers the cases that share a cause into one finding.
pub(super) struct Gathering<K> {
    findings: Vec<Finding>,
    by_cause: HashMap<K, usize>,
}

impl<K: Hash + Eq> Gathering<K> {
    pub fn new() -> Self {
        Self { findings: Vec::new(), by_cause: HashMap::new() }
    }

    /// `case` shows `cause` after so many steps. Cases must come in order.
    pub fn add(
        &mut self,
        cause: K,
        case: CaseId,
        shown_after: usize,
        describe: impl FnOnce() -> (String, Details),
    ) {
        let at = *self.by_cause.entry(cause).or_insert_with(|| {
            let (message, details) = describe();
            self.findings.push(Finding { is_error: true, message, cases: Vec::new(), shown_after, details });
            self.findings.len() - 1
        });
        let cases = &mut self.findings[at].cases;
        cases.extend(Some(case).filter(|case| cases.last() != Some(case)));
    }

    pub fn has(&self, cause: &K) -> bool {
        self.by_cause.contains_key(cause)
    }

    /// The findings, those with most cases first.
    pub fn finish(mut self) -> Vec<Finding> {
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.cases.len()));
        self.findings
    }
}
