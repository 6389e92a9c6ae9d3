//! Ties the names in a log to a workflow, and adds the parties and data that only the log knows.

use std::collections::{BTreeMap, BTreeSet};

use flowproof_index::IdVec;
use flowproof_model::log::*;
use flowproof_model::name::fold;
use flowproof_model::{
    Access, AccessMode, DataItem, Element, ElementId, ElementKind, ItemId, Party, PartyId, Position, Task,
    TaskId, Workflow,
};
use hashbrown::HashMap;

/// What each name of a log stands for in a workflow.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The tasks or events of each activity. None if the workflow lacks it.
    pub elements: IdVec<ActivityId, Vec<ElementId>>,
    /// The party of each performer.
    pub parties: IdVec<PerformerId, PartyId>,
    /// The data item of each attribute.
    pub items: IdVec<AttributeId, ItemId>,
    /// The activities that have a task only since [`Self::add_missing_tasks`].
    pub(crate) missing: BTreeSet<ActivityId>,
    /// The attributes that every step of a case repeats: they describe the case, and no step uses them.
    pub(crate) is_of_case: IdVec<AttributeId, bool>,
    /// The tasks that have their party from the log, which may show others too.
    pub(crate) assigned: BTreeSet<ElementId>,
    /// The accesses that come from the log, which holds them only for some steps.
    pub(crate) logged: BTreeSet<Access>,
}

/// Finds elements as a policy does: by id, or else by label regardless of letter case and white space.
struct Directory<T> {
    by_id: HashMap<String, Vec<T>>,
    by_label: HashMap<String, Vec<T>>,
}

impl<T: Copy> Directory<T> {
    fn new<'w>(entries: impl Iterator<Item = (T, &'w Element)>) -> Self {
        let mut directory = Self { by_id: HashMap::new(), by_label: HashMap::new() };
        for (target, element) in entries {
            directory.by_id.entry(element.id.clone()).or_default().push(target);
            directory.by_label.entry(fold(element.label())).or_default().push(target);
        }
        directory
    }

    fn find(&self, name: &Name) -> &[T] {
        self.by_id.get(&name.text).or_else(|| self.by_label.get(&fold(&name.text))).map_or(&[], |found| found)
    }
}

fn element(name: &Name, kind: ElementKind) -> Element {
    let position = Position { line: name.line, column: 1 };
    Element { id: name.text.clone(), name: None, kind, position, file: None }
}

/// Adds a task for the activity called `name`.
pub(crate) fn add_task(
    elements: &mut IdVec<ElementId, Element>,
    tasks: &mut IdVec<TaskId, Task>,
    name: &Name,
    must_be_possible: bool,
) -> TaskId {
    let element = elements.push(element(name, ElementKind::Task));
    tasks.push(Task { element, party: None, must_be_possible, preset: None })
}

impl Binding {
    /// Adds the performers and attributes of `log` to `workflow`, unless it has parties and items of their names.
    pub fn new(log: &EventLog, workflow: &mut Workflow) -> Self {
        use ElementKind as Kind;
        let is_step = |kind| {
            matches!(
                kind,
                Kind::Task
                    | Kind::StartEvent
                    | Kind::IntermediateEvent
                    | Kind::BoundaryEvent
                    | Kind::EndEvent
            )
        };
        let tasks: BTreeSet<_> = workflow.tasks.iter().map(|task| task.element).collect();
        let steps = workflow.elements.entries().filter(|(id, it)| is_step(it.kind) || tasks.contains(id));
        let steps = Directory::new(steps);
        let elements = log.activities.iter().map(|name| steps.find(name).to_vec()).collect();

        let known = workflow.parties.len();
        let parties =
            Directory::new(workflow.parties.ids().map(|party| (party, workflow.party_element(party))));
        let party = |Performer { name, .. }: &Performer| {
            parties.find(name).last().copied().unwrap_or_else(|| {
                let element = workflow.elements.push(element(name, Kind::Party));
                workflow.parties.push(Party { element, parent: None })
            })
        };
        let parties = log.performers.iter().map(party).collect();

        let items =
            Directory::new(workflow.diagram.items.ids().map(|item| (item, workflow.item_element(item))));
        let item = |name| {
            items.find(name).first().copied().unwrap_or_else(|| {
                let element = workflow.elements.push(element(name, Kind::DataObject));
                workflow.diagram.items.push(DataItem { element, persistent: false })
            })
        };
        let items = log.attributes.iter().map(item).collect();

        let (is_of_case, assigned, logged) = (IdVec::new(), BTreeSet::new(), BTreeSet::new());
        let mut binding =
            Self { elements, parties, items, missing: BTreeSet::new(), is_of_case, assigned, logged };
        let counts = Counts::of(log);
        binding.nest_parties(log, workflow, known);
        binding.assign_tasks(log, workflow, &counts);
        binding.add_accesses(log, workflow, &counts);
        binding
    }

    /// Adds a task that never takes place for each activity that `workflow` lacks, so that a policy can name it.
    pub fn add_missing_tasks(&mut self, log: &EventLog, workflow: &mut Workflow) {
        for (activity, name) in log.activities.entries() {
            if self.elements[activity].is_empty() {
                let task = add_task(&mut workflow.elements, &mut workflow.tasks, name, false);
                self.elements[activity].push(workflow.tasks[task].element);
                self.missing.insert(activity);
            }
        }
    }

    /// Takes the accesses that come from the log out of `workflow` again. An audit finds them step by step, and
    /// takes those of the workflow to hold for every step.
    pub fn withdraw_accesses(&self, workflow: &mut Workflow) {
        workflow.diagram.accesses.retain(|access| !self.logged.contains(access));
    }

    /// A new party lies inside the nearest role or group in which it always acts.
    fn nest_parties(&self, log: &EventLog, workflow: &mut Workflow, known: usize) {
        let kind = |performer: PerformerId| log.performers[performer].kind;
        let mut around: IdVec<PerformerId, Option<Vec<PerformerId>>> =
            IdVec::filled(log.performers.len(), None);
        for (team, performer) in log.teams.pairs() {
            let team = &log.teams[team];
            around[performer].get_or_insert_with(|| team.to_vec()).retain(|other| team.contains(other));
        }
        for (performer, around) in around.entries() {
            let wider = around.iter().flatten().copied().filter(|&other| kind(other) > kind(performer));
            if flowproof_index::Id::index(self.parties[performer]) >= known {
                let parent = wider.min_by_key(|&other| kind(other)).map(|other| self.parties[other]);
                workflow.parties[self.parties[performer]].parent = parent;
            }
        }
    }

    /// A task without a party gets the most particular one that takes all its steps, or else the commonest.
    fn assign_tasks(&mut self, log: &EventLog, workflow: &mut Workflow, counts: &Counts) {
        let mut steps: IdVec<ActivityId, (u64, BTreeMap<PerformerId, u64>)> =
            IdVec::filled(log.activities.len(), Default::default());
        for (&(activity, team), &count) in
            counts.teams.iter().filter(|((_, team), _)| !log.teams[*team].is_empty())
        {
            steps[activity].0 += count;
            log.teams[team]
                .iter()
                .for_each(|&performer| *steps[activity].1.entry(performer).or_default() += count);
        }
        let mut usual = HashMap::new();
        for (activity, (total, performers)) in steps.entries() {
            let rank = |&(&id, &count): &(&PerformerId, &u64)| (total - count, log.performers[id].kind);
            if let Some((&performer, count)) = performers.iter().min_by_key(rank) {
                usual.extend(
                    self.elements[activity].iter().map(|&it| (it, (self.parties[performer], count < total))),
                );
            }
        }
        let mut shared = 0;
        for task in workflow.tasks.as_mut_slice().iter_mut().filter(|task| task.party.is_none()) {
            if let Some(&(party, is_shared)) = usual.get(&task.element) {
                task.party = Some(party);
                self.assigned.insert(task.element);
                shared += usize::from(is_shared);
            }
        }
        if shared > 0 {
            let note = "In the workflow, a task that several parties perform belongs to its commonest";
            workflow.assumptions.push(format!("{note} ({shared} in all)."));
        }
    }

    fn add_accesses(&mut self, log: &EventLog, workflow: &mut Workflow, counts: &Counts) {
        let mut totals: IdVec<AttributeId, [usize; 2]> = IdVec::filled(log.attributes.len(), [0; 2]);
        for (&(_, uses), &count) in &counts.uses {
            let carried = log.uses[uses].iter().filter(|access| !access.is_stated);
            carried.for_each(|access| totals[access.attribute][access.mode as usize] += count as usize);
        }
        let cases = log.cases().filter(|&case| !log.trace(case).is_empty()).count();
        let is_of_case = |totals: &[usize; 2]| {
            let [reads, writes] = [AccessMode::Read, AccessMode::Write].map(|mode| totals[mode as usize]);
            reads > 0 && writes == cases && reads + writes == log.steps.len()
        };
        self.is_of_case = totals.iter().map(is_of_case).collect();
        for &(activity, uses) in counts.uses.keys() {
            for Use { attribute, mode, is_stated } in log.uses[uses].iter().copied() {
                if is_stated || !self.is_of_case[attribute] {
                    let item = self.items[attribute];
                    self.logged.extend(self.elements[activity].iter().map(|&by| Access { by, item, mode }));
                }
            }
        }
        let accesses = &mut workflow.diagram.accesses;
        accesses.iter().for_each(|access| _ = self.logged.remove(access));
        accesses.extend(&self.logged);
        accesses.sort_unstable();
    }
}

/// How many steps of each activity have each team, and each set of uses.
#[derive(Default)]
struct Counts {
    teams: HashMap<(ActivityId, TeamId), u64>,
    uses: HashMap<(ActivityId, UsesId), u64>,
}

impl Counts {
    fn of(log: &EventLog) -> Self {
        let mut counts = Self::default();
        for step in &log.steps {
            *counts.teams.entry((step.activity, step.team)).or_default() += 1;
            *counts.uses.entry((step.activity, step.uses)).or_default() += 1;
        }
        counts
    }
}
