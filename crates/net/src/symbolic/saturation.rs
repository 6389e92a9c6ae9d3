//! Images and closures. A node is closed under the steps that begin at its depth before any node above uses it.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::forest::{Edges, Operation, child_among};
use super::step::Effect;
use super::{Forest, Group, Set, Step, StepId};
use crate::GaveUp;

/// A step on its way down a diagram, with the index of its next effect.
type Descent = Option<(StepId, usize)>;

impl Forest<'_> {
    /// Makes a group of `steps`.
    pub fn group(&mut self, steps: impl IntoIterator<Item = StepId>) -> Group {
        let mut by_depth = vec![SmallVec::new(); self.order.len()];
        for step in steps {
            if let Some(first) = self.steps[step].effects.first() {
                by_depth[self.depths[first.place]].push(step);
            }
        }
        self.groups.push(by_depth)
    }

    /// Where `step` leads from `set`.
    pub fn image(&mut self, set: Set, step: StepId) -> Result<Set, GaveUp> {
        self.forward(Group::NONE, Some((step, 0)), 0, set)
    }

    /// The markings of `set` that pass `test`, which changes nothing.
    pub fn select(&mut self, set: Set, test: Step) -> Result<Set, GaveUp> {
        let test = self.step(test);
        self.image(set, test)
    }

    /// Whether some marking of `set` passes `test`.
    pub fn meets(&mut self, set: Set, test: Step) -> Result<bool, GaveUp> {
        let test = self.step(test);
        self.finds(Some((test, 0)), 0, set, &mut HashSet::new())
    }

    fn finds(
        &mut self,
        descent: Descent,
        depth: usize,
        set: Set,
        seen: &mut HashSet<Set>,
    ) -> Result<bool, GaveUp> {
        if set <= Set::END || descent.is_none() {
            return Ok(!set.is_empty());
        }
        let (effect, below) = self.descend(descent, depth);
        for at in 0..if seen.insert(set) { self.nodes[set].len() } else { 0 } {
            self.tick()?;
            let (tokens, rest) = self.nodes[set][at];
            if effect.as_ref().is_none_or(|effect| effect.apply(tokens).is_some())
                && self.finds(below, depth + 1, rest, seen)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The markings of `within` from which `step` leads into `set`.
    pub fn preimage(&mut self, set: Set, step: StepId, within: Set) -> Result<Set, GaveUp> {
        self.backward(Group::NONE, Some((step, 0)), 0, set, within)
    }

    /// What the steps of `group` reach from `set`.
    pub fn closure(&mut self, set: Set, group: Group) -> Result<Set, GaveUp> {
        self.forward(group, None, 0, set)
    }

    /// The markings of `within` from which the steps of `group` reach `set` without leaving `within`.
    pub fn coclosure(&mut self, set: Set, group: Group, within: Set) -> Result<Set, GaveUp> {
        self.backward(group, None, 0, set, within)
    }

    /// The markings of `set` that pass none of `tests`, each of which asks something of some place.
    pub(super) fn failing(&mut self, set: Set, tests: Group, depth: usize) -> Result<Set, GaveUp> {
        if set <= Set::END {
            return Ok(set);
        }
        // From the bottom up, so that each test meets only what the tests below it have left.
        self.remembered(Operation::Failing(tests, set), |forest| {
            forest.map(set, |forest, tokens, rest| {
                let mut rest = forest.failing(rest, tests, depth + 1)?;
                for test in forest.groups[tests][depth].clone() {
                    let (effect, below) = forest.descend(Some((test, 0)), depth);
                    if effect.is_some_and(|effect| effect.apply(tokens).is_some()) {
                        let passing = forest.forward(Group::NONE, below, depth + 1, rest)?;
                        rest = forest.difference(rest, passing)?;
                    }
                }
                Ok(rest)
            })
        })
    }

    /// The step's effect at `depth`, and what is left of it below.
    #[inline]
    fn descend(&self, descent: Descent, depth: usize) -> (Option<Effect>, Descent) {
        let Some((step, next)) = descent else { return (None, None) };
        let effects = &self.steps[step].effects;
        match effects.get(next) {
            Some(effect) if effect.place == self.order[depth] => {
                (Some(effect.clone()), (next + 1 < effects.len()).then_some((step, next + 1)))
            }
            Some(_) => (None, descent),
            None => (None, None),
        }
    }

    fn forward(&mut self, group: Group, descent: Descent, depth: usize, set: Set) -> Result<Set, GaveUp> {
        if set <= Set::END || descent.is_none() && group == Group::NONE {
            return Ok(set);
        }
        self.remembered(Operation::Forward(group, descent.map(|it| it.0), set), |forest| {
            let (effect, below) = forest.descend(descent, depth);
            let mut edges = Edges::new();
            for at in 0..forest.nodes[set].len() {
                let (tokens, rest) = forest.nodes[set][at];
                if let Some(tokens) = effect.as_ref().map_or(Some(tokens), |effect| effect.apply(tokens)) {
                    let rest = forest.forward(group, below, depth + 1, rest)?;
                    forest.add(&mut edges, (tokens, rest))?;
                }
            }
            forest.saturate(group, depth, edges)
        })
    }

    fn saturate(&mut self, group: Group, depth: usize, mut edges: Edges) -> Result<Edges, GaveUp> {
        let steps = self.groups[group][depth].clone();
        let mut pending: SmallVec<[_; 4]> =
            edges.iter().filter(|_| !steps.is_empty()).map(|edge| edge.0).collect();
        while let Some(tokens) = pending.pop() {
            for &step in &steps {
                let (effect, below) = self.descend(Some((step, 0)), depth);
                let Some(after) = effect.and_then(|effect| effect.apply(tokens)) else { continue };
                let rest = child_among(&edges, tokens);
                // What is below is closed already, unless the step changes it.
                let rest = if below.is_some() { self.forward(group, below, depth + 1, rest)? } else { rest };
                if self.add(&mut edges, (after, rest))? && !pending.contains(&after) {
                    pending.push(after);
                }
            }
        }
        Ok(edges)
    }

    fn backward(
        &mut self,
        group: Group,
        descent: Descent,
        depth: usize,
        set: Set,
        within: Set,
    ) -> Result<Set, GaveUp> {
        if set.min(within) <= Set::END || descent.is_none() && (group == Group::NONE || set == within) {
            return self.intersection(set, within);
        }
        self.remembered(Operation::Backward(group, descent.map(|it| it.0), set, within), |forest| {
            let (effect, below) = forest.descend(descent, depth);
            let mut edges = forest.map(within, |forest, tokens, bound| {
                let after = effect.as_ref().map_or(Some(tokens), |effect| effect.apply(tokens));
                let rest = after.map_or(Set::EMPTY, |after| forest.child(set, after));
                forest.backward(group, below, depth + 1, rest, bound)
            })?;
            let steps = forest.groups[group][depth].clone();
            let mut grown = !edges.is_empty();
            while std::mem::take(&mut grown) {
                for &step in &steps {
                    let (effect, below) = forest.descend(Some((step, 0)), depth);
                    for at in 0..forest.nodes[within].len() {
                        let (tokens, bound) = forest.nodes[within][at];
                        let Some(after) = effect.as_ref().and_then(|effect| effect.apply(tokens)) else {
                            continue;
                        };
                        let rest =
                            forest.backward(group, below, depth + 1, child_among(&edges, after), bound)?;
                        grown |= forest.add(&mut edges, (tokens, rest))?;
                    }
                }
            }
            Ok(edges)
        })
    }
}
