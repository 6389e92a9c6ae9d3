//! An audit for people.

use flowproof_index::distinct;
use flowproof_model::Rule;
use flowproof_model::words::count;

use super::{
    case_names, deadlines, headline, is_unjudged, overview, punctuality, severity, strength, witness,
};
use crate::audit::{Audit, Details, Finding};
use crate::report::finding::data;
use crate::report::text::{MAX_STEPS, Page, ends, printable};

/// JSON and HTML have all findings and name all cases.
const MAX_PER_RULE: usize = 10;
const MAX_CASES: usize = 10;
const MAX_ACTIVITIES: usize = 15;

/// The result of an audit, as text.
pub fn audit_text(audit: &Audit<'_>) -> String {
    let observed = &audit.observed;
    let mut page = match is_unjudged(audit) {
        true => Page::titled(audit.log.name(), &format!("no policy, {}", headline(audit))),
        false => Page::new(audit.log.name(), audit.verdict().name(), &headline(audit)),
    };
    overview(audit).iter().for_each(|sentence| page.line(1, sentence));
    if observed.is_survey {
        activities(&mut page, audit);
    }
    for rule in distinct(observed.findings.iter().map(|finding| finding.details.rule())) {
        let id = rule.id();
        let mut alike = observed.findings.iter().filter(|finding| finding.details.rule() == rule);
        alike.by_ref().take(MAX_PER_RULE).for_each(|it| finding(&mut page, audit, it));
        if let more @ 1.. = alike.count() {
            page.gap();
            page.line(
                1,
                &format!("... and {more} more of the rule {id}, which --format json or html lists."),
            );
        }
        total(&mut page, audit, rule);
    }
    for possible in &audit.possible {
        page.gap();
        page.line(1, &format!("warning[{}]: {}", possible.rule.id(), possible.message));
        page.line(2, "The workflow allows this, and no case is known to show it.");
    }
    channels(&mut page, audit);
    let lines: Vec<_> =
        deadlines(audit).filter_map(|(deadline, it)| punctuality(audit, deadline, it)).collect();
    if !lines.is_empty() {
        page.gap();
        page.line(1, "Deadlines:");
        lines.iter().for_each(|line| page.line(2, line));
    }
    page.gap();
    page.finish(&observed.undecided, &observed.assumptions)
}

/// A rule on data or duties has a finding for each party that breaks it, and their cases may overlap.
fn total(page: &mut Page, audit: &Audit<'_>, rule: Rule) {
    let is_breach = |it: &&Finding| it.details.rule() == rule && matches!(it.details, Details::Data(..));
    let breaches = Vec::from_iter(audit.observed.findings.iter().filter(is_breach));
    if breaches.len() > 1 {
        let (cases, all) = (distinct(breaches.iter().flat_map(|it| &it.cases)), audit.log.events().cases());
        page.gap();
        page.line(
            1,
            &format!(
                "In all, the rule {} is broken in {} of {}.",
                rule.id(),
                cases.len(),
                count(all.len(), "case")
            ),
        );
    }
}

fn activities(page: &mut Page, audit: &Audit<'_>) {
    let log = audit.log.events();
    let mut all: Vec<_> =
        audit.observed.summary.activities.entries().filter(|(_, it)| it.steps > 0).collect();
    all.sort_by_key(|(_, activity)| std::cmp::Reverse(activity.steps));
    page.gap();
    page.line(1, &format!("{:>9}  {:>5}  activity", "steps", "cases"));
    for &(id, activity) in all.iter().take(MAX_ACTIVITIES) {
        let share = 100.0 * activity.cases as f64 / log.cases().len() as f64;
        page.line(1, &format!("{:>9}  {share:>4.0}%  {}", activity.steps, log.activities[id].text));
    }
    if all.len() > MAX_ACTIVITIES {
        page.line(1, &format!("{:18}... and {} more", "", all.len() - MAX_ACTIVITIES));
    }
}

fn finding(page: &mut Page, audit: &Audit<'_>, finding: &Finding) {
    let (log, steps) = (audit.log.events(), witness(audit, finding));
    page.gap();
    page.line(1, &format!("{}[{}]: {}", severity(finding), finding.details.rule().id(), finding.message));
    if let Some(step) = steps.last() {
        page.line(2, &format!("At: {}:{}", audit.log.name(), step.line));
    }
    if let Details::Data(_, breach) = &finding.details {
        data::write(page, audit.process.workflow(), breach);
    }
    let Some(first) = case_names(audit, finding).next() else { return };
    let more = finding.cases.len().saturating_sub(MAX_CASES);
    let names = case_names(audit, finding).take(MAX_CASES).map(str::to_owned);
    let title = format!("Cases ({}):", finding.cases.len());
    page.list(2, &title, ",", names.chain((more > 0).then(|| format!("and {more} more"))));
    if !steps.is_empty() {
        let names = steps.iter().map(|step| log.activities[step.activity].text.clone());
        page.list(2, &format!("Run of {}:", printable(first)), " ->", ends(names.collect(), MAX_STEPS));
    }
}

fn channels(page: &mut Page, audit: &Audit<'_>) {
    let observed = &audit.observed;
    let title = match (observed.is_survey, observed.channels.is_empty()) {
        (true, true) => "No party's steps are seen to give away an optional step of another.",
        (true, false) => "Strongest channels (a [[secret]] in the policy tests one):",
        (false, true) => return,
        (false, false) => "Channels:",
    };
    page.gap();
    page.line(1, title);
    for measure in &observed.channels {
        let (observer, hidden, channel) = (&measure.observer, &measure.hidden, measure.channel.name());
        page.line(2, &format!("{hidden} to {observer} by {channel}: {}", strength(measure)));
        measure.rule().iter().filter(|_| observed.is_survey).for_each(|rule| page.line(3, rule));
    }
}
