//! Structural reduction (Berthelot; Murata). Each rule keeps the dead markings, whether one stays reachable, which
//! transitions can fire, and whether some place breaks its limit.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::recipe::{RecipeId, Recipes};
use super::{Limit, Requirements};
use crate::net::weight_at;
use crate::{Arc, Arcs, IdVec, Net, NetBuilder, PlaceId, Tokens, TransitionId};

/// A smaller net with the same verdict.
pub(super) struct Reduced {
    pub net: Net,
    pub requirements: Requirements,
    pub recipes: Recipes,
}

/// Applies the rules until none fits.
pub(super) fn reduce(net: &Net, requirements: &Requirements) -> Reduced {
    let mut reducer = Reducer::new(net, requirements);
    // A round peels off one level of nesting. Past this much work the search is the better tool.
    let mut work_left = 1_000_000 + 32 * reducer.size();
    while let Some(left) = work_left.checked_sub(reducer.size()) {
        work_left = left;
        let before = reducer.size();
        reducer.round(Branching::Keep);
        if reducer.size() == before {
            // Folding a choice into its predecessors copies them, so it waits until nothing else helps.
            let places = reducer.places.len();
            reducer.round(Branching::Fold);
            if reducer.places.len() == places {
                break;
            }
        }
    }
    reducer.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Branching {
    Keep,
    Fold,
}

type Neighbours = SmallVec<[TransitionId; 4]>;

struct Step {
    arcs: Arcs,
    recipe: RecipeId,
    alive: bool,
}

struct Site {
    /// These two may still list steps that are gone.
    producers: Neighbours,
    consumers: Neighbours,
    /// Equal for places that the same transitions inhibit on and reset; zero if there are none.
    region: usize,
    alive: bool,
}

struct Reducer<'a> {
    net: &'a Net,
    requirements: &'a Requirements,
    recipes: Recipes,
    steps: IdVec<TransitionId, Step>,
    sites: IdVec<PlaceId, Site>,
    /// What was alive after the last round.
    transitions: Vec<TransitionId>,
    places: Vec<PlaceId>,
}

impl<'a> Reducer<'a> {
    fn new(net: &'a Net, requirements: &'a Requirements) -> Self {
        let mut recipes = Recipes::default();
        let steps = net
            .transitions()
            .map(|t| Step { arcs: net.arcs(t), recipe: recipes.fire(t), alive: true })
            .collect();
        let mut regions = HashMap::new();
        let site = |place| {
            let (inhibited, resetters) = (net.inhibited_by(place), net.resetters(place));
            // An inhibitor arc that counts tokens tells this place from every other.
            let counted =
                inhibited.iter().any(|&t| weight_at(net.inhibitors(t), place) != 1).then_some(place);
            let fresh = regions.len() + 1;
            let plain = inhibited.is_empty() && resetters.is_empty();
            Site {
                producers: SmallVec::from_slice(net.producers(place)),
                consumers: SmallVec::from_slice(net.consumers(place)),
                region: if plain {
                    0
                } else {
                    *regions.entry((inhibited, resetters, counted)).or_insert(fresh)
                },
                alive: true,
            }
        };
        let sites = net.places().map(site).collect();
        Self {
            net,
            requirements,
            recipes,
            steps,
            sites,
            transitions: net.transitions().collect(),
            places: net.places().collect(),
        }
    }

    fn size(&self) -> usize {
        self.places.len() + self.transitions.len()
    }

    fn round(&mut self, branching: Branching) {
        // Going backwards gathers the steps of a branch before they are merged into the wide split that starts it.
        for at in (0..self.places.len()).rev() {
            let place = self.places[at];
            self.tidy(place);
            self.drop_idle_loops(place);
            self.agglomerate(place, branching);
        }
        self.merge_twin_transitions();
        self.drop_redundant_places();
    }

    fn tidy(&mut self, place: PlaceId) {
        let Site { producers, consumers, .. } = &mut self.sites[place];
        producers.retain(|t| self.steps[*t].alive);
        consumers.retain(|t| self.steps[*t].alive);
    }

    /// Whether one token on `place` is all that `t` asks for and all that it removes.
    fn only_takes(&self, t: TransitionId, place: PlaceId) -> bool {
        let arcs = &self.steps[t].arcs;
        *arcs.inputs == [place.into()] && arcs.inhibitors.is_empty() && arcs.resets.is_empty()
    }

    /// A step that only looks at `place` can fire exactly when another that only takes from it can.
    fn drop_idle_loops(&mut self, place: PlaceId) {
        let is_idle = |&t: &TransitionId| *self.steps[t].arcs.outputs == [place.into()];
        let simple = self.sites[place].consumers.iter().copied().filter(|&t| self.only_takes(t, place));
        let (idle, leaving): (Neighbours, Neighbours) = simple.partition(is_idle);
        let Some(&exit) = leaving.first().filter(|_| !idle.is_empty()) else { return };
        for t in idle {
            self.steps[t].alive = false;
            self.steps[exit].recipe = self.recipes.twin(self.steps[exit].recipe, self.steps[t].recipe);
        }
        self.tidy(place);
    }

    /// Post-agglomeration: where nothing can hold up the consumers of `place`, each fires right after the producer.
    fn agglomerate(&mut self, place: PlaceId, branching: Branching) {
        if !self.can_agglomerate(place, branching) {
            return;
        }
        self.sites[place].alive = false;
        let producers = std::mem::take(&mut self.sites[place].producers);
        let consumers = std::mem::take(&mut self.sites[place].consumers);
        for &first in &producers {
            let outputs = &mut self.steps[first].arcs.outputs;
            outputs.remove(outputs.partition_point(|arc| arc.place < place));
            for (at, &second) in consumers.iter().enumerate() {
                let merged = if at + 1 == consumers.len() { first } else { self.copy(first) };
                self.append(merged, second);
            }
        }
        consumers.iter().for_each(|&t| self.steps[t].alive = false);
    }

    fn can_agglomerate(&self, place: PlaceId, branching: Branching) -> bool {
        let Site { producers, consumers, region, .. } = &self.sites[place];
        let outputs = |t: TransitionId| &self.steps[t].arcs.outputs;
        let small = match (producers.len(), consumers.len()) {
            (_, 0) => false,
            (_, 1) => true,
            (before, after) => branching == Branching::Fold && before * after <= before + after + 1,
        };
        let limits = &self.requirements.limits;
        // A token that moves on must look the same to every inhibitor and reset arc.
        let stays_in_region = |t| {
            (*region == 0 || !outputs(t).is_empty())
                && outputs(t).iter().all(|arc| self.sites[arc.place].region == *region)
        };
        // Too many tokens on the place then show on one that follows it.
        let passes_on_excess = |t| outputs(t).iter().any(|arc| limits[arc.place] <= limits[place]);
        // Steps that meet again would double weights, and with them the length of runs, at each merge.
        let stay_apart = |first, second| {
            let length = |t: TransitionId| self.recipes.length(self.steps[t].recipe);
            length(first) + length(second) <= self.net.transitions().len()
                && outputs(second).iter().all(|arc| weight_at(outputs(first), arc.place) == 0)
        };
        small
            && self.net.initial()[place] == 0
            && limits[place] != Limit::Buffer
            && self.requirements.finals.iter().all(|pattern| pattern[place].unwrap_or(0) == 0)
            && consumers.iter().all(|&t| {
                self.only_takes(t, place) && weight_at(outputs(t), place) == 0 && stays_in_region(t)
            })
            && consumers.iter().any(|&t| passes_on_excess(t))
            && producers.iter().all(|&t| {
                weight_at(outputs(t), place) == 1 && consumers.iter().all(|&next| stay_apart(t, next))
            })
    }

    fn copy(&mut self, t: TransitionId) -> TransitionId {
        let copy = self.steps.push(Step { arcs: self.steps[t].arcs.clone(), ..self.steps[t] });
        self.steps[copy].arcs.inputs.iter().for_each(|arc| self.sites[arc.place].consumers.push(copy));
        self.steps[copy].arcs.outputs.iter().for_each(|arc| self.sites[arc.place].producers.push(copy));
        self.transitions.push(copy);
        copy
    }

    /// Makes `first` give what `second` gives, too.
    fn append(&mut self, first: TransitionId, second: TransitionId) {
        for at in 0..self.steps[second].arcs.outputs.len() {
            let arc = self.steps[second].arcs.outputs[at];
            let outputs = &mut self.steps[first].arcs.outputs;
            outputs.insert(outputs.partition_point(|other| other.place < arc.place), arc);
            self.sites[arc.place].producers.push(first);
        }
        self.steps[first].recipe = self.recipes.then(self.steps[first].recipe, self.steps[second].recipe);
    }

    fn merge_twin_transitions(&mut self) {
        self.transitions.retain(|&t| self.steps[t].alive);
        let mut first_with = HashMap::with_capacity(self.transitions.len());
        let with_first =
            self.transitions.iter().map(|&t| (*first_with.entry(&self.steps[t].arcs).or_insert(t), t));
        let twins: Vec<_> = with_first.filter(|(first, t)| first != t).collect();
        drop(first_with);
        for (kept, dropped) in twins {
            let mut recipes = [self.steps[kept].recipe, self.steps[dropped].recipe];
            recipes.sort_by_key(|&recipe| self.recipes.length(recipe));
            self.steps[kept].recipe = self.recipes.twin(recipes[0], recipes[1]);
            self.steps[dropped].alive = false;
        }
        self.transitions.retain(|&t| self.steps[t].alive);
    }

    /// Drops places that never change and never hold anything up, and places that always equal another.
    fn drop_redundant_places(&mut self) {
        self.places.retain(|&place| self.sites[place].alive);
        for at in 0..self.places.len() {
            self.tidy(self.places[at]);
            self.sites[self.places[at]].producers.sort_unstable();
        }
        let mut first_with = HashMap::with_capacity(self.places.len());
        let is_redundant = |&place: &PlaceId| {
            let Site { producers, consumers, region, .. } = &self.sites[place];
            let (initial, limit) = (self.net.initial()[place], self.requirements.limits[place]);
            limit != Limit::Buffer
                && (self.is_constant(place)
                    || match first_with.entry((producers, consumers, region, initial, limit)) {
                        Entry::Occupied(first) => self.are_alike(*first.get(), place),
                        Entry::Vacant(slot) => *slot.insert(place) != place,
                    })
        };
        let redundant: Vec<PlaceId> = self.places.iter().copied().filter(is_redundant).collect();
        drop(first_with);
        if redundant.is_empty() {
            return;
        }
        redundant.into_iter().for_each(|place| self.sites[place].alive = false);
        self.places.retain(|&place| self.sites[place].alive);
        for &t in &self.transitions {
            let arcs = &mut self.steps[t].arcs;
            arcs.inputs.retain(|arc| self.sites[arc.place].alive);
            arcs.outputs.retain(|arc| self.sites[arc.place].alive);
        }
    }

    /// What each transition around `place` takes from it and gives to it.
    fn weights(&self, place: PlaceId) -> impl Iterator<Item = (Tokens, Tokens)> {
        let around = self.sites[place].consumers.iter().chain(&self.sites[place].producers);
        around.map(move |&t| {
            (weight_at(&self.steps[t].arcs.inputs, place), weight_at(&self.steps[t].arcs.outputs, place))
        })
    }

    fn is_constant(&self, place: PlaceId) -> bool {
        let tokens = self.net.initial()[place];
        self.sites[place].region == 0
            && self.weights(place).all(|(takes, gives)| takes == gives && takes <= tokens)
            && (tokens <= 1 || self.requirements.limits[place] != Limit::One)
            && self.requirements.finals.iter().all(|pattern| pattern[place].is_none_or(|want| want == tokens))
    }

    fn are_alike(&self, a: PlaceId, b: PlaceId) -> bool {
        self.weights(a).eq(self.weights(b))
            && self.requirements.finals.iter().all(|pattern| pattern[a] == pattern[b])
    }

    fn finish(mut self) -> Reduced {
        let mut builder = NetBuilder::default();
        let mut renamed = IdVec::filled(self.sites.len(), None);
        for &place in &self.places {
            renamed[place] = Some(builder.place(self.net.initial()[place]));
        }
        let rename = |arcs: &[Arc]| {
            arcs.iter().filter_map(|arc| Some(Arc { place: renamed[arc.place]?, ..*arc })).collect()
        };
        for &t in &self.transitions {
            let Step { arcs, recipe, .. } = &self.steps[t];
            builder.transition(Arcs {
                inputs: rename(&arcs.inputs),
                outputs: rename(&arcs.outputs),
                inhibitors: rename(&arcs.inhibitors),
                resets: arcs.resets.iter().filter_map(|&place| renamed[place]).collect(),
            });
            self.recipes.transitions.push(*recipe);
        }
        let Requirements { limits, finals } = self.requirements;
        let requirements = Requirements {
            limits: self.places.iter().map(|&place| limits[place]).collect(),
            finals: finals
                .iter()
                .map(|pattern| self.places.iter().map(|&place| pattern[place]).collect())
                .collect(),
        };
        self.recipes.places = self.places.into();
        Reduced { net: builder.build(), requirements, recipes: self.recipes }
    }
}
