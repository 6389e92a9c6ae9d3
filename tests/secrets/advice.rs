//! The ways from a finding to a pass: delays, accepted disclosures and the starter policy.

use serde_json::Value;

use crate::commands::{OPTIONAL, TIMES, leaks, run, secret};
use crate::sketch::times;

fn remedies(sketch: &str, policy: &str) -> Vec<Value> {
    let answer = run(sketch, policy, "check m.bpmn --format json").json();
    let timing = answer["findings"].as_array().unwrap().iter().filter(|it| it["channel"] == "timing");
    timing.map(|it| it["remedy"].clone()).collect()
}

#[test]
fn a_delay_does_nothing_for_a_case_that_ends_without_the_held_step() {
    // With or without H the case may be dropped before L, and then its end tells how long it took.
    let model = "start > K > xor1 > H > xor2 > xor3 > M > L > end1  xor1 > Skip > xor2  xor3 > end2";
    let found = remedies(model, &(secret("K L") + TIMES));
    assert!(found.len() == 2 && found.iter().all(|it| it["hold"] == "xor2"), "{found:?}");

    // Holding M would hide the time of every case but one that is dropped before it.
    let model =
        "start > K > xor1 > H > M > xor2 > L > end1  xor2 > end2  xor1 > Skip > xor3 > M  xor3 > end3";
    assert_eq!(remedies(model, &(secret("K L") + TIMES)), [Value::Null, Value::Null]);
}

#[test]
fn all_timing_findings_of_a_secret_have_the_same_remedy() {
    // The run with H has more steps than are tried before the one that helps.
    let model =
        format!("start > K > xor1 > H > {} xor2 > M > L > end  xor1 > Skip > xor2", times(13, "P# >"));
    let found = remedies(&model, &(secret("K L") + TIMES));
    assert!(found.len() == 2 && found.iter().all(|it| it["hold"] == "M"), "{found:?}");
}

#[test]
fn a_whole_channel_can_be_accepted_and_is_then_an_assumption() {
    let accept = |keys: &str| format!("{}[[secret.accept]]\n{keys}\nreason = 'No clocks.'\n", secret("K L"));
    for durations in [TIMES, "[durations]\nH = '1d'"] {
        let outcome = run(OPTIONAL, &(accept("channel = 'timing'") + durations), "check m.bpmn");
        assert_eq!(outcome.code, 0, "{outcome:?}");
        assert!(outcome.stdout.starts_with("m.bpmn: PASS, sound, 1 whole channel accepted"), "{outcome:?}");
        assert!(outcome.stdout.contains("may learn of \"H\" by timing, at any step: No clocks."));
    }
    assert_eq!(leaks(OPTIONAL, &(accept("channel = 'data'") + TIMES)).0, 1);
    assert_eq!(leaks("start > xor > H > K > L > end  xor > L", &accept("channel = 'timing'")).0, 1);
    assert_eq!(run(OPTIONAL, &accept(""), "check m.bpmn").code, 2);
    let steps = run(OPTIONAL, &(accept("step = ['L', 'end of case']") + TIMES), "check m.bpmn").stdout;
    assert!(steps.starts_with("m.bpmn: PASS, sound, 2 disclosures accepted"), "{steps}");
}

#[test]
fn an_assumption_stands_once_and_a_missed_deadline_is_not_called_unbroken() {
    let policy = secret("K L") + TIMES + "[repeats]\nK = 3\n[[deadline]]\nwithin = '1d'";
    let text = run(OPTIONAL, &policy, "check m.bpmn").words();
    assert_eq!(text.matches("begins at most 3 times").count(), 1, "{text}");
    assert!(
        text.contains("deadline missed") && text.contains("Every deadline that is met stays met"),
        "{text}"
    );
}

#[test]
fn a_secret_stays_in_house_for_being_one() {
    let policy = secret("L") + "[[separate]]\ntasks = ['H', 'L']";
    let text =
        run("start > xor > H > L > end  xor > L", &(policy + "\n[costs]\nL = 5"), "assess m.bpmn").words();
    assert!(text.contains("\"H\": it is a secret."), "{text}");
}

#[test]
fn init_proposes_ten_secrets_at_most_and_branches_among_them() {
    let proposed = |model: &str| {
        let starter = run(model, "", "init m.bpmn -o -").stdout;
        let policy = starter[starter.find("\n# [[secret]]").unwrap()..].replace("\n# ", "\n");
        let answer = run(model, &policy, "check m.bpmn --format json").json();
        let secrets = answer["findings"].as_array().unwrap().iter().map(|it| it["task"].as_str().unwrap());
        (starter, Vec::from_iter(secrets.map(String::from)))
    };
    let (starter, secrets) = proposed("start > xor:lane=Office > K:lane=Desk > end1  xor > end2");
    assert!(starter.contains("task = \"f6\"  # the branch from \"xor\" to \"K\""), "{starter}");
    assert!(secrets.contains(&"f6".into()));
    let (starter, _) =
        proposed(&format!("start > xor > {} K:lane=Desk > end1  xor > end2", times(30, "H#:lane=Office >")));
    assert!(starter.matches("\n# [[secret]]").count() == 10 && starter.contains(" more.\n"), "{starter}");
}
