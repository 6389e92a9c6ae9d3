//! The control dependencies of the standard, by plain search, for the interpreter.

use std::collections::BTreeSet;

use crate::random::{Kind, Model, Part};

/// An activity, and whether its end is meant or its start.
type Moment = (usize, bool);

impl Model {
    /// The moments inside `within` that cannot come before `id` starts.
    fn after(&self, id: usize, within: usize) -> BTreeSet<Moment> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![(id, false)]);
        while let Some(moment @ (id, is_end)) = pending.pop() {
            if !self.contains(within, id) || !seen.insert(moment) {
                continue;
            }
            if !is_end {
                pending.extend(self.nodes[id].children.iter().map(|&it| (it, false)).chain([(id, true)]));
                continue;
            }
            pending.extend(self.links.iter().filter(|it| it.source == id).map(|it| (it.target, false)));
            let Some(parent) = self.nodes[id].parent else { continue };
            pending.push((parent, true));
            if let Kind::Sequence = self.nodes[parent].kind {
                pending
                    .extend(self.nodes[parent].children.iter().filter(|&&it| it > id).map(|&it| (it, false)));
            }
        }
        seen
    }

    /// The links into `skipped` that the source of `link`, had it run, would have come after.
    pub fn awaited(&self, skipped: usize, link: usize) -> Vec<usize> {
        let comes_first = |&other: &usize| {
            let (source, target) = (self.links[other].source, self.links[other].target);
            !self.contains(skipped, source)
                && self.after(target, skipped).contains(&(self.links[link].source, true))
        };
        (0..self.links.len()).filter(comes_first).collect()
    }

    /// Whether undoing the scope `id` can do anything.
    pub fn is_compensable(&self, id: usize) -> bool {
        self.child(id, Part::Compensation).is_some_and(|it| !self.nodes[it].is_implied)
            || (id + 1..self.nodes.len())
                .any(|it| self.is_scope(it) && self.owner(it) == Some(id) && self.is_compensable(it))
    }

    /// The outermost activity that makes the scope `id` complete more than once in one pass through its owner.
    pub fn repeater(&self, id: usize) -> Option<usize> {
        let owner = self.owner(id)?;
        self.upwards(id).take_while(|&it| it != owner).filter(|&it| self.repeats(it)).last()
    }

    /// The pairs of peer scopes of which the second has to be undone before the first.
    pub fn peer_order(&self) -> BTreeSet<(usize, usize)> {
        let scopes: Vec<_> =
            (0..self.nodes.len()).filter(|&it| self.is_scope(it) && self.is_compensable(it)).collect();
        let mut order = BTreeSet::new();
        for (&earlier, owner) in scopes.iter().filter_map(|it| Some((it, self.owner(*it)?))) {
            let after = self.after(earlier, owner);
            let follows = |&&later: &&usize| {
                later != earlier
                    && self.owner(later) == Some(owner)
                    && after.iter().any(|it| self.contains(later, it.0))
            };
            order.extend(scopes.iter().filter(follows).map(|&later| (earlier, later)));
        }
        for &middle in &scopes {
            let pairs = scopes.iter().flat_map(|&a| scopes.iter().map(move |&b| (a, b)));
            let implied: Vec<_> = pairs
                .filter(|&(a, b)| order.contains(&(a, middle)) && order.contains(&(middle, b)))
                .collect();
            order.extend(implied);
        }
        order
    }
}
