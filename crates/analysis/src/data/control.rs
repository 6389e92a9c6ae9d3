//! Control dependence (Ferrante, Ottenstein and Warren) on a net: what lies on the branches of a choice.
//!
//! The branches end at the transitions that follow whichever is taken, its post-dominators. A fault or an outside
//! event that cuts a branch short does not keep them from being that.

use fixedbitset::FixedBitSet;
use flowproof_budget::{Budget, Exhausted};
use flowproof_model::{Role, Tempo, Workflow};
use flowproof_net::{Id, IdVec, TransitionId};
use hashbrown::HashSet;

/// What comes directly after a transition.
#[derive(Default)]
struct Next {
    /// For each thread that goes on, the transitions of which one continues it.
    threads: Vec<Vec<TransitionId>>,
    /// Those that it only makes possible.
    aside: Vec<TransitionId>,
}

impl Next {
    fn all(&self) -> impl Iterator<Item = TransitionId> + '_ {
        self.threads.iter().flatten().chain(&self.aside).copied()
    }
}

pub(super) struct Control {
    next: IdVec<TransitionId, Next>,
    /// The transitions that fire in every run from this one to an end. If no end is sure to be within reach, a
    /// further, last bit is set.
    inevitable: IdVec<TransitionId, FixedBitSet>,
}

impl Control {
    pub fn new(workflow: &Workflow, budget: &Budget) -> Result<Self, Exhausted> {
        let count = workflow.transitions.len();
        let bytes = count * count / 8;
        budget.poll(0, bytes)?;
        let next: IdVec<_, _> = workflow.transitions.ids().map(|t| next(workflow, t)).collect();
        let mut full = FixedBitSet::with_capacity(count + 1);
        full.insert_range(..);
        let mut inevitable = IdVec::filled(count, full.clone());
        let (order, mut row, mut common) = (postorder(&next), full.clone(), full.clone());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            budget.poll(0, bytes)?;
            for &t in &order {
                row.clear();
                row.insert(t.index());
                for thread in &next[t].threads {
                    common.clone_from(&full);
                    thread.iter().for_each(|&u| common.intersect_with(&inevitable[u]));
                    row.union_with(&common);
                }
                if row != inevitable[t] {
                    std::mem::swap(&mut row, &mut inevitable[t]);
                    changed = true;
                }
            }
        }
        Ok(Self { next, inevitable })
    }

    /// The transitions on `branches` before they merge, sorted.
    pub fn region(&self, branches: &[TransitionId]) -> Vec<TransitionId> {
        let has_end = |t: TransitionId| !self.inevitable[t].contains(self.next.len());
        let can_merge = branches.iter().all(|&branch| has_end(branch));
        let is_merge =
            |t: TransitionId| can_merge && branches.iter().all(|&it| self.inevitable[it].contains(t.index()));
        let mut merges = Vec::new();
        let mut region = walk(branches.to_vec(), |t, pending| match is_merge(t) {
            true => merges.push(t),
            false => pending.extend(self.next[t].threads.iter().flatten()),
        });
        region.retain(|&t| !is_merge(t));
        let aside: Vec<_> = region.iter().flat_map(|&t| self.next[t].aside.iter().copied()).collect();
        if !aside.is_empty() {
            // A handler that later steps lead to as well tells nothing.
            let is_branch = |t: &TransitionId| branches.contains(t);
            let later =
                walk(merges, |t, pending| pending.extend(self.next[t].all().filter(|it| !is_branch(it))));
            let more =
                walk(aside, |t, pending| pending.extend(self.next[t].all().filter(|_| !later.contains(&t))));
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
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (at, t) in region.iter().enumerate().rev() {
                if !can_avoid[at]
                    && wanted.binary_search(t).is_err()
                    && self.next[*t].threads.iter().all(|thread| thread.iter().any(|u| avoids(&can_avoid, u)))
                {
                    (can_avoid[at], changed) = (true, true);
                }
            }
            if branches.iter().any(|branch| avoids(&can_avoid, branch)) {
                return false;
            }
        }
        // Where nothing ever ends, nothing is avoided either.
        branches.iter().all(|&branch| !self.inevitable[branch].contains(self.next.len()))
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
                let (cutting, thread): (Vec<_>, Vec<_>) =
                    taking.iter().partition(|&&u| has_own_way && is_awaited(u));
                next.aside.extend(reading.into_iter().chain(cutting));
                next.threads.extend((!thread.is_empty()).then_some(thread));
            }
        }
    }
    if next.threads.is_empty() {
        // A thread that ends goes on in whatever waits for it to be gone, such as the end of its scope.
        let emptied = net.inputs(t).iter().map(|arc| arc.place).filter(|&place| net.can_decrease(t, place));
        let waiting: Vec<_> = emptied
            .flat_map(|place| net.inhibited_by(place).iter().copied().filter(move |&u| waits(u, place)))
            .collect();
        next.threads.extend((!waiting.is_empty()).then_some(waiting));
    }
    next
}

/// All that is found from `pending`, where `expand` adds what follows a transition.
fn walk(
    mut pending: Vec<TransitionId>,
    mut expand: impl FnMut(TransitionId, &mut Vec<TransitionId>),
) -> HashSet<TransitionId> {
    let mut seen = HashSet::new();
    while let Some(t) = pending.pop() {
        if seen.insert(t) {
            expand(t, &mut pending);
        }
    }
    seen
}

/// Each transition after those that follow it, cycles aside.
fn postorder(next: &IdVec<TransitionId, Next>) -> Vec<TransitionId> {
    let (mut order, mut seen) = (Vec::new(), IdVec::filled(next.len(), false));
    let mut stack: Vec<_> = next.ids().rev().map(|t| (t, false)).collect();
    while let Some((t, is_done)) = stack.pop() {
        if is_done {
            order.push(t);
        } else if !std::mem::replace(&mut seen[t], true) {
            stack.push((t, true));
            stack.extend(next[t].threads.iter().flatten().map(|&u| (u, false)));
        }
    }
    order
}
