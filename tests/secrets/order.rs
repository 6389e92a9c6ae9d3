//! The channels `choice` and `contention` against their definitions.

use fastrand::Rng;
use flowproof::model::*;
use flowproof::{Aspect, Budget, Check};
use flowproof_testing::nets::show;
use flowproof_testing::seeds;

use crate::drawing::Drawing;
use crate::{brute, conclusions, inferences, nets, process};

pub fn tasks(workflow: &Workflow) -> Vec<ElementId> {
    workflow.tasks.iter().map(|task| task.element).collect()
}

/// One task is secret, some of the others are seen, and now and then a disclosure is accepted.
pub fn random_secret(workflow: &Workflow, rng: &mut Rng) -> Secret {
    let mut steps = tasks(workflow);
    let (elements, one_in) = (vec![steps.swap_remove(rng.usize(..steps.len()))], rng.u8(2..6));
    steps.retain(|_| rng.u8(..one_in) > 0);
    let mut accepted = Vec::new();
    while rng.u8(..4) == 0 {
        let step = Vec::from_iter(rng.choice(&steps).copied().filter(|_| rng.bool()));
        accepted.push(Acceptance { step: Some(step), channel: None, reason: "known".into() });
    }
    Secret { elements, observer: Observer { parties: Vec::new(), steps }, accepted, position: None }
}

pub fn check(workflow: &Workflow, policy: &Policy) -> Check {
    flowproof_analysis::check(workflow, policy, &[Aspect::Secrets], &Budget::unlimited())
}

pub fn with_secret(workflow: &Workflow, secret: Secret) -> Policy {
    Policy { secrets: vec![secret].into(), ..Policy::empty(workflow.tasks.len()) }
}

/// Compares with brute force, and counts the case in `tally` by its number of conclusions.
fn compare(workflow: &Workflow, policy: &Policy, channel: Channel, tally: &mut [usize; 3], context: &str) {
    let secret = policy.secrets.first().unwrap();
    let Some(expected) = brute::conclusions(workflow, policy, secret, channel) else { return };
    let check = check(workflow, policy);
    let context = format!("{context}\n{secret:?}\n{:?}\n{check:?}", policy.resources);
    let is_beyond = |reason: &String| {
        ["no case ever ends", "without limit", "sees nothing"].iter().any(|it| reason.contains(it))
    };
    assert!(check.undecided.iter().all(is_beyond), "{context}");
    if check.undecided.iter().any(|it| it.contains("without limit")) {
        return;
    }
    assert_eq!(conclusions(&check, channel), expected, "{context}");
    tally[expected.len()] += 1;
    for (finding, inference) in inferences(&check) {
        let Grounds::Order { contrast } = &inference.grounds else { continue };
        let shown = Vec::from_iter(
            inference.seen.iter().filter(|it| matches!(it, Sighting::Step(_))).filter_map(|it| it.step()),
        );
        let is_step = usize::from(matches!(inference.seen.last(), Some(Sighting::Step(_))));
        let proves = inference.conclusion == Conclusion::Proves;
        for (run, has_secret, shown) in
            [(&finding.witness.run, proves, &shown[..]), (contrast, !proves, &shown[..shown.len() - is_step])]
        {
            assert!(workflow.net.replay(run).is_ok(), "{context}");
            let steps = || run.iter().filter_map(|&t| workflow.transitions[t].element);
            let occurs = |&t| brute::occurs(workflow, secret, inference.started, t);
            assert_eq!(run.iter().any(occurs), has_secret, "{context}");
            assert!(
                Vec::from_iter(steps().filter(|it| secret.observer.steps.contains(it))).starts_with(shown),
                "{context}"
            );
        }
    }
}

#[test]
fn choice_is_as_defined_on_nets() {
    let mut tally = [0; 3];
    for nets::Case { workflow, mut rng, .. } in nets::cases(2500, 22, true) {
        let policy = with_secret(&workflow, random_secret(&workflow, &mut rng));
        compare(
            &workflow,
            &policy,
            Channel::Choice,
            &mut tally,
            &format!("{:?}{}", workflow.transitions, show(&workflow.net)),
        );
    }
    assert!(tally.iter().all(|&count| count > 60), "{tally:?}");
}

#[test]
fn choice_is_as_defined_on_diagrams() {
    let mut tally = [0; 3];
    for seed in seeds(400) {
        let mut rng = Rng::with_seed(seed);
        let sketch = Drawing::new(&mut rng, 3 + seed as usize % 10, true).sketch;
        let process = process(&sketch, "");
        for _ in 0..3 {
            let policy = with_secret(process.workflow(), random_secret(process.workflow(), &mut rng));
            compare(process.workflow(), &policy, Channel::Choice, &mut tally, &sketch);
        }
    }
    assert!(tally.iter().all(|&count| count > 60), "{tally:?}");
}

#[test]
fn contention_is_as_defined() {
    let mut tally = [0; 3];
    for seed in seeds(500) {
        let mut rng = Rng::with_seed(seed);
        let sketch = Drawing::new(&mut rng, 3 + seed as usize % 3, false).sketch;
        let process = process(&sketch, "");
        let workflow = process.workflow();
        let mut policy = with_secret(workflow, random_secret(workflow, &mut rng));
        let some = |rng: &mut Rng| Vec::from_iter(tasks(workflow).into_iter().filter(|_| rng.bool()));
        let acquire = some(&mut rng);
        let release = if rng.bool() { acquire.clone() } else { some(&mut rng) };
        let capacity = rng.u32(1..3);
        policy.resources =
            vec![Resource { name: "R".into(), acquire, release, capacity, isolate: false, position: None }]
                .into();
        compare(workflow, &policy, Channel::Contention, &mut tally, &sketch);
    }
    assert!(tally[0] > 100 && tally[1] + tally[2] > 40, "{tally:?}");
}

/// Noninterference speaks of what can fire next, and a secret of finished runs, so the net has to be sound.
#[test]
fn noninterference_leaves_no_choice_leak() {
    let mut optional = 0;
    for nets::Case { workflow, mut rng, .. } in nets::cases(4000, 12, false) {
        let mut secret = Secret { accepted: Vec::new(), ..random_secret(&workflow, &mut rng) };
        secret.observer.steps.retain(|_| rng.bool());
        let is_low =
            |t| workflow.transitions[t].element.is_some_and(|it| secret.observer.steps.contains(&it));
        let net = &workflow.net;
        if net.places().any(|place| net.consumers(place).iter().filter(|&&t| is_low(t)).count() > 1) {
            continue;
        }
        let mut policy = with_secret(&workflow, secret.clone());
        let level = |t| if is_low(t) { policy.lattice.bottom() } else { policy.lattice.top() };
        policy.labels = net.transitions().map(|t| Some(Label::Level(level(t)))).collect();
        let check = flowproof_analysis::check(&workflow, &policy, &Aspect::ALL, &Budget::unlimited());
        if check.sound == Some(true) && check.secure == Some(true) && !secret.observer.steps.is_empty() {
            assert_eq!(check.secrets_kept, Some(true), "{secret:?}{}", show(net));
            optional += usize::from(check.findings.is_empty());
        }
    }
    assert!(optional > 5, "{optional}");
}

#[test]
fn a_secret_that_no_step_stands_for_is_unknown() {
    let process = process("start > A > end", "");
    let workflow = process.workflow();
    let elements = vec![workflow.parties[workflow.parties.ids().next().unwrap()].element];
    let secret = Secret { elements, observer: Observer::default(), accepted: Vec::new(), position: None };
    assert_eq!(check(workflow, &with_secret(workflow, secret)).verdict(), Verdict::Unknown);
}
