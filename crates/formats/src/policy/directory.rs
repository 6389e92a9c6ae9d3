//! Finds the task or party that a name stands for.

use flowproof_model::{Element, PartyId, TaskId, Workflow};
use flowproof_net::IdVec;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Name, ResolveError, collapse, fold};
use crate::names::{list, nearest, quoted};

/// What a policy can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Target {
    Task(TaskId),
    Party(PartyId),
}

/// One element may have become several tasks, as when a subprocess is called twice.
pub(super) type Targets = SmallVec<[Target; 1]>;

/// The tasks and parties of a workflow, by name.
pub(super) struct Directory<'w> {
    workflow: &'w Workflow,
    entries: Vec<Entry<'w>>,
    /// Indices into `entries`.
    by_id: HashMap<&'w str, SmallVec<[usize; 1]>>,
    by_label: HashMap<String, SmallVec<[usize; 1]>>,
    performers: IdVec<TaskId, Option<PartyId>>,
    parents: IdVec<PartyId, Option<PartyId>>,
}

#[derive(Clone, Copy)]
struct Entry<'w> {
    target: Target,
    id: &'w str,
    label: &'w str,
    file: Option<&'w str>,
}

impl<'w> Directory<'w> {
    pub fn new(workflow: &'w Workflow) -> Self {
        let mut directory = Self {
            workflow,
            entries: Vec::new(),
            by_id: HashMap::new(),
            by_label: HashMap::new(),
            performers: workflow.tasks.iter().map(|task| task.party).collect(),
            parents: workflow.parties.iter().map(|party| party.parent).collect(),
        };
        let entry = |target, element: &'w Element| Entry {
            target,
            id: &element.id,
            label: element.label(),
            file: element.file.as_deref(),
        };
        for (id, task) in workflow.tasks.entries() {
            directory.add(entry(Target::Task(id), &workflow.elements[task.element]));
        }
        for (id, party) in workflow.parties.entries() {
            directory.add(entry(Target::Party(id), &workflow.elements[party.element]));
        }
        // Where the transitions of one task have ids of their own, each id stands for the task.
        for transition in workflow.transitions.iter() {
            if let Some((task, element)) = transition.task.zip(transition.element)
                && workflow.elements[element].kind == workflow.task_element(task).kind
                && !directory.by_id.contains_key(workflow.elements[element].id.as_str())
            {
                let label = workflow.task_element(task).label();
                directory.add(Entry { label, ..entry(Target::Task(task), &workflow.elements[element]) });
            }
        }
        directory
    }

    fn add(&mut self, entry: Entry<'w>) {
        self.by_id.entry(entry.id).or_default().push(self.entries.len());
        self.by_label.entry(fold(entry.label)).or_default().push(self.entries.len());
        self.entries.push(entry);
    }

    /// Hands tasks to the parties that `[performers]` names, which the model need not have.
    pub fn assign(&mut self, performers: &'w [(Name, Vec<Name>)]) -> Result<(), ResolveError> {
        let mut assigned = HashMap::new();
        for (party_name, task_names) in performers {
            let party = self.party(party_name)?;
            for name in task_names {
                for target in self.find(name)? {
                    let Target::Task(task) = target else {
                        return Err(
                            name.error(format!("{} is a party, not a task", quoted(&name.text)), None)
                        );
                    };
                    if assigned.insert(task, party).is_some_and(|other| other != party) {
                        return Err(
                            name.error(format!("{} already has a performer", quoted(&name.text)), None)
                        );
                    }
                    self.performers[task] = Some(party);
                }
            }
        }
        Ok(())
    }

    fn party(&mut self, name: &'w Name) -> Result<PartyId, ResolveError> {
        if self.candidates(&name.text).is_empty() {
            let target = Target::Party(self.parents.push(None));
            self.add(Entry { target, id: &name.text, label: &name.text, file: None });
        }
        match self.find(name)?.last() {
            Some(&Target::Party(party)) => Ok(party),
            _ => Err(name.error(format!("{} is a task, not a party", quoted(&name.text)), None)),
        }
    }

    /// `task` and the parties that it belongs to, innermost first.
    pub fn owners(&self, task: TaskId) -> impl Iterator<Item = Target> {
        let parties = std::iter::successors(self.performers[task], |&party| self.parents[party]);
        std::iter::once(Target::Task(task)).chain(parties.map(Target::Party))
    }

    fn candidates(&self, name: &str) -> &[usize] {
        self.by_id.get(name).or_else(|| self.by_label.get(&fold(name))).map_or(&[], |found| found)
    }

    /// What `name` stands for, sorted, unless that is nothing or several things.
    pub fn lookup(&self, name: &str) -> Option<Targets> {
        let found = self.candidates(name).iter().map(|&at| self.entries[at]);
        let first = found.clone().next()?;
        let mut targets: Targets = if first.id == name {
            // Ids are unique within a file, and the model's own file comes first.
            let file = found.clone().map(|entry| entry.file).min()?;
            found.filter(|entry| entry.file == file).map(|entry| entry.target).collect()
        } else if found.clone().all(|entry| self.is_same(first, entry)) {
            found.map(|entry| entry.target).collect()
        } else {
            return None;
        };
        targets.sort_unstable();
        targets.dedup();
        Some(targets)
    }

    /// Whether it makes no difference which of the two is meant, as with a pool and its only lane.
    fn is_same(&self, a: Entry<'_>, b: Entry<'_>) -> bool {
        let owns = |target, task| self.owners(task).any(|owner| owner == target);
        match (a.target, b.target) {
            _ if a.target == b.target || (a.id, a.file) == (b.id, b.file) => true,
            (Target::Party(_), Target::Party(_)) => {
                self.performers.ids().all(|task| owns(a.target, task) == owns(b.target, task))
            }
            _ => false,
        }
    }

    /// What `name` stands for, or why it stands for nothing.
    pub fn find(&self, name: &Name) -> Result<Targets, ResolveError> {
        self.lookup(&name.text).ok_or_else(|| self.explain(name))
    }

    fn explain(&self, name: &Name) -> ResolveError {
        let shown = quoted(&name.text);
        let found = self.candidates(&name.text);
        if !found.is_empty() {
            let ids = list(found.iter().map(|&at| self.entries[at].id));
            let message = format!("{shown} is the label of several tasks or parties");
            return name.error(message, Some(format!("name each by its id: {ids}")));
        }
        let folded = fold(&name.text);
        let other = self.workflow.elements.iter().find(|it| it.id == name.text || fold(it.label()) == folded);
        let message = match other {
            Some(other) => format!("the {} {shown} is not a task or a party", other.kind.noun()),
            None => format!("no task or party is called {shown}"),
        };
        let labels: Vec<_> = self.entries.iter().map(|entry| collapse(entry.label)).collect();
        let labels = labels.iter().map(String::as_str);
        // Ids are offered only for what looks like one.
        let ids = self
            .entries
            .iter()
            .map(|entry| entry.id)
            .filter(|id| strsim::hamming(id, &name.text).is_ok_and(|wrong| wrong <= 2));
        name.error(message, nearest(&name.text, labels.chain(ids)))
    }
}
