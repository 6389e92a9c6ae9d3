//! Control dependence (Ferrante, Ottenstein and Warren) on a net: what lies on the branches of a choice.
//!
//! The branches end at the places and transitions that follow whichever is taken, its post-dominators. A fault or
//! an outside event that cuts a branch short does not keep them from being that.

use fixedbitset::FixedBitSet;
use flowproof_budget::{Budget, Exhausted};
use flowproof_index::graph::{postorder, reachable};
use flowproof_index::{Id, IdVec};
use flowproof_model::{Role, Tempo, Workflow};
use flowproof_net::{PlaceId, TransitionId};

/// A token that goes on.
struct Thread {
    /// Where it waits, unless it has ended and only lets another go on.
    place: Option<PlaceId>,
    /// The transitions of which one continues it.
    ways: Vec<TransitionId>,
}

/// What comes directly after a transition.
#[derive(Default)]
struct Next {
    threads: Vec<Thread>,
    /// The transitions that it only makes possible.
    aside: Vec<TransitionId>,
}

impl Next {
    fn ways(&self) -> impl DoubleEndedIterator<Item = TransitionId> + '_ {
        self.threads.iter().flat_map(|thread| &thread.ways).copied()
    }

    fn all(&self) -> impl Iterator<Item = TransitionId> + '_ {
        self.ways().chain(self.aside.iter().copied())
    }
}

pub(super) struct Control {
    next: IdVec<TransitionId, Next>,
    /// What every run from this transition to an end passes: a bit for each transition, then for each place. If no
    /// end is sure to be within reach, a further, last bit is set.
    inevitable: IdVec<TransitionId, FixedBitSet>,
}

impl Control {
    pub fn new(workflow: &Workflow, budget: &Budget) -> Result<Self, Exhausted> {
        let count = workflow.transitions.len();
        let mut full = FixedBitSet::with_capacity(count + workflow.places.len() + 1);
        full.insert_range(..);
        let bytes = count * full.len() / 8;
        budget.poll(0, bytes)?;
        let next: IdVec<_, _> = workflow.transitions.ids().map(|t| next(workflow, t)).collect();
        let mut inevitable = IdVec::filled(count, full.clone());
        let (order, mut row, mut common) =
            (postorder(next.len(), next.ids(), |t| next[t].ways().rev()), full.clone(), full.clone());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            budget.poll(0, bytes)?;
            for &t in &order {
                row.clear();
                row.insert(t.index());
                for Thread { place, ways } in &next[t].threads {
                    common.clone_from(&full);
                    ways.iter().for_each(|&u| common.intersect_with(&inevitable[u]));
                    row.union_with(&common);
                    row.extend(place.map(|place| count + place.index()));
                }
                if row != inevitable[t] {
                    std::mem::swap(&mut row, &mut inevitable[t]);
                    changed = true;
                }
            }
        }
        Ok(Self { next, inevitable })
    }

    fn all_end(&self, branches: &[TransitionId]) -> bool {
        branches.iter().map(|&branch| &self.inevitable[branch]).all(|row| !row.contains(row.len() - 1))
    }

    /// The transitions on `branches` before they merge, sorted.
    pub fn region(&self, branches: &[TransitionId]) -> Vec<TransitionId> {
        let can_merge = self.all_end(branches);
        let is_merge = |bit| can_merge && branches.iter().all(|&it| self.inevitable[it].contains(bit));
        let (mut merges, first): (Vec<_>, _) = branches.iter().partition(|branch| is_merge(branch.index()));
        let mut region = reachable(first, |t, pending| {
            for Thread { place, ways } in &self.next[t].threads {
                let has_merged = place.is_some_and(|place| is_merge(self.next.len() + place.index()));
                for &way in ways {
                    if has_merged || is_merge(way.index()) { merges.push(way) } else { pending.push(way) }
                }
            }
        });
        let aside: Vec<_> = region.iter().flat_map(|&t| self.next[t].aside.iter().copied()).collect();
        if !aside.is_empty() {
            // A handler that later steps lead to as well tells nothing.
            let later = reachable(merges, |t, pending| {
                pending.extend(self.next[t].all().filter(|it| !branches.contains(it)))
            });
            let more = reachable(aside, |t, pending| {
                pending.extend(self.next[t].all().filter(|_| !later.contains(&t)))
            });
            region.extend(more.difference(&later));
        }
        let mut region = Vec::from_iter(region);
        region.sort_unstable();
        region
    }

    /// Whether each of `branches` fires one of `wanted` before it leaves their `region`. Both are sorted.
    pub fn always_passes(
        &self,
        branches: &[TransitionId],
        region: &[TransitionId],
        wanted: &[TransitionId],
    ) -> bool {
        let mut can_avoid = vec![false; region.len()];
        let avoids =
            |can_avoid: &[bool], t: &TransitionId| region.binary_search(t).map_or(true, |at| can_avoid[at]);
        let mut changed = wanted.len() > 1;
        if !changed || !self.all_end(branches) {
            return false;
        }
        while std::mem::take(&mut changed) {
            for (at, t) in region.iter().enumerate().rev() {
                if !can_avoid[at]
                    && wanted.binary_search(t).is_err()
                    && self.next[*t]
                        .threads
                        .iter()
                        .all(|thread| thread.ways.iter().any(|u| avoids(&can_avoid, u)))
                {
                    (can_avoid[at], changed) = (true, true);
                }
            }
            if branches.iter().any(|branch| avoids(&can_avoid, branch)) {
                return false;
            }
        }
        true
    }
}

fn next(workflow: &Workflow, t: TransitionId) -> Next {
    let (net, mut next) = (&workflow.net, Next::default());
    let waits = |u: TransitionId, place| !workflow.diagram.only_paces(u, place);
    for place in net.outputs(t).iter().map(|arc| arc.place).filter(|&place| net.can_increase(t, place)) {
        let users = net.consumers(place).iter().copied().filter(|&u| waits(u, place));
        match workflow.places[place].role {
            Role::Buffer | Role::Resource => {}
            Role::Memory | Role::End => next.aside.extend(users),
            Role::Control | Role::Counter => {
                let (taking, reading): (Vec<_>, Vec<_>) = users.partition(|&u| net.can_decrease(u, place));
                let is_awaited = |u: TransitionId| workflow.transitions[u].tempo == Tempo::Awaited;
                let has_own_way = !taking.iter().all(|&u| is_awaited(u));
                let (cutting, ways): (Vec<_>, Vec<_>) =
                    taking.iter().partition(|&&u| has_own_way && is_awaited(u));
                next.aside.extend(reading.into_iter().chain(cutting));
                next.threads.extend((!ways.is_empty()).then_some(Thread { place: Some(place), ways }));
            }
        }
    }
    if next.threads.is_empty() {
        // A thread that ends goes on in whatever waits for it to be gone, such as the end of its scope. Of nested
        // joins the innermost does, which waits for the least.
        let emptied = net.inputs(t).iter().map(|arc| arc.place).filter(|&place| net.can_decrease(t, place));
        let mut ways: Vec<_> = emptied
            .flat_map(|place| net.inhibited_by(place).iter().copied().filter(move |&u| waits(u, place)))
            .collect();
        let least = ways.iter().map(|&u| net.inhibitors(u).len()).min();
        ways.retain(|&u| Some(net.inhibitors(u).len()) == least);
        next.threads.extend(least.map(|_| Thread { place: None, ways }));
    }
    next
}
