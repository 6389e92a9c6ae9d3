//! Sequences of activities, each stored once with its number of occurrences.

use flowproof_index::{Id, IdVec, Interner, id_type};
use flowproof_model::log::{ActivityId, CaseId, EventLog};

id_type!(
    /// One of some [`Variants`].
    pub(crate) VariantId
);

/// A multiset of traces, in order of first occurrence.
#[derive(Default)]
pub(crate) struct Variants {
    pub traces: Interner<VariantId, ActivityId>,
    pub counts: IdVec<VariantId, u64>,
}

impl Variants {
    /// The variants of `log`, and the variant of each case.
    pub fn of(log: &EventLog) -> (Self, IdVec<CaseId, VariantId>) {
        let (mut variants, mut trace) = (Self::default(), Vec::new());
        let of_cases = log.cases().map(|case| {
            trace.clear();
            trace.extend(log.trace(case).iter().map(|step| step.activity));
            variants.add(&trace, 1)
        });
        let of_cases = of_cases.collect();
        (variants, of_cases)
    }

    pub fn add(&mut self, trace: &[ActivityId], count: u64) -> VariantId {
        let id = self.traces.intern(trace);
        if id.index() == self.counts.len() {
            self.counts.push(0);
        }
        self.counts[id] += count;
        id
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[ActivityId], u64)> + Clone {
        self.counts.entries().map(|(id, &count)| (&self.traces[id], count))
    }

    /// How many traces there are, repeats included.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }
}
