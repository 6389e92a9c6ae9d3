//! From queries to searches, and from what those find to answers.

mod clocks;
mod job;
mod screen;
mod shared;

use flowproof_budget::Budget;

use self::job::{Demand, Job};
use crate::abstraction::{Abstraction, Precision};
use crate::model::{Condition, Network, Quantity, Query};
use crate::program::{Code, Fault, FaultKind, Program, Test};
use crate::search::{Context, Liveness, Order, Stop, with_width};
use crate::trace::{Witness, concretise};
use crate::zone::{Clock, Entry};
use crate::{Answer, Extremum, Obstacle, Options, Report, Trace, TraceKind, Verdict};

/// What the searches for one job found. Nothing at all means that there is nothing to find.
#[derive(Clone, Debug, Default)]
struct Finding {
    value: Option<Extremum>,
    witness: Option<Witness>,
}

type Outcome = Result<Finding, Stop>;

/// One search for a query. Only `sup` and `inf` can need several.
enum Task {
    Shared(Job),
    /// A maximal run that keeps a formula, which is convex or not.
    Keep(Test, bool),
    Clock(crate::model::Objective, Test, Code),
}

/// Answers `queries` about `network`. Those that only need the reachable states share one search.
pub fn verify(network: &Network, queries: &[Query], options: &Options, budget: &Budget) -> Report {
    let program = Program::new(network);
    let context = Context::new(&program, options, budget);
    let mut tasks: Vec<_> = queries.iter().map(|query| tasks_of(&program, query)).collect();
    if options.count {
        tasks.push(vec![Task::Shared(Job::Count)]);
    }
    let mut answers = vec![Answer { verdict: Verdict::Holds, values: Vec::new(), trace: None }; tasks.len()];
    // A trace is made as soon as its search ends, before a harder query can use up the budget.
    let mut settle = |index: usize, outcomes: Vec<Outcome>| {
        answers[index] = answer(&context, queries.get(index), outcomes, options.trace);
    };
    let mut outcomes: Vec<Vec<Option<Outcome>>> = tasks.iter().map(|tasks| vec![None; tasks.len()]).collect();
    let mut record = |(index, part): (usize, usize), outcome: Outcome| {
        outcomes[index][part] = Some(outcome);
        if outcomes[index].iter().all(Option::is_some) {
            settle(index, outcomes[index].drain(..).flatten().collect());
        }
    };
    let numbered = || {
        tasks
            .iter()
            .enumerate()
            .flat_map(|(i, tasks)| tasks.iter().enumerate().map(move |(j, task)| ((i, j), task)))
    };
    let mut too_coarse = Vec::new();
    for demand in Demand::ALL {
        let jobs = numbered().filter_map(|(slot, task)| match task {
            Task::Shared(job) if job.demand(&context) == demand || too_coarse.contains(&slot) => {
                Some((slot, (job, queries.get(slot.0))))
            }
            _ => None,
        });
        let (slots, jobs): (Vec<_>, Vec<_>) = jobs.unzip();
        shared::run(&context, demand, &jobs, None, &mut |job, outcome| match outcome {
            Err(Stop::TooCoarse) => too_coarse.push(slots[job]),
            outcome => record(slots[job], outcome),
        });
    }
    for (slot, task) in numbered() {
        match task {
            Task::Shared(_) => {}
            Task::Keep(keep, convex) => record(slot, keep_forever(&context, keep, *convex)),
            &Task::Clock(objective, ref condition, Code::Const(clock)) => {
                record(
                    slot,
                    clocks::extreme(&context, &queries[slot.0], objective, condition, Clock(clock as u32)),
                );
            }
            Task::Clock(..) => {
                record(slot, Err(Fault::unsupported("the extreme of a clock with a variable index").into()))
            }
        }
    }
    let count = if options.count { answers.pop() } else { None };
    let ledger = context.ledger();
    Report {
        answers,
        count,
        cancelled_broadcasts: ledger.cancelled.iter().copied().collect(),
        statistics: ledger.statistics,
    }
}

fn tasks_of(program: &Program<'_>, query: &Query) -> Vec<Task> {
    let lowering = program.lowering();
    let keep = |condition: &Condition| Task::Keep(lowering.test(condition), condition.is_convex());
    let task = match query {
        Query::Possibly(goal) => Task::Shared(Job::Find(lowering.test(goal))),
        Query::Invariantly(always) => Task::Shared(Job::Find(lowering.test(&always.clone().negated()))),
        Query::PotentiallyAlways(always) => keep(always),
        Query::Eventually(goal) => keep(&goal.clone().negated()),
        Query::LeadsTo(cause, effect) => {
            let avoid = effect.clone().negated();
            let (keep, convex) = (lowering.test(&avoid), avoid.is_convex());
            Task::Shared(Job::Avoid {
                trigger: lowering.test(&Condition::all([cause.clone(), avoid])),
                keep,
                convex,
            })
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

fn keep_forever(context: &Context<'_>, keep: &Test, convex: bool) -> Outcome {
    fn search<E: Entry>(
        context: &Context<'_>,
        abstraction: &Abstraction,
        keep: &Test,
        convex: bool,
    ) -> Outcome {
        let run = Liveness::<E>::new(context, abstraction, keep).search_from_the_start()?;
        let witness = run.map(|run| Witness::Keep { after: None, run, keep: keep.clone(), convex });
        Ok(Finding { value: None, witness })
    }
    let attempt = |demand: Demand| {
        let abstraction = Abstraction::new(context.program, &[keep], demand.precision(), &context.on)?;
        with_width!(abstraction, search(context, &abstraction, keep, convex))
    };
    match attempt(Demand::of_runs(context, &[keep])) {
        Err(Stop::TooCoarse) => attempt(Demand::Bisimulation),
        outcome => outcome,
    }
}

/// Without a query, the answer is the count.
fn answer(context: &Context<'_>, query: Option<&Query>, outcomes: Vec<Outcome>, kind: TraceKind) -> Answer {
    let decided = outcomes.into_iter().collect::<Result<Vec<_>, _>>().and_then(|findings| {
        let values: Vec<_> = findings.iter().filter_map(|finding| finding.value).collect();
        let witness = findings.into_iter().find_map(|finding| finding.witness);
        let found = witness.is_some() || !values.is_empty();
        let refutes =
            matches!(query, Some(Query::Invariantly(_) | Query::Eventually(_) | Query::LeadsTo(..)));
        let trace = witness.map(|witness| best_trace(context, query, witness, kind)).transpose()?;
        Ok(Answer {
            verdict: if found == refutes { Verdict::Violated } else { Verdict::Holds },
            values,
            trace,
        })
    });
    decided.unwrap_or_else(|stop| undecided(context, stop))
}

fn best_trace(
    context: &Context<'_>,
    query: Option<&Query>,
    witness: Witness,
    kind: TraceKind,
) -> Result<Trace, Stop> {
    let (Witness::Reach { goal, .. }, Some(query)) = (&witness, query) else {
        return concretise(context, &witness);
    };
    let better = match kind {
        TraceKind::Any => None,
        TraceKind::Shortest => {
            let (job, mut outcome) = (Job::Find(goal.clone()), Ok(Finding::default()));
            let done = &mut |_, found| outcome = found;
            shared::run(context, job.demand(context), &[(&job, Some(query))], Some(Order::Breadth), done);
            outcome?.witness
        }
        TraceKind::Fastest => {
            let (numerator, denominator) = concretise(context, &witness)?.duration().fraction();
            clocks::fastest(context, query, goal, (numerator / denominator) as i64 + 1)?
        }
    };
    concretise(context, &better.unwrap_or(witness))
}

fn undecided(context: &Context<'_>, stop: Stop) -> Answer {
    let (obstacle, trace) = match stop {
        Stop::Limit(limit) => (Obstacle::Limit(limit), None),
        Stop::TooCoarse => unreachable!("the search is repeated on the fine graph"),
        Stop::Fault(fault, path) => {
            let path = path.filter(|_| fault.kind == FaultKind::Error);
            let witness = path.map(|path| Witness::Reach { path, goal: Test::TRUE.and(fault.guard.clone()) });
            (fault.into(), witness.and_then(|witness| concretise(context, &witness).ok()))
        }
    };
    Answer { verdict: Verdict::Unknown(obstacle), values: Vec::new(), trace }
}

/// The order for a search that is to visit everything.
fn exhaustive_order(context: &Context<'_>) -> Order {
    if context.on.ranking { Order::Progress } else { Order::Breadth }
}

fn precision_for(formula: &Test) -> Precision {
    if formula.mentions_deadlock() { Precision::Bisimulation } else { Precision::Reachability }
}
