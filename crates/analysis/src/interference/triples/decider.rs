//! The order in which the arguments are tried.

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::IdVec;
use flowproof_model::{Role, Triple, Workflow};
use flowproof_net::termination::find_pump;
use flowproof_net::{
    Allowance, Concurrency, GaveUp, Net, PlaceId, Run, TransitionId, bounded_places, reach, refute,
};

use super::diagram::Survey;
use super::query::{Queries, Query};
use super::structure::{Refuter, follows_from_soundness, is_free_choice, is_void_if_safe};
use super::walks::{Sighting, Walker};
use super::{Activity, Capacity, Demonstration, potential};
use crate::behaviour::buffers;
use crate::behaviour::proof::Proof;

/// The markings that a query may visit in the first round, besides a few per transition. Later rounds allow more,
/// so that one hard triple does not starve the others.
const FIRST_EFFORT: usize = 256;
const EFFORT_GROWTH: usize = 16;
/// In an unbounded net a search for an inactive triple never ends, so there is a last round.
const ROUNDS_IF_UNBOUNDED: u32 = 2;

enum Basis {
    Walk(Sighting),
    Query(Demonstration),
}

/// The potential triples of a workflow, and what is known of each.
pub(crate) struct Decider<'a> {
    workflow: &'a Workflow,
    net: &'a Net,
    proof: Option<&'a Proof>,
    budget: &'a Budget,
    queries: Queries<'a>,
    capacities: IdVec<PlaceId, Capacity>,
    bases: hashbrown::HashMap<usize, Basis>,
    pub triples: Vec<Triple>,
    pub activities: Vec<Activity>,
}

impl<'a> Decider<'a> {
    /// Lists the potential triples, and settles those that `proof` settles.
    pub fn new(
        workflow: &'a Workflow,
        declassifiers: &'a IdVec<TransitionId, bool>,
        proof: Option<&'a Proof>,
        budget: &'a Budget,
    ) -> Result<Self, String> {
        let net = &workflow.net;
        let triples = potential(workflow, declassifiers, budget).map_err(|limit| limit.to_string())?;
        let declassifying = declassifiers.contains(&true);
        let mut activities = Vec::with_capacity(triples.len());
        for on_place in triples.chunk_by(|a, b| a.place == b.place) {
            let proof = proof.filter(|proof| is_free_choice(net, proof, on_place[0].place));
            activities.extend(on_place.iter().map(|triple| match proof {
                Some(proof) if follows_from_soundness(net, proof, declassifying, triple) => Activity::Active,
                _ => Activity::Open,
            }));
        }
        let capacity = |place| match proof {
            Some(proof) if proof.is_safe(place) => Capacity::One,
            _ if net.initial()[place] > 1 => Capacity::More,
            _ => Capacity::Unknown,
        };
        let (queries, capacities) =
            (Queries { net, declassifiers, capped: Vec::new() }, net.places().map(capacity).collect());
        Ok(Self {
            workflow,
            net,
            proof,
            budget,
            queries,
            capacities,
            bases: Default::default(),
            triples,
            activities,
        })
    }

    /// Decides the open triples that matter. `matter` narrows their indices, and is asked again as more is known.
    /// The error is the reason why some stay open.
    pub fn decide(&mut self, matter: impl Fn(&Self, &mut Vec<usize>)) -> Result<(), String> {
        let open = |this: &Self| {
            let mut open = this.indices(Activity::Open).collect::<Vec<_>>();
            if !open.is_empty() {
                matter(this, &mut open);
            }
            open
        };
        match self.escalate(&open) {
            Err(_) if open(self).is_empty() => Ok(()),
            Err(GaveUp::Markings(_)) => Err("the net is unbounded, and the search was stopped".into()),
            result => result.map_err(|reason| reason.to_string()),
        }
    }

    /// The indices of the triples with this activity.
    pub fn indices(&self, activity: Activity) -> impl Iterator<Item = usize> + Clone {
        (0..self.triples.len()).filter(move |&index| self.activities[index] == activity)
    }

    /// What the verdicts on inactive triples rest on.
    pub fn assumption(&self) -> Option<String> {
        (!self.queries.capped.is_empty()).then(|| buffers::assumption(self.workflow, &self.queries.capped))
    }

    /// Short runs that show the active triple at `index`, unless the budget ends first.
    pub fn demonstrate(&self, index: usize) -> Option<Demonstration> {
        let allowance = match self.bases.get(&index) {
            Some(Basis::Query(known)) => return Some(known.clone()),
            Some(Basis::Walk(_)) => self.allowance(1),
            None => Allowance::all(self.budget),
        };
        let query = self.query(&self.triples[index]);
        match (reach(&query.net, query.net.initial(), query.goal, allowance), self.bases.get(&index)) {
            (Ok(Some(run)), _) => Some(query.demonstration(run)),
            (_, Some(Basis::Walk(sighting))) => Some(sighting.demonstration()),
            _ => None,
        }
    }

    fn escalate(&mut self, open: &impl Fn(&Self) -> Vec<usize>) -> Result<(), GaveUp> {
        let mut pending = open(self);
        if pending.is_empty() {
            return Ok(());
        }
        let (net, declassifiers) = (self.net, self.queries.declassifiers);
        let concurrency = Concurrency::of(net, self.budget)?;
        net.places()
            .filter(|&place| concurrency.is_safe(place))
            .for_each(|place| self.capacities[place] = Capacity::One);
        let mut refuter = Refuter::new(net, &concurrency, declassifiers);
        let mut walker = Walker::new(net, declassifiers);
        let mut last_round = u32::MAX;
        for round in 0.. {
            self.drop_impossible(&concurrency, &mut pending);
            if round == 0 {
                self.walk(&mut walker, &mut pending, 1)?;
            }
            self.settle_capacities(&pending, round)?;
            self.drop_impossible(&concurrency, &mut pending);
            self.refute_relaxed(&mut refuter, &mut pending)?;
            // A walk costs far less than the query that one sighting spares.
            let patience = (4 + pending.len() / 4) << (2 * round.min(3));
            self.walk(&mut walker, &mut pending, patience)?;
            self.survey(&open(self), round)?;
            for index in open(self) {
                self.ask(index, round)?;
            }
            pending = open(self);
            if pending.is_empty() {
                break;
            }
            if round == 0 && self.is_unbounded() {
                last_round = ROUNDS_IF_UNBOUNDED;
            }
            let allowance = self.allowance(round);
            if round == last_round || allowance.markings == Allowance::all(self.budget).markings {
                return Err(GaveUp::Markings(allowance.markings));
            }
        }
        Ok(())
    }

    fn allowance(&self, round: u32) -> Allowance<'a> {
        let effort = FIRST_EFFORT.saturating_mul(EFFORT_GROWTH.saturating_pow(round));
        Allowance::all(self.budget).at_most(effort.saturating_add(4 * self.net.transitions().len()))
    }

    /// Caps the buffers that may grow for ever, and says whether some other place is known to.
    fn is_unbounded(&mut self) -> bool {
        let mut buffers: Vec<PlaceId> =
            self.net.places().filter(|&p| self.workflow.places[p].role == Role::Buffer).collect();
        let pump = || find_pump(self.net, self.allowance(1));
        if buffers.is_empty() {
            return self.proof.is_none() && pump().is_some();
        }
        if pump().is_some() {
            let bounded = bounded_places(self.net, self.budget.time_left());
            buffers.retain(|&place| !bounded[place]);
            self.queries.capped = buffers;
        }
        false
    }

    fn settle(&mut self, pending: &mut Vec<usize>, inactive: impl IntoIterator<Item = usize>) {
        inactive.into_iter().for_each(|index| self.activities[index] = Activity::Inactive);
        pending.retain(|&index| self.activities[index] == Activity::Open);
    }

    fn drop_impossible(&mut self, concurrency: &Concurrency<'_>, pending: &mut Vec<usize>) {
        let is_impossible = |&index: &usize| {
            let triple = &self.triples[index];
            !concurrency.may_fire(triple.high)
                || !concurrency.may_fire(triple.low)
                || self.capacities[triple.place] == Capacity::One && is_void_if_safe(self.net, triple)
        };
        let impossible: Vec<usize> = pending.iter().copied().filter(is_impossible).collect();
        self.settle(pending, impossible);
    }

    fn refute_relaxed(&mut self, refuter: &mut Refuter<'_>, pending: &mut Vec<usize>) -> Result<(), GaveUp> {
        let key =
            |index: usize| (self.triples[index].place, self.triples[index].kind, self.triples[index].high);
        let mut refuted = Vec::new();
        for alike in pending.chunk_by(|&a, &b| key(a) == key(b)) {
            self.budget.poll(0, 0)?;
            let model = &self.triples[alike[0]];
            let refutes = refuter.for_all_like(model, self.capacities[model.place]);
            refuted.extend(alike.iter().filter(|&&index| refutes(self.triples[index].low)));
        }
        self.settle(pending, refuted);
        Ok(())
    }

    fn walk(
        &mut self,
        walker: &mut Walker<'_>,
        pending: &mut Vec<usize>,
        patience: usize,
    ) -> Result<(), GaveUp> {
        walker.search(
            (&self.triples, pending),
            &mut self.capacities,
            patience,
            self.budget,
            |index, sighting| {
                self.activities[index] = Activity::Active;
                self.bases.insert(index, Basis::Walk(sighting));
            },
        )?;
        self.settle(pending, []);
        Ok(())
    }

    /// Gives a diagram about as much time as the queries for `pending` would get.
    fn survey(&mut self, pending: &[usize], round: u32) -> Result<(), GaveUp> {
        const FEW: usize = 32;
        if pending.len() < if round == 0 { FEW } else { 1 } {
            return Ok(());
        }
        let effort = self.allowance(round).markings.saturating_mul(pending.len().max(4));
        let settled =
            Survey::new(&self.queries, Allowance::all(self.budget).at_most(effort)).and_then(|mut survey| {
                self.capacities = survey.capacities.clone();
                survey.decide(&self.triples, pending, &mut self.activities)
            });
        match settled {
            Err(limit @ GaveUp::Budget(Exhausted::Time(_) | Exhausted::States(_))) => Err(limit),
            _ => Ok(()),
        }
    }

    fn settle_capacities(&mut self, pending: &[usize], round: u32) -> Result<(), GaveUp> {
        let mut places: Vec<PlaceId> = pending.iter().map(|&index| self.triples[index].place).collect();
        places.dedup();
        for place in places {
            if self.capacities[place] == Capacity::Unknown {
                self.capacities[place] = match self.answer(&self.queries.two_tokens(place), round)? {
                    Answer::Yes(_) => Capacity::More,
                    Answer::No => Capacity::One,
                    Answer::NotYet => Capacity::Unknown,
                };
            }
        }
        Ok(())
    }

    fn query(&self, triple: &Triple) -> Query {
        match self.capacities[triple.place] {
            Capacity::One => self.queries.on_safe_place(triple),
            Capacity::More | Capacity::Unknown => self.queries.on_any_place(triple),
        }
    }

    fn ask(&mut self, index: usize, round: u32) -> Result<(), GaveUp> {
        let triple = self.triples[index];
        let capacity = self.capacities[triple.place];
        if capacity == Capacity::One && is_void_if_safe(self.net, &triple) {
            self.activities[index] = Activity::Inactive;
            return Ok(());
        }
        let query = self.query(&triple);
        // The definition for any place is the narrower one, so only its "yes" holds whatever the capacity.
        match self.answer(&query, round)? {
            Answer::Yes(run) => {
                self.activities[index] = Activity::Active;
                self.bases.insert(index, Basis::Query(query.demonstration(run)));
            }
            Answer::No if capacity != Capacity::Unknown => self.activities[index] = Activity::Inactive,
            Answer::No | Answer::NotYet => {}
        }
        Ok(())
    }

    fn answer(&self, query: &Query, round: u32) -> Result<Answer, GaveUp> {
        match reach(&query.net, query.net.initial(), query.goal, self.allowance(round)) {
            Ok(Some(run)) => Ok(Answer::Yes(run)),
            Ok(None) => Ok(Answer::No),
            Err(GaveUp::Markings(_)) if round == 0 && refute(&query.net, query.goal, self.budget)? => {
                Ok(Answer::No)
            }
            Err(GaveUp::Markings(_)) => Ok(Answer::NotYet),
            Err(reason) => Err(reason),
        }
    }
}

enum Answer {
    Yes(Run),
    No,
    NotYet,
}
