//! Isolated scopes: two that share a variable or a partner link never run at the same time.

use flowproof_model::ElementId;
use flowproof_net::{PlaceId, TransitionId};

use super::{Result, Translator};
use crate::bpel::tree::ActivityId;
use crate::scope::{Link, Step};

/// A copy of an isolated scope.
pub(super) struct Isolated<'t> {
    id: ActivityId,
    shares: &'t [ElementId],
    entry: TransitionId,
    running: PlaceId,
}

impl<'t> Translator<'t> {
    /// Adds `entry`. A scope that needs a link from a rival lets that go first, as any serial order must.
    pub(super) fn enter_isolated(
        &mut self,
        id: ActivityId,
        shares: &'t [ElementId],
        entry: Step,
        running: PlaceId,
    ) {
        let tree = self.tree;
        let is_rival = |other| tree.activities[other].scope().is_some_and(|it| overlap(&it.shares, shares));
        let from_rivals = tree.activities[id]
            .entering
            .iter()
            .filter(|&&link| tree.upwards(tree.links[link].source).any(is_rival));
        let awaited: Vec<_> = from_rivals.map(|&link| self.open(link)).collect();
        let entry = self.net.add(entry.unless(awaited));
        self.isolated.push(Isolated { id, shares, entry, running });
    }

    /// Lets an isolated scope begin only while no other runs that shares something with it.
    pub(super) fn keep_isolated_scopes_apart(&mut self) -> Result<()> {
        self.order.count(4 * self.isolated.len().pow(2));
        self.check_limits()?;
        let nests = |outer: &Isolated<'_>, inner: &Isolated<'_>| {
            outer.id != inner.id && self.tree.activities[outer.id].contains(inner.id)
        };
        for scope in &self.isolated {
            for other in self.isolated.iter().filter(|other| other.running != scope.running) {
                if overlap(scope.shares, other.shares) && !nests(scope, other) && !nests(other, scope) {
                    self.net.amend(scope.entry, Link::Unless(other.running));
                }
            }
        }
        Ok(())
    }
}

fn overlap(these: &[ElementId], sorted: &[ElementId]) -> bool {
    these.iter().any(|it| sorted.binary_search(it).is_ok())
}
