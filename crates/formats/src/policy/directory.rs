//! Finds what a name stands for.

use std::cell::OnceCell;

use flowproof_index::IdVec;
use flowproof_model::name::{collapse, fold};
use flowproof_model::words::{join, quoted};
use flowproof_model::{ElementId, ElementKind, ItemId, PartyId, TaskId, Workflow};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Name, ResolveError};
use crate::names::{enumerate, nearest};

/// What a policy can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Target {
    Task(TaskId),
    Party(PartyId),
    Item(ItemId),
    /// An event, gateway, branch or subprocess that is no task.
    Other(ElementId),
}

/// What a name may stand for where it is written. Things of other kinds never make it ambiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Task,
    Party,
    Item,
    Event,
    /// A gateway, or a silent step of a net.
    Gateway,
    /// A sequence flow.
    Branch,
    Subprocess,
}

impl Kind {
    /// Whatever takes place in a run.
    pub const STEPS: &[Self] = &[Self::Task, Self::Event, Self::Gateway, Self::Subprocess];

    fn noun(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Party => "party",
            Self::Item => "data item",
            Self::Event => "event",
            Self::Gateway => "gateway",
            Self::Branch => "branch",
            Self::Subprocess => "subprocess",
        }
    }

    fn of(kind: ElementKind) -> Option<Self> {
        use ElementKind as E;
        Some(match kind {
            E::StartEvent | E::IntermediateEvent | E::BoundaryEvent | E::EndEvent => Self::Event,
            E::ExclusiveGateway | E::EventGateway | E::ParallelGateway | E::InclusiveGateway => Self::Gateway,
            E::ComplexGateway | E::SilentStep => Self::Gateway,
            E::SequenceFlow => Self::Branch,
            E::Subprocess => Self::Subprocess,
            _ => return None,
        })
    }
}

/// One element may have become several tasks, as when a subprocess is called twice.
pub(super) type Targets = SmallVec<[Target; 1]>;

/// The things in a workflow, by name.
pub(super) struct Directory<'w> {
    pub workflow: &'w Workflow,
    /// Most models are checked without a policy.
    index: OnceCell<Index<'w>>,
}

#[derive(Default)]
struct Index<'w> {
    entries: Vec<Entry<'w>>,
    /// Indices into `entries`.
    by_id: HashMap<&'w str, SmallVec<[usize; 1]>>,
    by_label: HashMap<String, SmallVec<[usize; 1]>>,
}

#[derive(Clone, Copy)]
struct Entry<'w> {
    target: Target,
    kind: Kind,
    id: &'w str,
    label: &'w str,
    file: Option<&'w str>,
}

impl<'w> Index<'w> {
    fn new(workflow: &'w Workflow) -> Self {
        let mut index = Self::default();
        let entry = |target, kind, element: ElementId| {
            let element = &workflow.elements[element];
            Entry { target, kind, id: &element.id, label: element.label(), file: element.file.as_deref() }
        };
        let mut is_task = IdVec::filled(workflow.elements.len(), false);
        for (id, task) in workflow.tasks.entries() {
            is_task[task.element] = true;
            index.add(entry(Target::Task(id), Kind::Task, task.element));
        }
        for (id, party) in workflow.parties.entries() {
            index.add(entry(Target::Party(id), Kind::Party, party.element));
        }
        // Where the transitions of one task have ids of their own, each id stands for the task.
        for transition in workflow.transitions.iter() {
            if let Some((task, element)) = transition.task.zip(transition.element)
                && workflow.elements[element].kind == workflow.task_element(task).kind
                && !index.by_id.contains_key(workflow.elements[element].id.as_str())
            {
                let label = workflow.task_element(task).label();
                index.add(Entry { label, ..entry(Target::Task(task), Kind::Task, element) });
            }
        }
        for (id, item) in workflow.diagram.items.entries() {
            index.add(entry(Target::Item(id), Kind::Item, item.element));
        }
        for (id, element) in workflow.elements.entries().filter(|&(id, _)| !is_task[id]) {
            if let Some(kind) = Kind::of(element.kind) {
                index.add(entry(Target::Other(id), kind, id));
            }
        }
        index
    }

    fn add(&mut self, entry: Entry<'w>) {
        self.by_id.entry(entry.id).or_default().push(self.entries.len());
        self.by_label.entry(fold(entry.label)).or_default().push(self.entries.len());
        self.entries.push(entry);
    }
}

impl<'w> Directory<'w> {
    pub fn new(workflow: &'w Workflow) -> Self {
        Self { workflow, index: OnceCell::new() }
    }

    fn index(&self) -> &Index<'w> {
        self.index.get_or_init(|| Index::new(self.workflow))
    }

    /// The element behind `target`.
    pub fn element(&self, target: Target) -> ElementId {
        match target {
            Target::Task(task) => self.workflow.tasks[task].element,
            Target::Party(party) => self.workflow.parties[party].element,
            Target::Item(item) => self.workflow.diagram.items[item].element,
            Target::Other(element) => element,
        }
    }

    /// `task` and the parties that it belongs to, innermost first.
    pub fn owners(&self, task: TaskId) -> impl Iterator<Item = Target> + use<'w> {
        let workflow = self.workflow;
        let parties = workflow.tasks[task].party.into_iter().flat_map(|it| workflow.party_and_parents(it));
        std::iter::once(Target::Task(task)).chain(parties.map(Target::Party))
    }

    /// Whether anything of these `kinds` answers to `name`.
    pub fn knows(&self, name: &str, kinds: &[Kind]) -> bool {
        !self.candidates(name, kinds).is_empty()
    }

    /// What `name` stands for among these `kinds`, sorted, or why it stands for nothing.
    pub fn find(&self, name: &Name, kinds: &[Kind]) -> Result<Targets, ResolveError> {
        self.lookup(&name.text, kinds).ok_or_else(|| self.explain(name, kinds))
    }

    /// The elements that `names` stand for, each once.
    pub fn elements(&self, names: &[Name], kinds: &[Kind]) -> Result<Vec<ElementId>, ResolveError> {
        let mut elements = Vec::new();
        for name in names {
            elements.extend(self.find(name, kinds)?.into_iter().map(|target| self.element(target)));
        }
        elements.sort_unstable();
        elements.dedup();
        Ok(elements)
    }

    /// The failures of steps that reports call `name`, as in "Ask (fails)" or "Ask@12 (fails)".
    pub fn failures(&self, name: &str) -> Vec<ElementId> {
        let (workflow, name) = (self.workflow, fold(name));
        let is_called = |&it: &ElementId| {
            fold(workflow.elements[it].label()) == name || fold(&workflow.title(it)) == name
        };
        workflow.diagram.failures.iter().copied().filter(is_called).collect()
    }

    /// The parties called `name`, outermost first: one, or a pool and its only lane.
    pub fn parties(&self, name: &Name) -> Result<Vec<PartyId>, ResolveError> {
        let party = |target| if let Target::Party(party) = target { Some(party) } else { None };
        Ok(self.find(name, &[Kind::Party])?.into_iter().filter_map(party).collect())
    }

    /// The items called `name`: one, unless its process is called more than once.
    pub fn items(&self, name: &Name) -> Result<Vec<ItemId>, ResolveError> {
        let item = |target| if let Target::Item(item) = target { Some(item) } else { None };
        Ok(self.find(name, &[Kind::Item])?.into_iter().filter_map(item).collect())
    }

    /// As [`Self::find`], without the reason.
    pub fn lookup(&self, name: &str, kinds: &[Kind]) -> Option<Targets> {
        let found = self.candidates(name, kinds);
        let first = *found.first()?;
        let mut targets: Targets = if first.id == name {
            // Ids are unique within a file, and the model's own file comes first.
            let file = found.iter().map(|entry| entry.file).min()?;
            found.iter().filter(|entry| entry.file == file).map(|entry| entry.target).collect()
        } else if found.iter().all(|&entry| self.is_same(first, entry)) {
            found.iter().map(|entry| entry.target).collect()
        } else {
            return None;
        };
        targets.sort_unstable();
        targets.dedup();
        Some(targets)
    }

    /// An event or a subprocess that is also a task is of both kinds.
    fn fits(&self, entry: &Entry<'_>, kinds: &[Kind]) -> bool {
        let own = Kind::of(self.workflow.elements[self.element(entry.target)].kind);
        kinds.contains(&entry.kind) || own.is_some_and(|own| kinds.contains(&own))
    }

    /// Those with the id `name`, else those with that label. A task hides a gateway or a branch of its label.
    fn candidates(&self, name: &str, kinds: &[Kind]) -> SmallVec<[Entry<'w>; 1]> {
        let index = self.index();
        let among = |found: Option<&SmallVec<[usize; 1]>>| -> SmallVec<[Entry<'w>; 1]> {
            found
                .into_iter()
                .flatten()
                .map(|&at| index.entries[at])
                .filter(|it| self.fits(it, kinds))
                .collect()
        };
        let mut found = among(index.by_id.get(name));
        if found.is_empty() {
            found = among(index.by_label.get(&fold(name)));
        }
        if found.iter().any(|entry| entry.kind == Kind::Task) {
            found.retain(|entry| !matches!(entry.kind, Kind::Gateway | Kind::Branch));
        }
        found
    }

    /// Whether it makes no difference which of the two is meant, as with a pool and its only lane.
    fn is_same(&self, a: Entry<'_>, b: Entry<'_>) -> bool {
        let owns = |target, task| self.owners(task).any(|owner| owner == target);
        match (a.target, b.target) {
            _ if a.target == b.target || (a.id, a.file) == (b.id, b.file) => true,
            (Target::Party(_), Target::Party(_)) => {
                self.workflow.tasks.ids().all(|task| owns(a.target, task) == owns(b.target, task))
            }
            _ => false,
        }
    }

    /// The id of `entry`, and where to find it in the model.
    fn locate(&self, entry: Entry<'_>) -> String {
        let (workflow, element) = (self.workflow, self.element(entry.target));
        let flow = workflow.diagram.sequence_flows.iter().find(|flow| flow.element == element);
        let from = flow.map(|flow| format!("from {}, ", quoted(workflow.elements[flow.source].label())));
        let file = entry.file.map(|file| format!(" of {file}"));
        let [from, file] = [from, file].map(Option::unwrap_or_default);
        format!("{} ({from}line {}{file})", quoted(entry.id), workflow.elements[element].position.line)
    }

    fn explain(&self, name: &Name, kinds: &[Kind]) -> ResolveError {
        let shown = quoted(&name.text);
        let found = self.candidates(&name.text, kinds);
        if !found.is_empty() {
            let ids = enumerate(found.iter().map(|&entry| self.locate(entry)));
            let message = format!("{shown} is the label of several elements");
            return name.error(message, Some(format!("name each by its id: {ids}")));
        }
        if let failures @ [_, ..] = &self.failures(&name.text)[..] {
            let ids = enumerate(failures.iter().map(|&it| quoted(&self.workflow.elements[it].id)));
            let message = format!("{shown} is no step of its own, but the failure of one");
            return name
                .error(message, Some(format!("name the step, which stands for its failure too: {ids}")));
        }
        let wanted = join(kinds.iter().map(|kind| kind.noun().into()), " or ", usize::MAX);
        let folded = fold(&name.text);
        let other = self.workflow.elements.iter().find(|it| it.id == name.text || fold(it.label()) == folded);
        let message = match other {
            Some(other) => format!("the {} {shown} is no {wanted}", other.kind.noun()),
            None => format!("no {wanted} is called {shown}"),
        };
        let entries = self.index().entries.iter().filter(|entry| self.fits(entry, kinds));
        let labels: Vec<_> = entries.clone().map(|entry| collapse(entry.label)).collect();
        // Ids are offered only for what looks like one.
        let ids = entries.map(|entry| entry.id);
        let ids = ids.filter(|id| strsim::hamming(id, &name.text).is_ok_and(|wrong| wrong <= 2));
        let help = nearest(&name.text, labels.iter().map(String::as_str).chain(ids)).or(match kinds {
            [Kind::Party] => Some("the model shows no parties: say in [performers] who does what".into()),
            [Kind::Item] => {
                Some("the model shows no data: say in [access] what each task reads and writes".into())
            }
            _ => None,
        });
        name.error(message, help)
    }
}
