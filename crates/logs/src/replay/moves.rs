//! The moves of a workflow towards one activity or towards its end.
//!
//! Only the silent transitions of a stubborn set are tried, so concurrent branches that the next step does not need
//! stay where they are. Answers are remembered, since cases share most of their states.

use std::ops::Range;

use flowproof_index::{Id, IdVec, Interner, id_type};
use flowproof_model::log::ActivityId;
use flowproof_model::{ElementId, ElementKind, Ending, Role, Tempo, Workflow};
use flowproof_net::{Marking, Net, PlaceId, Tokens, TransitionId};
use hashbrown::{HashMap, HashSet};

use crate::Binding;

/// The steps that could have come next are collected from this many states.
const MAX_STATES_AHEAD: usize = 200;

id_type!(
    /// A marking that has been met.
    pub(super) StateId
);

pub(super) struct Moves<'m> {
    workflow: &'m Workflow,
    /// The step that each transition shows, unless it is silent.
    shows: IdVec<TransitionId, Option<ElementId>>,
    of_activity: IdVec<ActivityId, Vec<TransitionId>>,
    cache: Cache,
}

#[derive(Default)]
struct Cache {
    /// The marked places of each state.
    states: Interner<StateId, (PlaceId, Tokens)>,
    answers: HashMap<(StateId, Option<ActivityId>), Range<usize>>,
    successors: Vec<(StateId, bool)>,
    is_final: HashMap<StateId, bool>,
}

impl<'m> Moves<'m> {
    pub fn new(workflow: &'m Workflow, binding: &Binding) -> Self {
        let mut activities: HashMap<ElementId, Vec<ActivityId>> = HashMap::new();
        for (activity, elements) in binding.elements.entries() {
            elements.iter().for_each(|&element| activities.entry(element).or_default().push(activity));
        }
        let mut of_activity = IdVec::filled(binding.elements.len(), Vec::new());
        let mut shows = IdVec::filled(workflow.transitions.len(), None);
        for (t, transition) in workflow.transitions.entries().filter(|(_, it)| it.tempo != Tempo::Prelude) {
            let task = transition.task.map(|task| workflow.tasks[task].element);
            let logged =
                [transition.element, task].into_iter().flatten().filter_map(|it| activities.get(&it));
            let mut is_logged = false;
            for &activity in logged.flatten() {
                of_activity[activity].push(t);
                is_logged = true;
            }
            let is_work = task.is_some_and(|task| workflow.elements[task].kind == ElementKind::Task);
            shows[t] = task.or(transition.element).filter(|_| is_logged || is_work);
        }
        Self { workflow, shows, of_activity, cache: Cache::default() }
    }

    pub fn bytes(&self) -> usize {
        let Cache { states, answers, successors, .. } = &self.cache;
        size_of_val(states.items())
            + 32 * states.ids().len()
            + 40 * answers.len()
            + size_of_val(&successors[..])
    }

    pub fn forget(&mut self) {
        self.cache = Cache::default();
    }

    pub fn initial(&mut self) -> StateId {
        match self.cache.states.ids().next() {
            Some(first) => first,
            None => self.state(self.workflow.net.initial()),
        }
    }

    fn state(&mut self, marking: &Marking) -> StateId {
        let marked: Vec<_> =
            marking.entries().filter(|(_, n)| **n > 0).map(|(place, &n)| (place, n)).collect();
        self.cache.states.intern(&marked)
    }

    fn marking(&self, state: StateId) -> Marking {
        let mut marking = Marking::filled(self.workflow.places.len(), 0);
        self.cache.states[state].iter().for_each(|&(place, tokens)| marking[place] = tokens);
        marking
    }

    fn after(&mut self, marking: &Marking, t: TransitionId) -> StateId {
        let mut next = marking.clone();
        self.workflow.net.fire(&mut next, t);
        self.state(&next)
    }

    pub fn is_final(&mut self, state: StateId) -> bool {
        if let Some(&known) = self.cache.is_final.get(&state) {
            return known;
        }
        let is_final = self.towards_end(&self.marking(state)).is_none();
        self.cache.is_final.insert(state, is_final);
        is_final
    }

    /// Transitions of which one must fire before `marking` becomes final. `None` if it is final.
    fn towards_end(&self, marking: &Marking) -> Option<Vec<TransitionId>> {
        let net = &self.workflow.net;
        let mend = |place: PlaceId, wanted: Tokens| match marking[place].cmp(&wanted) {
            std::cmp::Ordering::Less => Some(net.producers(place).to_vec()),
            std::cmp::Ordering::Equal => None,
            std::cmp::Ordering::Greater => Some([net.consumers(place), net.resetters(place)].concat()),
        };
        match &self.workflow.ending {
            Ending::Never => None,
            Ending::Declared(finals) => {
                let each = finals.iter().map(|end| net.places().find_map(|place| mend(place, end[place])));
                each.collect::<Option<Vec<_>>>().map(|each| each.concat())
            }
            Ending::ByRoles => net.places().find_map(|place| match self.workflow.places[place].role {
                Role::Control | Role::Counter => mend(place, 0),
                Role::Resource => mend(place, net.initial()[place]),
                Role::End | Role::Memory | Role::Buffer => None,
            }),
        }
    }

    /// The states after `state` on the way to the step `next`, or to the end, and whether each has taken that step.
    /// Those that have come last.
    pub fn successors(&mut self, state: StateId, next: Option<ActivityId>) -> &[(StateId, bool)] {
        let range = self.cache.answers.get(&(state, next)).cloned().unwrap_or_else(|| {
            let marking = self.marking(state);
            let steps = next.map_or(Vec::new(), |activity| self.of_activity[activity].clone());
            let mut goals =
                if next.is_some() { steps.clone() } else { self.towards_end(&marking).unwrap_or_default() };
            let is_allowed = |t: TransitionId| self.shows[t].is_none() || steps.contains(&t);
            goals.retain(|&t| is_allowed(t));
            let start = self.cache.successors.len();
            for t in stubborn(&self.workflow.net, &marking, goals, is_allowed).into_iter().rev() {
                let after = self.after(&marking, t);
                self.cache.successors.push((after, self.shows[t].is_some()));
            }
            self.cache.answers.insert((state, next), start..self.cache.successors.len());
            start..self.cache.successors.len()
        });
        &self.cache.successors[range]
    }

    /// Steps that can follow `state`.
    pub fn possible_steps(&mut self, state: StateId) -> Vec<ElementId> {
        let (mut states, mut steps, mut at) = (vec![state], Vec::new(), 0);
        while let Some(marking) = states.get(at).filter(|_| at < MAX_STATES_AHEAD).map(|&it| self.marking(it))
        {
            for t in self.workflow.net.enabled(&marking) {
                match self.shows[t] {
                    Some(step) => steps.push(step),
                    None => {
                        let next = self.after(&marking, t);
                        states.extend(Some(next).filter(|next| !states.contains(next)));
                    }
                }
            }
            at += 1;
        }
        steps.sort_unstable_by_key(|step| step.index());
        steps.dedup();
        steps
    }
}

/// The enabled members of a stubborn set around `goals`, the nearest to them first.
///
/// A transition that is not allowed waits for a goal, so it needs no place in the set.
fn stubborn(
    net: &Net,
    marking: &Marking,
    goals: Vec<TransitionId>,
    is_allowed: impl Fn(TransitionId) -> bool,
) -> Vec<TransitionId> {
    let mut seen = HashSet::new();
    let mut members: Vec<_> = goals.into_iter().filter(|&t| seen.insert(t)).collect();
    let (mut enabled, mut at) = (Vec::new(), 0);
    while let Some(&t) = members.get(at) {
        let mut add = |lists: &[&[TransitionId]]| {
            members.extend(
                lists.iter().copied().flatten().filter(|&&other| is_allowed(other) && seen.insert(other)),
            );
        };
        if let Some(lacking) = net.inputs(t).iter().find(|arc| marking[arc.place] < arc.weight) {
            add(&[net.producers(lacking.place)]);
        } else if let Some(full) = net.inhibitors(t).iter().find(|arc| marking[arc.place] >= arc.weight) {
            add(&[net.consumers(full.place), net.resetters(full.place)]);
        } else {
            enabled.push(t);
            net.inputs(t).iter().for_each(|arc| add(&[net.consumers(arc.place), net.resetters(arc.place)]));
            net.inhibitors(t).iter().for_each(|arc| add(&[net.producers(arc.place)]));
            net.outputs(t)
                .iter()
                .for_each(|arc| add(&[net.inhibited_by(arc.place), net.resetters(arc.place)]));
            net.resets(t)
                .iter()
                .for_each(|&it| add(&[net.consumers(it), net.producers(it), net.resetters(it)]));
        }
        at += 1;
    }
    enabled
}
