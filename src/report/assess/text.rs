//! The answer of `assess`, for people.

use flowproof_model::words::count;
use flowproof_model::{Influence, Label, Lattice, Policy, TaskId, Triple, Workflow};

use super::kept;
use crate::assessment::{Diagram, Plan, Range, Reason, Repair, Standing};
use crate::report::finding::interference::link_text;
use crate::report::finding::text::write_finding;
use crate::report::text::{Page, printable};
use crate::{Activity, Assessment, Process};

/// The assessment of `process` as text, with the first `listed` valid assessments.
pub fn assess_text(process: &Process, assessment: &Assessment, listed: usize) -> String {
    // With secrets and no labels every labelling is valid, and only the plan says anything.
    let Policy { labels, secrets, .. } = process.policy();
    let kept = assessment.cheapest.as_ref().and_then(|plan| Some((plan, plan.kept.as_ref()?)));
    let only_plan = (kept.is_some() || !secrets.is_empty()) && labels.iter().all(Option::is_none);
    let summary = match assessment.valid.as_ref().map(ToString::to_string).as_deref() {
        _ if assessment.impasse.is_some() => "no plan: the labels give the provider too much".to_owned(),
        _ if only_plan => kept.map_or(String::new(), |(plan, _)| {
            format!("{} of {} can be outsourced", plan.outsourced.len(), count(labels.len(), "task"))
        }),
        None => String::new(),
        Some("0") => "no valid assessment: the labels contradict each other".to_owned(),
        Some("1") => "1 valid assessment".to_owned(),
        Some(valid) => format!("{valid} valid assessments"),
    };
    let (workflow, policy) = (process.workflow(), process.policy());
    let page = Page::new(process.name(), assessment.verdict().name(), &summary);
    let mut writer = Writer { page, workflow, policy, lattice: &policy.lattice };

    assessment.clashes.iter().for_each(|clash| write_finding(&mut writer.page, process, clash));
    if !assessment.clashes.is_empty() {
        writer.page.gap();
    }
    assessment.repair.iter().for_each(|repair| writer.repair(repair));
    if !only_plan {
        writer.standings(assessment);
    }
    if let Some(impasse) = &assessment.impasse {
        writer
            .page
            .line(1, &format!("Public, but cannot be outsourced: {}", kept::sentence(workflow, impasse)));
    }
    assessment.cheapest.iter().for_each(|plan| writer.plan(plan, assessment));
    assessment.diagram.iter().for_each(|diagram| writer.assessments(diagram, listed));
    assessment
        .triples
        .iter()
        .for_each(|triples| writer.triples(&super::listed_triples(process.workflow(), triples)));
    writer.page.finish(&assessment.undecided, &assessment.assumptions)
}

struct Writer<'a> {
    page: Page,
    workflow: &'a Workflow,
    policy: &'a Policy,
    lattice: &'a Lattice,
}

impl Writer<'_> {
    fn tasks(&mut self, depth: usize, title: &str, tasks: impl IntoIterator<Item = TaskId>) {
        let mut names = tasks.into_iter().map(|task| self.workflow.mention_task(task)).peekable();
        if names.peek().is_some() {
            self.page.list(depth, title, ",", names);
        }
    }

    fn repair(&mut self, repair: &Repair) {
        self.tasks(1, "Repair: declassify", repair.declassify.iter().copied());
        let drops_labels = repair.declassify.iter().any(|&task| self.policy.labels[task].is_some());
        let rank = match (repair.fewest, drops_labels) {
            (true, true) => "No fewer tasks will do, and unlabelled ones alone will not.",
            (true, false) => "No fewer unlabelled tasks will do.",
            (false, _) => "Fewer tasks might do.",
        };
        self.page.line(2, &format!("With that the labels pass. {rank}"));
    }

    fn standings(&mut self, assessment: &Assessment) {
        for (standing, title) in
            [(Standing::High, "Must stay confidential"), (Standing::Low, "Must be public")]
        {
            let tasks: Vec<_> = assessment.tasks(self.lattice, standing).collect();
            if !tasks.is_empty() {
                self.page.line(1, &format!("{title} ({}):", tasks.len()));
            }
            tasks.into_iter().for_each(|(task, range)| self.page.line(2, &self.why(task, range)));
        }
        let (capped, free): (Vec<_>, Vec<_>) =
            assessment.tasks(self.lattice, Standing::Free).partition(|(_, range)| range.lowered_by.is_some());
        let title = if assessment.cheapest.is_some() { "Free to choose" } else { "Not known to be forced" };
        self.tasks(1, &format!("{title} ({}):", free.len()), free.iter().map(|&(task, _)| task));
        if !capped.is_empty() {
            self.page.line(1, &format!("{title}, up to a level ({}):", capped.len()));
        }
        capped.into_iter().for_each(|(task, range)| self.page.line(2, &self.why(task, range)));
        let labels = &self.policy.labels;
        self.tasks(1, "Declassifying:", labels.ids().filter(|&task| labels[task] == Some(Label::Declassify)));
    }

    fn why(&self, task: TaskId, range: &Range) -> String {
        let name = self.workflow.mention_task(task);
        if self.policy.labels[task].is_some() {
            return format!("{name} is labelled {}.", self.lattice.name(range.least));
        }
        let clause = |reason: &Reason, bound: &str, level, relation: &str| {
            let bound = if self.lattice.levels().len() > 2 { bound } else { "" };
            let links: Vec<String> = reason.links.iter().map(|link| link_text(self.workflow, link)).collect();
            let origin = self.workflow.mention_task(reason.origin);
            format!("{bound}{}, since it {relation} {origin}: {}", self.lattice.name(level), links.join("; "))
        };
        let raised = range.raised_by.iter().map(|reason| clause(reason, "at least ", range.least, "reveals"));
        let lowered =
            range.lowered_by.iter().map(|reason| clause(reason, "at most ", range.most, "is revealed by"));
        format!("{name} must be {}.", raised.chain(lowered).collect::<Vec<_>>().join(". It must be "))
    }

    fn plan(&mut self, plan: &Plan, assessment: &Assessment) {
        let tasks = assessment.ranges.iter().flatten().count();
        let outsourced = plan.outsourced.len();
        let title = format!("Cheapest plan (cost {}): outsource", plan.cost);
        match outsourced {
            0 => self.page.line(1, &format!("{title} nothing.")),
            _ if outsourced == tasks => {
                self.page.line(1, &format!("{title} every task, since none has to be confidential."))
            }
            _ => self.tasks(1, &title, plan.outsourced.iter().copied()),
        }
        if let Some(kept) = plan.kept.as_ref().filter(|kept| !kept.is_empty()) {
            self.page.line(1, &format!("Keep in house ({}):", kept.len()));
            kept.iter().for_each(|it| self.page.line(2, &kept::sentence(self.workflow, it)));
        }
    }

    fn assessments(&mut self, diagram: &Diagram, listed: usize) {
        for (number, levels) in (1..).zip(diagram.assessments().take(listed)) {
            self.page.line(1, &format!("Assessment {number}:"));
            for level in self.lattice.levels().rev() {
                let title = format!("{}:", printable(self.lattice.name(level)));
                self.tasks(2, &title, levels.ids().filter(|&task| levels[task] == Some(level)));
            }
        }
    }

    fn triples(&mut self, triples: &[(Triple, Activity)]) {
        let active = |kind| {
            triples
                .iter()
                .filter(|(triple, activity)| triple.kind == kind && *activity == Activity::Active)
                .count()
        };
        let (causal, conflict) = (active(Influence::Causal), active(Influence::Conflict));
        let inactive = triples.iter().filter(|(_, activity)| *activity == Activity::Inactive).count();
        let all = count(triples.len(), "triple");
        self.page.line(
            1,
            &format!("{all}: {causal} active causal, {conflict} active conflict, {inactive} inactive."),
        );
        for (triple, activity) in triples {
            let state = match activity {
                Activity::Active => "active",
                Activity::Inactive => "inactive",
                Activity::Open => "undecided",
            };
            let link = link_text(self.workflow, &triple.link(self.workflow));
            self.page.line(2, &format!("{state:9} {:8} {link}", triple.kind.name()));
        }
    }
}
