//! From sets back to single markings and runs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};

use super::{Forest, Group, Set, StepId};
use crate::{GaveUp, Marking};

impl Forest<'_> {
    /// The marking of `set` that differs from `marking` on the fewest places.
    pub fn nearest(&self, set: Set, marking: &Marking) -> Option<Marking> {
        let (mut nearest, mut distances) = (marking.clone(), HashMap::new());
        let mut node = Some(set).filter(|set| !set.is_empty())?;
        for (depth, &place) in self.order.iter().enumerate() {
            (nearest[place], node) = *self.nodes[node].iter().min_by_key(|&&(tokens, rest)| {
                usize::from(tokens != marking[place])
                    + self.distance(rest, depth + 1, marking, &mut distances)
            })?;
        }
        Some(nearest)
    }

    fn distance(&self, node: Set, depth: usize, marking: &Marking, known: &mut HashMap<Set, usize>) -> usize {
        if let Some(&distance) = known.get(&node) {
            return distance;
        }
        let through = |&(tokens, rest): &(_, Set)| {
            usize::from(tokens != marking[self.order[depth]]) + self.distance(rest, depth + 1, marking, known)
        };
        let distance = self.nodes[node].iter().map(through).min().unwrap_or(0);
        known.insert(node, distance);
        distance
    }

    /// Steps of `group` that lead from `start` into `goal`, and the marking after them; `None` if there are none.
    ///
    /// The search never leaves the markings that can still reach one chosen end, and so seldom turns back.
    pub(super) fn run_into(
        &mut self,
        goal: Set,
        start: &Marking,
        group: Group,
    ) -> Result<Option<(Vec<StepId>, Marking)>, GaveUp> {
        if self.contains(goal, start) {
            return Ok(Some((Vec::new(), start.clone())));
        }
        let from = self.single(start);
        let reached = self.closure(from, group)?;
        let ends = self.intersection(reached, goal)?;
        let Some(end) = self.nearest(ends, start) else { return Ok(None) };
        let to = self.single(&end);
        let corridor = self.coclosure(to, group, reached)?;

        let steps: Vec<StepId> = self.groups[group].iter().flatten().copied().collect();
        let mut tree: Vec<Option<(usize, StepId)>> = vec![None];
        let mut seen: HashSet<Marking> = HashSet::from([start.clone()]);
        let mut open = BinaryHeap::from([(Reverse(0), 0, start.to_vec())]);
        while let Some((_, at, marking)) = open.pop() {
            let marking = Marking::from(marking);
            if self.contains(goal, &marking) {
                let path = std::iter::successors(tree[at], |&(parent, _)| tree[parent]);
                let mut run: Vec<StepId> = path.map(|(_, step)| step).collect();
                run.reverse();
                return Ok(Some((run, marking)));
            }
            for &step in &steps {
                let Some(next) = self.steps[step].fire(&marking) else { continue };
                if self.contains(corridor, &next) && seen.insert(next.clone()) {
                    self.spend(2 * seen.len() * size_of_val(&*next))?;
                    let distance = next.iter().zip(end.iter()).filter(|(here, there)| here != there).count();
                    open.push((Reverse(distance), tree.len(), next.to_vec()));
                    tree.push(Some((at, step)));
                }
            }
        }
        Ok(None)
    }

    /// The marking that `step` leads to from `marking`, if it is possible there.
    pub fn fire(&self, step: StepId, marking: &Marking) -> Option<Marking> {
        self.steps[step].fire(marking)
    }
}
