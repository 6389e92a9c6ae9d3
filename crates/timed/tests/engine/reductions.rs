//! Each reduction against the search without it, on toys that are too large for an oracle.
//!
//! The engine replays each run on concrete clock values, so a verdict that needs a run also shows that it is one.

use flowproof_budget::{Budget, Limits};
use flowproof_timed::model::{Network, Objective, Quantity, Query};
use flowproof_timed::{Obstacle, Optimisations, Options, Report, TraceKind, Verdict, verify};

use crate::generate::{Family, Generator};
use crate::properties::Witness;
use crate::toy::{Formula, place};

pub fn plain() -> Optimisations {
    let eager = Optimisations { probe_after: None, patience: 0, ..Optimisations::default() };
    Optimisations { twins: false, local_time: false, symmetry: false, partial_order: false, ..eager }
}

/// There is none if the toy needs more than `memory`.
pub fn run(network: &Network, query: Option<&Query>, options: Options, memory: usize) -> Option<Report> {
    run_on(1, network, query, options, memory)
}

fn run_on(
    threads: usize,
    network: &Network,
    query: Option<&Query>,
    options: Options,
    memory: usize,
) -> Option<Report> {
    let budget =
        Budget::start(Limits { time: None, memory: Some(memory) }).with_threads(threads.try_into().ok());
    let queries = query.map_or(&[][..], std::slice::from_ref);
    let report = verify(network, queries, &Options { count: query.is_none(), ..options }, &budget);
    let mut answers = report.answers.iter().chain(&report.count);
    (!answers.any(|answer| matches!(answer.verdict, Verdict::Unknown(Obstacle::Limit(_))))).then_some(report)
}

/// Has `check` look at a count and at queries of each kind, on toys and on a mutant of each.
fn for_each_query(cases: u64, families: &[Family], mut check: impl FnMut(u64, &Network, Option<&Query>)) {
    for seed in crate::seeds(cases) {
        let family = families[seed as usize % families.len()];
        let mut generator = Generator::with_processes(seed, family, seed / 4 % 3 == 0, 3..=5);
        let (p, q) = (generator.formula(), generator.formula());
        for _ in 0..2 {
            let (toy, network) = (&generator.toy, generator.toy.network());
            let _witness = Witness(seed, toy);
            let clock = Quantity::Clock(place(generator.clocks[0]));
            let queries = [
                Query::Possibly(toy.condition(&Formula::All(vec![p.clone(), q.clone()]))),
                Query::Invariantly(toy.condition(&p)),
                Query::Possibly(toy.condition(&Formula::Deadlock)),
                Query::LeadsTo(toy.condition(&p), toy.condition(&q)),
                Query::LeadsTo(toy.condition(&p.clone().untimed()), toy.condition(&q.clone().untimed())),
                Query::PotentiallyAlways(toy.condition(&p)),
                Query::Eventually(toy.condition(&q.clone().untimed())),
                Query::Extreme(
                    [Objective::Supremum, Objective::Infimum][seed as usize / 2 % 2],
                    toy.condition(&q),
                    vec![clock],
                ),
            ];
            queries.iter().map(Some).chain([None]).for_each(|query| check(seed, &network, query));
            drop(_witness);
            generator.mutate();
        }
    }
}

/// Also checks that the reduction saves states often enough for the test to mean something.
fn agrees_with_the_plain_search(cases: u64, families: &[Family], reduced: Optimisations) {
    let mut savings = 0;
    for_each_query(cases, families, |seed, network, query| {
        let trace = [TraceKind::Any, TraceKind::Any, TraceKind::Any, TraceKind::Shortest, TraceKind::Fastest]
            [seed as usize % 5];
        let options = |optimisations| Options { optimisations, trace, ..Options::default() };
        let Some(expected) = run(network, query, options(plain()), 1 << 16) else { return };
        let patience = if seed % 7 == 0 { 3 } else { 0 };
        let found = run(network, query, options(Optimisations { patience, ..reduced }), 1 << 26)
            .expect("it needs not much more");
        let gist = |report: &Report| {
            let answer = report.answers.first().or(report.count.as_ref()).unwrap();
            let run = answer
                .trace
                .as_ref()
                .filter(|_| answer.verdict == Verdict::Holds && matches!(query, Some(Query::Possibly(_))));
            let cost = run.map(|run| match trace {
                TraceKind::Any => 0,
                TraceKind::Shortest => run.steps.len() as i128,
                TraceKind::Fastest => run.duration().fraction().0 / run.duration().fraction().1,
            });
            (answer.verdict.clone(), answer.values.clone(), cost)
        };
        assert_eq!(gist(&found), gist(&expected), "{query:?}");
        savings += u64::from(found.statistics.stored < expected.statistics.stored);
    });
    assert!(savings > cases / 4, "only {savings} searches were reduced");
}

#[test]
fn local_time_changes_no_answer() {
    let reduced = Optimisations { local_time: true, ..plain() };
    agrees_with_the_plain_search(
        64,
        &[Family::Loose, Family::Loose, Family::Replicated, Family::Entangled],
        reduced,
    );
}

#[test]
fn symmetry_changes_no_answer() {
    agrees_with_the_plain_search(64, &[Family::Replicated], Optimisations { symmetry: true, ..plain() });
}

#[test]
fn partial_order_reduction_changes_no_answer() {
    let reduced = Optimisations { partial_order: true, ..plain() };
    agrees_with_the_plain_search(100, &[Family::Punctual, Family::Punctual, Family::Loose], reduced);
}

#[test]
fn all_reductions_together_change_no_answer() {
    let reduced = Optimisations { local_time: true, symmetry: true, partial_order: true, ..plain() };
    agrees_with_the_plain_search(
        64,
        &[Family::Loose, Family::Replicated, Family::Punctual, Family::Replicated],
        reduced,
    );
}

#[test]
fn threads_change_nothing_in_a_report() {
    for_each_query(24, &[Family::Loose, Family::Replicated, Family::Entangled], |seed, network, query| {
        let (probe_after, patience) = ((seed % 2 == 0).then_some(5), seed as usize % 4);
        let optimisations =
            Optimisations { batches_after: Some(0), probe_after, patience, ..Optimisations::default() };
        let options = Options { optimisations, ..Options::default() };
        if let Some(alone) = run(network, query, options, 1 << 15) {
            let together = run_on(3, network, query, options, 1 << 26);
            assert_eq!(format!("{together:?}"), format!("{:?}", Some(alone)), "{query:?}");
        }
    });
}
