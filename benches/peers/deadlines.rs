//! Deadlines on wide processes and on long times. No peer answers this question for BPMN.

use flowproof_testing::sketch::{bpmn, times};
use serde_json::Value;

use crate::measure::{flowproof, measure, print_heading, print_row};

/// Runs the benchmark.
pub fn run() {
    print_heading("Soundness, best and worst case of 200 tasks in 30 branches, with 10 boundary timers");
    let durations = times(30, "C# = '1h..1#h'\n") + &times(10, "on# = '#h 90m'\n");
    let policy = format!("[durations]\n'*' = '1h..2h'\n{durations}");
    let retries = format!("{policy}[repeats]\n{}", times(10, "H# = 12\n"));
    for (name, timer, policy) in [
        ("interrupting", "on#:to=C#:timer > H# > xor#", &policy),
        ("non-interrupting", "on#:to=C#:timer:keep > H# > end#", &policy),
        ("each starts a retry, without limit", "on#:to=C#:timer > H# > B#", &policy),
        ("each starts a retry, up to 12", "on#:to=C#:timer > H# > B#", &retries),
    ] {
        let branches = times(30, "and > A# > B# > C# > xor# > D# > E# > F# > and_join");
        let last = times(10, "> G#");
        time(name, &format!("start > and {branches} {} and_join {last} > end", times(10, timer)), policy);
    }
    print_heading("Constants from a millisecond to 900 years");
    time(
        "a poll each second under a timer of 10 years",
        "start > sub { start1 > xor1 > Poll > xor2 > end1  xor2 > xor1 } > Archive > end  on:to=sub:timer > Expire",
        "[durations]\nPoll = '1s'\non = '10y'\nArchive = '900y'\nExpire = '1ms'\n",
    );
}

fn time(name: &str, sketch: &str, policy: &str) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let policy = format!("{policy}[[deadline]]\nwithin = '9d'");
    for (file, text) in [("model.bpmn", bpmn(sketch)), ("model.flowproof.toml", policy)] {
        std::fs::write(folder.path().join(file), text).expect("a temporary file can be written");
    }
    let mut call = flowproof();
    call.args(["check", "--format", "json"]).arg(folder.path().join("model.bpmn"));
    let measured = measure([call]);
    let result: Value = serde_json::from_str(&measured.outputs[0].stdout).expect("it prints JSON");
    assert!(result["deadlines"][0]["best"].is_number(), "{result}");
    print_row(name, measured.usage, None);
}
