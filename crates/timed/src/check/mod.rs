//! From queries to searches, and from what those find to answers.

mod answer;
mod clocks;
mod job;
mod runs;
mod screen;
mod shared;
mod shares;
mod sheet;
mod survey;

use flowproof_budget::Budget;

use self::job::{Demand, Job};
use self::sheet::Sheet;
use crate::abstraction::Precision;
use crate::model::{Condition, Network, Objective, Quantity, Query};
use crate::program::{Code, Program, Test};
use crate::search::{Context, Order, Sought, Stop};
use crate::trace::Witness;
use crate::twins::Twins;
use crate::{Extremum, Options, Report};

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

/// The tasks of one search.
type Group<'a> = Vec<(Slot, &'a Task<'a>)>;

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
    let mut sheet = Sheet::new(&program, queries, options, &tasks);
    let (work, _) = sheet.fill(&searches(&tasks), budget);
    sheet.report(work)
}

/// The tasks, grouped by the search that does them.
fn searches<'a>(tasks: &'a [Vec<Task<'a>>]) -> Vec<Group<'a>> {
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
