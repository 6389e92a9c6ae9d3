//! Runs the searches, each within its share of the time, and collects what they find.

use std::collections::BTreeSet;

use flowproof_budget::{Budget, Exhausted};

use super::shares::share_out;
use super::{Group, Outcome, Slot, Task, answer, clocks, runs, shared};
use crate::model::{EdgeId, Query};
use crate::program::{Code, Fault, Program};
use crate::search::{Context, Stop};
use crate::zone::Clock;
use crate::{Answer, Obstacle, Options, Report, Statistics, Verdict};

/// What is known so far.
pub(super) struct Sheet<'a> {
    program: &'a Program<'a>,
    queries: &'a [Query],
    options: &'a Options,
    /// By slot.
    outcomes: Vec<Vec<Option<Outcome>>>,
    /// By query, with the work that went into the trace.
    answers: Vec<Option<(Answer, Statistics)>>,
    cancelled: BTreeSet<EdgeId>,
}

fn total(parts: impl IntoIterator<Item = Statistics>) -> Statistics {
    parts.into_iter().fold(Statistics::default(), |sum, part| Statistics {
        visited: sum.visited + part.visited,
        stored: sum.stored + part.stored,
    })
}

impl<'a> Sheet<'a> {
    pub fn new(
        program: &'a Program<'a>,
        queries: &'a [Query],
        options: &'a Options,
        tasks: &[Vec<Task<'_>>],
    ) -> Self {
        let outcomes = tasks.iter().map(|tasks| vec![None; tasks.len()]).collect();
        Self {
            program,
            queries,
            options,
            outcomes,
            answers: vec![None; tasks.len()],
            cancelled: BTreeSet::new(),
        }
    }

    /// `work` is that of the searches.
    pub fn report(self, work: Statistics) -> Report {
        let vacuous =
            (Answer { verdict: Verdict::Holds, values: Vec::new(), trace: None }, Statistics::default());
        let (mut answers, tracing): (Vec<_>, Vec<_>) =
            self.answers.into_iter().map(|answer| answer.unwrap_or_else(|| vacuous.clone())).unzip();
        let count = if self.options.count { answers.pop() } else { None };
        let statistics = total(tracing.into_iter().chain([work]));
        Report { answers, count, cancelled_broadcasts: self.cancelled.into_iter().collect(), statistics }
    }

    /// Returns the work, and whether there was time enough for all.
    pub fn fill(&mut self, searches: &[Group<'_>], budget: &Budget) -> (Statistics, bool) {
        // Only the last attempt at a search counts, so that the figures do not depend on the clock.
        let mut attempts = vec![(Statistics::default(), true); searches.len()];
        share_out(budget, searches.len(), |search, budget| {
            attempts[search] = self.attempt(&searches[search], budget);
            attempts[search].1
        });
        (total(attempts.iter().map(|&(work, _)| work)), attempts.iter().all(|&(_, in_time)| in_time))
    }

    fn attempt(&mut self, tasks: &Group<'_>, budget: &Budget) -> (Statistics, bool) {
        let (context, queries) = (&Context::new(self.program, self.options, budget), self.queries);
        let (mut jobs, mut in_time) = (Vec::new(), true);
        for &(slot, task) in tasks {
            let outcome = match *task {
                Task::Shared(ref job) => {
                    jobs.push((job, queries.get(slot.0)));
                    continue;
                }
                Task::Runs(ref sought) => runs::find(context, sought),
                Task::Clock(objective, ref condition, Code::Const(clock)) => {
                    clocks::extreme(context, &queries[slot.0], objective, condition, Clock(clock as u32))
                }
                Task::Clock(..) => {
                    Err(Fault::unsupported("the extreme of a clock with a variable index").into())
                }
            };
            in_time &= self.record(context, slot, outcome);
        }
        let done = &mut |job: usize, outcome| in_time &= self.record(context, tasks[job].0, outcome);
        let left = shared::run(context, &jobs, None, done);
        let left: Vec<Group<'_>> =
            left.iter().map(|jobs| jobs.iter().map(|&job| tasks[job]).collect()).collect();
        self.cancelled.append(&mut context.ledger().cancelled);
        let (work, rest_in_time) = self.fill(&left, budget);
        (total([context.ledger().statistics, work]), in_time && rest_in_time)
    }

    /// Returns whether there was time enough. Where there was not, what an earlier attempt has found stands.
    fn record(&mut self, context: &Context<'_>, (index, part): Slot, outcome: Outcome) -> bool {
        let (outcomes, is_late) =
            (&mut self.outcomes[index], matches!(outcome, Err(Stop::Limit(Exhausted::Time(_)))));
        if is_late && outcomes[part].is_some() {
            return false;
        }
        outcomes[part] = Some(outcome);
        let Some(outcomes) = outcomes.iter().cloned().collect::<Option<Vec<_>>>() else { return !is_late };
        let waits_for_another = outcomes.iter().any(Result::is_err);
        // A trace is made as soon as its search ends, before a harder query can use up the budget.
        let searching = std::mem::take(&mut context.ledger().statistics);
        let answer = answer::answer(context, self.queries.get(index), outcomes, self.options.trace);
        let tracing = std::mem::replace(&mut context.ledger().statistics, searching);
        let ran_out = matches!(answer.verdict, Verdict::Unknown(Obstacle::Limit(Exhausted::Time(_))));
        if !ran_out || self.answers[index].is_none() {
            self.answers[index] = Some((answer, tracing));
        }
        !is_late && (!ran_out || waits_for_another)
    }
}
