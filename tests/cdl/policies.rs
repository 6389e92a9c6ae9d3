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

#[test]
fn an_observer_infers_a_secret_from_the_messages_that_it_gets() {
    let policy = "[[secret]]\ntask = 'probe'\nfrom = ['C']";
    let (probe, tell) = (message("probe"), interaction("tell", "BC", &[]));
    assert!(
        rules(&run("check", &[&choice(&[&sequence(&[&probe, &tell]), &message("skip")])], policy))
            .contains(&"secret")
    );
    assert_eq!(run("check", &[&choice(&[&probe, &message("skip")]), &tell], policy)["verdict"], "pass");
}

#[test]
fn a_time_out_bounds_a_deadline() {
    let inside =
        [&limited("ask", "AB", "PT2H"), &message("thank"), &handlers(&[&unit("", &[&message("sorry")])])];
    let policy = "[durations]\nask = '10m..'\nthank = '1m'\nsorry = '30m'\n[[deadline]]\nwithin = '2h'";
    let report = run("check", &inside.map(String::as_str), policy);
    assert_eq!(rules(&report), ["deadline"]);
    assert_eq!(
        (&report["deadlines"][0]["best"], &report["deadlines"][0]["worst"]),
        (&json!(660), &json!(9000))
    );
}

#[test]
fn deadlines_count_races_limits_and_every_copy_of_a_task() {
    let span = |inside: &[&str], durations: &str| {
        let report = run("check", inside, &format!("[durations]\n{durations}\n[[deadline]]\nwithin = '9d'"));
        assert_eq!(report["verdict"], "pass", "{report}");
        ["best", "worst"].map(|key| report["deadlines"][0][key].as_u64().unwrap() / 60)
    };
    let remind = unit(r#"guard="cdl:hasDurationPassed('PT1H')" block="true""#, &[&message("remind")]);
    assert_eq!(span(&[&choice(&[&remind, &message("pay")])], "pay = '5m..'\nremind = '1m'"), [5, 61]);
    let both = parallel(&[&message("a"), &message("b")]);
    let offer = perform("Offer", r#"complete="cdl:hasDurationPassed('PT30M')""#, &[&both]);
    assert_eq!(span(&[&offer], "a = '10m..20m'\nb = '1m..1d'"), [10, 30]);
    let part = tag("choreography", r#"name="Part""#, &[&message("a")]);
    assert_eq!(span(&[&part, &r#"<perform choreographyName="Part"/>"#.repeat(2)], "a = '1m..2m'"), [2, 4]);
    // A value that changes meanwhile does not make a message start anew.
    let change = sequence(&[&message("first"), &assign("A", "x", "1")]);
    let test = unit(&format!(r#"guard="{} = 1""#, at("B", "x")), &[]);
    let inside = [&assign("A", "x", "0"), &parallel(&[&sending("a", "AB", "x"), &change]), &test];
    assert_eq!(span(&inside.map(String::as_str), "a = '10m'\nfirst = '5m'"), [10, 10]);
}

#[test]
fn a_task_that_holds_a_resource_goes_on_when_its_variable_changes() {
    let used = unit(&format!(r#"guard="{} = 1""#, at("B", "x")), &[&message("then")]);
    let writer = sequence(&[&interaction("wait", "CB", &[]), &assign("A", "x", "1")]);
    let inside = [&parallel(&[&sending("tell", "AB", "x"), &writer])[..], &used];
    let times = "[[deadline]]\nwithin = '1d'\n[durations]\ntell = '5h'\nwait = '2h'\n'*' = '0s'\n";
    let worst = |users: &str| {
        let desk =
            format!("[[resource]]\nname = 'Desk'\nacquire = {users}\nrelease = {users}\nisolate = false");
        run("check", &inside, &format!("{times}{desk}"))["deadlines"][0]["worst"].clone()
    };
    assert_eq!(["'tell'", "['tell', 'wait']"].map(worst), [5.0 * 3600.0, 7.0 * 3600.0]);
}
