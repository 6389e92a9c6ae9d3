//! How the transitions of a reduced net are made from those of the original.

use super::{Evidence, Outcome, Symptom};
use crate::{Id, IdVec, Net, PlaceId, Run, TransitionId, id_type};

id_type!(pub(super) RecipeId);

#[derive(Clone, Copy)]
enum Recipe {
    Fire(TransitionId),
    Then(RecipeId, RecipeId),
    /// Runs use the first. The second can fire in some run exactly if the first can.
    Twin(RecipeId, RecipeId),
}

/// The way back from a reduced net. A recipe refers only to earlier ones.
#[derive(Default)]
pub(super) struct Recipes {
    /// Each recipe with the length of its run.
    recipes: IdVec<RecipeId, (Recipe, usize)>,
    /// The recipe of each transition of the reduced net.
    pub transitions: IdVec<TransitionId, RecipeId>,
    /// The original of each place of the reduced net.
    pub places: IdVec<PlaceId, PlaceId>,
}

impl Recipes {
    pub fn fire(&mut self, t: TransitionId) -> RecipeId {
        self.recipes.push((Recipe::Fire(t), 1))
    }

    pub fn then(&mut self, first: RecipeId, second: RecipeId) -> RecipeId {
        self.recipes.push((Recipe::Then(first, second), self.length(first) + self.length(second)))
    }

    pub fn twin(&mut self, used: RecipeId, dropped: RecipeId) -> RecipeId {
        self.recipes.push((Recipe::Twin(used, dropped), self.length(used)))
    }

    pub fn length(&self, recipe: RecipeId) -> usize {
        self.recipes[recipe].1
    }

    /// The outcome for the reduced net, in terms of the `original`.
    pub fn lift(&self, original: &Net, outcome: Outcome) -> Outcome {
        let lift = |found: Evidence| Evidence {
            symptom: match found.symptom {
                Symptom::Overflow(place) => Symptom::Overflow(self.places[place]),
                Symptom::Leftover(place) => Symptom::Leftover(self.places[place]),
                placeless => placeless,
            },
            run: self.expand(&found.run),
            cycle: self.expand(&found.cycle),
        };
        Outcome {
            fired: self.fired(original, &outcome.fired),
            evidence: outcome.evidence.into_iter().map(lift).collect(),
            ..outcome
        }
    }

    fn expand(&self, run: &[TransitionId]) -> Run {
        let mut pending: Vec<RecipeId> = run.iter().rev().map(|&t| self.transitions[t]).collect();
        let mut expanded = Run::new();
        while let Some(recipe) = pending.pop() {
            match self.recipes[recipe].0 {
                Recipe::Fire(t) => expanded.push(t),
                Recipe::Then(first, second) => pending.extend([second, first]),
                Recipe::Twin(used, _) => pending.push(used),
            }
        }
        expanded
    }

    fn fired(&self, original: &Net, reduced: &IdVec<TransitionId, bool>) -> IdVec<TransitionId, bool> {
        let mut used = vec![false; self.recipes.len()];
        reduced.entries().for_each(|(t, &fired)| used[self.transitions[t].index()] |= fired);
        let mut fired = IdVec::filled(original.transitions().len(), false);
        for (id, &(recipe, _)) in self.recipes.entries().rev() {
            match recipe {
                _ if !used[id.index()] => {}
                Recipe::Fire(t) => fired[t] = true,
                Recipe::Then(a, b) | Recipe::Twin(a, b) => (used[a.index()], used[b.index()]) = (true, true),
            }
        }
        fired
    }
}
