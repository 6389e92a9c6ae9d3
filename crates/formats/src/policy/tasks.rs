//! `[tasks]` and `[costs]`.

use flowproof_model::words::quoted;
use flowproof_model::{Cost, Diagnostic, Label, Policy, Preset};
use toml::de::DeValue;

use super::directory::Directory;
use super::levels::Levels;
use super::parse::{Parser, Value};
use super::{DECLASSIFY, Name, ResolveError};
use crate::names::list;

#[derive(Debug, Default)]
pub(super) struct Tasks {
    pub labels: Vec<(Name, Label)>,
    costs: Vec<(Name, Cost)>,
}

impl Tasks {
    pub fn parse(parser: &Parser<'_>, levels: &Levels<'_>) -> Result<Self, Diagnostic> {
        Ok(Self {
            labels: parser.section("tasks", |value| levels.label(value))?,
            costs: parser.section("costs", |value| cost(parser, value))?,
        })
    }

    /// Sets the costs, and the labels that the file and `extra` give.
    pub fn resolve(
        &self,
        directory: &Directory<'_>,
        extra: &[(String, Preset)],
        policy: &mut Policy,
    ) -> Result<(), ResolveError> {
        let Policy { lattice, assumptions, .. } = policy;
        let mut entries = self.labels.clone();
        for (text, preset) in extra {
            entries.push((Name { text: text.clone(), position: None }, preset.label(lattice)));
        }
        let show = |label| match label {
            Label::Level(level) => quoted(lattice.name(level)),
            Label::Declassify => quoted(DECLASSIFY),
        };
        policy.labels = directory.over_tasks(&entries, "label", show, assumptions)?;
        let costs = directory.over_tasks(&self.costs, "cost", |cost| cost.to_string(), assumptions)?;
        policy.costs = costs.into_iter().map(|cost| cost.unwrap_or(Cost::DEFAULT)).collect();
        Ok(())
    }
}

/// Gives the tasks that are still without a label the one that the model file has for them.
pub(super) fn add_presets(directory: &Directory<'_>, policy: &mut Policy) {
    let workflow = directory.workflow;
    let mut overridden = Vec::new();
    for (id, task) in workflow.tasks.entries() {
        let Some(own) = task.preset.map(|preset| preset.label(&policy.lattice)) else { continue };
        if *policy.labels[id].get_or_insert(own) != own {
            overridden.push(workflow.task_element(id).label());
        }
    }
    if !overridden.is_empty() {
        let names = list(overridden.into_iter());
        policy.assumptions.push(format!("The model's own label is overridden for {names}."));
    }
}

fn cost(parser: &Parser<'_>, value: &Value<'_>) -> Result<Cost, Diagnostic> {
    let amount = match value.get_ref() {
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).ok().map(|n| n as f64)
        }
        DeValue::Float(number) => number.as_str().parse().ok(),
        _ => return Err(parser.expected(value, "a number without quotes or unit")),
    };
    amount.and_then(Cost::new).ok_or_else(|| {
        parser.error(value, format!("a cost must be a number from -{0} to {0}", Cost::MAX_AMOUNT))
    })
}
