//! What each question comes to.

use flowproof_model::{Finding, Verdict};

/// The answer to one question. Its verdict follows from what it holds, so the two cannot disagree.
#[derive(Default)]
pub(crate) struct Answer {
    /// What is wrong, warnings included.
    pub findings: Vec<Finding>,
    /// What it rests on.
    pub assumptions: Vec<String>,
    /// Each part that has no answer, with the reason.
    pub undecided: Vec<String>,
}

impl Answer {
    /// Whether what was asked holds, if that is decided.
    pub fn holds(&self) -> Option<bool> {
        match verdict(&self.findings, &self.undecided) {
            Verdict::Pass => Some(true),
            Verdict::Fail => Some(false),
            Verdict::Unknown => None,
        }
    }
}

pub(crate) fn verdict(findings: &[Finding], undecided: &[String]) -> Verdict {
    if findings.iter().any(|finding| finding.rule.is_error()) {
        Verdict::Fail
    } else if undecided.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Unknown
    }
}
