//! Seeded random runs. Remembering who last changed each place lets one run witness many triples.
//!
//! A run that picks each step uniformly keeps its branches abreast and takes the first way out. So most runs follow
//! random priorities instead, as in probabilistic concurrency testing, and many begin as an earlier one did up to a
//! point where that saw something new.

use std::rc::Rc;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::IdVec;
use flowproof_model::{Influence, Triple};
use flowproof_net::{Net, PlaceId, Run, TransitionId, Walk};

use super::{Capacity, Demonstration, threshold};

/// How many steps before an earlier sighting a walk may leave that one's run.
const NEAR: usize = 4;

/// Where on a walk a triple showed.
#[derive(Clone)]
pub(super) struct Sighting {
    run: Rc<Run>,
    /// The number of steps before `high`, and before `low`.
    high_at: usize,
    low_at: usize,
    /// Whether `high` is among the steps.
    fired: bool,
}

impl Sighting {
    pub fn demonstration(&self) -> Demonstration {
        let from = self.high_at + usize::from(self.fired);
        Demonstration {
            before: self.run[..self.high_at].to_vec(),
            between: self.run[from..self.low_at].to_vec(),
        }
    }
}

/// Walks that look for a shrinking set of triples.
pub(super) struct Walker<'a> {
    net: &'a Net,
    declassifiers: &'a IdVec<TransitionId, bool>,
    walk: Walk<'a>,
    random: fastrand::Rng,
    /// The triples to look for while a transition is enabled: it is their `low` on a safe place, else their `high`.
    wanted: IdVec<TransitionId, Vec<usize>>,
    /// After how many steps each place last changed, and each transition was last enabled.
    changed_at: IdVec<PlaceId, usize>,
    enabled_at: IdVec<TransitionId, Option<usize>>,
    /// Whether the step at `changed_at` really changed the place, which a reset need not.
    has_moved: IdVec<PlaceId, bool>,
    declassified_at: usize,
    priorities: IdVec<TransitionId, u32>,
    /// Everything seen so far.
    sightings: Vec<Sighting>,
}

impl<'a> Walker<'a> {
    pub fn new(net: &'a Net, declassifiers: &'a IdVec<TransitionId, bool>) -> Self {
        Self {
            net,
            declassifiers,
            walk: Walk::new(net),
            random: fastrand::Rng::with_seed(0),
            wanted: IdVec::filled(net.transitions().len(), Vec::new()),
            changed_at: IdVec::filled(net.places().len(), 0),
            enabled_at: IdVec::filled(net.transitions().len(), None),
            has_moved: IdVec::filled(net.places().len(), false),
            declassified_at: 0,
            priorities: IdVec::filled(net.transitions().len(), 0),
            sightings: Vec::new(),
        }
    }

    /// Walks until `patience` walks in a row bring nothing new. Reports each of the `open` triples that it sees,
    /// and notes in `capacities` the places on which it sees two tokens.
    pub fn search(
        &mut self,
        (triples, open): (&[Triple], &[usize]),
        capacities: &mut IdVec<PlaceId, Capacity>,
        patience: usize,
        budget: &Budget,
        mut report: impl FnMut(usize, Sighting),
    ) -> Result<(), Exhausted> {
        self.wanted.as_mut_slice().iter_mut().for_each(Vec::clear);
        for &index in open {
            let Triple { place, high, low, .. } = triples[index];
            self.wanted[if capacities[place] == Capacity::One { low } else { high }].push(index);
        }
        let (mut left, mut fruitless) = (open.len(), 0);
        while left > 0 && fruitless < patience {
            let lead = (fruitless % 2 == 1 && !self.sightings.is_empty()).then(|| {
                // The latest sightings are the rarest, and the nearest to what is still unseen.
                let count = self.sightings.len();
                let recent = (count >> self.random.u32(..=count.ilog2())).max(1);
                let Sighting { run, low_at, .. } = &self.sightings[self.random.usize(count - recent..count)];
                run[..self.random.usize(low_at.saturating_sub(NEAR)..=*low_at)].to_vec()
            });
            let seen = self.one_walk(&lead.unwrap_or_default(), triples, capacities, budget)?;
            fruitless = if seen.is_empty() { fruitless + 1 } else { 0 };
            left -= seen.len();
            let run = Rc::new(if seen.is_empty() { Run::new() } else { self.walk.run().to_vec() });
            for (index, (high_at, low_at, fired)) in seen {
                let sighting = Sighting { run: run.clone(), high_at, low_at, fired };
                self.sightings.push(sighting.clone());
                report(index, sighting);
            }
        }
        Ok(())
    }

    /// A walk that begins with `lead`.
    fn one_walk(
        &mut self,
        lead: &[TransitionId],
        triples: &[Triple],
        capacities: &mut IdVec<PlaceId, Capacity>,
        budget: &Budget,
    ) -> Result<Vec<(usize, Moments)>, Exhausted> {
        let net = self.net;
        self.walk.restart();
        self.changed_at.as_mut_slice().fill(0);
        self.enabled_at.as_mut_slice().fill(None);
        self.declassified_at = 0;
        self.priorities.as_mut_slice().fill_with(|| self.random.u32(..));
        // One step in so many is picked uniformly.
        let disorder = 1 << (2 * self.random.u32(..4));
        let mut seen = Vec::new();
        for now in 0..2 * net.transitions().len() + 16 {
            if now % 256 == 0 {
                budget.poll(0, 0)?;
            }
            self.walk.enabled().iter().for_each(|&t| self.enabled_at[t] = Some(now));
            for &t in self.walk.enabled() {
                if self.wanted[t].is_empty() {
                    continue;
                }
                let mut wanted = std::mem::take(&mut self.wanted[t]);
                wanted.retain(|&index| {
                    let triple = &triples[index];
                    let moments =
                        if t == triple.low { self.since_last_change(triple) } else { self.at_once(triple) };
                    seen.extend(moments.map(|moments| (index, moments)));
                    moments.is_none()
                });
                self.wanted[t] = wanted;
            }
            let Some(t) = lead.get(now).copied().or_else(|| self.pick(disorder)) else { break };
            self.fire(t);
            for arc in net.outputs(t).iter().filter(|arc| self.walk.marking()[arc.place] > 1) {
                capacities[arc.place] = Capacity::More;
            }
        }
        Ok(seen)
    }

    fn pick(&mut self, disorder: u32) -> Option<TransitionId> {
        let enabled = self.walk.enabled().iter().copied();
        let t = match self.random.u32(..disorder) {
            0 => self.random.choice(enabled)?,
            _ => enabled.max_by_key(|&t| self.priorities[t])?,
        };
        // Or a loop would keep the lead for ever.
        self.priorities[t] = self.random.u32(..);
        Some(t)
    }

    fn fire(&mut self, t: TransitionId) {
        let net = self.net;
        let now = self.walk.run().len() + 1;
        let touched = net.inputs(t).iter().chain(net.outputs(t)).map(|arc| arc.place);
        let changed = touched.filter(|&place| net.gives(t, place) != net.takes(t, place));
        for place in changed.chain(net.resets(t).iter().copied()) {
            let tokens = self.walk.marking()[place];
            (self.changed_at[place], self.has_moved[place]) =
                (now, net.tokens_after(t, place, tokens) != tokens);
        }
        self.walk.fire(t);
        if self.declassifiers[t] {
            self.declassified_at = now;
        }
    }

    /// On a safe place, with `low` enabled: `high` was the last to change it, or could have done so since.
    fn since_last_change(&self, triple: &Triple) -> Option<Moments> {
        let (run, changed_at) = (self.walk.run(), self.changed_at[triple.place]);
        match triple.kind {
            Influence::Causal => (changed_at > self.declassified_at
                && run[changed_at - 1] == triple.high
                && self.has_moved[triple.place]
                && triple.raises() == (self.walk.marking()[triple.place] > 0))
                .then(|| (changed_at - 1, run.len(), true)),
            Influence::Conflict => {
                let at =
                    self.enabled_at[triple.high].filter(|&at| at >= changed_at.max(self.declassified_at))?;
                Some((at, run.len(), false))
            }
        }
    }

    /// On any place, with `high` enabled: firing it switches `low` on or off, through this place.
    fn at_once(&self, triple: &Triple) -> Option<Moments> {
        let (net, marking) = (self.net, self.walk.marking());
        let after = |place| net.tokens_after(triple.high, place, marking[place]);
        let blocks = |tokens| (tokens >= threshold(net, triple)) == triple.inhibitor;
        let switches = match triple.kind {
            Influence::Conflict => self.walk.is_enabled(triple.low) && blocks(after(triple.place)),
            Influence::Causal => {
                blocks(marking[triple.place])
                    && net.inputs(triple.low).iter().all(|arc| after(arc.place) >= arc.weight)
                    && net.inhibitors(triple.low).iter().all(|arc| after(arc.place) < arc.weight)
            }
        };
        switches.then(|| (self.walk.run().len(), self.walk.run().len(), false))
    }
}

/// The fields of a [`Sighting`], before the run is complete.
type Moments = (usize, usize, bool);
