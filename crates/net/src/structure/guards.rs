//! Places that speak for others: while a *guard* is empty, so is everything that it covers.
//!
//! The place that says that a scope runs is a guard of the scope's inside. An inhibitor arc on it therefore tests
//! far more than one place, which pairs of tokens alone cannot show.

use hashbrown::{HashMap, HashSet};

use crate::net::weight_at;
use crate::{Net, PlaceId, TransitionId};

/// What each guard covers, sorted.
#[derive(Default)]
pub(super) struct Guards(HashMap<PlaceId, Vec<PlaceId>>);

impl Guards {
    pub fn of(net: &Net) -> Self {
        let mut this = Self::default();
        // Each proof may use those before it, and the inner scopes of a translation have the later places.
        for guard in net.places().rev().filter(|&place| !net.inhibited_by(place).is_empty()) {
            if let Some(covered) = this.prove(net, guard).filter(|covered| !covered.is_empty()) {
                this.0.insert(guard, covered);
            }
        }
        this
    }

    pub fn covered_by(&self, guard: PlaceId) -> &[PlaceId] {
        self.0.get(&guard).map_or(&[], Vec::as_slice)
    }

    /// The places that are empty whenever `t` is enabled.
    pub fn empty_for<'a>(&'a self, net: &'a Net, t: TransitionId) -> impl Iterator<Item = PlaceId> + 'a {
        tested(net, t).flat_map(|place| std::iter::once(place).chain(self.covered_by(place).iter().copied()))
    }

    /// Whether `place` is empty after every firing of `t`.
    fn leaves_empty(&self, net: &Net, t: TransitionId, place: PlaceId) -> bool {
        net.gives(t, place) == 0
            && (net.resets(t).binary_search(&place).is_ok()
                || weight_at(net.inhibitors(t), place) == 1
                || tested(net, t).any(|guard| self.covered_by(guard).binary_search(&place).is_ok()))
    }

    /// The largest set that is empty at the start and after each step that may empty `guard`, and that no step
    /// can mark while both it and `guard` stay empty.
    fn prove(&self, net: &Net, guard: PlaceId) -> Option<Vec<PlaceId>> {
        net.producers(guard).iter().find(|&&t| net.outputs(t).len() > 1)?;
        let leavers =
            net.consumers(guard).iter().chain(net.resetters(guard)).filter(|&&t| net.gives(t, guard) == 0);
        let &narrowest = leavers.clone().min_by_key(|&&t| net.inhibitors(t).len() + net.resets(t).len())?;
        let is_candidate = |&place: &PlaceId| {
            place != guard
                && net.initial()[place] == 0
                && leavers.clone().all(|&t| self.leaves_empty(net, t, place))
        };
        let candidates = self.empty_for(net, narrowest).chain(net.resets(narrowest).iter().copied());
        let mut doubtful: Vec<_> = candidates.filter(is_candidate).collect();
        let mut covered: HashSet<_> = doubtful.iter().copied().collect();
        while let Some(place) = doubtful.pop() {
            let needs_guard = |&t: &TransitionId| {
                net.gives(t, guard) > 0
                    || net.inputs(t).iter().any(|arc| arc.place == guard || covered.contains(&arc.place))
            };
            if covered.contains(&place) && !net.producers(place).iter().all(needs_guard) {
                covered.remove(&place);
                doubtful
                    .extend(net.consumers(place).iter().flat_map(|&t| net.outputs(t)).map(|arc| arc.place));
            }
        }
        let mut covered = Vec::from_iter(covered);
        covered.sort_unstable();
        Some(covered)
    }
}

/// The places that `t` needs empty.
fn tested(net: &Net, t: TransitionId) -> impl Iterator<Item = PlaceId> + '_ {
    net.inhibitors(t).iter().filter(|arc| arc.weight == 1).map(|arc| arc.place)
}
