//! Triples that need no search.

use flowproof_index::IdVec;
use flowproof_model::{Influence, Triple};
use flowproof_net::{Concurrency, Net, PlaceId, PlaceSet, Relaxation, TransitionId};
use hashbrown::HashSet;

use super::{Capacity, threshold, writes};
use crate::behaviour::proof::Proof;

/// Whether `place` is safe and all its consumers are enabled together, with no other way for a token to leave.
pub(super) fn is_free_choice(net: &Net, proof: &Proof, place: PlaceId) -> bool {
    let alike = |pair: &[TransitionId]| {
        net.inputs(pair[0]) == net.inputs(pair[1]) && net.inhibitors(pair[0]) == net.inhibitors(pair[1])
    };
    proof.is_safe(place) && net.resetters(place).is_empty() && net.consumers(place).windows(2).all(alike)
}

/// Whether soundness makes `triple` active, on a place that [`is_free_choice`].
///
/// Where `high` takes the token, `low` could have. Where it gives one, the token must leave before the case can
/// end, and `low` is enabled when it does. That way may lead past a declassifier, unless it is empty.
pub(super) fn follows_from_soundness(net: &Net, proof: &Proof, declassifying: bool, triple: &Triple) -> bool {
    let Triple { place, kind, high, low, inhibitor } = *triple;
    let at_once = || {
        net.inhibitors(low).is_empty()
            && net.inputs(low).iter().all(|arc| net.gives(high, arc.place) >= arc.weight)
    };
    !inhibitor
        && proof.fires(high)
        && (kind == Influence::Conflict || !declassifying && proof.always_drains(place) || at_once())
}

/// Whether `high` cannot make a difference to `low` on a place that holds at most one token.
pub(super) fn is_void_if_safe(net: &Net, triple: &Triple) -> bool {
    threshold(net, triple) > 1 || !triple.raises() && net.gives(triple.high, triple.place) > 0
}

/// Over-approximates what can be marked when `low` is to fire, for all triples that differ only in `low`.
pub(super) struct Refuter<'a> {
    net: &'a Net,
    concurrency: &'a Concurrency<'a>,
    declassifiers: &'a IdVec<TransitionId, bool>,
    relaxation: Relaxation<'a>,
}

impl<'a> Refuter<'a> {
    pub fn new(
        net: &'a Net,
        concurrency: &'a Concurrency<'a>,
        declassifiers: &'a IdVec<TransitionId, bool>,
    ) -> Self {
        Self { net, concurrency, declassifiers, relaxation: Relaxation::new(net) }
    }

    /// A test for `low`: true if the triple like `model` with that `low` is provably inactive.
    pub fn for_all_like(&mut self, model: &Triple, capacity: Capacity) -> impl Fn(TransitionId) -> bool {
        let (net, high) = (self.net, model.high);
        let beside = self.concurrency.beside(high);
        let with = |arcs: &[flowproof_net::Arc], mut set: PlaceSet| {
            arcs.iter().for_each(|arc| set.insert(arc.place));
            set
        };
        let mut untouched = beside.clone();
        net.resets(high).iter().for_each(|&place| untouched.remove(place));
        let (before, after) = (with(net.inputs(high), beside), with(net.outputs(high), untouched));
        let resets_nothing = net.gives(high, model.place) == 0 && !before.contains(model.place);
        // Both sides can fire a sequence only if the tokens that they have in common can.
        let (side, other) = if model.kind == Influence::Causal { (after, before) } else { (before, after) };
        let start = side.iter().filter(|&place| capacity != Capacity::More || other.contains(place));
        let (concurrency, declassifiers, model) = (self.concurrency, self.declassifiers, *model);
        let is_allowed = move |t| {
            concurrency.may_fire(t)
                && !declassifiers[t]
                && !(capacity == Capacity::One && writes(net, t, &model))
        };
        self.relaxation.spread(start, is_allowed);
        let relaxation = &self.relaxation;
        let may_fire =
            move |t| is_allowed(t) && net.inputs(t).iter().all(|arc| relaxation.reached(arc.place));
        let certain = if model.kind == Influence::Causal { net.outputs(high) } else { net.inputs(high) };
        let is_marked = move |place| certain.iter().any(|arc| concurrency.implies(arc.place, place));
        move |low| {
            resets_nothing
                || net
                    .inputs(low)
                    .iter()
                    .any(|arc| !relaxation.reached(arc.place) && !side.contains(arc.place))
                || stays_inhibited(net, low, is_marked, may_fire)
        }
    }
}

/// Whether the places that inhibit `t` hold a trap that `is_marked`: a set that the steps which `may_fire` never
/// leave empty. The end of a scope is held up so by a token that cannot get out.
fn stays_inhibited(
    net: &Net,
    t: TransitionId,
    is_marked: impl Fn(PlaceId) -> bool,
    may_fire: impl Fn(TransitionId) -> bool,
) -> bool {
    let mut doubtful: Vec<_> =
        net.inhibitors(t).iter().filter(|arc| arc.weight == 1).map(|arc| arc.place).collect();
    if !doubtful.iter().any(|&place| is_marked(place)) {
        return false;
    }
    let mut trap: HashSet<_> = doubtful.iter().copied().collect();
    while let Some(place) = doubtful.pop() {
        let leads_out =
            |&t: &TransitionId| !net.outputs(t).iter().any(|arc| trap.contains(&arc.place)) && may_fire(t);
        if trap.contains(&place) && net.consumers(place).iter().chain(net.resetters(place)).any(leads_out) {
            trap.remove(&place);
            for &t in net.producers(place) {
                doubtful
                    .extend(net.inputs(t).iter().map(|arc| arc.place).chain(net.resets(t).iter().copied()));
            }
        }
    }
    trap.into_iter().any(is_marked)
}
