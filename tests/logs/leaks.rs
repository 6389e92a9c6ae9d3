//! Leaks of known size are measured rightly, and chance is no leak.

use fastrand::Rng;
use flowproof::audit::{Measure, Observations};
use flowproof::model::{Channel, Verdict};

use crate::{Table, exponential, observe, read};

const POLICY: &str = "[[secret]]\ntask = 'Investigate'\nfrom = ['Desk']";
const DAY: f64 = 86_400.0;

/// Between "Register" and "Close" the desk takes the steps that `seen` gives, each so long after the one before.
fn log(cases: usize, share: f64, seed: u64, seen: impl Fn(&mut Rng, bool) -> Vec<(String, f64)>) -> String {
    let (mut table, mut random) = (Table::new(), Rng::with_seed(seed));
    for case in 0..cases {
        let (is_secret, mut time) = (random.f64() < share, case as f64 * 600.0);
        table.step(case, "Register", "Desk", time);
        if is_secret {
            table.step(case, "Investigate", "Fraud", time);
        }
        for (activity, delay) in seen(&mut random, is_secret).into_iter().chain([("Close".into(), 60.0)]) {
            time += delay;
            table.step(case, &activity, "Desk", time);
        }
    }
    table.0
}

fn channel(observed: &Observations, channel: Channel) -> &Measure {
    observed.channels.iter().find(|measure| measure.channel == channel).unwrap()
}

fn entropy(p: f64) -> f64 {
    [p, 1.0 - p].iter().filter(|&&p| p > 0.0).map(|p| -p * p.log2()).sum()
}

/// The mutual information where each pair is the probability of one observation with and without the secret.
fn information(share: f64, outcomes: impl Iterator<Item = (f64, f64)>) -> f64 {
    let weights = outcomes.map(|(with, without)| (share * with, share * with + (1.0 - share) * without));
    entropy(share) - weights.filter(|it| it.1 > 0.0).map(|(with, all)| all * entropy(with / all)).sum::<f64>()
}

/// Five logs give `bits` through `leaking` and nothing through the other channel.
fn assert_measured(
    leaking: Channel,
    share: f64,
    bits: f64,
    seen: impl Fn(&mut Rng, bool) -> Vec<(String, f64)>,
) {
    let mut worst: f64 = 0.0;
    for seed in 0..5 {
        let observed = observe(&read(log(5000, share, seed, &seen)), POLICY);
        let leaks: Vec<_> = observed.channels.iter().filter(|it| it.is_leak).map(|it| it.channel).collect();
        assert_eq!(leaks, [leaking], "seed {seed}");
        worst = worst.max((channel(&observed, leaking).bits - bits).abs());
    }
    println!("{bits:.3} bits by {}: off by at most {worst:.3}", leaking.name());
    assert!(worst < 0.05);
}

fn step(name: &str, delay: f64) -> (String, f64) {
    (name.to_owned(), delay)
}

#[test]
fn planted_leaks_by_choice_are_measured() {
    for (share, with, without) in [(0.2, 1.0, 0.0), (0.5, 0.9, 0.1), (0.3, 0.6, 0.4)] {
        let bits = information(share, [(with, without), (1.0 - with, 1.0 - without)].into_iter());
        assert_measured(Channel::Choice, share, bits, |random, is_secret| {
            let refers = random.f64() < if is_secret { with } else { without };
            // What is seen also changes the timing, which tells nothing more.
            vec![if refers {
                step("Refer", exponential(random, DAY))
            } else {
                step("Answer", exponential(random, 60.0))
            }]
        });
    }
}

#[test]
fn a_leak_is_measured_among_sequences_that_never_repeat() {
    let outcomes = [(0.64, 0.04), (0.16, 0.16), (0.16, 0.16), (0.04, 0.64)];
    assert_measured(Channel::Choice, 0.5, information(0.5, outcomes.into_iter()), |random, is_secret| {
        let mut steps: Vec<_> = (0..6).map(|_| step(&format!("noise{}", random.u8(..8)), 60.0)).collect();
        let signs = ["Ask", "Call"].into_iter().filter(|_| (random.f64() < 0.8) == is_secret);
        steps.extend(signs.map(|name| step(name, 0.0)));
        steps
    });
}

#[test]
fn planted_leaks_by_timing_are_measured() {
    for (share, shift) in [(0.2, 1.5), (0.5, 0.5), (0.3, 0.2)] {
        let apart = f64::min(shift, 1.0);
        let bits = information(share, [(0.0, apart), (1.0 - apart, 1.0 - apart), (apart, 0.0)].into_iter());
        assert_measured(Channel::Timing, share, bits, |random, is_secret| {
            vec![step("Answer", DAY * (random.f64() + if is_secret { shift } else { 0.0 }))]
        });
    }
    let density = |x: f64, mean: f64| (-x / mean).exp() / mean * 0.01;
    let bits = information(
        0.4,
        (0..10_000).map(|at| (f64::from(at) + 0.5) * 0.01).map(|x| (density(x, 5.0), density(x, 1.0))),
    );
    assert_measured(Channel::Timing, 0.4, bits, |random, is_secret| {
        vec![step("Answer", exponential(random, if is_secret { 5.0 * DAY } else { DAY }))]
    });
    // The same mean, and another spread.
    assert_measured(
        Channel::Timing,
        0.5,
        information(0.5, [(0.75, 0.0), (0.25, 1.0)].into_iter()),
        |random, is_secret| {
            vec![step("Answer", DAY * (4.0 + (random.f64() - 0.5) * if is_secret { 4.0 } else { 1.0 }))]
        },
    );
}

#[test]
fn chance_is_seldom_a_finding() {
    let is_alarm = |&seed: &u64| {
        let (cases, share) = ([80, 200, 500, 1000][seed as usize % 4], [0.5, 0.2, 0.05][seed as usize % 3]);
        let text = log(cases, share, seed, |random, _| {
            let count = random.usize(1..2 + seed as usize % 5);
            (0..count)
                .map(|_| step(&format!("step{}", random.u8(..4)), exponential(random, DAY).round()))
                .collect()
        });
        let log = read(text);
        log.events().activities.iter().any(|it| it.text == "Investigate")
            && observe(&log, POLICY).verdict() == Verdict::Fail
    };
    let alarms = (0..200).filter(is_alarm).count();
    println!("{alarms} of 200 logs without a leak have a finding");
    assert!(alarms <= 4);
}

#[test]
fn the_plainest_rule_has_a_round_threshold() {
    let late = |random: &mut Rng, is_secret| {
        vec![step("Answer", DAY * (random.f64() * 2.9 + if is_secret { 3.1 } else { 0.0 }))]
    };
    let observed = observe(&read(log(500, 0.2, 1, late)), POLICY);
    let timing = channel(&observed, Channel::Timing);
    let tell = timing.tell.as_ref().unwrap();
    assert_eq!(tell.condition, "\"Answer\" comes more than 3d after \"Register\"");
    assert_eq!((tell.matching.all, tell.matching.yes), (timing.overall.yes, timing.overall.yes));
    assert_eq!(observed.findings[0].cases.len(), timing.overall.yes as usize);

    let accepted =
        format!("{POLICY}\naccept = {{ step = 'Answer', channel = 'timing', reason = 'The law says so.' }}");
    assert_eq!(observe(&read(log(500, 0.2, 1, late)), &accepted).verdict(), Verdict::Pass);
}

#[test]
fn what_cannot_be_told_is_unknown() {
    let quiet = |random: &mut Rng, _| vec![step("Answer", exponential(random, DAY))];
    assert_eq!(observe(&read(log(300, 0.3, 1, quiet)), POLICY).verdict(), Verdict::Pass);
    for (cases, share) in [(20, 0.5), (300, 0.01), (300, 1.0)] {
        let observed = observe(&read(log(cases, share, 1, quiet)), POLICY);
        assert_eq!(observed.verdict(), Verdict::Unknown);
        assert!(observed.undecided[0].contains("too few"));
    }
    let untimed: String =
        log(300, 0.3, 1, quiet).lines().map(|row| format!("{}\n", row.rsplit_once(',').unwrap().0)).collect();
    let observed = observe(&read(untimed), POLICY);
    assert_eq!(observed.verdict(), Verdict::Unknown);
    assert!(observed.undecided[0].contains("lacks timestamps"));
}

#[test]
fn without_a_policy_the_strongest_channel_comes_first() {
    let slow = |random: &mut Rng, is_secret| {
        vec![step("Answer", exponential(random, if is_secret { 9.0 * DAY } else { DAY }))]
    };
    let observed = observe(&read(log(600, 0.3, 1, slow)), "");
    assert_eq!(observed.verdict(), Verdict::Pass);
    let ranked: Vec<_> =
        observed.channels.iter().map(|it| (&*it.hidden, &*it.observer, it.channel)).collect();
    assert_eq!(ranked, [("\"Investigate\"", "\"Desk\"", Channel::Timing)]);
}
