//! The analyses against their definitions, on random bounded nets with weights, self-loops, inhibitor and reset
//! arcs, resources and declassifiers.

use std::collections::HashSet;

use flowproof_analysis::assessment::Target;
use flowproof_analysis::{Activity, by_diagram_alone};
use flowproof_analysis::{Aspect, AssessOptions, assess, check};
use flowproof_budget::Budget;
use flowproof_index::Id;
use flowproof_model::{
    Cost, Details, Influence, Label, Lattice, Level, Policy, Role, Rule, TaskId, Triple, Verdict, Workflow,
};
use flowproof_net::{Marking, TransitionId};
use flowproof_testing::nets::{StateSpace, show};
use flowproof_testing::oracle::{Case, cases, declassifies, in_step, policy, valid_assessments};

fn is_active(workflow: &Workflow, space: &StateSpace, policy: &Policy, triple: &Triple) -> bool {
    let (net, Triple { place, kind, high, low, inhibitor }) = (&workflow.net, *triple);
    let safe = space.markings.iter().all(|marking| marking[place] <= 1);
    let allowed = |t| !declassifies(workflow, policy, t);
    let arcs = if inhibitor { net.inhibitors(low) } else { net.inputs(low) };
    let weight = arcs.iter().find(|arc| arc.place == place).unwrap().weight;
    let blocks = |state: usize| (space.markings[state][place] >= weight) == inhibitor;
    (0..space.edges.len()).filter_map(|state| Some((state, space.after(state, high)?))).any(
        |(before, after)| {
            let (with, without) = if kind == Influence::Causal { (after, before) } else { (before, after) };
            if safe {
                let leaves_alone = |t| {
                    allowed(t)
                        && !net.can_increase(t, place)
                        && !net.resets(t).contains(&place)
                        && (!inhibitor || !net.can_decrease(t, place))
                };
                blocks(without)
                    && !blocks(with)
                    && in_step(space, (with, with), leaves_alone)
                        .iter()
                        .any(|pair| space.after(pair.0, low).is_some())
            } else {
                in_step(space, (with, without), allowed)
                    .iter()
                    .any(|&(a, b)| space.after(a, low).is_some() && blocks(b))
            }
        },
    )
}

#[test]
fn each_triple_is_active_exactly_as_defined() {
    let mut seen = [0, 0];
    for Case { workflow, space, mut rng } in cases(5000, 18, false) {
        let policy = policy(&workflow, Lattice::default(), u8::MAX, &mut rng);
        let assessment = assess(&workflow, &policy, AssessOptions { triples: true }, &Budget::unlimited());
        let by_diagram = by_diagram_alone(&workflow, &policy, &Budget::unlimited()).unwrap();
        let by_diagram = by_diagram.into_iter().filter(|(_, activity)| *activity != Activity::Open);
        for (triple, activity) in assessment.triples.unwrap().into_iter().chain(by_diagram) {
            let active = is_active(&workflow, &space, &policy, &triple);
            let expected = if active { Activity::Active } else { Activity::Inactive };
            assert_eq!(activity, expected, "{triple:?} {:?}{}", policy.labels, show(&workflow.net));
            seen[usize::from(active)] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count > 20_000), "too few of one kind: {seen:?}");
}

fn lattice(number: u8) -> Lattice {
    match number {
        0 => Lattice::from_chains(&[vec!["a", "b", "c"]]).unwrap(),
        1 => Lattice::from_chains(&[vec!["0", "x", "1"], vec!["0", "y", "1"]]).unwrap(),
        _ => Lattice::default(),
    }
}

/// Small cases with a partial labelling on some lattice, costs of both signs, and all their valid assessments.
fn labelled_cases(count: u64) -> impl Iterator<Item = (Case, Policy, HashSet<Vec<Option<Level>>>)> {
    cases(count, 8, true).map(|mut case| {
        let lattice = lattice(if case.workflow.transitions.len() <= 5 { case.rng.u8(0..4) } else { 2 });
        let one_in = case.rng.u8(2..8);
        let mut policy = policy(&case.workflow, lattice, one_in, &mut case.rng);
        let least = if case.rng.bool() { 0 } else { -6 };
        policy.costs =
            policy.costs.iter().map(|_| Cost::new(case.rng.i32(least..9).into()).unwrap()).collect();
        let valid = valid_assessments(&case.workflow, &case.space, &policy);
        (case, policy, valid)
    })
}

#[test]
fn the_valid_assessments_are_those_that_are_sbndc() {
    let mut clashes = 0;
    for (Case { workflow, .. }, policy, valid) in labelled_cases(2500) {
        let assessment = assess(&workflow, &policy, AssessOptions::default(), &Budget::unlimited());
        let context = || format!("{policy:?} {:?}{}", workflow.transitions, show(&workflow.net));
        assert_eq!(assessment.valid, Some(valid.len().into()), "{}", context());
        assert_eq!(assessment.verdict(), if valid.is_empty() { Verdict::Fail } else { Verdict::Pass });
        let Some(diagram) = assessment.diagram else {
            clashes += 1;
            continue;
        };
        let listed: Vec<Vec<Option<Level>>> = diagram.assessments().map(|levels| levels.to_vec()).collect();
        assert!(
            listed.len() == valid.len() && listed.into_iter().collect::<HashSet<_>>() == valid,
            "{}",
            context()
        );

        let lattice = &policy.lattice;
        for (task, range) in assessment.ranges.entries() {
            let levels = || valid.iter().filter_map(|levels| levels[task.index()]);
            let bounds =
                levels().reduce(|a, b| lattice.meet(a, b)).zip(levels().reduce(|a, b| lattice.join(a, b)));
            assert_eq!(range.as_ref().map(|range| (range.least, range.most)), bounds, "{}", context());
        }

        let cost = |levels: &Vec<Option<Level>>| -> Cost {
            policy
                .costs
                .entries()
                .filter(|(task, _)| levels[task.index()].is_some_and(|level| level != lattice.bottom()))
                .map(|(_, &cost)| cost)
                .sum()
        };
        let plan = assessment.cheapest.unwrap();
        let is_plan = |levels: &Vec<Option<Level>>| {
            workflow
                .tasks
                .ids()
                .filter(|task| levels[task.index()] == Some(lattice.bottom()))
                .eq(plan.outsourced.clone())
        };
        assert_eq!(Some(plan.cost), valid.iter().map(cost).min(), "{}", context());
        assert!(valid.iter().any(|levels| is_plan(levels) && cost(levels) == plan.cost), "{}", context());

        // Changing one group's level in a valid assessment probes both ends of the drawn diagram.
        let (root, decisions) = diagram.reduced();
        for (levels, decision, level) in valid
            .iter()
            .take(4)
            .flat_map(|v| decisions.iter().flat_map(move |d| lattice.levels().map(move |l| (v, d, l))))
        {
            let mut levels = levels.clone();
            decision.tasks.iter().for_each(|task| levels[task.index()] = Some(level));
            let mut at = root;
            while let Target::Decision(index) = at {
                at = decisions[index].branches[levels[decisions[index].tasks[0].index()].unwrap()];
            }
            assert_eq!(at == Target::Valid, valid.contains(&levels), "{}", context());
        }
    }
    assert!(clashes > 100, "only {clashes} clashes");
}

#[test]
fn check_fails_exactly_without_a_secure_completion_and_shows_why() {
    let mut leaks = 0;
    for (Case { workflow, .. }, policy, valid) in labelled_cases(2500) {
        let result = check(&workflow, &policy, &[Aspect::Interference], &Budget::unlimited());
        let context = || format!("{result:?} {policy:?} {:?}{}", workflow.transitions, show(&workflow.net));
        assert_eq!(
            result.verdict(),
            if valid.is_empty() { Verdict::Fail } else { Verdict::Pass },
            "{}",
            context()
        );
        for finding in &result.findings {
            let Details::Interference(leak) = &finding.details else { panic!("{finding:?}") };
            let level = |task: TaskId| {
                if let Some(Label::Level(level)) = policy.labels[task] {
                    level
                } else {
                    panic!("{}", context())
                }
            };
            assert!(
                leak.also
                    .iter()
                    .chain([&(leak.high, leak.low)])
                    .all(|&(high, low)| !policy.lattice.leq(level(high), level(low)))
            );
            let stops = leak.chain.iter().map(|link| link.high).chain([workflow.tasks[leak.low].element]);
            assert!(
                stops.eq([workflow.tasks[leak.high].element]
                    .into_iter()
                    .chain(leak.chain.iter().map(|link| link.low))),
                "{}",
                context()
            );
            let run = &finding.witness.run;
            assert!(workflow.net.replay(run).is_ok(), "{}", context());
            assert_eq!(
                run.last().and_then(|&t| workflow.transitions[t].task),
                Some(leak.low),
                "{}",
                context()
            );
            leaks += 1;
        }
    }
    assert!(leaks > 100, "only {leaks} leaks");
}

#[test]
fn a_repair_works_and_no_smaller_one_does() {
    let mut larger = 0;
    for (Case { workflow, space, .. }, policy, _) in
        labelled_cases(10_000).filter(|(_, _, valid)| valid.is_empty())
    {
        let repair =
            assess(&workflow, &policy, AssessOptions::default(), &Budget::unlimited()).repair.unwrap();
        let repairs = |tasks: &[TaskId]| {
            let mut policy = policy.clone();
            tasks.iter().for_each(|&task| policy.labels[task] = Some(Label::Declassify));
            !valid_assessments(&workflow, &space, &policy).is_empty()
        };
        let context = || format!("{repair:?} {policy:?} {:?}{}", workflow.transitions, show(&workflow.net));
        assert!(repair.fewest && repairs(&repair.declassify), "{}", context());
        let unlabelled: Vec<TaskId> =
            workflow.tasks.ids().filter(|&task| policy.labels[task].is_none()).collect();
        let needs_labelled = repair.declassify.iter().any(|task| !unlabelled.contains(task));
        assert_eq!(needs_labelled, !repairs(&unlabelled), "{}", context());
        let candidates = if needs_labelled { workflow.tasks.ids().collect() } else { unlabelled };
        for set in (0u32..1 << candidates.len())
            .filter(|set| set.count_ones() as usize + 1 == repair.declassify.len())
        {
            let tasks: Vec<TaskId> = (0..)
                .zip(&candidates)
                .filter(|(bit, _)| set >> bit & 1 == 1)
                .map(|(_, &task)| task)
                .collect();
            assert!(!repairs(&tasks), "{tasks:?} {}", context());
        }
        larger += usize::from(repair.declassify.len() > 1);
    }
    assert!(larger > 10, "only {larger} repairs of several tasks");
}

#[test]
fn soundness_and_each_flaw_are_as_defined() {
    let mut rules = HashSet::new();
    for Case { workflow, space, .. } in cases(6000, 18, true) {
        let (net, role) = (&workflow.net, |place| workflow.places[place].role);
        let is_final = |marking: &Marking| {
            net.places().all(|p| {
                role(p) == Role::End
                    || marking[p] == if role(p) == Role::Resource { net.initial()[p] } else { 0 }
            })
        };
        let doubled =
            |marking: &Marking, wanted| net.places().any(|place| marking[place] > 1 && role(place) == wanted);
        let of_task = |task, t: TransitionId| workflow.transitions[t].task == Some(task);
        let dead = workflow
            .tasks
            .ids()
            .filter(|&task| !net.transitions().any(|t| of_task(task, t) && space.fires(t)));
        let dead: Vec<_> = dead.map(|task| workflow.tasks[task].element).collect();
        let can_end = space.can_reach(is_final);
        let safe = !space
            .markings
            .iter()
            .any(|marking| doubled(marking, Role::Control) || doubled(marking, Role::End));

        let result =
            check(&workflow, &Policy::empty(workflow.tasks.len()), &Aspect::ALL, &Budget::unlimited());
        let context = || format!("{result:?}{}", show(net));
        assert_eq!(result.sound, Some(safe && dead.is_empty() && !can_end.contains(&false)), "{}", context());
        for finding in &result.findings {
            let marking = net.replay(&finding.witness.run).unwrap();
            let state = space.markings.iter().position(|known| *known == marking).unwrap();
            let shown = match finding.rule {
                Rule::Deadlock => !can_end[state] && space.edges[state].is_empty(),
                Rule::Livelock => !can_end[state] && !finding.witness.cycle.is_empty(),
                Rule::LackOfSynchronisation => doubled(&marking, Role::Control),
                Rule::ImproperEnd => doubled(&marking, Role::End),
                Rule::DeadTask => finding.elements == dead,
                _ => false,
            };
            assert!(shown, "{}", context());
            rules.insert(finding.rule.id());
        }
    }
    assert_eq!(rules.len(), 5, "{rules:?}");
}
