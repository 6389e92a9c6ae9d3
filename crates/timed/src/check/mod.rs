//! From queries to searches, and from what those find to answers.

mod answer;
mod clocks;
mod job;
mod runs;
mod screen;
mod shared;
mod shares;
mod survey;

use std::collections::BTreeSet;

use flowproof_budget::{Budget, Exhausted};

use self::job::{Demand, Job};
use crate::abstraction::Precision;
use crate::model::{Condition, Network, Objective, Quantity, Query};
use crate::program::{Code, Fault, Program, Test};
use crate::search::{Context, Order, Sought, Stop};
use crate::trace::Witness;
use crate::twins::Twins;
use crate::zone::Clock;
use crate::{Answer, Extremum, Obstacle, Options, Report, Statistics, TraceKind, Verdict};

/// What the searches for one job found. Nothing at all means that there is nothing to find.
#[derive(Clone, Debug, Default)]
struct Finding {
    value: Option<Extremum>,
    witness: Option<Witness>,
}

type Outcome = Result<Finding, Stop>;

/// What a query needs. Only `sup` and `inf` can need several.
enum Task<'a> {
    Shared(Job),
    Runs(Sought<'a>),
    Clock(Objective, Test, Code),
}

/// The position of a query, or the one after the last for the count, and that of one of its tasks.
type Slot = (usize, usize);

/// Answers `queries` about `network`. Those that only need the reachable states share one search.
pub fn verify(network: &Network, queries: &[Query], options: &Options, budget: &Budget) -> Report {
    let twins = (options.optimisations.twins && !options.count).then(|| Twins::new(network, queries));
    let Some(twins) = twins.flatten() else { return verify_as_is(network, queries, options, budget) };
    let mut report = verify_as_is(&twins.merged, queries, options, budget);
    report.answers.iter_mut().for_each(|answer| twins.restore(answer));
    report
}

fn verify_as_is(network: &Network, queries: &[Query], options: &Options, budget: &Budget) -> Report {
    let program = Program::new(network);
    let mut tasks: Vec<_> = queries.iter().map(|query| tasks_of(&program, query)).collect();
    if options.count {
        tasks.push(vec![Task::Shared(Job::Count)]);
    }
    let searches = searches(&tasks);
    let mut sheet = Sheet {
        queries,
        trace: options.trace,
        outcomes: tasks.iter().map(|tasks| vec![None; tasks.len()]).collect(),
        answers: vec![None; tasks.len()],
    };
    // Only the last attempt at a search counts, so that the figures do not depend on the clock.
    let (mut work, mut cancelled) = (vec![Statistics::default(); searches.len()], BTreeSet::new());
    shares::share_out(budget, searches.len(), |search, budget| {
        let (context, mut in_time) = (Context::new(&program, options, budget), true);
        run(&context, &searches[search], queries, &mut |slot, outcome| {
            in_time &= sheet.record(&context, slot, outcome);
        });
        let mut ledger = context.ledger();
        work[search] = ledger.statistics;
        cancelled.append(&mut ledger.cancelled);
        in_time
    });
    let vacuous =
        || (Answer { verdict: Verdict::Holds, values: Vec::new(), trace: None }, Statistics::default());
    let (mut answers, tracing): (Vec<_>, Vec<_>) =
        sheet.answers.into_iter().map(|answer| answer.unwrap_or_else(vacuous)).unzip();
    work.extend(tracing);
    let statistics = Statistics {
        visited: work.iter().map(|part| part.visited).sum(),
        stored: work.iter().map(|part| part.stored).sum(),
    };
    let count = if options.count { answers.pop() } else { None };
    Report { answers, count, cancelled_broadcasts: cancelled.into_iter().collect(), statistics }
}

/// The tasks, grouped by the search that does them.
fn searches<'a>(tasks: &'a [Vec<Task<'a>>]) -> Vec<Vec<(Slot, &'a Task<'a>)>> {
    let (mut shared, mut alone) = (Demand::ALL.map(|_| Vec::new()), Vec::new());
    for (index, tasks) in tasks.iter().enumerate() {
        for (part, task) in tasks.iter().enumerate() {
            match task {
                Task::Shared(job) => shared[job.demand() as usize].push(((index, part), task)),
                _ => alone.push(vec![((index, part), task)]),
            }
        }
    }
    shared.into_iter().filter(|tasks| !tasks.is_empty()).chain(alone).collect()
}

fn run(
    context: &Context<'_>,
    tasks: &[(Slot, &Task<'_>)],
    queries: &[Query],
    done: &mut dyn FnMut(Slot, Outcome),
) {
    let mut jobs = Vec::new();
    for &(slot, task) in tasks {
        match *task {
            Task::Shared(ref job) => jobs.push((job, queries.get(slot.0))),
            Task::Runs(ref sought) => done(slot, runs::find(context, sought)),
            Task::Clock(objective, ref condition, Code::Const(clock)) => {
                done(
                    slot,
                    clocks::extreme(context, &queries[slot.0], objective, condition, Clock(clock as u32)),
                );
            }
            Task::Clock(..) => {
                done(slot, Err(Fault::unsupported("the extreme of a clock with a variable index").into()))
            }
        }
    }
    shared::run(context, &jobs, None, &mut |job, outcome| done(tasks[job].0, outcome));
}

/// What is known so far, by query.
struct Sheet<'a> {
    queries: &'a [Query],
    trace: TraceKind,
    outcomes: Vec<Vec<Option<Outcome>>>,
    /// With the work that went into the trace.
    answers: Vec<Option<(Answer, Statistics)>>,
}

impl Sheet<'_> {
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
        let answer = answer::answer(context, self.queries.get(index), outcomes, self.trace);
        let tracing = std::mem::replace(&mut context.ledger().statistics, searching);
        let ran_out = matches!(answer.verdict, Verdict::Unknown(Obstacle::Limit(Exhausted::Time(_))));
        if !ran_out || self.answers[index].is_none() {
            self.answers[index] = Some((answer, tracing));
        }
        !is_late && (!ran_out || waits_for_another)
    }
}

fn tasks_of<'a>(program: &Program<'_>, query: &'a Query) -> Vec<Task<'a>> {
    let lowering = program.lowering();
    let runs = |trigger, keep: &Condition| {
        Task::Runs(Sought { query, trigger, keep: lowering.test(keep), convex: keep.is_convex() })
    };
    let task = match query {
        Query::Possibly(goal) => Task::Shared(Job::Find(lowering.test(goal))),
        Query::Invariantly(always) => Task::Shared(Job::Find(lowering.test(&always.clone().negated()))),
        Query::PotentiallyAlways(always) => runs(None, always),
        Query::Eventually(goal) => runs(None, &goal.clone().negated()),
        Query::LeadsTo(cause, effect) => {
            let avoid = effect.clone().negated();
            runs(Some(lowering.test(&Condition::all([cause.clone(), avoid.clone()]))), &avoid)
        }
        Query::Extreme(objective, condition, quantities) => {
            let task = |quantity: &Quantity| match quantity {
                Quantity::Data(expr) => {
                    Task::Shared(Job::Extreme(*objective, lowering.test(condition), lowering.expr(expr)))
                }
                Quantity::Clock(clock) => {
                    Task::Clock(*objective, lowering.test(condition), lowering.read(clock))
                }
            };
            return quantities.iter().map(task).collect();
        }
    };
    vec![task]
}

/// The order for a search that is to visit everything.
fn exhaustive_order(context: &Context<'_>) -> Order {
    if context.on.ranking { Order::Progress } else { Order::Breadth }
}

fn precision_for(formula: &Test) -> Precision {
    if formula.mentions_deadlock() { Precision::Bisimulation } else { Precision::Reachability }
}
