//! The simulator, as a library and as a command.

use fastrand::Rng;
use flowproof::simulate::{Semantics, Status, Subject, Trace};
use flowproof::timed::Automata;
use flowproof::{Aspect, Budget};
use serde_json::{Value, json};

use crate::common::{Folder, Outcome, flowproof};
use crate::drawing::Drawing;

const ORDER: &str = "examples/order/order.bpmn";
const APPROVAL: &str = "examples/timed/approval.xta";

/// Runs `flowproof simulate` with `commands` on standard input.
fn by_hand(args: &[&str], commands: &str) -> Outcome {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_flowproof"));
    let output = command.arg("simulate").args(args).write_stdin(commands).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code().unwrap(), stdout, stderr }
}

fn labels(state: &Value) -> Value {
    state["choices"].as_array().unwrap().iter().map(|it| json!([it["label"], it["when"]])).collect()
}

fn saved(trace: &Trace) -> Trace {
    Trace::parse("saved.json", trace.to_json().as_bytes()).unwrap()
}

#[test]
fn random_runs_go_back_and_replay_and_stay_within_best_and_worst() {
    let mut ended = 0;
    for seed in crate::seeds(100) {
        let (sketch, policy) = Drawing::draw(seed);
        let process = crate::process(&sketch, &policy);
        let span = crate::check(&process).deadlines.pop().filter(|it| it.from.is_none() && it.to.is_none());
        for semantics in [Semantics::Timed, Semantics::Untimed] {
            let subject = Subject::of_process(&process, semantics).unwrap();
            let (stage, mut random) = (subject.stage(), Rng::with_seed(seed));
            let mut session = stage.start().unwrap();
            session.random(&mut random, 5).unwrap();
            let middle = session.view().unwrap();
            session.random(&mut random, 100).unwrap();
            let last = session.view().unwrap();
            assert_eq!(stage.replay(&saved(&session.trace())).unwrap().view().unwrap(), last, "seed {seed}");
            session.go_to(middle.position);
            assert_eq!(
                flowproof::simulate::View { ahead: 0, ..session.view().unwrap() },
                middle,
                "seed {seed}"
            );
            session.go_to(usize::MAX);
            assert_eq!(session.view().unwrap(), last, "seed {seed}");
            if let (Some(span), Some(now), Status::Ended) = (&span, last.now, last.status) {
                let now = now.parse::<flowproof::model::Interval>().unwrap().least;
                assert!(
                    span.best.unwrap() <= now && span.worst.is_none_or(|worst| now <= worst),
                    "seed {seed}"
                );
                ended += 1;
            }
        }
    }
    assert!(ended > 15, "{ended}");
}

#[test]
fn every_witness_of_check_replays() {
    let mut rules = std::collections::BTreeSet::new();
    for seed in crate::seeds(100) {
        let (sketch, policy) = Drawing::draw(seed);
        let process = crate::process(&sketch, &policy.replace("isolate = false", ""));
        let budget = Budget::start(flowproof::Limits { time: None, memory: Some(1 << 20) });
        // A random deadline may be one whose `to` never follows its `from`.
        let Ok(check) = process.check(&Aspect::ALL, &budget) else { continue };
        for (name, trace) in Trace::of_check(&process, &check) {
            let subject = Subject::of_process(&process, trace.semantics).unwrap();
            let stage = subject.stage();
            let mut session =
                stage.replay(&saved(&trace)).unwrap_or_else(|error| panic!("seed {seed}, {name}: {error}"));
            assert!(
                !name.ends_with("deadlock") || session.view().unwrap().status == Status::Stuck,
                "seed {seed}"
            );
            rules.insert(name.trim_matches(|it: char| it.is_ascii_digit() || it == '-').to_owned());
        }
    }
    assert!(
        ["deadline", "deadlock", "isolation", "worst-case"].iter().all(|&it| rules.contains(it)),
        "{rules:?}"
    );
}

#[test]
fn a_user_chooses_steps_and_delays_and_takes_them_back() {
    let states = by_hand(&[ORDER, "--format", "json"], "\n1 20h\n\nwait 1d\nback 2\nforward\n").lines();
    let state = |at: usize| &states[at]["state"];
    assert_eq!(labels(state(1)), json!([["Check order", "after 0s to 1d"]]));
    assert_eq!(json!([state(4)["now"], state(4)["position"]]), json!(["1d 20h", 4]));
    let clocks = state(4)["clocks"].as_array().unwrap();
    assert!(clocks.contains(&json!({"name": "Payment overdue", "value": "1d of 3d", "element": "overdue"})));
    assert_eq!(json!([state(5)["position"], state(5)["ahead"]]), json!([2, 2]));
    assert_eq!(state(6)["choices"], state(3)["choices"]);
}

#[test]
fn a_script_stops_at_a_command_that_cannot_be_obeyed() {
    for (commands, told) in [
        ("1\n1 2d\n", "line 2 of the commands: \"Check order\" can come after 0s to 1d, not after 2d"),
        ("wait 1h\n", "the next step must come now"),
        ("7\n", "there is no choice 7"),
        ("1\n1 5\n", "has no unit"),
        ("jump\n", "there is no command \"jump\""),
        (&format!("save {ORDER}\n"), "will not be overwritten"),
    ] {
        let outcome = by_hand(&[ORDER], commands);
        assert!(outcome.code == 2 && outcome.stderr.contains(told), "{outcome:?}");
    }
}

#[test]
fn a_seed_gives_one_run_and_its_trace_gives_it_again() {
    let folder = Folder::with(&[]);
    let trace = folder.path("run.json").to_string_lossy().into_owned();
    for model in [ORDER, APPROVAL, "examples/insurance.pnml"] {
        let run =
            |more: &[&str]| flowproof(["simulate", model, "--format", "json"].iter().chain(more)).json();
        let first = run(&["--seed", "5", "--steps", "200", "--save", &trace]);
        assert_eq!(run(&["--seed", "5", "--steps", "200"]), first);
        let again = run(&["--replay", &trace]);
        assert_eq!([&again["steps"], &again["state"]], [&first["steps"], &first["state"]]);
        assert!(first["steps"].as_array().unwrap().len() > 1, "{first}");
    }
}

#[test]
fn the_witnesses_of_check_and_verify_are_saved_and_replayed() {
    let folder = Folder::with(&[]);
    let into = folder.path("traces").to_string_lossy().into_owned();
    assert_eq!(flowproof(["check", ORDER, "--save-traces", &into]).code, 1);
    let late = "A[] Ship_order.running imply time < 6 * DAY";
    assert_eq!(flowproof(["verify", ORDER, "-q", late, "--save-traces", &into]).code, 1);
    for (name, now) in [("1-deadline", "6d"), ("worst-case-2", "2d"), ("query-1", "518400")] {
        let trace = format!("{into}/order.bpmn.{name}.trace.json");
        assert_eq!(
            flowproof(["simulate", ORDER, "--replay", &trace, "--format", "json"]).json()["state"]["now"],
            now
        );
    }
}

/// A file of version 1, which every later release must still read.
const VERSION_1: &str = r#"{"format": "flowproof-trace", "version": 1, "model": "order.bpmn", "semantics": "timed",
"steps": [
  {"take": "received"},
  {"wait": "1d", "take": "check"},
  {"take": "fork"},
  {"wait": "1d 2h"}
]}"#;

#[test]
fn a_trace_that_does_not_fit_says_where() {
    let folder = Folder::with(&[]);
    let replay = |text: &str| {
        folder.write("t.json", text);
        flowproof(["simulate", ORDER, "--replay", &folder.path("t.json").to_string_lossy()])
    };
    assert!(
        replay(&format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))).stdout.contains("Step 4, time 2d 2h")
    );
    for (from, to, line, told) in [
        (
            "\"fork\"",
            "\"split\"",
            "t.json:5:3",
            "step 3 does not fit examples/order/order.bpmn: the model has no step \"split\"",
        ),
        ("\"fork\"", "\"ship\"", "t.json:5:3", "\"ship\" cannot come next, only \"fork\""),
        ("\"1d\"", "\"2d\"", "t.json:4:3", "can come after 0s to 1d, not after 2d"),
        ("1d 2h", "3d", "t.json:6:3", "the next step must come after 0s to 2d"),
        ("\"wait\": \"1d\"", "\"wiat\": \"1d\"", "t.json:4", "unknown field `wiat`"),
        ("\"version\": 1", "\"version\": 2", "t.json", "the trace has version 2"),
        ("]}", "", "t.json:7", "this is no trace"),
    ] {
        let outcome = replay(&VERSION_1.replace(from, to));
        assert!(
            outcome.code == 2 && outcome.stderr.contains(line) && outcome.stderr.contains(told),
            "{outcome:?}"
        );
    }
}

#[test]
fn automata_take_exact_fractions_and_show_their_variables() {
    let model = "clock x; int n; process P() { state a {x < 1}, b; init a; trans a -> b {guard x > 0; assign n = 7;}; } system P;";
    let subject = Subject::of_automata(
        Automata::read(&flowproof::Source::new("m.xta", model.into()).unwrap()).unwrap(),
    );
    let stage = subject.stage();
    let mut session = stage.start().unwrap();
    assert_eq!(session.view().unwrap().choices[0].when.as_deref(), Some("after more than 0 to less than 1"));
    assert!(session.choose(0, Some("1")).is_err() && session.wait("1/0").is_err());
    session.wait("1/3").unwrap();
    session.choose(0, Some("0.5")).unwrap();
    let view = stage.replay(&saved(&session.trace())).unwrap().view().unwrap();
    assert_eq!(
        (view.now.as_deref(), &*view.variables[0].value, view.status),
        (Some("5/6"), "7", Status::Stuck)
    );
}
