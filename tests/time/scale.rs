//! Wide processes and long times. Each would take more than 2^20 states if interleavings or rounds were enumerated.

use flowproof::{Aspect, Budget, Progress};

use crate::sketch::times;

/// Best and worst case, found within so many states.
fn measure(sketch: &str, policy: &str, most_states: u64) -> String {
    let (process, progress) = (crate::process(sketch, policy), Progress::default());
    let limits = flowproof::Limits { time: None, memory: Some(300 << 20) };
    let check = process.check(&[Aspect::Deadlines], &Budget::start(limits).reporting_to(&progress)).unwrap();
    let span = check.deadlines.first().unwrap_or_else(|| panic!("{:?}", check.undecided));
    assert!(progress.states() <= most_states, "{} states", progress.states());
    [span.best, span.worst].map(|time| time.map_or("none".into(), |it| it.to_string())).join(" to ")
}

/// 30 branches of six tasks, of which ten have `extra`, and ten tasks after them.
fn wide(extra: &str) -> String {
    let branches = times(30, "and > A# > B# > C# > xor# > D# > E# > F# > and_join");
    format!("start > and {branches} {} and_join {} > end", times(10, extra), times(10, "> G#"))
}

fn policy(rest: &str) -> String {
    let (tasks, timers) = (times(30, "C# = '1h..1#h'\n"), times(10, "on# = '#h 90m'\n"));
    format!("[durations]\n'*' = '1h..2h'\n{tasks}{timers}{rest}\n[[deadline]]\nwithin = '9d'\n")
}

#[test]
fn thirty_branches_with_ten_boundary_timers() {
    // The slowest branch has C29, of 129 hours.
    for (extra, expected) in [
        ("on#:to=C#:timer > H# > xor#", "16h to 6d 15h"),
        ("on#:to=C#:timer:keep > H# > end#", "16h to 6d 15h"),
        ("on#:to=C#:timer > H# > end#", "16h to none"),
    ] {
        assert_eq!(measure(&wide(extra), &policy(""), 10_000), expected, "{extra}");
    }
}

#[test]
fn ten_timers_that_each_end_the_case() {
    // The first fires 90 minutes after its task begins, which is 2 to 4 hours after the start.
    for (extra, expected) in [
        ("on#:to=C#:timer > end#:terminate", "3h 30m to 6d 15h"),
        ("on#:to=C#:timer > H# > end#:terminate", "4h 30m to 6d 15h"),
    ] {
        assert_eq!(measure(&wide(extra), &policy(""), 20_000), expected, "{extra}");
    }
}

#[test]
fn a_deadline_within_one_branch_or_across_two() {
    let sketch = wide("on#:to=C#:timer > H# > xor#");
    assert_eq!(measure(&sketch, &(policy("") + "from = 'A3'\nto = 'F3'"), 5000), "5h to 14h 30m");
    assert_eq!(measure(&sketch, &(policy("") + "from = 'A3'\nto = 'F20'"), 5000), "4h to 5d 9h");
}

#[test]
fn a_timer_around_all_branches() {
    let inside = wide("on#:to=C#:timer > H# > xor#");
    let sketch = format!("start_all > sub {{ {inside} }} > end_all  on_all:to=sub:timer > Late > end_late");
    assert_eq!(measure(&sketch, &policy("on_all = '4d'"), 5000), "16h to 4d 2h");
    assert_eq!(measure(&sketch, &policy("on_all = '7d'"), 5000), "16h to 6d 15h");
}

#[test]
fn loops_in_many_branches() {
    let sketch = wide("on#:to=C#:timer > H# > B#");
    assert_eq!(measure(&sketch, &policy(""), 10_000), "16h to none");
    let never_in_time = policy("").replace("C3 = '1h..13h'", "C3 = '13h'");
    assert_eq!(measure(&sketch, &never_in_time, 10_000), "none to none");
    let limited = policy(&format!("[repeats]\n{}", times(10, "H# = 12\n")));
    assert_eq!(measure(&sketch, &limited, 50_000), "16h to 8d 22h 30m");
}

#[test]
fn seconds_and_years_in_one_model() {
    let sketch = "start > sub { start1 > xor1 > Poll > xor2 > end1  xor2 > xor1 } > Archive > end \
                  on:to=sub:timer > Expire > end2";
    for poll in ["1s..2s", "1s"] {
        let policy = format!("[durations]\nPoll = '{poll}'\non = '10y'\nArchive = '900y'\nExpire = '1ms'");
        assert_eq!(
            measure(sketch, &(policy + "\n[[deadline]]\nwithin = '1d'"), 100),
            "3650d 0.001s to 333060d"
        );
    }
}

#[test]
fn choices_in_a_row_do_not_multiply() {
    let sketch = format!("start {} > end", times(40, "> xor# > A# > xor_# xor# > xor_#"));
    let durations: String = (0..40).map(|power| format!("A{power} = '{}ms'\n", 1u64 << power)).collect();
    let policy = format!("[durations]\n{durations}[[deadline]]\nwithin = '1d'");
    assert_eq!(measure(&sketch, &policy, 1000), "0s to 12725d 19h 53m 47.775s");
}
