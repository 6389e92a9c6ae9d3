//! How long each activity took, from when it became possible to its completion.

use fixedbitset::FixedBitSet;
use flowproof_index::{Id, IdVec};
use flowproof_model::Interval;
use flowproof_model::log::{ActivityId, EventLog};

use super::{NodeId, Operator, Tree};

/// A step becomes possible with the latest step before it that is not concurrent to it, or with its case.
pub(super) fn observe(tree: &Tree, log: &EventLog) -> IdVec<ActivityId, Option<Interval>> {
    let concurrent = concurrent(tree, log.activities.len());
    let mut durations: IdVec<ActivityId, Option<Interval>> = IdVec::filled(log.activities.len(), None);
    for case in log.cases() {
        let (trace, span) = (log.trace(case), log.span(case));
        for (at, step) in trace.iter().enumerate() {
            let Some(end) = step.end.get() else { continue };
            let cause = trace[..at].iter().rfind(|other| !concurrent[step.activity][other.activity.index()]);
            if let Some(possible) = cause.map_or(span.map(|span| span.0), |cause| cause.end.get()) {
                let duration = Interval::exactly(end - possible);
                let known = &mut durations[step.activity];
                *known = Some(known.map_or(duration, |known| known.hull(duration)));
            }
        }
    }
    durations
}

/// For each activity, those in other branches of a parallel block around it.
fn concurrent(tree: &Tree, activities: usize) -> IdVec<ActivityId, FixedBitSet> {
    let none = FixedBitSet::with_capacity(activities);
    let mut inside: IdVec<NodeId, _> = IdVec::filled(tree.nodes.len(), none.clone());
    let mut concurrent: IdVec<ActivityId, _> = IdVec::filled(activities, none.clone());
    for (id, node) in tree.nodes.ids().rev().map(|id| (id, &tree.nodes[id])) {
        let mut all = none.clone();
        node.children.iter().for_each(|&child| all.union_with(&inside[child]));
        match node.operator {
            Operator::Activity(activity) => all.insert(activity.index()),
            Operator::Parallel => {
                for &child in &node.children {
                    let others = &all ^ &inside[child];
                    inside[child].ones().for_each(|own| concurrent[ActivityId::from_index(own)] |= &others);
                }
            }
            _ => {}
        }
        inside[id] = all;
    }
    concurrent
}
