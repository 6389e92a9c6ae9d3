//! Outsourcing plans against all sets of tasks.

use fastrand::Rng;
use flowproof::model::*;
use flowproof::secrets::Ground;
use flowproof::{AssessOptions, Budget};
use flowproof_analysis::assess;
use flowproof_testing::nets::show;
use flowproof_testing::seeds;

use crate::drawing::Drawing;
use crate::order::{random_secret, tasks};
use crate::{brute, nets, process};

/// Compares with enumeration, and says whether the secrets keep more than themselves in house.
fn compare(workflow: &Workflow, rng: &mut Rng, context: &str) -> Option<bool> {
    let (all, mut policy) = (tasks(workflow), Policy::empty(workflow.tasks.len()));
    policy.secrets = (0..rng.u8(1..3)).map(|_| random_secret(workflow, rng)).collect();
    policy.costs = all.iter().map(|_| Cost::new(rng.i32(-1..9).into()).unwrap()).collect();
    let is_safe = |outsourced: &[TaskId]| {
        let steps = Vec::from_iter(outsourced.iter().map(|&task| workflow.tasks[task].element));
        policy.secrets.iter().try_fold(true, |safe, secret| {
            let observer = Observer { parties: Vec::new(), steps: steps.clone() };
            let secret = Secret { observer, accepted: Vec::new(), ..secret.clone() };
            Some(safe && brute::conclusions(workflow, &policy, &secret, Channel::Choice)?.is_empty())
        })
    };
    let mut least = None;
    for bits in 0..1 << all.len() {
        let (outsourced, kept): (Vec<_>, Vec<_>) =
            workflow.tasks.ids().partition(|&task| bits >> flowproof::net::Id::index(task) & 1 == 1);
        let cost: Cost = kept.iter().map(|&task| policy.costs[task]).sum();
        if least.is_none_or(|least| cost < least) && is_safe(&outsourced)? {
            least = Some(cost);
        }
    }
    let assessment = assess(workflow, &policy, AssessOptions::default(), &Budget::unlimited());
    let context = format!("{context}\n{policy:?}\n{assessment:?}");
    if assessment.undecided.iter().any(|it| it.contains("no case ever ends")) {
        return None;
    }
    let plan = assessment.cheapest.expect(&context);
    assert_eq!((Some(plan.cost), is_safe(&plan.outsourced)), (least, Some(true)), "{context}");
    let kept = plan.kept.unwrap();
    for kept in
        kept.iter().filter(|it| it.ground != Ground::Cheaper && policy.costs[it.task].millionths() > 0)
    {
        assert_eq!(is_safe(&[&plan.outsourced[..], &[kept.task]].concat()), Some(false), "{context}");
        assert!(matches!(kept.ground, Ground::Infers { .. }), "{context}");
    }
    Some(kept.iter().filter(|it| it.ground != Ground::Cheaper).count() > policy.secrets.len())
}

#[test]
fn the_plan_is_the_cheapest_safe_one_on_diagrams() {
    let mut telling = 0;
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let sketch = Drawing::new(&mut rng, 3 + seed as usize % 4, true).sketch;
        telling += usize::from(compare(process(&sketch, "").workflow(), &mut rng, &sketch) == Some(true));
    }
    assert!(telling > 20, "{telling}");
}

#[test]
fn the_plan_is_the_cheapest_safe_one_on_nets() {
    let mut telling = 0;
    for nets::Case { workflow, mut rng, .. } in nets::cases(500, 7, true) {
        let context = format!("{:?}{}", workflow.transitions, show(&workflow.net));
        telling += usize::from(compare(&workflow, &mut rng, &context) == Some(true));
    }
    assert!(telling > 20, "{telling}");
}
