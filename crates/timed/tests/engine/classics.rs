//! Models from the literature, at sizes that only the reductions can manage.

use std::time::Duration;

use flowproof_budget::{Budget, Exhausted, Limits};
use flowproof_timed::model::Comparison::{self, *};
use flowproof_timed::model::{Query, Type, Urgency};
use flowproof_timed::{Answer, Ending, Obstacle, Optimisations, Options, Report, Verdict, verify};

use crate::toy::{Arrow, Automaton, Formula, Label, Name, Number, Toy, Update};

fn clock(name: Name, comparison: Comparison, bound: i32) -> Formula {
    Formula::Clock(name, None, comparison, Number::Const(bound))
}

fn arrow(source: usize, target: usize, guard: Formula, updates: &[Update]) -> Arrow {
    Arrow { source, target, guard, label: Label::Internal, updates: updates.to_vec() }
}

fn automaton(invariants: Vec<Formula>, arrows: Vec<Arrow>) -> Automaton {
    let locations = invariants.into_iter().map(|invariant| (Urgency::Normal, invariant)).collect();
    Automaton { locations, initial: vec![0], arrows, priority: 0 }
}

/// With the default options, in 64 MiB. Without a goal it counts.
fn check(toy: &Toy, goal: Option<Formula>) -> Report {
    let queries = Vec::from_iter(goal.map(|goal| Query::Possibly(toy.condition(&goal))));
    let budget = Budget::start(Limits { time: None, memory: Some(1 << 26) });
    verify(&toy.network(), &queries, &Options { count: queries.is_empty(), ..Options::default() }, &budget)
}

/// It is right if `wait` is at least 2. The formula says that two processes are in their critical sections.
fn fischer(processes: usize, wait: i32) -> (Toy, Formula) {
    let mut toy = Toy { scale: 1, ..Toy::default() };
    let id = Name::plain(toy.declare(Type::Int(0, processes as i32), None));
    let is = |value| Formula::Data(id, Eq, Number::Const(value));
    for own in 1..=processes as i32 {
        let x = Name::plain(toy.declare(Type::Clock, None));
        let reset = Update::SetClock(x, 0);
        let arrows = vec![
            arrow(0, 1, is(0), std::slice::from_ref(&reset)),
            arrow(1, 2, clock(x, Le, 2), &[reset.clone(), Update::Set(id, Number::Const(own))]),
            arrow(2, 1, is(0), &[reset]),
            arrow(2, 3, Formula::All(vec![clock(x, Gt, wait), is(own)]), &[]),
            arrow(3, 0, Formula::TRUE, &[Update::Set(id, Number::Const(0))]),
        ];
        toy.automata
            .push(automaton(vec![Formula::TRUE, clock(x, Le, 2), Formula::TRUE, Formula::TRUE], arrows));
    }
    let pairs = (0..processes)
        .flat_map(|a| (0..a).map(move |b| Formula::All(vec![Formula::At(a, 3), Formula::At(b, 3)])));
    (toy, Formula::Any(pairs.collect()))
}

#[test]
fn symmetry_decides_fischers_protocol_for_twenty() {
    for (wait, expected) in [(2, Verdict::Violated), (1, Verdict::Holds)] {
        let (toy, clash) = fischer(20, wait);
        assert_eq!(check(&toy, Some(clash)).answers[0].verdict, expected);
    }
}

#[test]
fn deadlock_is_ruled_out_without_the_fine_zone_graph() {
    assert_eq!(check(&fischer(20, 2).0, Some(Formula::Deadlock)).answers[0].verdict, Verdict::Violated);
}

/// With the default options, in 64 MiB.
fn leads_to(toy: &Toy, cause: Formula, effect: Formula) -> Answer {
    let queries = [Query::LeadsTo(toy.condition(&cause), toy.condition(&effect))];
    let budget = Budget::start(Limits { time: None, memory: Some(1 << 26) });
    verify(&toy.network(), &queries, &Options::default(), &budget).answers.remove(0)
}

/// Each works when it likes, for at least `least` and at most a time of its own.
fn desks(count: i32, least: impl Fn(i32) -> i32) -> Toy {
    let mut toy = Toy { scale: 1, ..Toy::default() };
    for desk in 0..count {
        let x = Name::plain(toy.declare(Type::Clock, None));
        let arrows = vec![
            arrow(0, 1, Formula::TRUE, &[Update::SetClock(x, 0)]),
            arrow(1, 0, clock(x, Ge, least(desk)), &[]),
        ];
        toy.automata.push(automaton(vec![Formula::TRUE, clock(x, Le, 15 - desk)], arrows));
    }
    toy
}

#[test]
fn each_request_in_fischers_protocol_for_twenty_is_followed_by_a_wait() {
    assert_eq!(leads_to(&fischer(20, 2).0, Formula::At(0, 1), Formula::At(0, 2)).verdict, Verdict::Holds);
}

#[test]
fn a_desk_ends_its_work_unless_another_can_loop_in_no_time() {
    let ends = |toy| leads_to(&toy, Formula::At(0, 1), Formula::At(0, 0));
    assert_eq!(ends(desks(10, |_| 1)).verdict, Verdict::Holds);
    let trace = ends(desks(10, |desk| i32::from(desk != 3))).trace.unwrap();
    assert!(matches!(trace.ending, Ending::Loop { zeno: true, .. }));
}

#[test]
fn an_error_among_representatives_is_shown_on_a_real_run() {
    let mut toy = Toy { scale: 1, ..Toy::default() };
    let level = Name::plain(toy.declare(Type::Int(0, 1), None));
    for _ in 0..4 {
        let overflow = arrow(2, 2, Formula::TRUE, &[Update::Set(level, Number::Const(2))]);
        let arrows = vec![arrow(0, 1, Formula::TRUE, &[]), arrow(1, 2, Formula::TRUE, &[]), overflow];
        let locations = vec![(Urgency::Urgent, Formula::TRUE); 3];
        toy.automata.push(Automaton { locations, ..automaton(Vec::new(), arrows) });
    }
    let queries = [Query::PotentiallyAlways(toy.condition(&Formula::TRUE))];
    let options =
        Options { optimisations: Optimisations { patience: 0, ..Default::default() }, ..Options::default() };
    let answer = verify(&toy.network(), &queries, &options, &Budget::unlimited()).answers.remove(0);
    let Verdict::Unknown(Obstacle::Error { edge: Some(edge), .. }) = answer.verdict else {
        panic!("{answer:?}")
    };
    assert_eq!(answer.trace.unwrap().end.locations[edge.process.index()].index(), 2);
}

#[test]
fn a_query_that_takes_too_long_leaves_time_for_the_next() {
    let mut toy = desks(1, |_| 1);
    let counters = [(); 3].map(|()| Name::plain(toy.declare(Type::Int(0, 9_999), None)));
    let arrows = counters.map(|counter| arrow(0, 0, Formula::TRUE, &[Update::Cycle(counter)]));
    toy.automata.push(automaton(vec![Formula::TRUE], arrows.to_vec()));
    let queries = [
        Query::Invariantly(toy.condition(&Formula::Data(counters[0], Le, Number::Const(9_999)))),
        Query::Eventually(toy.condition(&Formula::At(0, 0))),
    ];
    let limit = Duration::from_secs(1);
    let budget = Budget::start(Limits { time: Some(limit), memory: None });
    let report = verify(&toy.network(), &queries, &Options::default(), &budget);
    assert_eq!(report.answers[0].verdict, Verdict::Unknown(Obstacle::Limit(Exhausted::Time(limit))));
    assert_eq!(report.answers[1].verdict, Verdict::Holds);
}

#[test]
fn queries_that_together_name_every_instance_keep_their_own_symmetry() {
    let (toy, _) = fischer(14, 2);
    let clash = |first| Formula::All(vec![Formula::At(first, 3), Formula::At(first + 1, 3)]);
    let queries: Vec<_> =
        (0..14).step_by(2).map(|first| Query::Possibly(toy.condition(&clash(first)))).collect();
    let budget = Budget::start(Limits { time: None, memory: Some(1 << 24) });
    let report = verify(&toy.network(), &queries, &Options::default(), &budget);
    assert!(report.answers.iter().all(|answer| answer.verdict == Verdict::Violated), "{report:?}");
}

#[test]
fn a_clock_minus_itself_may_be_compared_with_a_huge_variable() {
    let mut toy = Toy { scale: 1 << 40, ..Toy::default() };
    let (x, bound) = (Name::plain(toy.declare(Type::Clock, None)), toy.declare(Type::Int(0, 1), None));
    let guard = Formula::Clock(x, Some(x), Le, Number::Var(bound));
    let arrows = vec![arrow(0, 0, guard, &[Update::Cycle(Name::plain(bound))])];
    toy.automata.push(automaton(vec![Formula::TRUE], arrows));
    assert_eq!(check(&toy, None).discrete_states(), Some(2));
}

#[test]
fn a_count_under_symmetry_is_that_of_all_states() {
    let report = check(&fischer(9, 2).0, None);
    assert_eq!(report.discrete_states(), Some(81_035));
    assert!(report.statistics.stored < 2_000);
}

#[test]
fn local_time_stores_about_one_zone_for_each_discrete_state_of_independent_desks() {
    let toy = desks(11, |desk| 1 + desk % 4);
    let report = check(&toy, None);
    assert_eq!(report.discrete_states(), Some(1 << 11));
    assert!(report.statistics.stored < 1 << 12);
}

#[test]
fn partial_order_reduction_takes_simultaneous_steps_in_one_order() {
    let mut toy = Toy { scale: 1, ..Toy::default() };
    for sensor in 1..=30 {
        let x = Name::plain(toy.declare(Type::Clock, None));
        let arrows = vec![
            arrow(0, 1, clock(x, Ge, sensor), &[]),
            arrow(1, 0, clock(x, Ge, 100), &[Update::SetClock(x, 0)]),
        ];
        toy.automata.push(automaton(vec![clock(x, Le, sensor), clock(x, Le, 100)], arrows));
    }
    assert_eq!(check(&toy, Some(Formula::Deadlock)).answers[0].verdict, Verdict::Violated);
}
