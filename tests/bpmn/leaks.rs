//! The steps that the translation adds neither leak nor hide a leak.

use flowproof_analysis::AssessOptions;
use flowproof_analysis::{Activity, by_diagram_alone};
use flowproof_budget::Budget;
use flowproof_model::Preset;

use crate::random::random_sketch;
use crate::{check, labelled, process};

/// Whether the task `L` reveals the task `H`.
fn leaks(sketch: &str) -> bool {
    let labels = [("H".to_owned(), Preset::High), ("L".to_owned(), Preset::Low)];
    !check(&labelled(sketch, &labels)).secure.expect("it is decided")
}

#[test]
fn no_construct_hides_a_leak() {
    for sketch in [
        "start > xor > H  xor > L",
        "start > xor1 > H  xor1 > xor2 > L  xor2 > A",
        "start > xor > sub1 { H }  xor > sub2 { start2 > L }",
        "start > xor > H:loop  xor > L:each",
        "start > xor > throw:link=x  catch:link=x > H  xor > L",
        "start > or > L  or > H",
        "start > A ?> L  A /> H",
        "start > race > catch1:timer > H  race > catch2:message > L",
        "start > H  on:to=H:timer > L",
        "start > L  on:to=L:timer > H",
        "start > H  on:to=H:timer:keep > L",
        "start > sub { A > H }  on:to=sub:error > L",
        "start > sub { A > H }  on:to=sub:timer > L",
        "start > A > H  handler { start2:error > L }",
        "start > A > L  handler { start2:timer > H }",
        "start > sub { H } > L",
        "start > and > H > end:terminate  and > L",
        "start > and > H > or > L  and > A > or",
        "start > H:undo=L > throw:compensate",
        "pool1 { H } pool2 { start:message > L } H ~> start",
        "pool1 { H > throw:signal=s } pool2 { catch:signal=s > L }",
    ] {
        assert!(leaks(sketch), "{sketch}");
    }
}

/// Scopes are where the arguments from structure do most, and the plain nets of other tests have few.
#[test]
fn the_triples_of_random_models_are_those_of_the_full_state_space() {
    let mut seen = [0, 0];
    for seed in 0..60 * flowproof_testing::soak() {
        let sketch = random_sketch(seed);
        let first = sketch.split(' ').find(|word| word.starts_with("sub")).filter(|_| seed % 2 == 0);
        let sketch = first.map_or(sketch.clone(), |sub| format!("{sketch} {sub}:each"));
        let process = process(&sketch);
        if check(&process).sound != Some(true) || process.workflow().transitions.len() > 60 {
            continue;
        }
        let budget = &Budget::unlimited();
        let found = process.assess(AssessOptions { triples: true }, budget).triples.unwrap();
        let expected = by_diagram_alone(process.workflow(), process.policy(), budget).unwrap();
        for (found, expected) in found.iter().zip(&expected).filter(|(_, it)| it.1 != Activity::Open) {
            assert_eq!(found, expected, "seed {seed}: {sketch}");
            seen[usize::from(found.1 == Activity::Active)] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count > 100), "too few of one kind: {seen:?}");
}

#[test]
fn no_construct_adds_a_leak() {
    for sketch in [
        "start > L > xor > H  xor > A",
        "start > and > H > and2  and > L > and2",
        "start > sub { start2 > and > H  and > L } > A",
        "start > and > H > or  and > L > or",
        "start > and > H > complex > A  and > B > complex  and > L",
        "start > sub:each { L > H }",
        "start > sub:each=3 { start2 > and > L  and > H }",
        "start > L:loop > H:loop",
        "start > sub { L } > H",
        "start > L  on:to=L:message:keep > H",
        "start > A  on:to=A:message:keep > L > H",
        "start > L  handler { start2:message:keep > H }",
        "start > L:undo=H > throw:compensate",
        "pool1 { L:sequence=3 } pool2 { start:message > H } L ~> start",
        "pool1 { A:sequence=3 } pool2 { start:message > L > H } A ~> start",
        "pool1 { A > throw:signal=s > L } pool2 { start > H > race > catch1:signal=s  race > catch2:timer }",
        "pool1 { A > throw:signal=s } pool2 { H  on1:to=H:signal=s } pool3 { L  on2:to=L:signal=s }",
    ] {
        assert!(!leaks(sketch), "{sketch}");
    }
}
