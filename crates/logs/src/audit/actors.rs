//! Who took each step: the log's resources, roles and groups, and the model's lanes.

use std::collections::BTreeSet;

use flowproof_index::{IdVec, id_type};
use flowproof_model::log::{PerformerKind, Step};
use flowproof_model::{ElementId, Observer, PartyId};
use hashbrown::HashMap;

use super::Subject;

id_type!(
    /// An [`Actor`].
    pub(super) ActorId
);

/// One activity as one team performs it.
pub(super) struct Actor {
    /// What the activity is in the workflow.
    pub elements: Vec<ElementId>,
    /// The resources or, in a log without any, the most particular party.
    pub persons: Vec<PartyId>,
    /// The roles, groups and lane in which they act, the most particular first.
    pub capacities: Vec<PartyId>,
}

impl Actor {
    /// Each party that learns what the step reads, followed by those in whose name it does.
    pub fn learners(&self) -> Vec<Vec<PartyId>> {
        match &self.persons[..] {
            [] => Some(self.capacities.clone()).filter(|parties| !parties.is_empty()).into_iter().collect(),
            persons => persons
                .iter()
                .map(|person| [std::slice::from_ref(person), &self.capacities].concat())
                .collect(),
        }
    }
}

#[derive(Default)]
pub(super) struct Actors {
    pub all: IdVec<ActorId, Actor>,
    /// One for each step of the log.
    pub of_steps: Vec<ActorId>,
}

impl Actors {
    /// Empty unless they are `wanted`.
    pub fn new(subject: Subject<'_>, wanted: bool) -> Self {
        let Subject { log, workflow, binding, .. } = subject;
        if !wanted {
            return Self::default();
        }
        let mut lanes = workflow.performers();
        binding.assigned.iter().for_each(|&task| lanes[task] = None);
        workflow.diagram.members.iter().for_each(|&(element, party)| lanes[element] = Some(party));
        let all_lanes: BTreeSet<_> =
            lanes.iter().flatten().flat_map(|&it| workflow.party_and_parents(it)).collect();
        let has_resources = log.performers.iter().any(|performer| performer.kind == PerformerKind::Resource);
        let actor = |step: &Step| {
            let elements = binding.elements[step.activity].clone();
            let mut team = log.teams[step.team].to_vec();
            team.sort_by_key(|&performer| log.performers[performer].kind);
            let resources = team.partition_point(|&it| log.performers[it].kind == PerformerKind::Resource);
            let mut parties: Vec<_> = team.iter().map(|&performer| binding.parties[performer]).collect();
            // Whoever the log names acts for the step's lane, unless the log says that it was another lane.
            if let Some(lane) = elements.iter().find_map(|&element| lanes[element]) {
                let is_around = |inner, outer| workflow.party_and_parents(inner).any(|it| it == outer);
                if !parties.iter().any(|&party| all_lanes.contains(&party) && !is_around(lane, party)) {
                    parties.push(lane);
                }
            }
            let capacities = parties.split_off(if has_resources { resources } else { parties.len().min(1) });
            Actor { elements, persons: parties, capacities }
        };
        let (mut all, mut known) = (IdVec::new(), HashMap::new());
        let of_steps = log
            .steps
            .iter()
            .map(|step| *known.entry((step.activity, step.team)).or_insert_with(|| all.push(actor(step))));
        Self { of_steps: of_steps.collect(), all }
    }

    pub fn of(&self, step: usize) -> &Actor {
        &self.all[self.of_steps[step]]
    }

    /// Whether the steps of each actor are those of `observer`.
    pub fn seen_by(&self, subject: Subject<'_>, observer: &Observer) -> IdVec<ActorId, bool> {
        let sees = |actor: &Actor| {
            let parties = actor.persons.iter().chain(&actor.capacities);
            parties
                .flat_map(|&it| subject.workflow.party_and_parents(it))
                .any(|it| observer.parties.contains(&it))
                || actor.elements.iter().any(|element| observer.steps.contains(element))
        };
        self.all.iter().map(sees).collect()
    }
}
