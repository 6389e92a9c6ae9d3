//! `check`, `disclosure`, `assess` and `init` on models whose answers can be seen at a glance.

use serde_json::{Value, json};

use crate::common::{Folder, Outcome, flowproof};
use crate::sketch::{bpmn, times};

pub fn run(sketch: &str, policy: &str, line: &str) -> Outcome {
    Folder::with(&[("m.bpmn", &bpmn(sketch)), ("m.flowproof.toml", policy)]).run(line)
}

pub fn secret(from: &str) -> String {
    format!("[[secret]]\ntask = 'H'\nfrom = {:?}\n", Vec::from_iter(from.split_whitespace()))
}

/// The exit status, and each finding as `channel conclusion step`.
pub fn leaks(sketch: &str, policy: &str) -> (i32, String) {
    let outcome = run(sketch, policy, "check m.bpmn --only secrets --format json");
    let brief = |it: &Value| match it["rule"].as_str().unwrap() {
        "secret" => ["channel", "conclusion", "step"].map(|key| it[key].as_str().unwrap_or("end")).join(" "),
        rule => rule.into(),
    };
    (
        outcome.code,
        Vec::from_iter(outcome.json()["findings"].as_array().unwrap().iter().map(brief)).join(", "),
    )
}

pub const OPTIONAL: &str = "start > K > xor1 > H > xor2 > L > end  xor1 > Skip > xor2";
pub const TIMES: &str = "[durations]\nH = '3d..10d'\nSkip = '0d..2d'\n'*' = '0s'\n";

#[test]
fn a_hand_over_is_no_leak_and_a_telling_step_is() {
    assert_eq!(leaks("start > xor1 > H > xor2 > L > end  xor1 > xor2", &secret("L")), (0, "".into()));
    assert_eq!(
        leaks("start > xor1 > H > K > xor2 > L > end  xor1 > xor2", &secret("K L")),
        (1, "choice proves K, choice rules-out L".into())
    );
    assert_eq!(
        leaks("start > xor > H > end1  xor > Skip > L > end2", &secret("L")),
        (1, "choice proves end, choice rules-out L".into())
    );
}

#[test]
fn the_time_between_two_steps_tells_and_a_delay_closes_it() {
    let policy = format!(
        "{}{TIMES}[[deadline]]\nwithin = '10d'\n[[deadline]]\nto = 'K'\nwithin = '1d'",
        secret("K L")
    );
    assert_eq!(leaks(OPTIONAL, &policy), (1, "timing proves L, timing rules-out L".into()));
    let found = run(OPTIONAL, &policy, "check m.bpmn --format json").json();
    let [proves, rules_out] = [0, 1].map(|at| &found["findings"][at]);
    assert_eq!(
        (&proves["interval"]["least"], &proves["interval"]["most"]),
        (&json!(259_200.0), &json!(864_000.0))
    );
    assert_eq!(rules_out["interval"]["most"], json!(172_800.0));
    assert_eq!(
        proves["remedy"],
        json!({"hold": "xor2", "after": "K", "not_before": 864_000.0, "breaks_deadlines": []})
    );

    let quick = format!("{policy}\n[[deadline]]\nfrom = 'Skip'\nto = 'L'\nwithin = '1d'");
    let text = run(OPTIONAL, &quick, "check m.bpmn").words();
    assert!(text.contains("\"L\" comes at least 3d and at most 10d after \"K\" only then"), "{text}");
    assert!(text.contains("closes this. That breaks the deadline of 1d"), "{text}");
}

#[test]
fn equal_times_tell_nothing_even_around_loops() {
    let same = "[durations]\nH = '1d..2d'\nSkip = '1d..2d'\n'*' = '1h..2h'";
    assert_eq!(leaks(OPTIONAL, &(secret("K L") + same)), (0, "".into()));
    let rework = "start > xor0 > K > xor1 > H > xor2 > R > xor3 > L > xor4 > end  xor1 > Skip > xor2  xor3 > xor2  xor4 > xor0";
    assert_eq!(leaks(rework, &(secret("K L") + same)), (0, "".into()));
    assert_eq!(
        leaks(rework, &(secret("K L") + &same.replace("H = '1d", "H = '2d"))),
        (1, "timing rules-out end".into())
    );
}

#[test]
fn a_missing_duration_is_unknown_and_no_durations_are_an_assumption() {
    let missing = run(OPTIONAL, &(secret("K L") + "[durations]\nH = '1d'"), "check m.bpmn");
    assert!(missing.code == 3 && missing.stdout.contains("says nothing of \"K\""), "{missing:?}");
    let none = run(OPTIONAL, &secret("K L"), "check m.bpmn");
    assert!(none.code == 0 && none.stdout.contains("Time was not considered"), "{none:?}");
}

#[test]
fn a_coalition_learns_what_neither_member_does() {
    // A and B come in either order, unless the secret puts A first.
    let net = "PLACE i, a, b, x, y, h, o; MARKING i: 1;
        TRANSITION H CONSUME i: 1; PRODUCE a: 1, h: 1;
        TRANSITION skip CONSUME i: 1; PRODUCE a: 1, b: 1;
        TRANSITION A CONSUME a: 1; PRODUCE x: 1;
        TRANSITION then CONSUME x: 1, h: 1; PRODUCE x: 1, b: 1;
        TRANSITION B CONSUME b: 1; PRODUCE y: 1;
        TRANSITION done CONSUME x: 1, y: 1; PRODUCE o: 1;";
    let code = |from| {
        let policy = secret(from) + "[performers]\nBank = ['A']\nShop = ['B']";
        Folder::with(&[("m.lola", net), ("m.flowproof.toml", &policy)]).run("check m.lola").code
    };
    assert_eq!([code("Bank"), code("Shop"), code("Bank Shop")], [0, 0, 1]);
}

#[test]
fn ones_own_decision_rules_out_freely_but_proves_like_any_step() {
    let own = "start > xor1:lane=Desk > end1  xor1 > xor2 > H > end2  xor2 > end3";
    assert_eq!(leaks(own, &secret("Desk")), (0, "".into()));
    assert_eq!(
        leaks("start > xor1:lane=Desk > end1  xor1 > H > end2", &secret("Desk")),
        (1, "choice proves xor1".into())
    );
    // Whatever it decides here, being asked at all has told it.
    let asked = "start > xor0 > xor1:lane=Desk > end1  xor1 > end4  xor0 > xor2 > H > end2  xor2 > end3";
    assert_eq!(leaks(asked, &secret("Desk")), (1, "choice rules-out xor1".into()));
}

#[test]
fn a_branch_or_an_event_can_be_the_secret() {
    let model = "start > xor > K > end1  xor > A > end2  on:to=A:timer > L > end3";
    let of = |name: &str| leaks(model, &format!("[[secret]]\ntask = '{name}'\nfrom = ['L']")).1;
    assert_eq!(of("on"), "choice proves L, choice rules-out end");
    assert_eq!(of("f6"), "choice rules-out L");
}

#[test]
fn waiting_for_a_resource_tells_of_another_case() {
    let policy = secret("L")
        + "[[resource]]\nname = 'Desk'\nacquire = ['H', 'L']\nrelease = ['H', 'L']\nisolate = false";
    let model = "start > xor1 > H > xor2 > end1  xor1 > xor2  start > L > end2";
    let outcome = run(model, &policy, "check m.bpmn");
    assert!(outcome.words().contains("\"L\" wait for \"Desk\""), "{outcome:?}");
    assert_eq!(leaks(model, &policy), (1, "contention proves L".into()));
    assert_eq!(leaks(model, &format!("{policy}\ncapacity = 4")), (0, "".into()));
}

#[test]
fn reading_what_the_secret_wrote_tells() {
    let model = "start > K > xor1 > H > xor2 > Copy > L > end  xor1 > xor2";
    let access = "[access]\nH = { writes = ['Note'] }\nCopy = { reads = ['Note'], writes = ['File'] }\n";
    assert_eq!(
        leaks(model, &(secret("L") + access + "L = { reads = ['File'] }")),
        (1, "data proves L".into())
    );
    assert_eq!(leaks(model, &(secret("K") + access + "K = { reads = ['File'] }")), (0, "".into()));
}

#[test]
fn an_accepted_disclosure_is_listed_and_others_still_fail() {
    let model = "start > xor1 > H > K > xor2 > L > end  xor1 > xor2";
    let accept = |step| format!("[[secret.accept]]\nstep = '{step}'\nreason = 'The law demands it'\n");
    assert_eq!(leaks(model, &(secret("K L") + &accept("K"))), (1, "choice rules-out L".into()));
    let both = run(model, &(secret("K L") + &accept("K") + &accept("L")), "check m.bpmn --format json");
    let accepted = &both.json()["accepted"];
    assert_eq!(
        (both.code, &accepted[1]["step"], &accepted[0]["reason"]),
        (0, &json!("L"), &json!("The law demands it"))
    );
}

#[test]
fn a_secret_that_always_takes_place_is_a_warning() {
    assert_eq!(leaks("start > H > L > end", &secret("L")), (0, "constant-secret".into()));
}

#[test]
fn the_bundled_example_leaks_and_its_repair_does_not() {
    let leaky = flowproof(["check", "examples/secrets/claim.bpmn"]);
    assert!(
        leaky.code == 1 && leaky.words().contains("it sees event \"Statement requested\" only then"),
        "{leaky:?}"
    );
    assert_eq!(flowproof(["check", "examples/secrets/claim-repaired.bpmn"]).code, 0);
    let timed = flowproof([
        "check",
        "examples/secrets/claim-repaired.bpmn",
        "--policy",
        "examples/secrets/timed.toml",
    ]);
    assert!(timed.code == 1 && timed.words().contains("closes this"), "{timed:?}");
}

/// 200 tasks in 30 branches, with choices and loops. `leak` follows the secret.
fn wide(leak: &str) -> (String, String) {
    let branch = "and1 > A# > xorA# > B# > xorB# > C# > xorC# > D# > xorD# > E# > F# > and2  xorA# > xorB#  xorD# > xorC#";
    let model = format!(
        "start > and1 > xor1 > H > {leak} xor2 > and2 > {} end  xor1 > xor2  {}",
        times(24, "Z# >"),
        times(29, branch)
    );
    (model, secret(&(times(10, "A# B# C# D# E# F#") + &times(24, "Z#") + leak.trim_end_matches('>'))))
}

#[test]
fn thirty_parallel_branches_are_not_interleaved() {
    let (model, policy) = wide("");
    assert_eq!(leaks(&model, &policy), (0, "".into()));
    let (model, policy) = wide("K >");
    assert_eq!(leaks(&model, &policy), (1, "choice proves K, choice rules-out Z0".into()));
    let plan = &run(&model, &policy, "assess m.bpmn --format json").json()["cheapest"];
    assert_eq!(
        (&plan["cost"], &plan["kept"][1]["task"], &plan["kept"][1]["secret"]),
        (&json!(2), &json!("K"), &json!("H"))
    );
}

#[test]
fn a_plan_respects_data_duties_and_labels() {
    let model = "start > A > B > C > end";
    let kept = |policy: &str| {
        let plan = run(model, policy, "assess m.bpmn --format json").json()["cheapest"]["kept"].clone();
        Vec::from_iter(
            plan.as_array()
                .unwrap()
                .iter()
                .map(|it| format!("{} {}", it["task"], it["reason"]).replace('"', "")),
        )
    };
    let data = "[access]\nB = { reads = ['Pay'] }\n[data]\nPay = 'high'\n";
    assert_eq!(kept(data), ["B read-up"]);
    assert_eq!(kept(&format!("{data}[tasks]\nA = 'low'")), ["B read-up", "C tied"]);
    assert_eq!(kept("[costs]\nA = 5\n[[separate]]\ntasks = ['A', 'C']"), ["C duty"]);
    let clash = run(model, &format!("{data}[tasks]\nB = 'low'"), "assess m.bpmn");
    assert!(clash.code == 1 && clash.stdout.contains("cannot be outsourced: \"B\""), "{clash:?}");
}

#[test]
fn disclosure_needs_no_policy_and_init_proposes_from_it() {
    let model =
        "start > xor1:lane=Office > H:lane=Office > K:lane=Desk > xor2 > L:lane=Post > end  xor1 > xor2";
    let folder = Folder::with(&[("m.bpmn", &bpmn(model))]);
    let table = folder.run("disclosure m.bpmn --format json");
    let status = |row: usize| {
        Vec::from_iter(
            table.json()["rows"][row]["cells"].as_array().unwrap().iter().map(|it| it["status"].clone()),
        )
    };
    assert_eq!((table.code, &table.json()["rows"][0]["element"]), (0, &json!("H")));
    assert_eq!(status(0), ["learns", "own", "learns", "nothing"]);
    assert!(folder.run("disclosure m.bpmn").words().contains("is taken, since it sees \"K\" only then"));

    assert_eq!(folder.run("init m.bpmn").code, 0);
    assert_eq!(folder.run("check m.bpmn").code, 0);
    let starter = folder.read("m.flowproof.toml");
    folder
        .write("m.flowproof.toml", starter[starter.find("\n# [[secret]]").unwrap()..].replace("\n# ", "\n"));
    assert!(folder.run("check m.bpmn").words().contains("\"Desk\" can tell that \"H\" takes place"));
}

#[test]
fn whatever_is_written_only_with_or_without_the_secret_tells() {
    let policy = secret("L") + "[access]\nW = { writes = 'Note' }\nL = { reads = 'Note' }";
    let between = |part| leaks(&format!("start > xor1 {part} xor2 > L > end"), &policy).1;
    assert_eq!(between("> H > W > xor2  xor1 >"), "data proves L");
    assert_eq!(between("> W > xor2  xor1 > H >"), "data rules-out L");
    assert_eq!(between("> H > xor3 > W > xor2  xor1 > xor3 "), "");
}

#[test]
fn a_decision_on_what_the_secret_wrote_tells_whoever_sees_its_branch() {
    let model = "start > xor1 > H > xor2 > xor3 ?> L > end1  xor3 ?> end2  xor1 > xor2";
    let policy = secret("L") + "[access]\nH = { writes = 'x' }";
    assert_eq!((leaks(model, &policy).0, leaks(model, &secret("L")).0), (1, 0));
    let plan = run(model, &policy, "assess m.bpmn --format json").json();
    assert_eq!(
        (&plan["cheapest"]["outsourced"], &plan["cheapest"]["kept"][1]["channel"]),
        (&json!([]), &json!("data"))
    );
}

#[test]
fn an_event_subprocess_and_the_flow_out_of_a_subprocess_can_be_secret() {
    let of = |model, name: &str| leaks(model, &format!("[[secret]]\ntask = '{name}'\nfrom = 'L'")).1;
    let both = "choice proves L, choice rules-out end";
    assert_eq!(of("start > K > end  handler { start2:message:keep > L > end2 }", "handler"), both);
    assert_eq!(of("sub > L > end  start > sub { start2 > K > end2 }  on:to=sub:timer > end3", "f4"), both);
}

#[test]
fn a_step_knows_which_message_it_received() {
    let model =
        "pool1 { start1 > xor > H > end1  xor > V > end2 }  pool2 { start2 > L > end3 }  H ~> L  V ~> L";
    assert_eq!(leaks(model, &secret("L")), (1, "choice proves H, choice rules-out V".into()));
}

#[test]
fn a_timer_that_outruns_its_instances_leaves_timing_unknown() {
    let model = bpmn("start > K > xor1 > H > xor2 > A > L > end  xor1 > xor2  on:to=A:timer:keep > B > end2")
        .replace("<timeDuration>P1D</timeDuration>", "<timeCycle>R/PT10M</timeCycle>");
    let code = |duration| {
        let policy = secret("K L") + &format!("[durations]\nA = '4h'\nB = '{duration}'\n'*' = '0s'");
        Folder::with(&[("m.bpmn", &model), ("m.flowproof.toml", &policy)]).run("check m.bpmn").code
    };
    assert_eq!([code("5m"), code("30h")], [0, 3]);
}

#[test]
fn a_table_lists_what_the_translation_of_its_model_assumes() {
    let policy = "[performers]\nDesk = ['K', 'L']\nUnit = 'H'";
    let table = run(
        "start > K > xor1 > H > xor2 > call1 > L > end  xor1 > xor2",
        policy,
        "disclosure m.bpmn --format json",
    );
    assert!(table.json()["assumptions"].to_string().contains("The call activity"), "{}", table.stdout);
}
