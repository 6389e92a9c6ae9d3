//! Every engine and every reduction against the whole state space.

use fastrand::Rng;
use flowproof_budget::{Budget, Exhausted, Limits};
use flowproof_index::Id;
use flowproof_net::symbolic::{Set, Space};
use flowproof_net::termination::{self, Evidence, Limit, Reductions, Requirements, Symptom};
use flowproof_net::{
    Allowance, Arc, Arcs, Concurrency, GaveUp, Net, NetBuilder, Pattern, PlaceId, Relaxation, Walk,
    bounded_places, reach, refute, slice,
};
use flowproof_testing::nets::{self as random, StateSpace, show};
use flowproof_testing::seeds;

const MOST_MARKINGS: usize = 600;

fn on_threads(threads: usize) -> Budget {
    Budget::unlimited().with_threads(threads.try_into().ok())
}

/// As a long search has it, from the first marking on.
fn in_batches(budget: &Budget) -> Allowance<'_> {
    Allowance::all(budget).in_batches_after(0)
}

/// The same with idle places after the first two, so that sets of places and markings take several words.
fn across_words(net: &Net) -> Net {
    const IDLE: usize = 58;
    let moved = |place: &mut PlaceId| {
        *place = PlaceId::from_index(place.index() + IDLE * usize::from(place.index() > 1))
    };
    let (mut builder, (first, rest)) = (NetBuilder::default(), net.initial().split_at(2));
    first.iter().chain(&[0; IDLE]).chain(rest).for_each(|&tokens| _ = builder.place(tokens));
    for mut arcs in net.transitions().map(|t| net.arcs(t)) {
        let weighted = [&mut arcs.inputs, &mut arcs.outputs, &mut arcs.inhibitors].into_iter().flatten();
        weighted.map(|arc| &mut arc.place).chain(&mut arcs.resets).for_each(moved);
        builder.transition(arcs);
    }
    builder.build()
}

fn bounded_nets(cases: u64) -> impl Iterator<Item = (Net, StateSpace, Rng)> {
    seeds(cases).filter_map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let net = random::net(&mut rng, 4 + seed as usize % 12);
        let net = if seed % 16 == 5 { across_words(&net) } else { net };
        StateSpace::of(&net, MOST_MARKINGS).map(|space| (net, space, rng))
    })
}

/// Mostly what a workflow would require, with some places let off and now and then no end or a second one.
fn requirements(net: &Net, rng: &mut Rng) -> Requirements {
    let usual = [Limit::One, Limit::One, Limit::Bounded][rng.usize(..3)];
    let limit = |place| match rng.u8(0..16) {
        0 => Limit::Buffer,
        1 => Limit::Bounded,
        _ if net.initial()[place] > 1 => Limit::Bounded,
        _ => usual,
    };
    let limits = net.places().map(limit).collect();
    let patterns = [0, 1, 1, 1, 1, 1, 1, 2][rng.usize(..8)];
    let mut want = |place: PlaceId| match place.index() {
        _ if rng.u8(0..24) == 0 => None,
        0 => Some(0),
        1 => rng.bool().then_some(1),
        _ => Some(net.initial()[place]),
    };
    Requirements {
        limits,
        finals: (0..patterns).map(|_| net.places().map(&mut want).collect::<Pattern>()).collect(),
    }
}

fn assert_genuine(net: &Net, space: &StateSpace, requirements: &Requirements, found: &Evidence) {
    let marking = net.replay(&found.run).unwrap_or_else(|_| panic!("{found:?} does not replay{}", show(net)));
    let state = space.markings.iter().position(|known| *known == marking).unwrap();
    let (dead, is_final) = (space.edges[state].is_empty(), requirements.is_final(&marking));
    let genuine = match found.symptom {
        Symptom::Deadlock => dead && !is_final,
        Symptom::Livelock => {
            !found.cycle.is_empty()
                && net.replay_from(marking.clone(), &found.cycle) == Ok(marking)
                && !space.can_reach(|marking| requirements.is_final(marking))[state]
        }
        Symptom::Overflow(place) => marking[place] > 1 && requirements.limits[place] == Limit::One,
        Symptom::Leftover(place) => dead && is_final && marking[place] > 0,
        Symptom::Pump => false,
    };
    assert!(genuine, "{found:?} under {requirements:?}{}", show(net));
}

#[test]
fn termination_has_the_same_verdict_under_every_reduction() {
    let budget = on_threads(1);
    let mut verdicts = [0, 0];
    for (net, space, mut rng) in bounded_nets(6000) {
        let requirements = requirements(&net, &mut rng);
        let overflows = |marking: &flowproof_net::Marking| {
            net.places().any(|p| marking[p] > 1 && requirements.limits[p] == Limit::One)
        };
        let ends = match requirements.finals[..] {
            [] => space.edges.iter().all(|edges| !edges.is_empty()),
            _ => !space.can_reach(|marking| requirements.is_final(marking)).contains(&false),
        };
        let holds = ends && !space.markings.iter().any(overflows);
        verdicts[usize::from(holds)] += 1;
        for bits in 0..12 {
            let diagram_after = if bits & 4 == 0 { usize::MAX } else { 0 };
            let allowance = if bits & 8 == 0 { Allowance::all(&budget) } else { in_batches(&budget) };
            let reductions = Reductions { structural: bits & 1 != 0, stubborn: bits & 2 != 0, diagram_after };
            let outcome = termination::check(&net, &requirements, reductions, allowance);
            let context = || format!("{reductions:?} {requirements:?} {outcome:?}{}", show(&net));
            assert!(outcome.gave_up.is_none() && outcome.holds() == holds, "{}", context());
            outcome.evidence.iter().for_each(|found| assert_genuine(&net, &space, &requirements, found));
            let is_right = |t| {
                if outcome.fired[t] { space.fires(t) } else { !outcome.others_are_dead || !space.fires(t) }
            };
            assert!(net.transitions().all(is_right), "{}", context());
            for place in net.places().filter(|&place| holds && requirements.limits[place] == Limit::Buffer) {
                let left = (space.markings.iter().zip(&space.edges))
                    .any(|(marking, edges)| edges.is_empty() && marking[place] > 0);
                assert_eq!(
                    outcome.evidence.iter().any(|found| found.symptom == Symptom::Leftover(place)),
                    left,
                    "{}",
                    context()
                );
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "too few of one verdict: {verdicts:?}");
}

#[test]
fn an_unbounded_net_never_holds_and_its_pump_repeats() {
    let budget = Budget::unlimited();
    let mut pumps = 0;
    for seed in seeds(1500) {
        let mut rng = Rng::with_seed(seed);
        let net = random::net(&mut rng, 6);
        // So few places cannot have so many markings unless one of them grows for ever.
        if !net.is_plain() || StateSpace::of(&net, 3000).is_some() {
            continue;
        }
        let mut requirements = requirements(&net, &mut rng);
        requirements.limits.as_mut_slice().fill(Limit::Bounded);
        let outcome = termination::check(&net, &requirements, Reductions::default(), Allowance::all(&budget));
        assert!(!outcome.holds() && outcome.gave_up.is_none(), "{outcome:?}{}", show(&net));
        let bounded = bounded_places(&net, None);
        for pump in outcome.evidence.iter().filter(|found| found.symptom == Symptom::Pump) {
            let before = net.replay(&pump.run).unwrap();
            let after = net.replay_from(before.clone(), &pump.cycle.repeat(3)).unwrap();
            assert!(
                after != before
                    && net.places().all(|p| after[p] == before[p] || after[p] > before[p] && !bounded[p])
            );
            pumps += 1;
        }
    }
    assert!(pumps > 100, "only {pumps} pumps");
}

#[test]
fn reach_is_exact_and_structure_refutes_only_dead_transitions() {
    let budget = on_threads(1);
    let mut refuted = 0;
    for (net, space, _) in bounded_nets(2500) {
        for t in net.transitions() {
            for allowance in [Allowance::all(&budget), in_batches(&budget)] {
                let run = reach(&net, net.initial(), t, allowance).unwrap();
                assert_eq!(run.is_some(), space.fires(t), "{t:?}{}", show(&net));
                assert!(run.is_none_or(|run| net.is_enabled(&net.replay(&run).unwrap(), t)));
            }
            if refute(&net, t, &budget).unwrap() {
                assert!(!space.fires(t), "{t:?}{}", show(&net));
                refuted += 1;
            }
        }
    }
    assert!(refuted > 500, "only {refuted} refuted");
}

#[test]
fn threads_change_no_run_and_no_outcome() {
    let mut wide = 0;
    for (net, space, mut rng) in bounded_nets(400) {
        let requirements = requirements(&net, &mut rng);
        let diagram_after = [usize::MAX, 1][rng.usize(..2)];
        let reductions = Reductions { structural: false, stubborn: rng.bool(), diagram_after };
        let [alone, together] = [1, 3].map(on_threads).map(|budget| {
            let outcome = termination::check(&net, &requirements, reductions, in_batches(&budget));
            let runs = net.transitions().map(|t| reach(&net, net.initial(), t, in_batches(&budget)));
            format!("{outcome:?} {:?}", Vec::from_iter(runs))
        });
        assert_eq!(alone, together, "{}", show(&net));
        wide += usize::from(space.markings.len() > 20);
    }
    assert!(wide > 20, "only {wide} nets had work for threads");
}

#[test]
fn the_concurrency_relation_covers_every_marking() {
    let mut safe = 0;
    for (net, space, _) in bounded_nets(2500) {
        let concurrency = Concurrency::of(&net, &Budget::unlimited()).unwrap();
        safe += net.places().filter(|&place| concurrency.is_safe(place)).count();
        for (marking, edges) in space.markings.iter().zip(&space.edges) {
            assert!(
                net.places().all(|place| marking[place] < 2 || !concurrency.is_safe(place)),
                "{}",
                show(&net)
            );
            for &(t, _) in edges {
                let beside = concurrency.beside(t);
                let covered = |place| marking[place] == net.takes(t, place) || beside.contains(place);
                assert!(concurrency.may_fire(t) && net.places().all(covered), "{t:?}{}", show(&net));
            }
        }
    }
    assert!(safe > 5000, "only {safe} places proved safe");
}

#[test]
fn a_walk_follows_the_firing_rule_and_its_slices_replay() {
    let mut shortened = 0;
    for (net, _, mut rng) in bounded_nets(1500) {
        let mut walk = Walk::new(&net);
        while let Some(&t) = rng.choice(walk.enabled()).filter(|_| walk.run().len() < 30) {
            walk.fire(t);
            assert_eq!(net.replay(walk.run()).as_ref(), Ok(walk.marking()));
            let mut enabled = walk.enabled().to_vec();
            enabled.sort();
            assert!(net.enabled(walk.marking()).eq(enabled));
        }
        for place in net.places().filter(|&place| walk.marking()[place] > 0) {
            let part = slice(&net, walk.run(), place, 1);
            assert!(part.is_some() || !net.is_plain(), "{:?}{}", walk.run(), show(&net));
            assert!(part.as_ref().is_none_or(|part| net.replay(part).unwrap()[place] > 0));
            shortened += usize::from(part.is_some_and(|part| part.len() < walk.run().len()));
        }
    }
    assert!(shortened > 500, "only {shortened} runs got shorter");
}

#[test]
fn diagrams_hold_exactly_the_markings_that_they_should() {
    let budget = Budget::unlimited();
    for (net, explicit, mut rng) in bounded_nets(1500) {
        let mut space = Space::explore(&net, |_, step| step, Allowance::all(&budget)).unwrap();
        let (reachable, goal) = (space.reachable, rng.usize(..explicit.markings.len()));
        let set_of = |space: &mut Space<'_>, is_in: &dyn Fn(usize) -> bool| {
            explicit.markings.iter().enumerate().filter(|(state, _)| is_in(*state)).fold(
                Set::EMPTY,
                |set, (_, marking)| {
                    let single = space.forest.single(marking);
                    space.forest.union(set, single).unwrap()
                },
            )
        };
        assert_eq!(reachable, set_of(&mut space, &|_| true), "{}", show(&net));
        assert_eq!(space.dead(), Ok(set_of(&mut space, &|state| explicit.edges[state].is_empty())));

        let end = set_of(&mut space, &|state| state == goal);
        let can = explicit.can_reach(|marking| *marking == explicit.markings[goal]);
        let expected = set_of(&mut space, &|state| can[state]);
        assert_eq!(space.forest.coclosure(end, space.all, reachable), Ok(expected), "{}", show(&net));
        for t in net.transitions() {
            let expected = set_of(&mut space, &|state| explicit.after(state, t) == Some(goal));
            assert_eq!(space.forest.preimage(end, space.steps[t], reachable), Ok(expected), "{}", show(&net));
        }
        let (run, _) = space.run_into(end, net.initial(), (space.all, |_| true)).unwrap().unwrap();
        assert_eq!(net.replay(&run).as_ref(), Ok(&explicit.markings[goal]));
    }
}

#[test]
fn a_guard_is_marked_whenever_a_place_that_implies_it_is() {
    let mut implied = 0;
    for (net, space, _) in bounded_nets(2500) {
        let concurrency = Concurrency::of(&net, &Budget::unlimited()).unwrap();
        let pairs = net.places().flat_map(|place| net.places().map(move |guard| (place, guard)));
        for (place, guard) in pairs.filter(|&(place, guard)| concurrency.implies(place, guard)) {
            assert!(space.markings.iter().all(|it| it[place] == 0 || it[guard] > 0), "{}", show(&net));
            implied += usize::from(place != guard);
        }
    }
    assert!(implied > 200, "only {implied} places are covered by a guard");
}

#[test]
fn a_long_search_stops_at_the_limit_on_memory() {
    let mut builder = NetBuilder::default();
    let [source, pile] = [1, 0].map(|tokens| builder.place(tokens));
    builder.transition(Arcs::moving([source], [source, pile]));
    let mut far = Arcs::default();
    far.inputs.push(Arc { place: pile, weight: 1 << 30 });
    let goal = builder.transition(far);
    let (net, budget) = (builder.build(), Budget::start(Limits { time: None, memory: Some(1 << 16) }));
    assert!(!net.is_ordinary());
    let stopped = reach(&net, net.initial(), goal, Allowance::all(&budget).at_most(1 << 20));
    assert_eq!(stopped, Err(GaveUp::Budget(Exhausted::Memory(1 << 16))));
}

#[test]
fn the_relaxation_reaches_every_place_that_can_be_marked() {
    let mut unreached = 0;
    for (net, space, _) in bounded_nets(500) {
        let mut relaxation = Relaxation::new(&net);
        relaxation.spread(net.places().filter(|&place| net.initial()[place] > 0), |_| true);
        for place in net.places().filter(|&place| !relaxation.reached(place)) {
            assert!(space.markings.iter().all(|marking| marking[place] == 0), "{place:?}{}", show(&net));
            unreached += 1;
        }
    }
    assert!(unreached > 100, "only {unreached} places are ruled out");
}

#[test]
fn a_diagram_stops_when_its_allowance_is_spent() {
    let mut builder = NetBuilder::default();
    let [from, to] = [300, 0].map(|tokens| builder.place(tokens));
    builder.transition(Arcs::moving([from], [to]));
    let (net, budget) = (builder.build(), Budget::unlimited());
    let explore = |most| Space::explore(&net, |_, step| step, Allowance::all(&budget).at_most(most)).err();
    assert_eq!([explore(2), explore(1000)], [Some(GaveUp::Markings(2)), None]);
}

#[test]
fn a_livelock_whose_cycle_repeats_a_transition_is_found() {
    let mut builder = NetBuilder::default();
    let [here, there, end] = [2, 0, 0].map(|tokens| builder.place(tokens));
    builder.transition(Arcs::moving([here], [there]));
    builder.transition(Arcs::moving([there, there], [here, here]));
    let (net, budget) = (builder.build(), Budget::unlimited());
    let finals = vec![net.places().map(|place| Some(u32::from(place == end))).collect()];
    let requirements = Requirements { limits: net.places().map(|_| Limit::Bounded).collect(), finals };
    let reductions = Reductions { structural: false, ..Reductions::default() };
    let outcome = termination::check(&net, &requirements, reductions, Allowance::all(&budget));
    let found = Vec::from_iter(outcome.evidence.iter().map(|found| (found.symptom, found.cycle.len())));
    assert_eq!(found, [(Symptom::Livelock, 3)]);
}

#[test]
fn a_search_that_is_long_enough_for_random_walks_ends_in_a_net_that_never_does() {
    let mut builder = NetBuilder::default();
    for _ in 0..13 {
        let [on, off] = [1, 0].map(|tokens| builder.place(tokens));
        [(on, off), (off, on)]
            .into_iter()
            .for_each(|(from, to)| _ = builder.transition(Arcs::moving([from], [to])));
    }
    let (net, budget) = (builder.build(), on_threads(2));
    let requirements =
        Requirements { limits: net.places().map(|_| Limit::One).collect(), finals: Vec::new() };
    let reductions = Reductions { structural: false, stubborn: false, diagram_after: usize::MAX };
    let outcome = termination::check(&net, &requirements, reductions, Allowance::all(&budget));
    assert!(outcome.holds() && outcome.fired.iter().all(|&fired| fired));
}
