//! Chinese walls: who has learnt which of their items.

use std::collections::BTreeMap;

use flowproof_model::log::CaseId;
use flowproof_model::{Breach, ElementId, ItemId, PartyId, Rule};

use super::Subject;
use super::finding::{Details, Finding, Gathering};

pub(super) struct Walls<'w> {
    subject: Subject<'w>,
    /// For each party and item: the first and the latest case in which it was learnt, and how in that one.
    learnt: BTreeMap<(PartyId, ItemId), Learnt>,
    breaches: Gathering<(PartyId, ItemId, ItemId)>,
}

struct Learnt {
    first: (CaseId, usize),
    latest: CaseId,
    path: Vec<ElementId>,
}

impl<'w> Walls<'w> {
    pub fn new(subject: Subject<'w>) -> Self {
        Self { subject, learnt: BTreeMap::new(), breaches: Gathering::new() }
    }

    pub fn surrounds(&self, item: ItemId) -> bool {
        self.subject.policy.data.walls.iter().any(|wall| wall.contains(&item))
    }

    /// `party` learns `item` along `path`, after `steps` steps of `case`.
    pub fn learn(&mut self, party: PartyId, item: ItemId, path: Vec<ElementId>, case: CaseId, steps: usize) {
        for other in across(self.subject, item) {
            if let Some(learnt) = self.learnt.get(&(party, other)).filter(|learnt| learnt.latest == case) {
                self.breaches.add((party, other.min(item), other.max(item)), case, steps, || {
                    describe(self.subject, party, [other, item], [&learnt.path, &path], "")
                });
            }
        }
        let first = self.learnt.get(&(party, item)).map_or((case, steps), |learnt| learnt.first);
        self.learnt.insert((party, item), Learnt { first, latest: case, path });
    }

    /// Learning two items in different cases is an error if one is a store, and else a warning.
    pub fn finish(self) -> Vec<Finding> {
        let mut apart = Vec::new();
        for (&(party, item), one) in &self.learnt {
            for other in across(self.subject, item).into_iter().filter(|&other| other > item) {
                let Some(two) =
                    self.learnt.get(&(party, other)).filter(|_| !self.breaches.has(&(party, item, other)))
                else {
                    continue;
                };
                let (message, details) = describe(
                    self.subject,
                    party,
                    [item, other],
                    [&one.path, &two.path],
                    " in different cases",
                );
                let (early, late) = (one.first.min(two.first), one.first.max(two.first));
                let is_error =
                    [item, other].iter().any(|&it| self.subject.workflow.diagram.items[it].persistent);
                apart.push(Finding {
                    is_error,
                    message,
                    cases: vec![early.0, late.0],
                    shown_after: early.1,
                    details,
                });
            }
        }
        [self.breaches.finish(), apart].concat()
    }
}

/// The items that a wall keeps apart from `item`.
fn across(subject: Subject<'_>, item: ItemId) -> Vec<ItemId> {
    let walls = subject.policy.data.walls.iter().filter(|wall| wall.contains(&item));
    let mut others: Vec<_> = walls.flatten().copied().filter(|&other| other != item).collect();
    others.sort_unstable();
    others.dedup();
    others
}

fn describe(
    subject: Subject<'_>,
    party: PartyId,
    items: [ItemId; 2],
    paths: [&[ElementId]; 2],
    when: &str,
) -> (String, Details) {
    let [first, second] = items.map(|item| subject.name(subject.workflow.diagram.items[item].element));
    let message =
        format!("{} learnt both {first} and {second}{when}, which a wall keeps apart.", subject.party(party));
    let breach = Breach { party: Some(party), data: items.to_vec(), path: paths.concat() };
    (message, Details::Data(Rule::ChineseWall, breach))
}
