//! What a finding says about its likely cause.

use crate::{check, process};

/// The message and the cause of the first finding, without the lanes and lines.
fn told(sketch: &str) -> (String, String) {
    let finding = check(&process(sketch)).findings.remove(0);
    let cause = finding.cause.unwrap_or_else(|| panic!("no cause: {}", finding.message));
    let parts = cause.split(" (").enumerate();
    (
        finding.message,
        parts.map(|(at, part)| if at == 0 { part } else { part.split_once(')').unwrap().1 }).collect(),
    )
}

#[test]
fn each_flaw_names_its_cause() {
    for (sketch, cause) in [
        (
            "start > xor > A > and > end  xor > B > and",
            r#"parallel gateway "and" waits for several branches of exclusive gateway "xor", which takes only one."#,
        ),
        (
            "start > and1 > A > and2 > end  and1 > xor > and2  xor > end2",
            r#"exclusive gateway "xor" can take a branch that does not lead there."#,
        ),
        (
            "start > or > A > and > end  or > B > and",
            r#"inclusive gateway "or" need not take the branch that leads there."#,
        ),
        (
            "start > and1 > A > and2 > end  and1 > B > and2  on:to=B:timer > end2",
            r#"boundary event "on" can interrupt "B" and lead elsewhere."#,
        ),
        (
            "start > A > and > end  on:to=A:timer:keep > B > and",
            r#""A" can finish without boundary event "on" occurring."#,
        ),
        (
            "start > and > A > xor > end  xor > and",
            "one of them loops back from behind it; merge it with an exclusive gateway.",
        ),
        (
            "pool1 { xor > A  xor > B } pool2 { start > C } A ~> C",
            r#""C" waits for a message from "A", but exclusive gateway "xor" can take a branch that does not lead there."#,
        ),
        (
            "pool1 { A } pool2 { start > C > xor > C  xor > end } A ~> C",
            "that is not sent as often as it is awaited.",
        ),
        ("pool1 { start1 > A > B } pool2 { start2 > C > D } B ~> C  D ~> A", "wait for each other."),
        (
            "pool1 { start1 > throw:signal=s } pool2 { A > catch:signal=s }",
            "it can be thrown before anything waits for it.",
        ),
        (
            "start > and > A > xor > C  and > B > xor",
            r#"parallel gateway "and" starts several branches at once, and they meet at exclusive gateway "xor" without a parallel gateway to join them."#,
        ),
        (
            "start > or > A > end  or > B > end",
            r#"meet at end event "end" without an inclusive gateway to join them."#,
        ),
        (
            "start > xor1 > and > xor2 > xor1  xor2 > end  and > A",
            r#"parallel gateway "and" starts a branch in every round of a loop, and nothing waits for that branch."#,
        ),
        ("start > xor1 > end  xor1 > A > A", r#"the loop through "A" has no exit."#),
        (
            "start > and1 > A > throw:signal=s > and2  and1 > race > catch1:signal=s > and2  race > catch2:timer",
            r#"event-based gateway "race" can take a branch that does not lead there."#,
        ),
        ("start1 > and > A  start2 > and", r#"can be the one that occurs."#),
        (
            "start > sub { A > end:error } > B  on:to=sub:error > C",
            r#"no case gets past subprocess "sub"; see whether boundary event "on" always interrupts it."#,
        ),
        ("start > A  B > C", r#"no sequence flow leads to "B"."#),
    ] {
        let found = told(sketch).1;
        assert!(found.ends_with(cause), "{sketch}: {found}");
    }
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    let (message, _) = told("pool1 { xor > A  xor > B } pool2 { start > sub { C } } A ~> C");
    assert_eq!(message, r#"A case can get stuck: "C" waits for ever for a message from "A"."#);
}

#[test]
fn a_cause_gives_lanes_and_lines() {
    let finding =
        check(&process("start > xor:lane=Sales > A > and:lane=Store  xor > B > and")).findings.remove(0);
    let cause = finding.cause.unwrap();
    assert!(
        cause.contains(r#""and" (in "Store", line 6)"#) && cause.contains(r#""xor" (in "Sales", line 4)"#),
        "{cause}"
    );
}
