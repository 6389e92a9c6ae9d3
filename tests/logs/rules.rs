//! Data, duties, walls, deadlines and conformance, case by case.

use serde_json::{Value, json};

use crate::common::{Folder, Outcome};
use crate::sketch;

fn audit(log: &str, policy: &str, model: Option<&str>) -> Outcome {
    let folder =
        Folder::with(&[("log.csv", log), ("log.flowproof.toml", policy), ("m.bpmn", model.unwrap_or(""))]);
    let model = if model.is_some() { " --model m.bpmn" } else { "" };
    folder.run(&format!("audit log.csv --format json --time-format hours{model}"))
}

/// `fields` of each finding of this severity.
fn findings(outcome: &Outcome, severity: &str, fields: &[&str]) -> Value {
    let result = outcome.json();
    let found =
        result["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == severity);
    found.map(|finding| fields.iter().map(|&field| finding[field].clone()).collect::<Value>()).collect()
}

const LEVELS: &str = "[clearances]\nDoctor = 'high'\n[data]\nDiagnosis = 'high'\n";
const ACCESS: &str =
    "[access]\nCode = { reads = ['Diagnosis'], writes = ['Invoice'] }\nSend = { reads = ['Invoice'] }\n";

#[test]
fn data_flows_only_in_the_order_of_the_case() {
    let log = "case,activity,role\n1,Code,Doctor\n1,Send,Clerk\n2,Send,Clerk\n2,Code,Doctor\n3,Code,Doctor\n3,Send,Doctor\n";
    let outcome = audit(log, &format!("{LEVELS}{ACCESS}"), None);
    let expected =
        json!([["read-up", "Clerk", "Diagnosis", ["Diagnosis", "Code", "Invoice", "Send"], ["1"], 3]]);
    assert_eq!(findings(&outcome, "error", &["rule", "party", "data", "path", "cases", "line"]), expected);
    assert_eq!(outcome.code, 1);
    assert_eq!(audit(log, &format!("{LEVELS}{ACCESS}[tasks]\nCode = 'declassify'"), None).code, 0);
    let lowered = audit(log, &format!("{LEVELS}Invoice = 'low'\n{ACCESS}"), None);
    assert_eq!(findings(&lowered, "error", &["rule", "cases"])[0], json!(["write-down", ["1", "2", "3"]]));
}

#[test]
fn what_is_merely_possible_is_a_warning() {
    // The mined workflow allows Code and Send in one case.
    let log = "case,activity,role\n1,Code,Doctor\n1,File,Clerk\n2,File,Clerk\n2,Send,Clerk\n";
    let outcome = audit(log, &format!("{LEVELS}{ACCESS}"), None);
    assert_eq!(findings(&outcome, "warning", &["rule", "observed"]), json!([["read-up", false]]));
    assert_eq!(outcome.code, 0);
}

#[test]
fn attributes_are_reads_and_writes() {
    let log = "case,activity,role,Diagnosis,cost\n1,See,Doctor,flu,5\n1,Bill,Clerk,,5\n2,See,Doctor,flu,5\n2,Bill,Clerk,flu,5\n";
    assert_eq!(findings(&audit(log, LEVELS, None), "error", &["party", "cases"]), json!([["Clerk", ["2"]]]));
    // A column that every row repeats describes the case, and says nothing of who saw it.
    assert_eq!(audit(&log.replace(",,", ",flu,"), LEVELS, None).code, 3);
    let stated =
        "case,activity,role,reads,writes\n1,Code,Doctor,Diagnosis,Invoice\n1,Send,Clerk,Invoice; Address,\n";
    assert_eq!(
        findings(&audit(stated, LEVELS, None), "error", &["rule", "party"]),
        json!([["read-up", "Clerk"]])
    );
    let readers = audit(stated, "[readers]\nDiagnosis = ['Doctor']", None);
    assert!(readers.stdout.contains("is not among its readers"));
    let secret = audit(stated, "[[secret]]\ntask = 'Code'\nfrom = ['Clerk']", None);
    assert_eq!(findings(&secret, "error", &["channel", "cases"]), json!([["data", ["1"]]]));
}

#[test]
fn a_store_carries_data_into_later_cases() {
    let model = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><dataStore id="Archive"/><process id="p">
        <dataStoreReference id="ref" name="Archive" dataStoreRef="Archive"/>
        <task id="Send"><dataInputAssociation><sourceRef>ref</sourceRef></dataInputAssociation></task>
        <task id="Code"><dataOutputAssociation><targetRef>ref</targetRef></dataOutputAssociation></task>
        <sequenceFlow id="f" sourceRef="Send" targetRef="Code"/></process></definitions>"#;
    let log = "case,activity,role,timestamp\nlate,Send,Clerk,3\nlate,Code,Doctor,4\nearly,Send,Clerk,1\nearly,Code,Doctor,2\n";
    let outcome = audit(log, &format!("{LEVELS}[access]\nCode = {{ reads = ['Diagnosis'] }}"), Some(model));
    assert_eq!(findings(&outcome, "error", &["rule", "cases"]), json!([["read-up", ["late"]]]));
}

#[test]
fn duties_are_between_persons() {
    let log = "case,activity,resource,role\n1,Approve,p,Clerk\n1,Pay,q,Clerk\n2,Approve,p,Clerk\n2,Pay,p,Clerk\n3,Approve,q,Clerk\n";
    let duty = |kind, log: &str| audit(log, &format!("[[{kind}]]\ntasks = ['Approve', 'Pay']"), None);
    assert_eq!(
        findings(&duty("separate", log), "error", &["rule", "party", "cases"]),
        json!([["duty", "p", ["2"]]])
    );
    assert_eq!(findings(&duty("bind", log), "error", &["cases"]), json!([[["1"]]]));
    assert_eq!(duty("separate", &log.replace("2,Pay,p", "2,Pay,r")).code, 0);
    assert_eq!(duty("separate", &log.replace("2,Pay,p", "2,Pay,")).code, 3);
}

#[test]
fn a_wall_holds_within_a_case() {
    let policy = "[[wall]]\ndata = ['Bank A', 'Bank B']\n[access]\nA = { reads = ['Bank A'] }\nB = { reads = ['Bank B'] }";
    let outcome = audit("case,activity,resource\n1,A,p\n1,B,q\n2,A,r\n2,B,r\n3,A,q\n3,B,s\n", policy, None);
    assert_eq!(
        findings(&outcome, "error", &["rule", "party", "cases"]),
        json!([["chinese-wall", "r", ["2"]]])
    );
    assert_eq!(findings(&outcome, "warning", &["party", "cases"]), json!([["q", ["1", "3"]]]));
}

#[test]
fn deadlines_run_from_the_first_to_the_next() {
    let log = "case,activity,timestamp\n1,Order,0\n1,Ship,24\n2,Ship,0\n2,Order,1\n2,Order,20\n2,Ship,26\n3,Order,0\n3,Cancel,99\n";
    let policy = "[[deadline]]\nfrom = 'Order'\nto = 'Ship'\nwithin = '1d'\n";
    let outcome = audit(log, policy, None);
    assert_eq!(
        findings(&outcome, "error", &["rule", "worst", "cases"]),
        json!([["deadline", 90_000, ["2"]]])
    );
    let expected = json!({"from": "Order", "to": "Ship", "within": 86_400, "best": 86_400, "worst": 90_000, "cases": 2, "late": 1});
    assert_eq!(outcome.json()["deadlines"], json!([expected]));
    assert_eq!(
        findings(&audit(log, "[[deadline]]\nwithin = '2d'", None), "error", &["cases"]),
        json!([[["3"]]])
    );
    assert_eq!(audit(&log.replace("2,Ship,26", "2,Ship,"), policy, None).code, 3);
}

#[test]
fn cases_that_leave_the_model_are_named() {
    let model = sketch::bpmn("start > A > and1 > B > and2 > xor > D > end  and1 > C > and2  xor > E > A");
    let traces = ["ABCD", "ACBEABCD", "ABD", "ABC", "ABCXD", "ACBD"].iter().enumerate();
    let rows: String =
        traces.flat_map(|(case, trace)| trace.chars().map(move |it| format!("{case},{it}\n"))).collect();
    let outcome = audit(&format!("case,activity\n{rows}"), "", Some(&model));
    let expected = json!([[["2"], "D", ["C"]], [["3"], null, ["D", "E"]], [["4"], "X", ["D", "E"]]]);
    assert_eq!(findings(&outcome, "error", &["cases", "step", "expected"]), expected);
    assert_eq!((outcome.code, &outcome.json()["fitting"]), (1, &json!(3)));
}

#[test]
fn boundary_events_and_subprocesses_are_replayed() {
    let model = sketch::bpmn("start > sub { start2 > A > B > end2 } > C > end  on1:timer:to=sub > D > end3");
    let outcome = audit("case,activity\n1,A\n1,B\n1,C\n2,A\n2,D\n3,D\n4,A\n4,D\n4,B\n", "", Some(&model));
    assert_eq!(findings(&outcome, "error", &["cases"]), json!([[["4"]]]));
}

#[test]
fn a_lane_stands_in_unless_the_log_names_another() {
    let model = sketch::bpmn("start > Code:lane=Doctor > File:lane=Clerk > end");
    let policy = format!("{LEVELS}[access]\nCode = {{ reads = ['Diagnosis'] }}");
    let log = "case,activity,resource,role\n1,Code,p,\n1,File,q,\n2,Code,q2,Clerk\n2,File,q,\n";
    assert_eq!(
        findings(&audit(log, &policy, Some(&model)), "error", &["rule", "cases"]),
        json!([["read-up", ["2"]]])
    );
}

#[test]
fn only_a_completion_meets_a_deadline() {
    let policy = "[[deadline]]\nfrom = 'a'\nto = 'b'\nwithin = '2d'";
    let code = |rest| {
        let log = format!("case,activity,timestamp,lifecycle\n1,a,0,complete\n1,b,24,start\n{rest}");
        audit(&log, policy, None).code
    };
    let retried = "1,b,30,ate_abort\n1,b,400,start\n1,b,401,complete\n";
    assert_eq!([code("1,b,30,complete\n"), code(retried), code("")], [0, 1, 3]);
}

#[test]
fn a_log_names_a_task_as_a_policy_does() {
    let model = crate::sketch::bpmn("start > A:name=Straße > B:name=Pru\u{308}fen > end");
    assert!(model.contains("Straße") && model.contains('\u{308}'));
    let model = flowproof::Source::new("model.bpmn", model.into()).unwrap();
    let log = crate::of_traces(&[vec!["STRASSE".into(), "Pru\u{308}fen".into()]]);
    let policy = "[costs]\nSTRASSE = 2\n\"pr\u{fc}fen\" = 3";
    let policy = flowproof::PolicySource::parse("policy", policy.as_bytes()).unwrap();
    let terms = flowproof::audit::Terms { model: Some(&model), ..flowproof::audit::Terms::of(&policy) };
    assert_eq!(log.audit(terms, &flowproof::Budget::unlimited()).unwrap().observed.fitting, Some(1));
}
