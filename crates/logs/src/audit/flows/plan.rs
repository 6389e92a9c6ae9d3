//! What each step reads, writes and sends, as far as the policy cares.

use std::collections::BTreeSet;

use flowproof_index::IdVec;
use flowproof_model::log::{ActivityId, Step, Use};
use flowproof_model::{AccessMode, ElementId, ItemId, Label, PartyId, SecretId};

use crate::audit::Subject;

pub(super) struct Plan<'p> {
    subject: Subject<'p>,
    /// Whether the policy protects each item.
    pub is_guarded: IdVec<ItemId, bool>,
    /// Whether an attribute that stands for the item is followed. Others, such as a cost that every step
    /// records, would connect steps between which nothing flows.
    is_followed: IdVec<ItemId, bool>,
    pub activities: IdVec<ActivityId, Declared>,
}

/// What the model and the policy say of an activity.
#[derive(Default)]
pub(super) struct Declared {
    reads: Vec<ItemId>,
    writes: Vec<ItemId>,
    /// The message flows that lead to it.
    pub receives: Vec<ElementId>,
    /// Those that leave it. Where the log cannot show the receipt, with the party that learns the message at once.
    pub sends: Vec<(ElementId, Option<PartyId>)>,
    pub declassifies: bool,
    /// The secrets that it is.
    pub secrets: Vec<SecretId>,
}

impl<'p> Plan<'p> {
    pub fn new(subject: Subject<'p>) -> Self {
        let Subject { workflow, policy, binding, .. } = subject;
        let (diagram, data) = (&workflow.diagram, &policy.data);
        let mut is_guarded = IdVec::filled(diagram.items.len(), false);
        let guarded = data.levels.keys().chain(data.readers.keys()).chain(data.walls.iter().flatten());
        guarded.for_each(|&item| is_guarded[item] = true);

        let mut is_followed = is_guarded.clone();
        diagram.accesses.iter().for_each(|access| is_followed[access.item] = true);
        let is_secret = |step| policy.secrets.iter().any(|secret| secret.elements.contains(&step));
        let writes = binding.logged.iter().filter(|access| access.mode == AccessMode::Write);
        let open: BTreeSet<_> = writes.clone().filter(|it| !is_secret(it.by)).map(|it| it.item).collect();
        writes.filter(|write| !open.contains(&write.item)).for_each(|write| is_followed[write.item] = true);

        let mut owners = workflow.performers();
        workflow.parties.entries().for_each(|(id, party)| owners[party.element] = Some(id));
        let logged: BTreeSet<_> = binding.elements.iter().flatten().collect();
        let declared = |own: &Vec<ElementId>| {
            let items = |mode| {
                let accesses = diagram.accesses.iter().filter(|it| it.mode == mode && own.contains(&it.by));
                accesses.map(|access| access.item).collect()
            };
            let flows = diagram.message_flows.iter();
            let sent = flows.clone().filter(|flow| own.contains(&flow.source));
            let mut tasks = workflow.tasks.entries().filter(|(_, task)| own.contains(&task.element));
            let secrets = policy.secrets.entries();
            Declared {
                reads: items(AccessMode::Read),
                writes: items(AccessMode::Write),
                receives: flows.filter(|flow| own.contains(&flow.target)).map(|flow| flow.element).collect(),
                sends: sent
                    .map(|it| (it.element, owners[it.target].filter(|_| !logged.contains(&it.target))))
                    .collect(),
                declassifies: tasks.any(|(task, _)| policy.labels[task] == Some(Label::Declassify)),
                secrets: secrets
                    .filter(|(_, it)| own.iter().any(|own| it.elements.contains(own)))
                    .map(|it| it.0)
                    .collect(),
            }
        };
        Self { subject, is_guarded, is_followed, activities: binding.elements.iter().map(declared).collect() }
    }

    /// The items that `step` uses, each with whether it is an attribute whose value the step's event carries.
    pub fn uses(&self, step: &Step) -> impl Iterator<Item = (ItemId, AccessMode, bool)> + Clone {
        let Subject { log, binding, .. } = self.subject;
        let declared = &self.activities[step.activity];
        let logged = log.uses[step.uses].iter().filter_map(move |&Use { attribute, mode, is_stated }| {
            let item = binding.items[attribute];
            (is_stated || self.is_followed[item] && !binding.is_of_case[attribute])
                .then_some((item, mode, !is_stated))
        });
        let reads = declared.reads.iter().map(|&item| (item, AccessMode::Read, false));
        reads.chain(declared.writes.iter().map(|&item| (item, AccessMode::Write, false))).chain(logged)
    }
}
