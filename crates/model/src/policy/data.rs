//! Who may learn which data, and who may do what.

use std::collections::BTreeMap;

use crate::{ElementId, ItemId, Lattice, Level, PartyId, Workflow};

/// The requirements on data flow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DataPolicy {
    /// The parties that are given a level. See [`Self::clearance`].
    pub clearances: BTreeMap<PartyId, Level>,
    /// The items that are given a level.
    pub levels: BTreeMap<ItemId, Level>,
    /// The items that only these parties, and those inside them, may learn.
    pub readers: BTreeMap<ItemId, Vec<PartyId>>,
    /// Separation and binding of duty.
    pub duties: Vec<Duty>,
    /// Chinese walls: nobody may learn two items of one list.
    pub walls: Vec<Vec<ItemId>>,
}

/// A rule on who performs some tasks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Duty {
    /// What it demands.
    pub kind: DutyKind,
    /// The tasks, at least two.
    pub tasks: Vec<ElementId>,
}

/// The kinds of [`Duty`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DutyKind {
    /// No party performs two of the tasks in one case.
    Separate,
    /// One party performs all of them that take place in a case.
    Bind,
}

impl DataPolicy {
    /// The level of `party`: its own, else that of the nearest party around it, else the lowest.
    pub fn clearance(&self, workflow: &Workflow, lattice: &Lattice, party: Option<PartyId>) -> Level {
        let mut around = party.into_iter().flat_map(|party| workflow.party_and_parents(party));
        around.find_map(|party| self.clearances.get(&party).copied()).unwrap_or(lattice.bottom())
    }

    /// Whether the clearance of `party` covers the level of `item`, if it has one.
    pub fn is_cleared(
        &self,
        workflow: &Workflow,
        lattice: &Lattice,
        party: Option<PartyId>,
        item: ItemId,
    ) -> bool {
        self.levels
            .get(&item)
            .is_none_or(|&level| lattice.leq(level, self.clearance(workflow, lattice, party)))
    }

    /// Whether `party` is among the readers of `item`, if it has a list of them.
    pub fn is_reader(&self, workflow: &Workflow, party: Option<PartyId>, item: ItemId) -> bool {
        let mut around = party.into_iter().flat_map(|party| workflow.party_and_parents(party));
        self.readers.get(&item).is_none_or(|readers| around.any(|party| readers.contains(&party)))
    }

    /// Whether `party` may learn `item`. `None` is whoever performs the steps that have no party.
    pub fn may_learn(
        &self,
        workflow: &Workflow,
        lattice: &Lattice,
        party: Option<PartyId>,
        item: ItemId,
    ) -> bool {
        self.is_cleared(workflow, lattice, party, item) && self.is_reader(workflow, party, item)
    }
}
