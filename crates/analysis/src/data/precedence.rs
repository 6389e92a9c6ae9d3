//! Which steps may come after which. It errs on one side: "never after" is a proof.

use std::cell::{OnceCell, RefCell};

use fixedbitset::FixedBitSet;
use flowproof_budget::{Budget, Exhausted};
use flowproof_index::IdVec;
use flowproof_net::{Concurrency, Net, Relaxation, TransitionId};

/// The order among some transitions of a net. A set of them has a bit for each.
pub(super) struct Order<'a> {
    net: &'a Net,
    concurrency: Concurrency<'a>,
    relaxation: RefCell<Relaxation<'a>>,
    steps: Vec<TransitionId>,
    bits: IdVec<TransitionId, usize>,
    after: Vec<OnceCell<FixedBitSet>>,
    /// Those that may fire at all.
    pub possible: FixedBitSet,
}

impl<'a> Order<'a> {
    pub fn new(net: &'a Net, steps: Vec<TransitionId>, budget: &Budget) -> Result<Self, Exhausted> {
        let concurrency = Concurrency::of(net, budget)?;
        let mut bits = IdVec::filled(net.transitions().len(), usize::MAX);
        let mut possible = FixedBitSet::with_capacity(steps.len());
        for (bit, &t) in steps.iter().enumerate() {
            bits[t] = bit;
            possible.set(bit, concurrency.may_fire(t));
        }
        let (relaxation, after) = (RefCell::new(Relaxation::new(net)), vec![OnceCell::new(); steps.len()]);
        Ok(Self { net, concurrency, relaxation, steps, bits, after, possible })
    }

    pub fn bit(&self, t: TransitionId) -> usize {
        self.bits[t]
    }

    /// Those that the tokens of `t`, and all that may lie beside them, could enable if none were ever used up.
    pub fn after(&self, t: TransitionId) -> &FixedBitSet {
        self.after[self.bit(t)].get_or_init(|| {
            let (net, mut relaxation) = (self.net, self.relaxation.borrow_mut());
            let mut marked = self.concurrency.beside(t);
            net.resets(t).iter().for_each(|&place| marked.remove(place));
            net.outputs(t).iter().for_each(|arc| marked.insert(arc.place));
            relaxation.spread(marked.iter(), |u| self.concurrency.may_fire(u));
            let mut after = self.possible.clone();
            for (bit, &u) in self.steps.iter().enumerate() {
                if !net.inputs(u).iter().all(|arc| relaxation.reached(arc.place)) {
                    after.remove(bit);
                }
            }
            after
        })
    }

    /// `last`, and those that it may come after.
    pub fn up_to(&self, last: TransitionId) -> FixedBitSet {
        let mut steps = self.possible.clone();
        for (bit, &t) in self.steps.iter().enumerate() {
            if t != last && !self.after(t).contains(self.bit(last)) {
                steps.remove(bit);
            }
        }
        steps
    }

    /// Two sequences as one, in an order that may be possible. A step that both need next is taken once.
    pub fn interleave(&self, mut a: &[TransitionId], mut b: &[TransitionId]) -> Option<Vec<TransitionId>> {
        let mut all = Vec::new();
        let precedes =
            |t, rest: &[TransitionId]| rest.iter().all(|&u| t == u || self.after(t).contains(self.bit(u)));
        while let (Some(&first), Some(&other)) = (a.first(), b.first()) {
            let takes_first =
                precedes(first, b) && (first == other || !b.contains(&first) || !precedes(other, a));
            if !takes_first && !precedes(other, a) {
                return None;
            }
            all.push(if takes_first { first } else { other });
            a = &a[usize::from(takes_first)..];
            b = &b[usize::from(!takes_first || first == other)..];
        }
        Some([&all, a, b].concat())
    }
}
