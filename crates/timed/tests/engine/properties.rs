//! Every kind of query against the oracles, with each optimisation on and off.

use flowproof_budget::{Budget, Limits};
use flowproof_timed::model::{Expr, Network, Objective, Quantity, Query, Type};
use flowproof_timed::{
    Answer, Ending, Extremum, Obstacle, Optimisations, Options, Report, Time, TraceKind, Verdict, verify,
};

use crate::generate::{Family, Generator};
use crate::oracle::Oracle;
use crate::rules::Rules;
use crate::toy::{Formula, Name, Toy, place};

/// The oracles know a measured clock up to this value, in halves.
const HORIZON: i8 = 17;

/// The defaults, all optimisations from the first state on, and all of them taken up on the way.
///
/// The cases take turns in leaving out one optimisation, and in having one reduction by itself. In the last
/// configuration the graph of discrete states comes first, where a maximal run is looked for.
fn configurations(case: usize) -> [Optimisations; 6] {
    let eager =
        Optimisations { probe_after: None, patience: 0, batches_after: Some(0), ..Optimisations::default() };
    let changes: &[fn(&mut Optimisations)] = &[
        |on| *on = Optimisations::NONE,
        |on| on.local_bounds = false,
        |on| on.lower_upper = false,
        |on| on.subsumption = false,
        |on| on.narrow_bounds = false,
        |on| on.vector_instructions = false,
        |on| on.ranking = false,
        |on| on.batches_after = None,
    ];
    let mut changed = eager;
    changes[case / 5 % changes.len()](&mut changed);
    let [local_time, symmetry, partial_order] = [0, 1, 2].map(|turn| case / 5 % 3 == turn);
    let alone = Optimisations { local_time, symmetry, partial_order, ..eager };
    [
        Optimisations::default(),
        eager,
        Optimisations { patience: 1 + case % 7, probe_after: Some(1 + case as u64 % 2), ..eager },
        changed,
        alone,
        Optimisations { probe_after: Some(1), survey_share: u64::MAX, ..eager },
    ]
}

/// A toy with its oracle.
struct Case<'a> {
    number: usize,
    toy: &'a Toy,
    network: Network,
    oracle: Oracle<'a>,
    /// How often the right verdict was "violated", and how often "holds".
    tally: &'a mut [usize; 2],
}

/// Says which case failed.
pub struct Witness<'a>(pub u64, pub &'a Toy);

impl Drop for Witness<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}: {:?}", self.0, self.1);
        }
    }
}

/// Checks toys of each family and a mutant of each. `prepare` may return a clock to be measured.
fn for_each_case(
    cases: u64,
    whole_numbers: bool,
    prepare: impl Fn(&mut Generator) -> Option<Name>,
    check: impl Fn(&mut Case<'_>, [Formula; 2], Option<Name>),
) {
    let mut tally = [0; 2];
    for seed in crate::seeds(cases) {
        let family =
            [Family::Entangled, Family::Entangled, Family::Loose, Family::Replicated, Family::Punctual]
                [seed as usize % 5];
        let mut generator = Generator::new(seed, family, whole_numbers);
        let (formulas, measured) = ([generator.formula(), generator.formula()], prepare(&mut generator));
        for _ in 0..2 {
            let toy = generator.toy.clone();
            let _witness = Witness(seed, &toy);
            let mut rules = Rules::new(&toy, generator.diagonals, whole_numbers);
            if let Some((clock, state)) = measured.zip(rules.initial().first()) {
                let position = rules.position(state, clock);
                let clocks =
                    if generator.copies { 0..rules.grain.ceilings.len() } else { position..position + 1 };
                rules.grain.ceilings[clocks].fill(HORIZON);
            }
            if let Some(oracle) = Oracle::new(rules) {
                check(
                    &mut Case {
                        number: seed as usize,
                        toy: &toy,
                        network: toy.network(),
                        oracle,
                        tally: &mut tally,
                    },
                    formulas.clone(),
                    measured,
                );
            }
            generator.mutate();
        }
    }
    assert!(tally.iter().all(|&count| count as u64 > cases / 8), "too few of one verdict: {tally:?}");
}

impl Case<'_> {
    /// Verifies in every configuration, and has `check` look at the reports that have the `expected` verdicts.
    fn verify(
        &mut self,
        queries: &[Query],
        expected: &[bool],
        options: Options,
        check: impl Fn(&Self, &Report),
    ) {
        expected.iter().for_each(|&holds| self.tally[usize::from(holds)] += 1);
        let expected: Vec<_> =
            expected.iter().map(|&holds| if holds { Verdict::Holds } else { Verdict::Violated }).collect();
        for optimisations in configurations(self.number) {
            // Without these two, a few toys have far too many zones.
            let lean = optimisations.subsumption && optimisations.lower_upper;
            let budget =
                Budget::start(Limits { time: None, memory: Some(if lean { 1 << 24 } else { 1 << 17 }) });
            let report = verify(&self.network, queries, &Options { optimisations, ..options }, &budget);
            let verdicts: Vec<_> = report.answers.iter().map(|answer| answer.verdict.clone()).collect();
            let mut answers = report.answers.iter().chain(&report.count);
            if !lean && answers.any(|answer| matches!(answer.verdict, Verdict::Unknown(Obstacle::Limit(_)))) {
                continue;
            }
            assert_eq!(verdicts, expected, "{optimisations:?}\n{queries:?}");
            check(self, &report);
        }
    }

    /// The states along the trace of an answer.
    fn states(&self, answer: &Answer) -> Vec<usize> {
        self.oracle.follow(&self.network, answer.trace.as_ref().expect("the answer has a run"))
    }

    fn assert_reaches(&self, answer: &Answer, goal: &Formula) {
        assert!(self.oracle.holds(*self.states(answer).last().unwrap(), goal));
    }

    /// The extreme of a clock in halves, up to the horizon.
    fn extreme(&self, objective: Objective, condition: &Formula, clock: Name) -> Option<i8> {
        let states = self.oracle.satisfying(condition).map(|state| &self.oracle.states[state]);
        let values = states.map(|state| state.region.values[self.oracle.rules.position(state, clock)]);
        if objective == Objective::Supremum { values.max() } else { values.min() }
    }

    fn check_clock_extremes(&mut self, condition: &Formula, clock: Name) {
        for objective in [Objective::Supremum, Objective::Infimum] {
            let query =
                Query::Extreme(objective, self.toy.condition(condition), vec![Quantity::Clock(place(clock))]);
            let (expected, scale) = (self.extreme(objective, condition, clock), self.toy.scale);
            let first = std::cell::OnceCell::new();
            self.verify(
                std::slice::from_ref(&query),
                &[expected.is_some()],
                Options::default(),
                |case, report| {
                    let answer = &report.answers[0];
                    assert_eq!(&answer.values, first.get_or_init(|| answer.values.clone()), "{query:?}");
                    let halves = answer.values.first().map(|value| match *value {
                        Extremum::Reached(value) | Extremum::Approached(value) if value % scale != 0 => -1,
                        Extremum::Reached(value) => 2 * value / scale,
                        Extremum::Approached(value) => {
                            2 * value / scale + if objective == Objective::Supremum { -1 } else { 1 }
                        }
                        Extremum::Unbounded => i64::MAX,
                    });
                    assert_eq!(halves.map(|halves| halves.min(HORIZON.into()) as i8), expected, "{query:?}");
                    if halves.is_some_and(|halves| halves != i64::MAX)
                        && !case.oracle.rules.grain.whole_numbers
                    {
                        case.assert_reaches(answer, condition);
                    }
                },
            );
        }
    }
}

/// One of the toy's clocks, or a new one that is never set.
fn some_clock(generator: &mut Generator) -> Option<Name> {
    if generator.rng.bool() { generator.rng.choice(generator.clocks.clone()) } else { total_time(generator) }
}

fn total_time(generator: &mut Generator) -> Option<Name> {
    Some(Name::plain(generator.toy.declare(Type::Clock, None)))
}

#[test]
fn reachability_deadlock_and_counts_agree_with_the_region_graph() {
    for_each_case(
        100,
        false,
        |_| None,
        |case, [p, q], _| {
            let goals = [p.negated(), p, q, Formula::Deadlock];
            let possible = goals.each_ref().map(|goal| case.oracle.satisfying(goal).next().is_some());
            let mut queries = goals.each_ref().map(|goal| Query::Possibly(case.toy.condition(goal)));
            queries[2] = Query::Invariantly(case.toy.condition(&goals[2].negated()));
            let expected = [possible[0], possible[1], !possible[2], possible[3]];
            case.verify(
                &queries,
                &expected,
                Options { count: true, ..Options::default() },
                |case, report| {
                    assert_eq!(report.discrete_states(), Some(case.oracle.discrete_states()));
                    (0..goals.len())
                        .filter(|&i| possible[i])
                        .for_each(|i| case.assert_reaches(&report.answers[i], &goals[i]));
                },
            );
        },
    );
}

#[test]
fn reachability_counts_and_extremes_agree_with_whole_number_time() {
    for_each_case(48, true, some_clock, |case, [p, q], clock| {
        let query = Query::Possibly(case.toy.condition(&p));
        let possible = case.oracle.satisfying(&p).next().is_some();
        case.verify(&[query], &[possible], Options::default(), |_, _| {});
        case.verify(&[], &[], Options { count: true, ..Options::default() }, |case, report| {
            assert_eq!(report.discrete_states(), Some(case.oracle.discrete_states()));
        });
        case.check_clock_extremes(&q, clock.unwrap());
    });
}

#[test]
fn liveness_agrees_with_the_region_graph() {
    for_each_case(
        150,
        false,
        |_| None,
        |case, formulas, _| {
            // Formulas without clocks are tried on a coarser graph.
            let [p, q] = if case.number % 2 == 0 { formulas } else { formulas.map(Formula::untimed) };
            let (condition, avoided) = (|formula| case.toy.condition(formula), q.negated());
            let queries = [
                Query::PotentiallyAlways(condition(&q)),
                Query::Eventually(condition(&q)),
                Query::LeadsTo(condition(&p), condition(&q)),
            ];
            let avoiding = case.oracle.keeping(&avoided);
            let leads = !case.oracle.satisfying(&p).any(|state| avoiding[state]);
            let expected = [case.oracle.can_keep(&q), !case.oracle.can_keep(&avoided), leads];
            case.verify(&queries, &expected, Options::default(), |case, report| {
                for (index, keep) in [&q, &avoided, &avoided].into_iter().enumerate() {
                    if expected[index] == (index == 0) {
                        let states = case.states(&report.answers[index]);
                        let kept: Vec<_> = states
                            .iter()
                            .rev()
                            .take_while(|&&state| case.oracle.holds(state, keep))
                            .collect();
                        assert_ne!(report.answers[index].trace.as_ref().unwrap().ending, Ending::Reached);
                        assert!(case.oracle.keeping(keep)[*states.last().unwrap()]);
                        match index {
                            2 => assert!(kept.iter().any(|&&state| case.oracle.holds(state, &p))),
                            _ => assert_eq!(kept.len(), states.len()),
                        }
                    }
                }
            });
        },
    );
}

#[test]
fn extremes_agree_with_the_region_graph() {
    for_each_case(48, false, some_clock, |case, [p, _], clock| {
        case.check_clock_extremes(&p, clock.unwrap());
        let variable = Name::plain(case.toy.blocks.iter().position(|block| block.ty.is_number()).unwrap());
        let values: Vec<_> =
            case.oracle.satisfying(&p).map(|state| case.oracle.states[state].variables[0]).collect();
        let queries = [Objective::Supremum, Objective::Infimum].map(|objective| {
            Query::Extreme(
                objective,
                case.toy.condition(&p),
                vec![Quantity::Data(Expr::Read(place(variable)))],
            )
        });
        case.verify(&queries, &[!values.is_empty(); 2], Options::default(), |_, report| {
            for (answer, expected) in report.answers.iter().zip([values.iter().max(), values.iter().min()]) {
                assert_eq!(
                    answer.values,
                    Vec::from_iter(expected.map(|&value| Extremum::Reached(value.into())))
                );
            }
        });
    });
}

#[test]
fn shortest_and_fastest_runs_agree_with_the_region_graph() {
    for_each_case(48, false, total_time, |case, [goal, _], total| {
        let (queries, distance) = ([Query::Possibly(case.toy.condition(&goal))], case.oracle.distance(&goal));
        let options = |trace| Options { trace, ..Options::default() };
        case.verify(&queries, &[distance.is_some()], options(TraceKind::Shortest), |_, report| {
            assert_eq!(report.answers[0].trace.as_ref().map(|trace| trace.steps.len()), distance);
        });
        let Some(halves) = case.extreme(Objective::Infimum, &goal, total.unwrap()).filter(|&h| h < HORIZON)
        else {
            return;
        };
        let least = Time::from(i64::from(halves / 2) * case.toy.scale);
        case.verify(&queries, &[true], options(TraceKind::Fastest), |case, report| {
            case.assert_reaches(&report.answers[0], &goal);
            let duration = report.answers[0].trace.as_ref().unwrap().duration();
            assert!(
                if halves % 2 == 0 { duration == least } else { duration < least + 1.into() },
                "{duration} for {halves} halves, {goal:?}"
            );
        });
    });
}
