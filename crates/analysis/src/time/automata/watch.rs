//! The automaton of a task, an event or a gateway.

use flowproof_model::{Diagnostic, Duration, Interval};
use flowproof_timed::model::{
    Action, Comparison, Condition, Edge, Expr, Location, LocationId, Process, Statement, Urgency,
};

use super::guards::{When, all, any, not};
use super::vocabulary::Vocabulary;
use crate::time::{StepId, Test, TimedNet};

pub(super) struct Watch {
    pub name: String,
    /// It is `running` while all tests of one of these pass.
    pub busy: Vec<Vec<Test>>,
    /// The steps that it sends: one that takes time, or any that take none.
    pub own: Vec<StepId>,
    /// The steps after which it is `done`. After any other it is `idle`, as when it is interrupted.
    pub finishing: Vec<StepId>,
}

impl Watch {
    pub fn sending(net: &TimedNet, name: String, own: Vec<StepId>, finishing: Vec<StepId>) -> Self {
        Self { name, busy: own.iter().map(|&step| net.steps[step].tests.clone()).collect(), own, finishing }
    }

    pub fn process(self, words: &mut Vocabulary<'_>, index: usize) -> Result<Process, Diagnostic> {
        let (net, [idle, running, done]) = (words.net, [0, 1, 2].map(LocationId::new));
        let delay = self.own.first().map_or(Interval::ANY, |&step| net.steps[step].delay);
        let clock = (delay != Interval::ANY && delay != Interval::INSTANT).then(|| words.clock(index));
        let mut locations = ["idle", "running", "done"].map(Location::new).to_vec();
        match clock.zip(delay.most) {
            Some((clock, most)) => {
                locations[1].invariant = Condition::clock(clock, Comparison::Le, words.time(most))
            }
            None if delay == Interval::INSTANT => locations[1].urgency = Urgency::Urgent,
            None => {}
        }
        let is_ripe = clock.filter(|_| delay.least > Duration::ZERO);
        let is_ripe = is_ripe.map(|clock| Condition::clock(clock, Comparison::Ge, words.time(delay.least)));
        let tested = self.busy.iter().flatten().flat_map(|test| &test.terms);
        let mut steps: Vec<_> = tested
            .flat_map(|&(place, _)| &net.writers[place])
            .chain(&self.own)
            .chain(&self.finishing)
            .copied()
            .collect();
        steps.sort_unstable();
        steps.dedup();

        let mut edges = Vec::new();
        for id in steps {
            let (step, is_own) = (&net.steps[id], self.own.contains(&id));
            let busy = |when| any(self.busy.iter().map(|tests| words.tests(tests, when)));
            let mut add = |source, target, guard: Expr| {
                if guard.constant() == Some(0) {
                    return Ok(());
                }
                words.spend(&guard)?;
                let mut edge = Edge { guard: Condition::Data(guard), ..Edge::new(source, target) };
                edge.action = Action::Receive(words.channels[id].into());
                if is_own {
                    // An automaton with one step is running just when that step is enabled.
                    let enabled = (self.own.len() > 1).then(|| Condition::Data(words.guard(id)));
                    edge.guard =
                        Condition::all(enabled.into_iter().chain([edge.guard]).chain(is_ripe.clone()));
                    (edge.action, edge.update) =
                        (Action::Send(words.channels[id].into()), words.update(step));
                }
                edge.update.extend(
                    clock.filter(|_| target == running).map(|it| Statement::set_clock(it, Expr::Const(0))),
                );
                edges.push(edge);
                Ok::<_, Diagnostic>(())
            };
            let (during, after) = (busy(When::During(step)), busy(When::After(step)));
            let terms = || self.busy.iter().flatten().flat_map(|test| &test.terms);
            let moves = |gains: bool| {
                let is_given = |place| step.gives.iter().any(|arc| arc.place == place);
                let is_drained = |place| step.drained().any(|it| it == place);
                terms().any(
                    |&(place, weight)| {
                        if (weight > 0) == gains { is_given(place) } else { is_drained(place) }
                    },
                )
            };
            if is_own || moves(false) {
                add(running, if self.finishing.contains(&id) { done } else { idle }, not(after.clone()))?;
            }
            if is_own {
                add(running, running, after)?;
                continue;
            }
            if clock.is_some() && moves(false) && moves(true) {
                add(running, running, all([not(during), after.clone()]))?;
            }
            for source in [idle, done]
                .into_iter()
                .filter(|&it| moves(true) && (it == idle || !self.finishing.is_empty()))
            {
                add(source, running, after.clone())?;
            }
        }
        let starts = self.busy.iter().any(|tests| tests.iter().all(|test| test.passes(&net.initial)));
        Ok(Process {
            name: self.name,
            locations,
            initial: vec![if starts { running } else { idle }],
            edges,
            priority: 0,
        })
    }
}
