//! Instances that run side by side: those of a cyclic timer, and those that queue for a resource.

use flowproof::Budget;
use flowproof::timed::{Automata, Extremum, Options, Verdict};

use crate::{check, hours, process, read};

const DEADLINE: &str = "[[deadline]]\nwithin = '1000h'\n";

fn verify(process: &flowproof::Process, queries: &[&str]) -> Vec<flowproof::timed::Answer> {
    let mut automata = Automata::of_process(process).unwrap();
    let questions: Vec<_> = queries.iter().map(|query| automata.question(query).unwrap()).collect();
    automata.verify(&questions, &Options::default(), &Budget::unlimited()).answers
}

/// The most hours that a case takes, on which `check` and `verify` have to agree. `None` if both do not know.
fn worst_of(process: &flowproof::Process) -> Option<i64> {
    let checked = check(process).deadlines.first().map(|span| hours(span).1.unwrap());
    let verified = verify(process, &["sup{Case.ended}: time"]).remove(0);
    assert_eq!(verified.values, Vec::from_iter(checked.map(|hours| Extremum::Reached(hours * 3600))));
    assert_eq!(matches!(verified.verdict, Verdict::Unknown(_)), checked.is_none());
    checked
}

fn worst(sketch: &str, policy: &str) -> Option<i64> {
    worst_of(&process(sketch, &format!("{DEADLINE}{policy}")))
}

fn reminding(cycle: &str) -> String {
    format!("start > A > end1  on:to=A:cycle={cycle}:keep > B > end2")
}

fn desk(users: &str, capacity: u32) -> String {
    format!("[[resource]]\nname = 'Desk'\nacquire = [{users}]\nrelease = [{users}]\ncapacity = {capacity}\n")
}

#[test]
fn each_firing_of_a_timer_has_its_instance() {
    let durations = |host| format!("[durations]\nA = '{host}'\nB = '30h'");
    assert_eq!(worst(&reminding("R3/PT1H"), &durations("4h")), Some(33));
    assert_eq!(worst(&reminding("R/PT1H"), &durations("150m")), Some(32));
    assert_eq!(worst(&reminding("R/PT1H"), &durations("390m")), Some(36));
    assert_eq!(worst(&reminding("R/PT1H"), &durations("20h")), None);
    // Each instance is short, but they queue.
    let queue = desk("'B', 'C'", 1) + "[durations]\nA = '270m'\nB = '1h'\nC = '10h'";
    assert_eq!(worst(&(reminding("R/PT1H") + " start > C > end3"), &queue), Some(14));
}

#[test]
fn past_the_bound_only_a_run_that_stays_within_it_decides_a_query() {
    let process = process(&reminding("R/PT1H"), "[durations]\nA = '0h..20h'\nB = '30h'");
    let queries = [
        ("E<> Case.ended && time == 31 * HOUR", "Holds"),
        ("A[] time <= 10 * HOUR", "Violated"),
        ("A<> B.done", "Violated"),
        ("E<> Case.ended && time == 49 * HOUR", "Unknown"),
        ("A[] time <= 40 * HOUR", "Unknown"),
        ("A<> Case.ended", "Unknown"),
    ];
    for ((query, expected), answer) in queries.iter().zip(verify(&process, &queries.map(|it| it.0))) {
        assert!(format!("{:?}", answer.verdict).starts_with(expected), "{query}: {answer:?}");
    }
}

#[test]
fn instances_of_a_task_queue_for_a_resource() {
    let of = |count: &str, capacity| {
        worst(
            &format!("start > A:each={count} > end"),
            &(desk("'A'", capacity) + "[durations]\nA = '1h..2h'"),
        )
    };
    assert_eq!([of("3", 1), of("5", 2), of("3", 7), of("40", 1)], [Some(6), Some(6), Some(2), Some(80)]);
    assert_eq!(of("", 2), None);
}

#[test]
fn they_take_as_long_as_parallel_branches() {
    for (capacity, durations) in [(1, "1h..2h"), (2, "1h..3h"), (2, "2h"), (3, "0h..2h")] {
        let policy = format!("{DEADLINE}{}", desk("USERS, 'B'", capacity));
        let policy = policy + &format!("[durations]\nW = '1h'\nB = '4h'\n'*' = '{durations}'");
        let times = |instances: &str, users| {
            let sketch = format!("start > and1 > W > B > and2 > end {instances}");
            hours(&check(&process(&sketch, &policy.replace("USERS", users))).deadlines[0])
        };
        let drawn = times(&flowproof_testing::sketch::times(4, "and1 > A# > and2"), "'A0', 'A1', 'A2', 'A3'");
        assert_eq!(times("and1 > A:each=4 > and2", "'A'"), drawn, "{policy}");
        assert_eq!(times("and1 > sub:each=4 { start2 > A > end2 } > and2", "'A'"), drawn, "{policy}");
    }
}

#[test]
fn instances_of_a_subprocess_queue_too() {
    let policy = desk("'A'", 1) + "[durations]\nA = '1h'\nB = '5h'";
    let of = |count| worst(&format!("start > sub:each={count} {{ start2 > A > B > end2 }} > end"), &policy);
    assert_eq!([2, 3, 9].map(of), [Some(7), Some(8), None]);

    let bpel = "<process name='P' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'>
        <forEach parallel='yes' counterName='i'><startCounterValue>1</startCounterValue>
        <finalCounterValue>3</finalCounterValue><scope><sequence><empty name='A'/><empty name='B'/></sequence></scope>
        </forEach></process>";
    assert_eq!(worst_of(&read("p.bpel", bpel, &format!("{DEADLINE}{policy}"))), Some(8));
}
