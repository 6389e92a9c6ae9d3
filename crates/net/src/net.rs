//! Place/transition nets with arc weights, inhibitor arcs and reset arcs.

use smallvec::SmallVec;

use crate::{Marking, Rows, id_type};

id_type!(
    /// A place of a [`Net`].
    pub PlaceId
);
id_type!(
    /// A transition of a [`Net`].
    pub TransitionId
);

/// A number of tokens.
pub type Tokens = u32;

/// One end of an arc, seen from its transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arc {
    /// The place at the other end.
    pub place: PlaceId,
    /// How many tokens the arc moves or tests for.
    pub weight: Tokens,
}

impl From<PlaceId> for Arc {
    fn from(place: PlaceId) -> Self {
        Self { place, weight: 1 }
    }
}

/// The arcs of one transition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arcs {
    /// Tokens that it needs and takes.
    pub inputs: SmallVec<[Arc; 2]>,
    /// Tokens that it gives.
    pub outputs: SmallVec<[Arc; 2]>,
    /// Places that must hold fewer tokens than the arc's weight.
    pub inhibitors: SmallVec<[Arc; 2]>,
    /// Places that it empties, after taking and before giving.
    pub resets: SmallVec<[PlaceId; 4]>,
}

impl Arcs {
    /// Takes a token from each of `inputs` and gives one to each of `outputs`.
    pub fn moving(
        inputs: impl IntoIterator<Item = PlaceId>,
        outputs: impl IntoIterator<Item = PlaceId>,
    ) -> Self {
        Self {
            inputs: inputs.into_iter().map(Arc::from).collect(),
            outputs: outputs.into_iter().map(Arc::from).collect(),
            ..Self::default()
        }
    }

    /// Sorts by place, merges parallel arcs and drops arcs that move nothing.
    pub(crate) fn normalise(&mut self) {
        for arcs in [&mut self.inputs, &mut self.outputs] {
            arcs.retain(|arc| arc.weight > 0);
            arcs.sort_unstable();
            arcs.dedup_by(|later, kept| {
                let parallel = later.place == kept.place;
                if parallel {
                    kept.weight = kept.weight.saturating_add(later.weight);
                }
                parallel
            });
        }
        // Of two inhibitor arcs from one place the lighter one decides, and it sorts first.
        self.inhibitors.sort_unstable();
        self.inhibitors.dedup_by_key(|arc| arc.place);
        self.resets.sort_unstable();
        self.resets.dedup();
    }
}

/// The weight of the arc to `place` among `arcs`, which are sorted; zero if there is none.
pub(crate) fn weight_at(arcs: &[Arc], place: PlaceId) -> Tokens {
    arcs.binary_search_by_key(&place, |arc| arc.place).map_or(0, |at| arcs[at].weight)
}

/// Collects the places and transitions of a [`Net`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NetBuilder {
    initial: Marking,
    inputs: Rows<TransitionId, Arc>,
    outputs: Rows<TransitionId, Arc>,
    inhibitors: Rows<TransitionId, Arc>,
    resets: Rows<TransitionId, PlaceId>,
}

impl NetBuilder {
    /// Adds a place that starts with `tokens`.
    pub fn place(&mut self, tokens: Tokens) -> PlaceId {
        self.initial.push(tokens)
    }

    /// Changes how many tokens `place` starts with.
    pub fn mark(&mut self, place: PlaceId, tokens: Tokens) {
        self.initial[place] = tokens;
    }

    /// Adds a transition. Parallel arcs add up.
    pub fn transition(&mut self, mut arcs: Arcs) -> TransitionId {
        arcs.normalise();
        self.outputs.push(&arcs.outputs);
        self.inhibitors.push(&arcs.inhibitors);
        self.resets.push(&arcs.resets);
        self.inputs.push(&arcs.inputs)
    }

    /// Finishes the net.
    pub fn build(self) -> Net {
        let places = self.initial.len();
        let by_place = |rows: &Rows<TransitionId, Arc>| {
            Rows::grouped(places, rows.pairs().map(|(t, arc)| (arc.place, t)))
        };
        Net {
            consumers: by_place(&self.inputs),
            producers: by_place(&self.outputs),
            inhibited: by_place(&self.inhibitors),
            resetters: Rows::grouped(places, self.resets.pairs().map(|(t, place)| (place, t))),
            parts: self,
        }
    }
}

/// A marked Petri net. All lists of arcs are sorted by place, and all lists of transitions by id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Net {
    parts: NetBuilder,
    consumers: Rows<PlaceId, TransitionId>,
    producers: Rows<PlaceId, TransitionId>,
    inhibited: Rows<PlaceId, TransitionId>,
    resetters: Rows<PlaceId, TransitionId>,
}

impl Net {
    /// All places.
    pub fn places(&self) -> impl DoubleEndedIterator<Item = PlaceId> + ExactSizeIterator + Clone + use<> {
        self.parts.initial.ids()
    }

    /// All transitions.
    pub fn transitions(
        &self,
    ) -> impl DoubleEndedIterator<Item = TransitionId> + ExactSizeIterator + Clone + use<> {
        self.parts.inputs.ids()
    }

    /// The initial marking.
    pub fn initial(&self) -> &Marking {
        &self.parts.initial
    }

    /// The tokens that `t` takes.
    #[inline]
    pub fn inputs(&self, t: TransitionId) -> &[Arc] {
        &self.parts.inputs[t]
    }

    /// The tokens that `t` gives.
    #[inline]
    pub fn outputs(&self, t: TransitionId) -> &[Arc] {
        &self.parts.outputs[t]
    }

    /// The places that keep `t` from firing once they hold the arc's weight.
    #[inline]
    pub fn inhibitors(&self, t: TransitionId) -> &[Arc] {
        &self.parts.inhibitors[t]
    }

    /// The places that `t` empties.
    #[inline]
    pub fn resets(&self, t: TransitionId) -> &[PlaceId] {
        &self.parts.resets[t]
    }

    /// A copy of all arcs of `t`.
    pub fn arcs(&self, t: TransitionId) -> Arcs {
        Arcs {
            inputs: SmallVec::from_slice(self.inputs(t)),
            outputs: SmallVec::from_slice(self.outputs(t)),
            inhibitors: SmallVec::from_slice(self.inhibitors(t)),
            resets: SmallVec::from_slice(self.resets(t)),
        }
    }

    /// The transitions with an input arc from `place`.
    #[inline]
    pub fn consumers(&self, place: PlaceId) -> &[TransitionId] {
        &self.consumers[place]
    }

    /// The transitions with an output arc to `place`.
    #[inline]
    pub fn producers(&self, place: PlaceId) -> &[TransitionId] {
        &self.producers[place]
    }

    /// The transitions with an inhibitor arc from `place`.
    #[inline]
    pub fn inhibited_by(&self, place: PlaceId) -> &[TransitionId] {
        &self.inhibited[place]
    }

    /// The transitions that empty `place`.
    #[inline]
    pub fn resetters(&self, place: PlaceId) -> &[TransitionId] {
        &self.resetters[place]
    }

    /// How many tokens `t` takes from `place`.
    pub fn takes(&self, t: TransitionId, place: PlaceId) -> Tokens {
        weight_at(self.inputs(t), place)
    }

    /// How many tokens `t` gives to `place`.
    pub fn gives(&self, t: TransitionId, place: PlaceId) -> Tokens {
        weight_at(self.outputs(t), place)
    }

    /// Whether firing `t` can leave more tokens on `place` than before.
    pub fn can_increase(&self, t: TransitionId, place: PlaceId) -> bool {
        self.gives(t, place) > self.takes(t, place)
    }

    /// Whether firing `t` can leave fewer tokens on `place` than before.
    pub fn can_decrease(&self, t: TransitionId, place: PlaceId) -> bool {
        self.gives(t, place) < self.takes(t, place) || self.resets(t).binary_search(&place).is_ok()
    }

    /// Whether the net has neither inhibitor nor reset arcs.
    pub fn is_plain(&self) -> bool {
        self.inhibited.items().is_empty() && self.resetters.items().is_empty()
    }

    /// Whether every input and output arc has weight one.
    pub fn is_ordinary(&self) -> bool {
        self.parts.inputs.items().iter().chain(self.parts.outputs.items()).all(|arc| arc.weight == 1)
    }

    /// A builder that holds this net, to add to it.
    pub fn to_builder(&self) -> NetBuilder {
        self.parts.clone()
    }
}
