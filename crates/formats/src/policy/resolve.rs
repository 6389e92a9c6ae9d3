//! Applies a policy file and the command line's labels to one workflow.

use flowproof_model::{Cost, Label, Lattice, Policy, Preset, TaskId, Workflow};
use flowproof_net::IdVec;
use hashbrown::{HashMap, HashSet};

use super::directory::Directory;
use super::{DECLASSIFY, Name, PolicyFile, ResolveError};
use crate::names::{list, quoted};

impl PolicyFile {
    /// Resolves the names against `workflow`. `extra` adds to `[tasks]`, as `--high NAME` does.
    pub fn resolve(&self, workflow: &Workflow, extra: &[(String, Preset)]) -> Result<Policy, ResolveError> {
        let mut policy = Policy::empty(workflow.tasks.len());
        policy.unchecked_sections.clone_from(&self.unchecked_sections);
        if let Some(lattice) = &self.lattice {
            policy.lattice.clone_from(lattice);
        }
        for (id, task) in workflow.tasks.entries() {
            policy.labels[id] = task.preset.map(|preset| label_of(preset, &policy.lattice));
        }
        if self.tasks.is_empty() && self.costs.is_empty() && self.performers.is_empty() && extra.is_empty() {
            return Ok(policy);
        }

        let mut directory = Directory::new(workflow);
        directory.assign(&self.performers)?;
        let mut spread = Spread { workflow, directory, assumptions: Vec::new() };

        let lattice = &policy.lattice;
        let mut entries = self.tasks.clone();
        for (text, preset) in extra {
            entries.push((Name { text: text.clone(), position: None }, label_of(*preset, lattice)));
        }
        let labels = spread.over_tasks(&entries, "label", |label| match label {
            Label::Level(level) => quoted(lattice.name(level)),
            Label::Declassify => quoted(DECLASSIFY),
        })?;
        let costs = spread.over_tasks(&self.costs, "cost", |cost| cost.to_string())?;
        policy.costs = costs.into_iter().map(|cost| cost.unwrap_or(Cost::DEFAULT)).collect();
        policy.assumptions = spread.assumptions;

        let mut overridden = Vec::new();
        for (task, &label) in labels.entries().filter(|(_, label)| label.is_some()) {
            if policy.labels[task].is_some() && policy.labels[task] != label {
                overridden.push(workflow.task_element(task).label());
            }
            policy.labels[task] = label;
        }
        if !overridden.is_empty() {
            let names = list(overridden.into_iter());
            policy.assumptions.push(format!("The model's own label is overridden for {names}."));
        }
        Ok(policy)
    }
}

fn label_of(preset: Preset, lattice: &Lattice) -> Label {
    match preset {
        Preset::High => Label::Level(lattice.top()),
        Preset::Low => Label::Level(lattice.bottom()),
        Preset::Declassify => Label::Declassify,
    }
}

struct Spread<'a> {
    workflow: &'a Workflow,
    directory: Directory<'a>,
    assumptions: Vec<String>,
}

impl Spread<'_> {
    /// Gives each task the value of its own entry, else that of the innermost party around it that has one.
    fn over_tasks<T: Copy + PartialEq>(
        &mut self,
        entries: &[(Name, T)],
        what: &str,
        show: impl Fn(T) -> String,
    ) -> Result<IdVec<TaskId, Option<T>>, ResolveError> {
        let tasks = self.workflow.tasks.ids();
        let owners: HashSet<_> = tasks.clone().flat_map(|task| self.directory.owners(task)).collect();
        let mut given = HashMap::new();
        for entry @ (name, value) in entries {
            let targets = self.directory.find(name)?;
            for &target in &targets {
                let (first, first_value) = *given.entry(target).or_insert(entry);
                if first_value != value {
                    let place = match first.position {
                        Some(position) => format!("on line {} of the policy", position.line),
                        None => "on the command line".into(),
                    };
                    let (name_shown, here, there) = (quoted(&name.text), show(*value), show(*first_value));
                    return Err(name.error(
                        format!("{name_shown} gets the {what} {here}, but has {there} {place}"),
                        None,
                    ));
                }
            }
            if !targets.iter().any(|target| owners.contains(target)) {
                self.assumptions
                    .push(format!("{} has no tasks, so its {what} has no effect.", quoted(&name.text)));
            }
        }
        let value =
            |task| self.directory.owners(task).find_map(|owner| given.get(&owner)).map(|entry| entry.1);
        Ok(tasks.map(value).collect())
    }
}
