//! Markings and the firing rule.

use crate::{IdVec, Net, PlaceId, Tokens, TransitionId};

/// The number of tokens on each place.
pub type Marking = IdVec<PlaceId, Tokens>;

/// A run asked for a transition that could not fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotEnabled {
    /// The position of that transition in the run.
    pub step: usize,
}

impl Net {
    /// Whether `t` can fire in `marking`.
    #[inline]
    pub fn is_enabled(&self, marking: &Marking, t: TransitionId) -> bool {
        self.is_enabled_by(|place| marking[place], t)
    }

    #[inline]
    pub(crate) fn is_enabled_by(&self, tokens: impl Fn(PlaceId) -> Tokens, t: TransitionId) -> bool {
        self.inputs(t).iter().all(|arc| tokens(arc.place) >= arc.weight)
            && self.inhibitors(t).iter().all(|arc| tokens(arc.place) < arc.weight)
    }

    /// Fires the enabled transition `t`: takes its inputs, empties its reset places, then gives its outputs.
    ///
    /// A count stops at `Tokens::MAX`, which the searches treat as a limit.
    #[inline]
    pub fn fire(&self, marking: &mut Marking, t: TransitionId) {
        for arc in self.inputs(t) {
            marking[arc.place] -= arc.weight;
        }
        for &place in self.resets(t) {
            marking[place] = 0;
        }
        for arc in self.outputs(t) {
            marking[arc.place] = marking[arc.place].saturating_add(arc.weight);
        }
    }

    /// What `place` holds after the enabled transition `t` has fired, if it held `tokens` before.
    pub fn tokens_after(&self, t: TransitionId, place: PlaceId, tokens: Tokens) -> Tokens {
        let left =
            if self.resets(t).binary_search(&place).is_ok() { 0 } else { tokens - self.takes(t, place) };
        left.saturating_add(self.gives(t, place))
    }

    /// The transitions that can fire in `marking`.
    pub fn enabled<'a>(&'a self, marking: &'a Marking) -> impl Iterator<Item = TransitionId> + 'a {
        self.transitions().filter(|&t| self.is_enabled(marking, t))
    }

    /// The marking that `run` leads to from the initial one.
    pub fn replay(&self, run: &[TransitionId]) -> Result<Marking, NotEnabled> {
        self.replay_from(self.initial().clone(), run)
    }

    /// The marking that `run` leads to from `marking`.
    pub fn replay_from(&self, mut marking: Marking, run: &[TransitionId]) -> Result<Marking, NotEnabled> {
        for (step, &t) in run.iter().enumerate() {
            if !self.is_enabled(&marking, t) {
                return Err(NotEnabled { step });
            }
            self.fire(&mut marking, t);
        }
        Ok(marking)
    }
}

/// A set of markings: an exact count, or any count, for each place.
pub type Pattern = IdVec<PlaceId, Option<Tokens>>;
