//! The reachable markings of a net.

use hashbrown::HashMap;

use super::{Forest, Group, Set, Step, StepId};
use crate::{Allowance, GaveUp, IdVec, Marking, Net, Pattern, Run, TransitionId};

/// A net's state space as a diagram.
pub struct Space<'a> {
    /// Where the sets live.
    pub forest: Forest<'a>,
    /// The step of each transition. Transitions with the same arcs share one.
    pub steps: IdVec<TransitionId, StepId>,
    /// All of them.
    pub all: Group,
    /// The markings that they reach.
    pub reachable: Set,
    net: &'a Net,
}

impl<'a> Space<'a> {
    /// Explores `net`. `restrict` may add conditions to the step of a transition.
    pub fn explore(
        net: &'a Net,
        restrict: impl Fn(TransitionId, Step) -> Step,
        allowance: Allowance<'a>,
    ) -> Result<Self, GaveUp> {
        let mut forest = Forest::new(net, allowance)?;
        let steps: IdVec<_, _> =
            net.transitions().map(|t| forest.step(restrict(t, Step::of(&net.arcs(t))))).collect();
        let (all, initial) = (forest.group(steps.iter().copied()), forest.single(net.initial()));
        let reachable = forest.closure(initial, all)?;
        Ok(Self { forest, steps, all, reachable, net })
    }

    /// The reachable markings in which no transition is enabled.
    pub fn dead(&mut self) -> Result<Set, GaveUp> {
        let tests = Vec::from_iter(self.net.transitions().map(|t| Step::testing(self.net, t)));
        if tests.contains(&Step::default()) {
            return Ok(Set::EMPTY);
        }
        let tests = Vec::from_iter(tests.into_iter().map(|test| self.forest.step(test)));
        let tests = self.forest.group(tests);
        self.forest.failing(self.reachable, tests, 0)
    }

    /// The reachable markings that match one of `patterns`.
    pub fn matching(&mut self, patterns: &[Pattern]) -> Result<Set, GaveUp> {
        patterns.iter().try_fold(Set::EMPTY, |all, pattern| {
            let wanted = pattern.entries().filter_map(|(place, &want)| Some((place, i64::from(want?))));
            let test = wanted.fold(Step::default(), |test, (place, want)| test.when(place, want..want + 1));
            let matching = self.forest.select(self.reachable, test)?;
            self.forest.union(all, matching)
        })
    }

    /// A run of the `allowed` transitions, which make up `group`, from `start` into `goal`, and its last marking.
    pub fn run_into(
        &mut self,
        goal: Set,
        start: &Marking,
        (group, allowed): (Group, impl Fn(TransitionId) -> bool),
    ) -> Result<Option<(Run, Marking)>, GaveUp> {
        let owners = self.steps.entries().rev().filter(|&(t, _)| allowed(t));
        let owners: HashMap<StepId, TransitionId> = owners.map(|(t, &step)| (step, t)).collect();
        let found = self.forest.run_into(goal, start, group)?;
        Ok(found.map(|(steps, end)| (steps.iter().map(|step| owners[step]).collect(), end)))
    }
}
