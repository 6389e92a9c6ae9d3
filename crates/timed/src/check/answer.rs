//! From what the searches for a query have found to its answer, with a concrete run.

use super::job::Job;
use super::{Finding, Outcome, clocks, shared};
use crate::model::Query;
use crate::program::{FaultKind, Test};
use crate::search::{Context, Order, Stop};
use crate::trace::{Witness, concretise};
use crate::{Answer, Obstacle, Trace, TraceKind, Verdict};

/// Without a query, the answer is the count.
pub(super) fn answer(
    context: &Context<'_>,
    query: Option<&Query>,
    outcomes: Vec<Outcome>,
    kind: TraceKind,
) -> Answer {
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
            shared::run(context, &[(&job, Some(query))], Some(Order::Breadth), done);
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
        Stop::TooCoarse | Stop::Turned => unreachable!("the search is repeated without what stopped it"),
        Stop::Fault(fault, path) => {
            let path = path.filter(|_| fault.kind == FaultKind::Error);
            let witness = path.map(|path| Witness::Reach { path, goal: Test::TRUE.and(fault.guard.clone()) });
            (fault.into(), witness.and_then(|witness| concretise(context, &witness).ok()))
        }
    };
    Answer { verdict: Verdict::Unknown(obstacle), values: Vec::new(), trace }
}
