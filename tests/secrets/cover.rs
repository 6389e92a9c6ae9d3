//! What the net leaves out must not cover a secret: counts, conditions, interruptions, and observers without steps.

use serde_json::json;

use crate::commands::{leaks, run, secret};
use crate::common::Folder;
use crate::sketch::bpmn;

fn rounds(with: u32, without: u32) -> String {
    format!("start > K > xor1 > H:sequence={with} > xor2 > L > end  xor1 > B:sequence={without} > xor2")
}

#[test]
fn counts_tell_in_time_and_those_past_the_limit_are_unknown_where_they_could() {
    let timed = secret("K L") + "[durations]\n'*' = '1h'";
    assert_eq!(leaks(&rounds(20, 30), &timed), (1, "timing proves L, timing rules-out L".into()));
    assert_eq!(leaks(&rounds(100, 100), &timed), (0, "".into()));
    let loose = run(&rounds(200, 300), &timed.replace("'1h'", "'1h..2h'"), "check m.bpmn");
    assert!(loose.code == 3 && loose.words().contains("repeats more often than is counted"), "{loose:?}");
    assert_eq!(leaks(&rounds(200, 300), &secret("K L")), (0, "".into()));
    let seen = |count| format!("start > xor1 > H > xor2 > L:loop={count} > end  xor1 > xor2");
    assert_eq!([100, 101].map(|count| leaks(&seen(count), &secret("L")).0), [0, 3]);
}

#[test]
fn a_step_that_takes_one_of_several_messages_is_seen_waiting() {
    let model =
        "pool1 { start1 > and > xor1 > H > end1  xor1 > end2  and > xor2 > V > end3  xor2 > W > end4 }
        pool2 { start2 > L > end5 }  V ~> L  W ~> L";
    let policy = secret("L") + "[[resource]]\nname = 'Desk'\nacquire = ['H', 'L']\nrelease = ['H', 'L']";
    assert_eq!(leaks(model, &policy), (1, "contention proves L".into()));
}

/// The first decision leads to the secret, and the second to what is seen.
fn twice(first: &str, second: &str) -> String {
    format!("start > xor1 ?{first}> H > xor2 > W > xor3 ?{second}> L > end1  xor1 /> xor2  xor3 /> end2")
}

#[test]
fn decisions_on_one_condition_agree() {
    let (policy, both) = (secret("L"), "choice proves L, choice rules-out end");
    assert_eq!(leaks(&twice("fraud", "${Fraud==true}"), &policy), (1, both.into()));
    assert_eq!(leaks(&twice("fraud", "!fraud"), &policy).1, "choice proves end, choice rules-out L");
    assert_eq!(leaks(&twice("fraud", "urgent"), &policy), (0, "".into()));
    assert_eq!(leaks(&twice("yes", "yes"), &policy), (0, "".into()));
    assert_eq!(leaks(&twice("fraud", "fraud").replace("xor3", "or3"), &policy).1, both);
    let text = run(&twice("fraud", "fraud"), &policy, "check m.bpmn").words();
    assert!(text.contains("gateway \"xor3\" agree where they test the same condition"), "{text}");

    let writes = |step| format!("{policy}[access]\n{step} = {{ writes = 'fraud' }}");
    assert_eq!(leaks(&twice("fraud", "fraud"), &writes("W")), (0, "".into()));
    assert_eq!(leaks(&twice("fraud", "fraud"), &writes("L")).1, both);
    let plan = run(&twice("fraud", "fraud"), &policy, "assess m.bpmn --format json").json();
    assert_eq!(plan["cheapest"]["outsourced"], json!(["W"]));
}

#[test]
fn they_agree_side_by_side_in_time_and_in_data_but_not_from_round_to_round() {
    let beside =
        "start > and > xor1 ?fraud> H > end1  xor1 ?ok> end2  and > xor2 ?ok> end3  xor2 ?fraud> L > end4";
    assert_eq!(leaks(beside, &secret("L")).1, "choice proves L, choice rules-out end");
    let unseen =
        "start > xor1 ?fraud> H > xor2 > K > xor3 ?fraud> W > xor4 > L > end  xor1 /> xor2  xor3 /> xor4";
    assert_eq!(leaks(unseen, &secret("K L")), (0, "".into()));
    assert_eq!(
        leaks(unseen, &(secret("K L") + "[durations]\n'*' = '1h'")).1,
        "timing proves L, timing rules-out L"
    );
    let noted = secret("L") + "[access]\nW = { writes = 'Note' }\nL = { reads = 'Note' }";
    assert_eq!(leaks(unseen, &noted).1, "data proves L");
    // The loop ends only since the condition changes, and its last round says nothing of the first.
    let looping = "start > xor0 > xor1 ?open> H > xor2 > xor3 ?open> xor0  xor1 /> xor2  xor3 /> L > end";
    assert_eq!(leaks(looping, &secret("L")), (0, "".into()));
}

#[test]
fn so_do_those_of_ws_bpel() {
    let code = |between: &str| {
        let process = format!(
            "<process name='P' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'>
             <variables><variable name='fraud'/></variables><sequence>
             <if><condition>$fraud</condition><empty name='H'/></if>{between}
             <if><condition>$fraud</condition><empty name='L'/></if></sequence></process>"
        );
        Folder::with(&[("m.bpel", &process), ("m.flowproof.toml", &secret("L"))]).run("check m.bpel").code
    };
    assert_eq!(
        [code(""), code("<assign><copy><from>1</from><to variable='fraud'/></copy></assign>")],
        [1, 0]
    );
}

#[test]
fn a_task_that_is_interrupted_has_been_started() {
    let model = "start > xor1 > xor0 > H > end1  xor1 > end2  on:to=H:timer > L > xor2 > xor0  xor2 > end3";
    let found = run(model, &secret("L"), "check m.bpmn --format json").json();
    assert_eq!(leaks(model, &secret("L")), (1, "choice proves L".into()));
    assert_eq!(found["findings"][0]["started"], true);
    assert!(found["findings"][0]["message"].as_str().unwrap().contains("can tell that \"H\" is started"));
}

#[test]
fn what_checks_nothing_is_unknown() {
    let model = "pool1 { start > xor > H > end1  xor > end2 }  pool2 { }";
    let blind = run(model, &secret("of_pool2"), "check m.bpmn");
    assert!(blind.code == 3 && blind.words().contains("has no step in the model"), "{blind:?}");

    let model = bpmn("start > xor1 > H > xor2 > L > end  xor1 > xor2");
    let folder = Folder::with(&[("a.bpmn", &model), ("a.flowproof.toml", &secret("L")), ("b.bpmn", &model)]);
    let code = |line| folder.run(&format!("check {line}")).code;
    assert_eq!(["a.bpmn --only secrets", "a.bpmn --only secrets,data", ". --only secrets"].map(code), [0; 3]);
    assert_eq!(["b.bpmn --only secrets", "a.bpmn --only data", ". --only data"].map(code), [3; 3]);
    assert_eq!(folder.run("check b.bpmn --only secrets --format json").json()["verdict"], "unknown");
}

#[test]
fn an_item_that_only_a_case_with_the_secret_can_lack_tells() {
    let sketch = "start > xor1 > H > xor2 > xor3 > Approve > xor4 > Inform > end  xor1 > xor3  xor2 > xor4";
    let policy = "[[secret]]\ntask = 'H'\nfrom = ['Inform']\n[access]\nH = { writes = 'fraud' }\n\
                  xor2 = { reads = 'fraud' }\nApprove = { writes = 'approval' }\nInform = { reads = 'approval' }";
    let check =
        crate::process(sketch, policy).check(&[flowproof::Aspect::Secrets], &flowproof::Budget::unlimited());
    assert_eq!(crate::conclusions(&check.unwrap(), flowproof::model::Channel::Data).len(), 1);
}

#[test]
fn a_decision_that_also_spells_out_the_negation_agrees_too() {
    let sketch =
        "start > xor1 ?fraud> H > xor2 > xor3 ?fraud> L > end1  xor1 ?!fraud> xor2  xor3 ?!fraud> end2";
    assert_eq!(leaks(sketch, &secret("L")), (1, "choice proves L, choice rules-out end".into()));
}
