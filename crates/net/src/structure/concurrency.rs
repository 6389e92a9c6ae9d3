//! Which places may be marked together: Kovalyov and Esparza's concurrency relation, which planners know as h².
//!
//! It is the least relation that holds initially and that firing preserves when only pairs of tokens are looked at.
//! So it errs on one side: "not together", "safe" and "never enabled" are proofs.

use std::collections::VecDeque;

use flowproof_budget::{Budget, Exhausted};

use super::bits::{self, PlaceSet};
use super::guards::Guards;
use crate::{Id, IdVec, Net, PlaceId, TransitionId};

/// The relation takes a bit per pair of places. On larger nets it is not computed, and claims nothing.
const MAX_PLACES: usize = 20_000;

/// An over-approximation of the pairs of tokens that a reachable marking holds.
pub struct Concurrency<'a> {
    net: &'a Net,
    /// Row by row; a place is paired with itself if it may hold two tokens. Empty for a net that is too large.
    pairs: Vec<u64>,
    guards: Guards,
    markable: PlaceSet,
    fireable: IdVec<TransitionId, bool>,
}

impl<'a> Concurrency<'a> {
    /// Computes the relation.
    pub fn of(net: &'a Net, budget: &Budget) -> Result<Self, Exhausted> {
        let places = net.places().len();
        let too_large = places > MAX_PLACES;
        let mut this = Self {
            net,
            pairs: Vec::new(),
            guards: if too_large { Guards::default() } else { Guards::of(net) },
            markable: PlaceSet::empty(places),
            fireable: IdVec::filled(net.transitions().len(), too_large),
        };
        if too_large {
            net.places().for_each(|place| this.markable.insert(place));
            return Ok(this);
        }
        budget.poll(0, places * places / 8)?;
        this.pairs = vec![0; places * this.markable.0.len()];
        this.saturate(budget)?;
        Ok(this)
    }

    /// Whether `place` provably never holds two tokens.
    pub fn is_safe(&self, place: PlaceId) -> bool {
        !self.pairs.is_empty() && !bits::contains(self.row(place), place)
    }

    /// False only if `t` can never fire.
    pub fn may_fire(&self, t: TransitionId) -> bool {
        self.fireable[t]
    }

    /// The places that may hold a token, besides those that `t` takes, while `t` is enabled.
    pub fn beside(&self, t: TransitionId) -> PlaceSet {
        let mut set = self.markable.clone();
        self.narrow(&mut set, t);
        set
    }

    /// Whether `guard` provably holds a token whenever `place` does.
    pub fn implies(&self, place: PlaceId, guard: PlaceId) -> bool {
        place == guard || self.guards.covered_by(guard).binary_search(&place).is_ok()
    }

    fn row(&self, place: PlaceId) -> &[u64] {
        let words = self.markable.0.len();
        &self.pairs[place.index() * words..][..words]
    }

    fn narrow(&self, set: &mut PlaceSet, t: TransitionId) {
        for arc in self.net.inputs(t).iter().filter(|_| !self.pairs.is_empty()) {
            set.0.iter_mut().zip(self.row(arc.place)).for_each(|(word, with)| *word &= with);
        }
        self.guards.empty_for(self.net, t).for_each(|place| set.remove(place));
    }

    fn inputs_fit_together(&self, t: TransitionId) -> bool {
        let inputs = self.net.inputs(t);
        inputs.iter().all(|arc| self.markable.contains(arc.place))
            && inputs.iter().enumerate().rev().all(|(at, arc)| {
                let partners = &inputs[..at + usize::from(arc.weight > 1)];
                partners.iter().all(|other| bits::contains(self.row(arc.place), other.place))
            })
    }

    fn saturate(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        let net = self.net;
        let sources: Vec<TransitionId> = net.transitions().filter(|&t| net.inputs(t).is_empty()).collect();
        let mut agenda =
            Agenda { queue: VecDeque::new(), queued: IdVec::filled(net.transitions().len(), false) };
        let mut changed = PlaceSet::empty(net.places().len());
        let mut others = changed.clone();

        let initial = net
            .initial()
            .entries()
            .filter(|(_, tokens)| **tokens > 0)
            .map(|(place, &tokens)| (place, tokens));
        self.add_tokens(initial, &mut others, &mut changed);
        for round in 0u64.. {
            // Waking the consumers only once a sweep is over lets many changes share one visit.
            if agenda.queue.is_empty() {
                if round > 0 && changed.iter().next().is_none() {
                    break;
                }
                agenda.add(&sources);
                changed.iter().for_each(|place| agenda.add(net.consumers(place)));
                changed.0.fill(0);
            }
            if round % 1024 == 1023 {
                budget.poll(0, self.pairs.len() * 8)?;
            }
            let Some(t) = agenda.queue.pop_front() else { continue };
            agenda.queued[t] = false;
            if !self.fireable[t] && !self.inputs_fit_together(t) {
                continue;
            }
            self.fireable[t] = true;
            others.0.copy_from_slice(&self.markable.0);
            self.narrow(&mut others, t);
            net.resets(t).iter().for_each(|&place| others.remove(place));
            self.add_tokens(
                net.outputs(t).iter().map(|arc| (arc.place, arc.weight)),
                &mut others,
                &mut changed,
            );
            // What has just been produced is followed up at once, or a long sequence would take a sweep per step.
            for arc in net.outputs(t) {
                if changed.contains(arc.place) {
                    changed.remove(arc.place);
                    agenda.add(net.consumers(arc.place));
                    agenda.add(&sources);
                }
            }
        }
        Ok(())
    }

    /// Pairs each of the `new` tokens with `others` and with each other.
    fn add_tokens(
        &mut self,
        new: impl Iterator<Item = (PlaceId, u32)>,
        others: &mut PlaceSet,
        changed: &mut PlaceSet,
    ) {
        let words = others.0.len();
        for (place, tokens) in new {
            if !self.markable.contains(place) {
                self.markable.insert(place);
                changed.insert(place);
            }
            if tokens > 1 {
                others.insert(place);
            }
            for at in 0..words {
                let fresh = others.0[at] & !self.pairs[place.index() * words + at];
                if fresh == 0 {
                    continue;
                }
                self.pairs[place.index() * words + at] |= fresh;
                changed.0[at] |= fresh;
                changed.insert(place);
                for other in bits::places_in(at, fresh) {
                    bits::insert(&mut self.pairs[other.index() * words..], place);
                }
            }
            others.insert(place);
        }
    }
}

/// The transitions to look at again.
struct Agenda {
    queue: VecDeque<TransitionId>,
    queued: IdVec<TransitionId, bool>,
}

impl Agenda {
    fn add(&mut self, transitions: &[TransitionId]) {
        for &t in transitions {
            if !std::mem::replace(&mut self.queued[t], true) {
                self.queue.push_back(t);
            }
        }
    }
}
