//! Queries over a process whose automata have no room for all its instances.
//!
//! Up to the point where an instance lacks room, a run of the automata is one of the process. So a run that stays
//! short of it is evidence, and the lack of such a run is none.

use flowproof_timed::model::{Condition, Expr, Network, Objective, Query};
use flowproof_timed::{Report, verify};

use super::{Answer, Extremum, Obstacle, Options, Verdict};
use crate::Budget;

#[derive(Clone, Debug)]
pub(super) struct Inexact {
    /// What holds past that point.
    pub past: Expr,
    pub reason: String,
}

impl Inexact {
    pub fn verify(&self, network: &Network, queries: &[Query], options: &Options, budget: &Budget) -> Report {
        let past = || Condition::Data(self.past.clone());
        let probe = verify(network, &[Query::Possibly(past())], &Options::default(), budget);
        let obstacle = match &probe.answers[0].verdict {
            Verdict::Violated => return verify(network, queries, options, budget),
            Verdict::Holds => Obstacle::Unsupported(self.reason.clone()),
            Verdict::Unknown(obstacle) => obstacle.clone(),
        };
        let before = |it: &Condition| Condition::all([it.clone(), past().negated()]);
        let or_past = |it: &Condition| Condition::any([it.clone(), past()]);
        let cautious = Vec::from_iter(queries.iter().map(|query| match query {
            Query::Possibly(it) => Query::Possibly(before(it)),
            Query::PotentiallyAlways(it) => Query::PotentiallyAlways(before(it)),
            Query::Invariantly(it) => Query::Invariantly(or_past(it)),
            Query::Eventually(it) => Query::Eventually(or_past(it)),
            Query::LeadsTo(cause, effect) => Query::LeadsTo(cause.clone(), or_past(effect)),
            Query::Extreme(objective, it, of) => Query::Extreme(*objective, before(it), of.clone()),
        }));
        let mut report = verify(network, &cautious, options, budget);
        for (query, answer) in queries.iter().zip(&mut report.answers) {
            let stands = match (query, &answer.verdict) {
                (_, Verdict::Unknown(_)) => true,
                (Query::Extreme(Objective::Supremum, ..), Verdict::Holds) => {
                    answer.values.iter().all(|it| *it == Extremum::Unbounded)
                }
                (Query::Extreme(..), _) => false,
                (Query::Possibly(_) | Query::PotentiallyAlways(_), verdict) => *verdict == Verdict::Holds,
                (_, verdict) => *verdict == Verdict::Violated,
            };
            if !stands {
                *answer =
                    Answer { verdict: Verdict::Unknown(obstacle.clone()), values: Vec::new(), trace: None };
            }
        }
        report
    }
}
