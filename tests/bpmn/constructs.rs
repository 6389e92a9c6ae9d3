//! What each construct means, beyond those that the random models hold.

use std::collections::{BTreeSet, HashSet};

use crate::sketch::times;
use crate::{check, process};

/// Asserts which rules `sketch` breaks.
#[track_caller]
fn breaks(rules: &[&str], sketch: &str) {
    let check = check(&process(sketch));
    let found: BTreeSet<_> = check.findings.iter().map(|finding| finding.rule.id()).collect();
    assert_eq!(found, rules.iter().copied().collect(), "{check:?}");
    assert_eq!(check.undecided, [""; 0]);
}

/// Asserts that `sketch` is sound, and that its cases of at most five one-letter tasks are just `expected`.
#[track_caller]
fn runs(expected: &str, sketch: &str) {
    breaks(&[], sketch);
    let process = process(sketch);
    let (workflow, net) = (process.workflow(), &process.workflow().net);
    let (mut seen, mut found) = (HashSet::new(), BTreeSet::new());
    let mut pending = vec![(net.initial().clone(), String::new())];
    while let Some((marking, tasks)) = pending.pop() {
        if tasks.len() > 5 || !seen.insert((marking.clone(), tasks.clone())) {
            continue;
        }
        if net.enabled(&marking).next().is_none() {
            found.insert(tasks.clone());
        }
        for t in net.enabled(&marking) {
            let mut next = marking.clone();
            net.fire(&mut next, t);
            let task = workflow.transitions[t].task.map_or("", |task| &workflow.task_element(task).id);
            pending.push((next, format!("{tasks}{task}")));
        }
    }
    assert_eq!(found, expected.split(' ').map(|it| it.replace('-', "")).collect());
}

#[test]
fn two_tokens_on_one_input_do_not_fire_a_parallel_join() {
    let sketch = "start > xor1 > and1 > A > xor2 > and2 > D > end  and1 > B > xor2  xor1 > C > and2";
    breaks(&["deadlock", "lack-of-synchronisation"], sketch);
    let process = process(sketch);
    let net = &process.workflow().net;
    let mut pending = vec![net.initial().clone()];
    while let Some(marking) = pending.pop() {
        for t in net.enabled(&marking) {
            let shown = process.workflow().transitions[t].element;
            assert!(shown.is_none_or(|it| process.workflow().elements[it].id != "and2"));
            pending.push(net.replay_from(marking.clone(), &[t]).unwrap());
        }
    }
}

#[test]
fn an_inclusive_join_waits_for_a_token_behind_a_link() {
    runs("ABC BAC", "start > and > A > or > C > end  and > B > throw:link=x  catch:link=x > or");
}

#[test]
fn an_inclusive_join_does_not_wait_for_a_token_that_can_reach_a_filled_input() {
    // B waits for a message that is only sent after the join, so a join that waited for it would be stuck.
    let sketch = "pool1 { start > and > A > xor1 > or > C  and > B > xor2 > xor1  xor2 > or }
                  pool2 { start2:message > D }  C ~> start2  D ~> B";
    let check = check(&process(sketch));
    assert!(check.findings.iter().all(|it| !["deadlock", "dead-task"].contains(&it.rule.id())), "{check:?}");
    breaks(&["improper-end"], sketch);
}

#[test]
fn a_wide_inclusive_join_waits_for_the_chosen_branches() {
    breaks(&[], &format!("start > or1 {} or2 > end", times(40, "or1 > T# > or2")));
}

#[test]
fn a_loop_needs_an_exit_but_need_not_take_it() {
    runs("A ABA ABABA", "start > A > xor > end  xor > B > A");
    breaks(&["livelock"], "start > xor1 > end  xor1 > A > B > A");
}

#[test]
fn a_message_waits_for_its_receiver() {
    runs("ABC BAC", "pool1 { start1 > A > end1 } pool2 { start2 > B > catch:message > C > end2 } A ~> catch");
    breaks(
        &["undelivered-message"],
        "pool1 { A } pool2 { start > race > catch1:message race > catch2:timer } A ~> catch1",
    );
}

#[test]
fn a_process_that_no_message_starts_is_not_stuck() {
    runs("- AB", "pool1 { start1 > xor > A  xor > end } pool2 { start2:message > B } A ~> start2");
}

#[test]
fn messages_go_by_name_where_no_flow_is_drawn() {
    runs("AB", "pool1 { A > end:message=m } pool2 { start > catch:message=m > B }");
}

#[test]
fn a_black_box_sends_at_any_time() {
    runs("AB", "pool1 { A > catch:message > B } pool2 { } of_pool2 ~> catch");
}

#[test]
fn handlers_need_no_sequence_flows() {
    runs("ABVU", "start > A:undo=U > B:undo=V > throw:compensate > end");
    runs("A", "start > A:undo=U > end");
    runs("A H AH", "start > A > end  handler { start2:timer > H }");
    runs("A AH HA", "start > A > end  handler { start2:timer:keep > H }");
}

#[test]
fn a_cancelled_transaction_is_undone_first() {
    let sketch = "start > transaction { start2 > A:undo=U > xor > end2:cancel  xor > end3 } > B
                  on:to=transaction:cancel > C";
    runs("AB AUC", sketch);
}

#[test]
fn start_and_end_events_may_be_left_out() {
    runs("ABC ACB CAB", "A > B  C");
    runs("A B", "start1 > A  start2 > B");
    breaks(&["dead-task"], "start > A > end  B > end");
}

#[test]
fn errors_go_to_the_nearest_handler_that_matches() {
    let sketch =
        "start > sub1 { sub2 { xor > A > end1:error=a  xor > B > end2:error=b } on1:to=sub2:error=a > C } > D
                  on2:to=sub1:error > E";
    runs("ACD BE", sketch);
}

#[test]
fn an_escalation_need_not_interrupt() {
    runs("ABC ACB", "start > sub { A > throw:escalation > B }  on:to=sub:escalation:keep > C");
}

#[test]
fn an_event_subprocess_may_have_boundary_events() {
    runs("A H T HT AH AT AHT", "start > A  handler { start2:timer > H }  on:to=handler:timer > T");
}

#[test]
fn a_signal_reaches_all_who_wait_and_nobody_later() {
    let pools =
        "pool1 { A > throw:signal=s } pool2 { start2 > catch2:signal=s > B } pool3 { start3:signal=s > C }";
    runs("ABC ACB", pools);
    breaks(&["deadlock", "dead-task"], "start > throw:signal=s > catch:signal=s > A");
}

#[test]
fn signals_in_quick_succession_each_start_a_handler() {
    runs(
        "AHH HAH HHA",
        "start > throw1:signal=s > throw2:signal=s > A  handler { start2:signal=s:keep > H }",
    );
    runs("HH", "start > sub { throw1:signal=s > throw2:signal=s }  on:to=sub:signal=s:keep > H");
}

#[test]
fn a_parallel_multiple_event_needs_all_its_signals() {
    runs(
        "ABC",
        "start > and > A > throw1:signal=a > B > throw2:signal=b  and > catch:signal=a:signal=b:parallelMultiple=true > C",
    );
}

#[test]
fn the_first_token_at_a_terminate_event_cancels_the_second() {
    runs("A B AB BA", "start > and > A > xor > end:terminate  and > B > xor");
    breaks(&["lack-of-synchronisation"], "start > and > A > xor > C > end:terminate  and > B > xor");
}

#[test]
fn instances_run_in_turn_or_side_by_side() {
    runs("ABAB", "start > sub:sequence=2 { A > B }");
    runs("ABAB AABB", "start > sub:each=2 { A > B }");
    runs("AB AAB AAAB", "start > A:loop=3 > B");
    breaks(&["deadlock"], "start > sub:each=5 { xor > A > and  xor > B > and }");
}

#[test]
fn a_complex_join_passes_on_one_token() {
    runs("ABC BAC ACB BCA", "start > and > A > complex > C  and > B > complex");
}

#[test]
fn an_ad_hoc_subprocess_runs_its_activities_any_number_of_times() {
    runs("B AB AAB AAAB AAAAB", "start > adhoc { A } > B");
}

#[test]
fn the_bound_on_instances_is_stated_and_causes_no_deadlock() {
    let assumptions = check(&process("start > sub:each { A > B }")).assumptions.join(" ");
    assert!(assumptions.contains("\"sub\" has at most 2 instances running at a time"), "{assumptions}");
    // Three instances must all answer before any is released.
    let sketch = "pool1 { A:sequence=3 > B:sequence=3 > C:sequence=3 } pool2 { start:message > D > E }
                  A ~> start  D ~> B  C ~> E";
    assert_ne!(check(&process(sketch)).sound, Some(false));
}

#[test]
fn wide_models_are_decided() {
    let fork = |count, branch| format!("start > and1 {} and2 > end", times(count, branch));
    let guarded = fork(20, "and1 > T# > xor# > and2  on#:to=T#:timer > H# > xor#");
    for sketch in [
        fork(100, "and1 > T# > and2"),
        fork(20, "and1 > T# > and2  on#:to=T#:message:keep > H# > end#"),
        fork(20, "and1 > T# > and2  on#:to=T#:error > H# > end#:terminate"),
        format!("start0 > sub {{ {guarded} }} > Z  on:to=sub:timer > Y"),
        guarded,
    ] {
        breaks(&[], &sketch);
    }
}
