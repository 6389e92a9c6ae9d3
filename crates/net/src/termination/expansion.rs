//! What is fired in each state of the search: the part of its work that threads can share.

use flowproof_budget::Exhausted;

use crate::search::crew::Crew;
use crate::search::store::{Cursor, StateId, Store};
use crate::search::stubborn::Stubborn;
use crate::{Allowance, Id, TransitionId};

/// While stubborn sets spare less than one in so many steps, only one in so many states gets one.
const SAMPLING: usize = 16;

/// A state, and the transitions to fire in it.
pub(super) struct Expansion {
    pub state: StateId,
    pub steps: Vec<TransitionId>,
    /// For the first steps, the state that each leads to if that is stored.
    known: Vec<Option<StateId>>,
    /// How many transitions are enabled, if a stubborn set was chosen among them.
    enabled: Option<usize>,
}

impl Expansion {
    pub fn successors(&self) -> impl Iterator<Item = (TransitionId, Option<StateId>)> {
        self.steps.iter().copied().zip(self.known.iter().copied().chain(std::iter::repeat(None)))
    }
}

/// The states that got a stubborn set, and their transitions.
#[derive(Default)]
struct Sample {
    states: usize,
    enabled: usize,
    spared: usize,
}

pub(super) struct Expander<'a> {
    crew: Crew<'a, (Cursor, Stubborn<'a>)>,
    reduces: bool,
    /// Whether stubborn sets spared too little in the last sample. To fire every enabled transition is always right.
    in_vain: bool,
    sample: Sample,
    sample_size: usize,
}

impl<'a> Expander<'a> {
    pub fn new(cursor: Cursor, stubborn: Stubborn<'a>, reduces: bool, allowance: Allowance<'a>) -> Self {
        let sample_size = allowance.batches_after / SAMPLING + 1;
        Self {
            crew: Crew::new((cursor, stubborn), allowance),
            reduces,
            in_vain: false,
            sample: Sample::default(),
            sample_size,
        }
    }

    /// Expands as many of the `waiting` states as make a batch after so many visits. `buffer` is for reuse.
    pub fn expand<'b>(
        &mut self,
        store: &Store<'_>,
        visited: usize,
        waiting: impl Iterator<Item = StateId>,
        buffer: &'b mut Vec<Expansion>,
    ) -> Result<&'b [Expansion], Exhausted> {
        let (most, mut size) = (self.crew.plan(visited), 0);
        for state in waiting.take(most) {
            match buffer.get_mut(size) {
                Some(old) => old.state = state,
                None => buffer.push(Expansion { state, steps: Vec::new(), known: Vec::new(), enabled: None }),
            }
            size += 1;
        }
        let (batch, is_shared) = (&mut buffer[..size], self.crew.threads(size) > 1);
        let Self { reduces, in_vain, .. } = *self;
        self.crew.for_each(batch, |(cursor, stubborn), Expansion { state, steps, known, enabled }| {
            store.seek(cursor, *state);
            stubborn.all_enabled(store, cursor, steps);
            *enabled = (reduces && (!in_vain || state.index() % SAMPLING == 0)).then_some(steps.len());
            if enabled.is_some() {
                stubborn.narrow(&cursor.marking, steps);
            }
            known.clear();
            if is_shared {
                known.extend(steps.iter().map(|&t| store.find(cursor, t)));
            }
        })?;
        for (enabled, fired) in batch.iter().filter_map(|one| Some((one.enabled?, one.steps.len()))) {
            self.sample.states += 1;
            self.sample.enabled += enabled;
            self.sample.spared += enabled - fired;
        }
        if self.sample.states >= self.sample_size {
            let Sample { enabled, spared, .. } = std::mem::take(&mut self.sample);
            self.in_vain = spared * SAMPLING < enabled;
        }
        Ok(batch)
    }
}
