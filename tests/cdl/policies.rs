//! The analyses of workflows, on choreographies.

use serde_json::{Value, json};

use crate::common::Folder;
use crate::write::*;

fn run(command: &str, inside: &[&str], policy: &str) -> Value {
    let folder = Folder::with(&[("a.cdl", &package(&inside.concat())), ("a.flowproof.toml", policy)]);
    folder.run(&format!("{command} a.cdl --format json")).json()
}

fn rules(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap_or_else(|| panic!("{report}"));
    findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

#[test]
fn soundness_finds_waits_loops_and_dead_tasks() {
    let wait = unit(r#"guard="cdl:isVariableAvailable('x','B')" block="true""#, &[]);
    assert_eq!(rules(&run("check", &[&message("a"), &wait], "")), ["deadlock"]);
    assert_eq!(rules(&run("check", &[&unit(r#"repeat="true()""#, &[&message("a")])], "")), ["livelock"]);
    let dead = run("check", &[&raising("a", "AB", "red"), &message("b")], "");
    assert_eq!((rules(&dead), &dead["findings"][0]["elements"]), (vec!["dead-task"], &json!(["b"])));
    assert_eq!(
        run("check", &[&message("a"), &handlers(&[&unit("", &[&message("b")])])], "")["verdict"],
        "pass"
    );
}

#[test]
fn a_choice_between_a_high_and_a_low_task_leaks() {
    let (high, low, policy) =
        (message("high"), interaction("low", "CB", &[]), "[tasks]\nA = 'high'\nC = 'low'");
    assert_eq!(rules(&run("check", &[&choice(&[&high, &low])], policy)), ["interference"]);
    assert_eq!(run("check", &[&low, &high], policy)["verdict"], "pass");
    let assessment = run("assess", &[&low, &high, &message("later")], "[tasks]\nhigh = 'high'");
    assert_eq!((&assessment["high"], &assessment["free"]), (&json!(["high", "later"]), &json!(["low"])));
}

#[test]
fn data_reaches_whoever_it_is_sent_to() {
    let policy = "[data]\nx = 'high'\n[clearances]\nA = 'high'\nB = 'high'\nC = 'low'";
    let (tell, copy, pass_on) =
        (sending("tell", "AB", "x"), assign("B", "y", &at("B", "x")), sending("pass", "BC", "y"));
    let leak = run("check", &[&tell, &copy, &pass_on], policy);
    assert_eq!((rules(&leak), &leak["findings"][0]["party"]), (vec!["read-up"], &json!("C")));
    assert_eq!(run("check", &[&tell, &pass_on, &copy], policy)["verdict"], "pass");
    let unstored = interaction("show", "AC", &[r#"<exchange><send variable="x"/><receive/></exchange>"#]);
    assert_eq!(rules(&run("check", &[&unstored], policy)), ["read-up"]);
}

#[test]
fn a_guard_passes_on_what_it_reads() {
    let policy = "[data]\nx = 'high'\n[clearances]\nA = 'high'\nB = 'high'\nC = 'low'";
    let test = unit(&format!(r#"guard="{} > 9""#, at("B", "x")), &[&assign("B", "y", "1")]);
    assert_eq!(
        rules(&run("check", &[&sending("tell", "AB", "x"), &test, &sending("pass", "BC", "y")], policy)),
        ["read-up"]
    );
}
