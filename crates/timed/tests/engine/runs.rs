//! The reductions for maximal runs against the plain search and the region graph.
//!
//! In most random toys some run idles or deadlocks at once. These are paced, so that the answer turns on their loops.

use fastrand::Rng;
use flowproof_timed::model::Comparison::*;
use flowproof_timed::model::{Query, Urgency};
use flowproof_timed::{Ending, Optimisations, Options, Verdict};

use crate::generate::{Family, Generator};
use crate::oracle::Oracle;
use crate::properties::Witness;
use crate::reductions::{plain, run};
use crate::rules::Rules;
use crate::toy::{Formula, Label, Number, Update};

/// Gives most locations a time limit and a way out at it, and has most arrows take time. Copies stay copies.
fn pace(generator: &mut Generator, family: Family) {
    let seed = generator.rng.u64(..);
    for (process, (automaton, &x)) in generator.toy.automata.iter_mut().zip(&generator.clocks).enumerate() {
        let mut rng = Rng::with_seed(if family == Family::Replicated { seed } else { seed ^ process as u64 });
        let test = |comparison, bound| Formula::Clock(x, None, comparison, Number::Const(bound));
        for (number, arrow) in automaton.arrows.iter_mut().enumerate() {
            // The first arrows are the ring.
            if let Some(location) = automaton.locations.get_mut(number).filter(|_| rng.u8(..12) > 0) {
                *location = (Urgency::Normal, test(if rng.u8(..6) == 0 { Lt } else { Le }, 2));
                (arrow.guard, arrow.label) = (Formula::TRUE, Label::Internal);
            }
            if matches!(arrow.label, Label::Internal | Label::Event(_)) && rng.u8(..6) > 0 {
                let waited = [test(Ge, 1), test(Ge, 1), test(Ge, 1), test(Ge, 2), test(Gt, 0)];
                arrow.guard = Formula::All(vec![arrow.guard.clone(), rng.choice(waited).unwrap()]);
            }
            if rng.u8(..6) > 0 {
                arrow.updates.push(Update::SetClock(x, i32::from(rng.u8(..12) == 0)));
            }
        }
    }
}

/// For each a formula that starts the runs, if they do not start initially, and one that they are to meet.
fn questions(generator: &mut Generator) -> Vec<(Option<Formula>, Formula)> {
    let size = generator.toy.automata[0].locations.len();
    let [here, there] = [(); 2].map(|()| Formula::At(0, generator.rng.usize(..size)));
    let late = Formula::Clock(generator.clocks[0], None, Gt, Number::Const(1));
    let [p, q] = [(); 2].map(|()| generator.formula());
    vec![
        (Some(here.clone()), here.negated()),
        (Some(here.clone()), there.clone()),
        (Some(here.clone()), Formula::Any(vec![late, here.negated()])),
        (Some(p), q.clone()),
        (None, there),
        (None, q.untimed()),
        (None, Formula::Deadlock),
    ]
}

#[test]
fn the_reductions_for_maximal_runs_change_no_answer() {
    let symmetric = Optimisations { symmetry: true, ..plain() };
    let surveyed = Optimisations { probe_after: Some(1), survey_share: 1 << 8, ..plain() };
    let all = Optimisations { symmetry: true, local_time: true, ..surveyed };
    let on_the_way = Optimisations { patience: 5, probe_after: Some(24), survey_share: 2, ..all };
    // Proofs, loops, answers that the oracle has confirmed, and searches that symmetry or the survey has cut short.
    let mut tally = [0; 5];
    for seed in crate::seeds(42) {
        let family = [Family::Replicated, Family::Replicated, Family::Loose][seed as usize % 3];
        let processes = if family == Family::Loose { 2..=3 } else { 3..=4 };
        let mut generator = Generator::with_processes(seed, family, false, processes);
        pace(&mut generator, family);
        let questions = questions(&mut generator);
        let (toy, network) = (&generator.toy, generator.toy.network());
        let _witness = Witness(seed, toy);
        let is_small = toy.automata.len() <= 3 && seed % 2 == 0;
        let oracle = is_small.then(|| Oracle::new(Rules::new(toy, generator.diagonals, false))).flatten();
        for (cause, goal) in questions {
            let query = match &cause {
                Some(cause) => Query::LeadsTo(toy.condition(cause), toy.condition(&goal)),
                None => Query::Eventually(toy.condition(&goal)),
            };
            let check = |optimisations, memory| {
                run(&network, Some(&query), Options { optimisations, ..Options::default() }, memory)
            };
            let Some(expected) = check(plain(), 1 << 16) else { continue };
            let verdict = &expected.answers[0].verdict;
            if let Some(oracle) = &oracle {
                let avoiding = oracle.keeping(&goal.negated());
                let fails = match &cause {
                    Some(cause) => oracle.satisfying(cause).any(|state| avoiding[state]),
                    None => oracle.can_keep(&goal.negated()),
                };
                assert_eq!(*verdict, if fails { Verdict::Violated } else { Verdict::Holds }, "{query:?}");
                tally[2] += 1;
            }
            tally[0] += u64::from(*verdict == Verdict::Holds);
            for (number, optimisations) in [symmetric, surveyed, all, on_the_way].into_iter().enumerate() {
                let found = check(optimisations, 1 << 26).expect("it needs not much more");
                assert_eq!(found.answers[0].verdict, *verdict, "{optimisations:?}\n{query:?}");
                if let Some(trace) = &found.answers[0].trace {
                    tally[1] += u64::from(number == 0 && matches!(trace.ending, Ending::Loop { .. }));
                    if let Some(oracle) = &oracle {
                        let last = *oracle.follow(&network, trace).last().unwrap();
                        assert!(oracle.keeping(&goal.negated())[last]);
                    }
                }
                if number < 2 {
                    tally[3 + number] += u64::from(found.statistics.stored < expected.statistics.stored);
                }
            }
        }
    }
    assert!(tally.iter().all(|&count| count >= 10), "too few of one kind: {tally:?}");
}
