//! Seeded random runs. Remembering who last changed each place lets one run witness many triples.

use std::rc::Rc;

use flowproof_budget::{Budget, Exhausted};
use flowproof_model::{Influence, Triple};
use flowproof_net::{IdVec, Net, PlaceId, Run, TransitionId, Walk};

use super::{Capacity, Demonstration, threshold};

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
    declassified_at: usize,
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
            declassified_at: 0,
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
            let seen = self.one_walk(triples, capacities, budget)?;
            fruitless = if seen.is_empty() { fruitless + 1 } else { 0 };
            left -= seen.len();
            let run = Rc::new(if seen.is_empty() { Run::new() } else { self.walk.run().to_vec() });
            for (index, (high_at, low_at, fired)) in seen {
                report(index, Sighting { run: run.clone(), high_at, low_at, fired });
            }
        }
        Ok(())
    }

    fn one_walk(
        &mut self,
        triples: &[Triple],
        capacities: &mut IdVec<PlaceId, Capacity>,
        budget: &Budget,
    ) -> Result<Vec<(usize, Moments)>, Exhausted> {
        let net = self.net;
        self.walk.restart();
        self.changed_at.as_mut_slice().fill(0);
        self.enabled_at.as_mut_slice().fill(None);
        self.declassified_at = 0;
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
            let Some(&t) = self.random.choice(self.walk.enabled()) else { break };
            self.fire(t);
            for arc in net.outputs(t).iter().filter(|arc| self.walk.marking()[arc.place] > 1) {
                capacities[arc.place] = Capacity::More;
            }
        }
        Ok(seen)
    }

    fn fire(&mut self, t: TransitionId) {
        let net = self.net;
        self.walk.fire(t);
        let now = self.walk.run().len();
        let touched = net.inputs(t).iter().chain(net.outputs(t)).map(|arc| arc.place);
        let changed = touched.filter(|&place| net.gives(t, place) != net.takes(t, place));
        changed.chain(net.resets(t).iter().copied()).for_each(|place| self.changed_at[place] = now);
        if self.declassifiers[t] {
            self.declassified_at = now;
        }
    }

    /// On a safe place, with `low` enabled: `high` was the last to change it, or could have done so since.
    fn since_last_change(&self, triple: &Triple) -> Option<Moments> {
        let (run, changed_at) = (self.walk.run(), self.changed_at[triple.place]);
        match triple.kind {
            // A reset may have changed nothing, which only a query can tell.
            Influence::Causal => (changed_at > self.declassified_at
                && run[changed_at - 1] == triple.high
                && !self.net.resets(triple.high).contains(&triple.place))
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
