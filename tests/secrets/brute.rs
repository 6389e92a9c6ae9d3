//! The definitions of the channels `choice` and `contention`, on explicit state spaces.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use flowproof::model::{
    Channel, Conclusion, ElementId, ElementKind, Instance, Policy, Role, Secret, Workflow,
};
use flowproof::net::{Marking, PlaceId, TransitionId};
use flowproof_analysis::behaviour::IfNet;
use flowproof_testing::nets::StateSpace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seen {
    Step(ElementId),
    Wait(ElementId, PlaceId),
    End,
}

/// States, each with whether the secret has taken place.
pub type Belief = BTreeSet<(usize, bool)>;

pub struct World {
    workflow: Workflow,
    space: StateSpace,
    signs: Vec<Option<ElementId>>,
    secret: Vec<bool>,
    resources: Vec<PlaceId>,
    finished: Vec<bool>,
    /// For each state: can a run finish from there, with no secret on the way, and with one?
    futures: Vec<[bool; 2]>,
}

fn index(t: TransitionId) -> usize {
    flowproof::net::Id::index(t)
}

/// Whether `t` completes the secret task or, if `started`, hands it a token.
pub fn occurs(workflow: &Workflow, secret: &Secret, started: bool, t: TransitionId) -> bool {
    let given = workflow.net.outputs(t).iter().map(|arc| workflow.places[arc.place].element);
    given.filter(|_| started).chain(workflow.transitions[t].element).any(|it| secret.elements.contains(&it))
}

impl World {
    pub fn plain(workflow: &Workflow, secret: &Secret, started: bool) -> Option<Self> {
        let origins = workflow.transitions.ids().map(|t| (Some(t), Some(t))).collect();
        Self::new(workflow, workflow, (secret, started), origins, Vec::new())
    }

    fn contended(workflow: &Workflow, secret: &Secret, ifnet: &IfNet, observed: Instance) -> Option<Self> {
        let in_case = |case| {
            ifnet.origins.iter().map(move |it| (it.case == case && !it.only_returns).then_some(it.transition))
        };
        let origins = in_case(observed).zip(in_case(Instance::High)).collect();
        Self::new(workflow, &ifnet.workflow, (secret, false), origins, ifnet.resources.clone())
    }

    /// `origins` has for each transition its original if the observer's case has it, and if the secret's has.
    fn new(
        source: &Workflow,
        workflow: &Workflow,
        (secret, started): (&Secret, bool),
        origins: Vec<(Option<TransitionId>, Option<TransitionId>)>,
        resources: Vec<PlaceId>,
    ) -> Option<Self> {
        let among = |t: Option<TransitionId>, all: &[ElementId]| {
            source.transitions[t?].element.filter(|it| all.contains(it))
        };
        let space = StateSpace::of(&workflow.net, 1500)?;
        let is_final = |marking: &Marking| {
            marking.entries().all(|(place, &tokens)| match workflow.places[place].role {
                Role::Control | Role::Counter => tokens == 0,
                Role::Resource => tokens == workflow.net.initial()[place],
                _ => true,
            })
        };
        let stops = space.can_reach(|marking| workflow.net.enabled(marking).next().is_none());
        let finished: Vec<_> = (0..stops.len())
            .map(|at| space.edges[at].is_empty() || !stops[at] && is_final(&space.markings[at]))
            .collect();
        let is_secret: Vec<_> =
            origins.iter().map(|it| it.1.is_some_and(|t| occurs(source, secret, started, t))).collect();
        let mut futures: Vec<_> = finished.iter().map(|&it| [it, false]).collect();
        loop {
            let before = futures.clone();
            for (at, edges) in space.edges.iter().enumerate().rev() {
                for &(t, next) in edges {
                    let [without, with] = futures[next];
                    futures[at][0] |= without && !is_secret[index(t)];
                    futures[at][1] |= with || without && is_secret[index(t)];
                }
            }
            if futures == before {
                break;
            }
        }
        let signs = origins.iter().map(|it| among(it.0, &secret.observer.steps)).collect();
        Some(Self {
            workflow: workflow.clone(),
            space,
            signs,
            secret: is_secret,
            resources,
            finished,
            futures,
        })
    }

    fn close(&self, mut belief: Belief) -> Belief {
        let mut pending = Vec::from_iter(belief.clone());
        while let Some((at, flag)) = pending.pop() {
            let silent = self.space.edges[at].iter().filter(|it| self.signs[index(it.0)].is_none());
            pending.extend(
                silent
                    .map(|&(t, next)| (next, flag || self.secret[index(t)]))
                    .filter(|&it| belief.insert(it)),
            );
        }
        belief
    }

    pub fn start(&self) -> Belief {
        self.close([(0, false)].into())
    }

    pub fn next(&self, belief: &Belief) -> BTreeMap<Seen, Belief> {
        let (net, mut next) = (&self.workflow.net, BTreeMap::<Seen, Belief>::new());
        for &(at, flag) in belief {
            let mut add = |seen, state| _ = next.entry(seen).or_default().insert(state);
            if self.finished[at] {
                add(Seen::End, (at, flag));
            }
            for &(t, to) in &self.space.edges[at] {
                self.signs[index(t)]
                    .into_iter()
                    .for_each(|step| add(Seen::Step(step), (to, flag || self.secret[index(t)])));
            }
            let mut plenty = self.space.markings[at].clone();
            self.resources.iter().for_each(|&place| plenty[place] += 1);
            for &place in self.resources.iter().filter(|&&place| plenty[place] == 1) {
                let waiting = net.consumers(place).iter().filter(|&&t| net.is_enabled(&plenty, t));
                waiting
                    .filter_map(|&t| self.signs[index(t)])
                    .for_each(|step| add(Seen::Wait(step, place), (at, flag)));
            }
        }
        next.into_iter()
            .map(|(seen, it)| (seen, if seen == Seen::End { it } else { self.close(it) }))
            .collect()
    }

    /// The conclusions that are true of some finished run. `Seen::End` says that the run is over.
    pub fn possible(&self, belief: &Belief, last: Option<Seen>) -> BTreeSet<Conclusion> {
        let outcomes = belief.iter().flat_map(|&(at, flag)| {
            let [without, with] = if last == Some(Seen::End) { [true, false] } else { self.futures[at] };
            [without.then_some(flag), with.then_some(true)]
        });
        outcomes.flatten().map(|it| if it { Conclusion::Proves } else { Conclusion::RulesOut }).collect()
    }

    /// The observer's other tasks that are possible just when `step` is.
    fn alternatives(&self, step: ElementId) -> Vec<ElementId> {
        let net = &self.workflow.net;
        let own = || net.transitions().filter_map(|t| Some((t, self.signs[index(t)]?)));
        let own = || own().filter(|it| self.workflow.elements[it.1].kind == ElementKind::Task);
        // Resources aside, since a decision is the model's and the resources are the policy's.
        let needs =
            |t| Vec::from_iter(net.inputs(t).iter().filter(|arc| !self.resources.contains(&arc.place)));
        let is_alike =
            |t, u| !needs(t).is_empty() && needs(t) == needs(u) && net.inhibitors(t) == net.inhibitors(u);
        own().filter(|&(u, _)| own().any(|(t, sign)| sign == step && is_alike(t, u))).map(|it| it.1).collect()
    }

    /// Each last sighting that settles the secret and that `baseline` cannot, with its conclusion.
    pub fn reveals(&self, baseline: Option<&Self>) -> BTreeSet<(Seen, Conclusion)> {
        let start = (self.start(), baseline.map(Self::start).unwrap_or_default());
        let (mut reveals, mut known) = (BTreeSet::new(), HashSet::new());
        let mut pending = Vec::from_iter((self.possible(&start.0, None).len() == 2).then_some(start));
        while let Some((belief, base)) = pending.pop() {
            let (all, of_base) = (self.next(&belief), baseline.map(|it| it.next(&base)).unwrap_or_default());
            for (&seen, next) in &all {
                let base = if matches!(seen, Seen::Wait(..)) {
                    base.clone()
                } else {
                    of_base.get(&seen).cloned().unwrap_or_default()
                };
                if baseline.is_some_and(|it| it.possible(&base, Some(seen)).len() == 1) {
                    continue;
                }
                let keeps = |step| {
                    all.get(&Seen::Step(step))
                        .is_some_and(|it| self.possible(it, None).contains(&Conclusion::Proves))
                };
                let is_own_doing =
                    matches!(seen, Seen::Step(step) if self.alternatives(step).into_iter().any(keeps));
                match Vec::from_iter(self.possible(next, Some(seen)))[..] {
                    [Conclusion::RulesOut] if is_own_doing => {}
                    [conclusion] => _ = reveals.insert((seen, conclusion)),
                    [_, _] if seen != Seen::End && known.insert((next.clone(), base.clone())) => {
                        pending.push((next.clone(), base))
                    }
                    _ => {}
                }
            }
        }
        reveals
    }
}

/// The conclusions that `channel` allows and the policy does not accept; `None` if the state space is too large.
pub fn conclusions(
    workflow: &Workflow,
    policy: &Policy,
    secret: &Secret,
    channel: Channel,
) -> Option<BTreeSet<Conclusion>> {
    let plain = World::plain(workflow, secret, false)?;
    let reveals = match channel {
        Channel::Choice => &plain.reveals(None) | &World::plain(workflow, secret, true)?.reveals(None),
        _ if plain.possible(&plain.start(), None).len() == 1 => BTreeSet::new(),
        _ => {
            let one = World::contended(
                workflow,
                secret,
                &IfNet::one_case(workflow, &policy.resources),
                Instance::High,
            )?;
            let two = World::contended(
                workflow,
                secret,
                &IfNet::two_cases(workflow, &policy.resources),
                Instance::Low,
            )?;
            &one.reveals(Some(&plain)) | &two.reveals(None)
        }
    };
    let step = |seen| if let Seen::Step(step) | Seen::Wait(step, _) = seen { Some(step) } else { None };
    let open = reveals
        .into_iter()
        .filter(|it| !secret.accepted.iter().any(|acceptance| acceptance.covers(channel, step(it.0))));
    Some(open.map(|it| it.1).collect())
}
