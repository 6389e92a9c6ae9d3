//! The net in which firing takes nothing away: the planners' delete relaxation.
//!
//! What cannot be marked in it cannot be marked at all, and the size of a relaxed plan (Hoffmann and Nebel) is a
//! good guess at the distance to a goal.

use crate::{IdVec, Net, PlaceId, TransitionId};

#[derive(Clone, Copy, PartialEq)]
enum Support {
    Unreached,
    /// Marked from the start, or already counted in a plan.
    Given,
    By(TransitionId),
}

/// Scratch space for relaxed runs of one net.
#[derive(Clone)]
pub struct Relaxation<'a> {
    net: &'a Net,
    input_counts: IdVec<TransitionId, u32>,
    sources: Vec<TransitionId>,
    missing: IdVec<TransitionId, u32>,
    support: IdVec<PlaceId, Support>,
    queue: Vec<PlaceId>,
}

impl<'a> Relaxation<'a> {
    /// Prepares for `net`.
    pub fn new(net: &'a Net) -> Self {
        let input_counts: IdVec<_, _> = net.transitions().map(|t| net.inputs(t).len() as u32).collect();
        Self {
            net,
            missing: input_counts.clone(),
            sources: net.transitions().filter(|&t| input_counts[t] == 0).collect(),
            input_counts,
            support: IdVec::filled(net.places().len(), Support::Unreached),
            queue: Vec::new(),
        }
    }

    /// Marks all that the `allowed` transitions can reach from the `marked` places.
    pub fn spread(&mut self, marked: impl Iterator<Item = PlaceId>, allowed: impl Fn(TransitionId) -> bool) {
        self.spread_until(marked, allowed, None);
    }

    /// Whether the last [`Self::spread`] marked `place`.
    pub fn reached(&self, place: PlaceId) -> bool {
        self.support[place] != Support::Unreached
    }

    /// The number of transitions in a relaxed run from `marked` that enables `goal`, if there is one.
    pub(crate) fn plan_size(
        &mut self,
        marked: impl Iterator<Item = PlaceId>,
        goal: TransitionId,
    ) -> Option<u32> {
        self.spread_until(marked, |_| true, Some(goal));
        if self.missing[goal] > 0 {
            return None;
        }
        let mut size = 0;
        self.queue.clear();
        self.queue.extend(self.net.inputs(goal).iter().map(|arc| arc.place));
        while let Some(place) = self.queue.pop() {
            let Support::By(t) = self.support[place] else { continue };
            size += 1;
            for arc in self.net.outputs(t) {
                if self.support[arc.place] == Support::By(t) {
                    self.support[arc.place] = Support::Given;
                }
            }
            self.queue.extend(self.net.inputs(t).iter().map(|arc| arc.place));
        }
        Some(size)
    }

    fn spread_until(
        &mut self,
        marked: impl Iterator<Item = PlaceId>,
        allowed: impl Fn(TransitionId) -> bool,
        goal: Option<TransitionId>,
    ) {
        let Self { net, missing, support, queue, .. } = self;
        missing.as_mut_slice().copy_from_slice(&self.input_counts);
        support.as_mut_slice().fill(Support::Unreached);
        queue.clear();
        let mut mark = |queue: &mut Vec<PlaceId>, place: PlaceId, by: Support| {
            if support[place] == Support::Unreached {
                support[place] = by;
                queue.push(place);
            }
        };
        marked.for_each(|place| mark(queue, place, Support::Given));
        for &t in self.sources.iter().filter(|&&t| allowed(t)) {
            net.outputs(t).iter().for_each(|arc| mark(queue, arc.place, Support::By(t)));
        }
        let mut next = 0;
        while let Some(&place) = queue.get(next) {
            next += 1;
            for &t in net.consumers(place) {
                missing[t] -= 1;
                if missing[t] == 0 && allowed(t) {
                    if goal == Some(t) {
                        return;
                    }
                    net.outputs(t).iter().for_each(|arc| mark(queue, arc.place, Support::By(t)));
                }
            }
        }
    }
}
