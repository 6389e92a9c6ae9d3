//! The answer of `assess`, for programs.

use flowproof_model::{Label, Level, TaskId};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::kept::{self, KeptJson};
use crate::assessment::{Range, Reason, Standing};
use crate::report::finding::interference::{self, LinkJson};
use crate::report::finding::json::{FindingJson, findings};
use crate::report::json::task_id;
use crate::{Activity, Assessment, Process};

#[derive(Serialize)]
pub struct AssessJson<'a> {
    pub model: &'a str,
    verdict: &'static str,
    valid: Option<String>,
    high: Vec<&'a str>,
    low: Vec<&'a str>,
    free: Vec<&'a str>,
    declassifying: Vec<&'a str>,
    forced: Vec<Forced<'a>>,
    cheapest: Option<Cheapest<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impasse: Option<KeptJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assessments: Option<Vec<Levels<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    triples: Option<Vec<TripleJson<'a>>>,
    pub findings: Vec<FindingJson<'a>>,
    repair: Option<RepairJson<'a>>,
    assumptions: &'a [String],
    pub undecided: &'a [String],
}

/// One bound that the labels of other tasks put on a task.
#[derive(Serialize)]
struct Forced<'a> {
    task: &'a str,
    bound: &'static str,
    level: &'a str,
    by: &'a str,
    chain: Vec<LinkJson<'a>>,
}

#[derive(Serialize)]
struct Cheapest<'a> {
    cost: Box<RawValue>,
    outsourced: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kept: Option<Vec<KeptJson<'a>>>,
}

#[derive(Serialize)]
struct TripleJson<'a> {
    #[serde(flatten)]
    link: LinkJson<'a>,
    active: Option<bool>,
}

#[derive(Serialize)]
struct RepairJson<'a> {
    declassify: Vec<&'a str>,
    fewest: bool,
}

/// Tasks with their levels, as an object in the order of the model.
struct Levels<'a>(Vec<(&'a str, &'a str)>);

impl Serialize for Levels<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

/// The assessment of `process` as JSON, with the first `listed` valid assessments.
pub fn assess_json<'a>(process: &'a Process, assessment: &'a Assessment, listed: usize) -> AssessJson<'a> {
    let (workflow, policy) = (process.workflow(), process.policy());
    let id = |task: TaskId| task_id(workflow, task);
    let ids = |tasks: &[TaskId]| tasks.iter().copied().map(id).collect();
    let standing = |standing| assessment.tasks(&policy.lattice, standing).map(|(task, _)| id(task)).collect();
    let forced = |task: TaskId, bound, level: Level, reason: &Reason| Forced {
        task: id(task),
        bound,
        level: policy.lattice.name(level),
        by: id(reason.origin),
        chain: reason.links.iter().map(|link| interference::link(workflow, link)).collect(),
    };
    let bounds = |(task, range): (TaskId, &Range)| {
        let raised = range.raised_by.as_ref().map(|reason| forced(task, "at-least", range.least, reason));
        raised
            .into_iter()
            .chain(range.lowered_by.as_ref().map(|reason| forced(task, "at-most", range.most, reason)))
    };
    let assessments =
        assessment.diagram.iter().flat_map(|diagram| diagram.assessments()).take(listed).map(|levels| {
            Levels(
                levels
                    .entries()
                    .filter_map(|(task, &level)| Some((id(task), policy.lattice.name(level?))))
                    .collect(),
            )
        });
    let triples = assessment.triples.as_ref().map(|triples| {
        let triples = super::listed_triples(workflow, triples);
        let json = triples.iter().map(|(triple, activity)| TripleJson {
            link: interference::link(workflow, &triple.link(workflow)),
            active: (*activity != Activity::Open).then_some(*activity == Activity::Active),
        });
        json.collect()
    });
    AssessJson {
        model: process.name(),
        verdict: assessment.verdict().name(),
        valid: assessment.valid.as_ref().map(ToString::to_string),
        high: standing(Standing::High),
        low: standing(Standing::Low),
        free: standing(Standing::Free),
        declassifying: policy
            .labels
            .ids()
            .filter(|&task| policy.labels[task] == Some(Label::Declassify))
            .map(id)
            .collect(),
        forced: assessment
            .ranges
            .entries()
            .filter_map(|(task, range)| Some((task, range.as_ref()?)))
            .flat_map(bounds)
            .collect(),
        cheapest: assessment.cheapest.as_ref().map(|plan| Cheapest {
            cost: RawValue::from_string(plan.cost.to_string()).expect("a cost prints as a decimal number"),
            outsourced: ids(&plan.outsourced),
            kept: plan.kept.as_ref().map(|all| all.iter().map(|it| kept::json(workflow, it)).collect()),
        }),
        impasse: assessment.impasse.as_ref().map(|it| kept::json(workflow, it)),
        assessments: (listed > 0).then(|| assessments.collect()),
        triples,
        findings: findings(process, &assessment.clashes),
        repair: assessment
            .repair
            .as_ref()
            .map(|repair| RepairJson { declassify: ids(&repair.declassify), fewest: repair.fewest }),
        assumptions: &assessment.assumptions,
        undecided: &assessment.undecided,
    }
}
