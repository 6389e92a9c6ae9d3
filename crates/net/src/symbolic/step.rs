//! Steps as conditions and effects on single places.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{Arcs, Marking, Net, PlaceId, Tokens, TransitionId, id_type};

id_type!(
    /// A [`Step`] that a [`Forest`](super::Forest) knows.
    pub StepId
);

id_type!(
    /// Steps under which a [`Forest`](super::Forest) closes sets.
    pub Group
);

impl Group {
    pub(super) const NONE: Self = Self(0);
}

/// What a step asks of one place, and does to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Effect {
    pub place: PlaceId,
    needs: Range<i64>,
    resets: bool,
    adds: i64,
}

impl Effect {
    /// What the place holds afterwards, if it lets the step fire.
    #[inline]
    pub fn apply(&self, tokens: Tokens) -> Option<Tokens> {
        let kept = if self.resets { 0 } else { i64::from(tokens) };
        let after = (kept + self.adds).min(Tokens::MAX.into());
        (self.needs.contains(&tokens.into()) && after >= 0).then_some(after as Tokens)
    }
}

/// A transition, or a test of a marking. The default is always possible and changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Step {
    pub(super) effects: SmallVec<[Effect; 2]>,
}

impl Step {
    /// The step with these arcs.
    pub fn of(arcs: &Arcs) -> Self {
        let mut arcs = arcs.clone();
        arcs.normalise();
        let mut step = Self::default().when_enabled(&arcs, |_| 0);
        arcs.inputs.iter().for_each(|arc| step.on(arc.place).adds -= i64::from(arc.weight));
        for &place in &arcs.resets {
            let effect = step.on(place);
            (effect.resets, effect.adds) = (true, 0);
        }
        arcs.outputs.iter().for_each(|arc| step.on(arc.place).adds += i64::from(arc.weight));
        step
    }

    /// The test whether `t` is enabled.
    pub fn testing(net: &Net, t: TransitionId) -> Self {
        Self::default().when_enabled(&net.arcs(t), |_| 0)
    }

    /// Only when the count on `place` lies in `tokens`.
    #[must_use]
    pub fn when(mut self, place: PlaceId, tokens: Range<i64>) -> Self {
        let needs = &mut self.on(place).needs;
        *needs = needs.start.max(tokens.start)..needs.end.min(tokens.end);
        self
    }

    /// Only when `arcs` would be enabled if each place held `extra` tokens more.
    #[must_use]
    pub fn when_enabled(self, arcs: &Arcs, extra: impl Fn(PlaceId) -> i64) -> Self {
        let bound = |arc: &crate::Arc| i64::from(arc.weight) - extra(arc.place);
        let step = arcs.inputs.iter().fold(self, |step, arc| step.when(arc.place, bound(arc)..i64::MAX));
        arcs.inhibitors.iter().fold(step, |step, arc| step.when(arc.place, 0..bound(arc)))
    }

    /// Also adds `tokens` to `place`, or takes them if they are negative.
    #[must_use]
    pub fn adding(mut self, place: PlaceId, tokens: i64) -> Self {
        self.on(place).adds += tokens;
        self
    }

    pub(super) fn fire(&self, marking: &Marking) -> Option<Marking> {
        self.effects.iter().try_for_each(|effect| effect.apply(marking[effect.place]).map(drop))?;
        let mut after = marking.clone();
        for effect in &self.effects {
            after[effect.place] = effect.apply(marking[effect.place])?;
        }
        Some(after)
    }

    fn on(&mut self, place: PlaceId) -> &mut Effect {
        let at = self.effects.binary_search_by_key(&place, |effect| effect.place).unwrap_or_else(|at| {
            self.effects.insert(at, Effect { place, needs: 0..i64::MAX, resets: false, adds: 0 });
            at
        });
        &mut self.effects[at]
    }
}
