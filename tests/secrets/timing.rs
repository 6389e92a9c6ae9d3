//! The channel `timing` against every run in whole-number time.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use flowproof::model::*;
use flowproof_analysis::time::{Moment, Phase, TimedNet};
use flowproof_testing::seeds;

use crate::brute::{Seen, World, occurs};
use crate::drawing::Drawing;
use crate::order::{check, random_secret, with_secret};
use crate::{conclusions, inferences, process};

/// What a finished run shows and when, and whether it has the secret.
type Trace = (Vec<(Seen, i64)>, bool);

/// All durations are even, so that whole seconds also fall between any two bounds.
fn traces(workflow: &Workflow, policy: &Policy, started: bool) -> Option<BTreeSet<Trace>> {
    let (net, secret) = (TimedNet::new(workflow, policy), policy.secrets.first().unwrap());
    let (mut traces, mut known) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![(Moment::initial(&net), Vec::new(), false)];
    while let Some((moment, mut seen, flag)) = pending.pop() {
        if !known.insert((
            moment.marking().entries().to_vec(),
            moment.now(),
            moment.clocks().to_vec(),
            seen.clone(),
            flag,
        )) {
            continue;
        }
        if known.len() > 20_000 {
            return None;
        }
        let now = moment.now().millis() / 1000;
        if moment.clocks().is_empty() {
            seen.push((Seen::End, now));
            traces.insert((seen, flag));
            continue;
        }
        for &(id, _) in moment.clocks() {
            let (mut next, step) = (moment.clone(), &net.steps[id]);
            let element = workflow.transitions[step.transition].element.filter(|_| step.phase == Phase::Fire);
            if step.phase != Phase::Excess && next.fire(&net, id).is_some() {
                let sighting =
                    element.filter(|it| secret.observer.steps.contains(it)).map(|it| (Seen::Step(it), now));
                let seen = seen.iter().copied().chain(sighting).collect();
                let occurs = step.phase == Phase::Fire && occurs(workflow, secret, started, step.transition);
                pending.push((next, seen, flag || occurs));
            }
        }
        let mut later = moment;
        if later.wait(&net, Duration::SECOND) {
            pending.push((later, seen, flag));
        }
    }
    Some(traces)
}

/// For each observation that the order leaves open and each pair of its steps: the times with and without.
type Gaps = BTreeMap<(Vec<Seen>, usize, usize), [BTreeSet<i64>; 2]>;

fn gaps(world: &World, traces: &BTreeSet<Trace>) -> Gaps {
    let (mut gaps, mut beliefs) = (Gaps::new(), BTreeMap::new());
    for (timed, flag) in traces {
        let (mut belief, mut observation) = (world.start(), Vec::new());
        for &(seen, _) in timed {
            observation.push(seen);
            let next = || world.next(&belief).remove(&seen).expect("a timed run is a run");
            belief = beliefs.entry(observation.clone()).or_insert_with(next).clone();
            if world.possible(&belief, Some(seen)).len() < 2 {
                break;
            }
            for (from, to) in (0..observation.len()).flat_map(|to| (0..to).map(move |from| (from, to))) {
                gaps.entry((observation.clone(), from, to)).or_default()[usize::from(!flag)]
                    .insert(timed[to].1 - timed[from].1);
            }
        }
    }
    gaps
}

#[test]
fn timing_is_as_defined() {
    let (mut tally, mut remedies) = ([0; 3], 0);
    for seed in seeds(900) {
        let mut rng = Rng::with_seed(seed);
        let sketch = Drawing::new(&mut rng, 3 + seed as usize % 3, seed % 4 == 0).sketch;
        let process = process(&sketch, "");
        let workflow = process.workflow();
        let secret = Secret { accepted: Vec::new(), ..random_secret(workflow, &mut rng) };
        let mut policy = with_secret(workflow, secret.clone());
        for (element, kind) in workflow.elements.entries().map(|(id, it)| (id, it.kind)) {
            if matches!(kind, ElementKind::Task | ElementKind::BoundaryEvent) {
                let least = Duration::SECOND.times(2 * rng.i64(0..3));
                policy.timing.durations.push((
                    element,
                    Interval::between(least, least + Duration::SECOND.times(2 * rng.i64(0..2))),
                ));
                policy
                    .timing
                    .repeats
                    .extend((seed % 4 == 0).then(|| Repeats { elements: vec![element], most: 2 }));
            }
        }
        let gaps = [false, true].map(|started| {
            let (world, traces) =
                (World::plain(workflow, &secret, started)?, traces(workflow, &policy, started)?);
            let varies = [true, false].iter().all(|flag| traces.iter().any(|it| it.1 == *flag));
            Some(if varies { gaps(&world, &traces) } else { Gaps::new() })
        });
        let [Some(completed), Some(started)] = gaps else { continue };
        let gaps = [completed, started];
        let tells =
            |times: &[BTreeSet<i64>; 2], it: Conclusion| &times[it as usize] - &times[it.opposite() as usize];
        let expected = Conclusion::BOTH
            .into_iter()
            .filter(|&it| gaps.iter().flat_map(Gaps::values).any(|times| !tells(times, it).is_empty()));
        let (expected, check) = (BTreeSet::from_iter(expected), check(workflow, &policy));
        let context = format!("{sketch}\n{secret:?}\n{:?}\n{check:?}", policy.timing);
        assert!(check.undecided.iter().all(|it| it.contains("sees nothing")), "{context}");
        assert_eq!(conclusions(&check, Channel::Timing), expected, "{context}");
        tally[expected.len()] += 1;
        for (_, Inference { seen, conclusion, started, grounds, .. }) in inferences(&check) {
            let Grounds::Time(Gap { from, to, interval, open, remedy }) = grounds else { continue };
            let observation = seen.iter().map(|it| it.step().map_or(Seen::End, Seen::Step)).collect();
            let telling = tells(&gaps[usize::from(*started)][&(observation, *from, *to)], *conclusion);
            let [least, most] = [interval.least, interval.most.unwrap()].map(|it| it.millis() / 1000);
            let mut claimed = least + i64::from(open.0)..=most - i64::from(open.1);
            assert!(!claimed.is_empty() && claimed.all(|time| telling.contains(&time)), "{context}");
            remedies += usize::from(remedy.is_some());
        }
    }
    assert!(tally.iter().all(|&count| count > 10) && remedies > 10, "{tally:?} {remedies}");
}

#[test]
fn forks_before_a_secret_cost_no_stopwatches() {
    let fork = "andA# > A# > B# > C# > andB#  andA# > D# > E# > F# > andB#  andA# > G# > I# > andB# > J# >";
    let sketch =
        format!("start > {} xor1 > H > xor2  xor1 > K > xor2 > Z > end", crate::sketch::times(6, fork));
    let process = process(&sketch, "");
    let tasks = process.workflow().tasks.iter().map(|task| &process.workflow().elements[task.element].id);
    let seen = Vec::from_iter(tasks.filter(|id| id.starts_with(['A', 'C', 'E', 'G', 'J', 'Z'])));
    for (duration, expected) in [("1m..1h", vec![]), ("1m..2h", vec![Conclusion::Proves])] {
        let policy =
            format!("[[secret]]\ntask = 'H'\nfrom = {seen:?}\n[durations]\n'*' = '1m..1h'\nH = '{duration}'");
        let process = crate::process(&sketch, &policy);
        let budget = flowproof::Budget::start(flowproof::Limits { time: None, memory: Some(32 << 20) });
        let check = process.check(&[flowproof::Aspect::Secrets], &budget).unwrap();
        assert_eq!(check.undecided, [""; 0]);
        assert_eq!(Vec::from_iter(conclusions(&check, Channel::Timing)), expected);
    }
}
