//! Hands the values of a section to the things that its names stand for.

use flowproof_index::IdVec;
use flowproof_model::TaskId;
use flowproof_model::words::quoted;
use hashbrown::{HashMap, HashSet};

use super::directory::{Directory, Kind, Target};
use super::{Name, ResolveError};

impl Directory<'_> {
    /// The value of each thing that `entries` name. Two names for one thing must agree on its `what`.
    pub fn values<T: Clone + PartialEq>(
        &self,
        entries: &[(Name, T)],
        kinds: &[Kind],
        what: &str,
        show: impl Fn(T) -> String,
    ) -> Result<HashMap<Target, T>, ResolveError> {
        let mut given = HashMap::new();
        for entry @ (name, value) in entries {
            for target in self.find(name, kinds)? {
                let (first, first_value) = *given.entry(target).or_insert(entry);
                if first_value != value {
                    let place = match first.position {
                        Some(position) => format!("on line {} of the policy", position.line),
                        None => "on the command line".into(),
                    };
                    let (shown, here, there) =
                        (quoted(&name.text), show(value.clone()), show(first_value.clone()));
                    return Err(
                        name.error(format!("{shown} gets the {what} {here}, but has {there} {place}"), None)
                    );
                }
            }
        }
        Ok(given.into_iter().map(|(target, entry)| (target, entry.1.clone())).collect())
    }

    /// Gives each task the value of its own entry, else that of the innermost party around it that has one.
    pub fn over_tasks<T: Clone + PartialEq>(
        &self,
        entries: &[(Name, T)],
        what: &str,
        show: impl Fn(T) -> String,
        assumptions: &mut Vec<String>,
    ) -> Result<IdVec<TaskId, Option<T>>, ResolveError> {
        const KINDS: &[Kind] = &[Kind::Task, Kind::Party];
        let tasks = self.workflow.tasks.ids();
        if entries.is_empty() {
            return Ok(IdVec::filled(tasks.len(), None));
        }
        let given = self.values(entries, KINDS, what, show)?;
        let owners: HashSet<_> = tasks.clone().flat_map(|task| self.owners(task)).collect();
        for (name, _) in entries {
            if !self.find(name, KINDS)?.iter().any(|target| owners.contains(target)) {
                assumptions
                    .push(format!("{} has no tasks, so its {what} has no effect.", quoted(&name.text)));
            }
        }
        Ok(tasks.map(|task| self.owners(task).find_map(|owner| given.get(&owner)).cloned()).collect())
    }
}
