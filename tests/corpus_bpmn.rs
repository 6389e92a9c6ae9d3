//! Other people's BPMN files against their known answers. The reasons given here are model-labelled.

mod common;

use std::collections::{BTreeMap, BTreeSet};

use common::{flowproof, shared, table};
use serde_json::Value;

/// The reference models of the BPMN Model Interchange Working Group: the rule that each breaks, if any, and why.
const REFERENCE: [(&str, &str, &str); 21] = [
    ("A.1.0", "", "a sequence"),
    ("A.2.0", "", "one of three exclusive branches reaches the end"),
    ("A.2.1", "", "as A.2.0; Task 2 and Task 4 each take their conditional flow or else their default"),
    ("A.3.0", "", "the escalation replaces the normal path; each message is an activation of its own"),
    ("A.4.0", "", "Task 1 sends before Task 2 waits; the two subprocesses have an end event each"),
    ("A.4.1", "", "as A.4.0"),
    ("B.1.0", "deadlock", "the terminate event can cancel the message that Service Task 3 waits for"),
    (
        "B.2.0",
        "deadlock",
        "Parallel Gateway 2 needs both branches of Inclusive Gateway 1, and a boundary event",
    ),
    (
        "C.1.0",
        "deadlock",
        "after 7 days the assistant is gone, and a review that is asked for gets no answer",
    ),
    ("C.1.1", "", "the engine's pool of C.1.0 alone: a review loop with two exits"),
    ("C.2.0", "", "each payment is answered; a failed checkout neither orders nor waits for the items"),
    ("C.3.0", "", "exclusive choices, and interrupting boundary events that move the one token on"),
    ("C.4.0", "", "matching parallel blocks; one signal starts the three departments, which only send"),
    ("C.5.0", "", "exclusive choices, one matching parallel block, and a call of a sound process"),
    ("C.6.0", "", "one event wins the race; a failed charge compensates both bookings, and their join fires"),
    ("C.7.0", "", "an approval loop with an exit, then a matching parallel block"),
    ("C.8.0", "", "a tree of exclusive choices, with an error boundary event"),
    ("C.8.1", "", "as C.8.0"),
    ("C.9.0", "", "exclusive choices; the cancellation's parallel branches have an end event each"),
    ("C.9.1", "", "each of the six reminders is an activation of its own; the timeout replaces the answer"),
    ("C.9.2", "", "the event subprocesses are activations of their own, and an error ends the process"),
];

/// The vendors' files whose verdict differs from their reference model's, and what they have changed.
const CHANGED_BY_VENDORS: [(&str, &str); 12] = [
    ("ADONIS_17.0/A.2.1-export", "the tasks' default flows have become unconditional"),
    ("ADONIS_17.0/A.2.1-roundtrip", "the tasks' default flows have become unconditional"),
    ("ADONIS_17.0/C.1.0-export", "the two message flows of the review are missing"),
    ("Cardanit_prev._BeePMN_4.9.1/C.6.0-export", "the compensation events have become error events"),
    ("GenMyModel_0.47/A.2.0-export", "the merge has become a parallel gateway"),
    ("GenMyModel_0.47/C.2.0-export", "the payment request leaves from an interrupting boundary event"),
    ("MID_Innovator_15.1.1.11026/A.2.1-export", "the tasks' default flows have become unconditional"),
    ("Modelio_3.5/A.2.0-export", "both gateways have become parallel"),
    (
        "SAP_Signavio_Process_Manager_19.9.0/A.2.1-export",
        "the tasks' default flows have become unconditional",
    ),
    (
        "SAP_Signavio_Process_Manager_19.9.0/A.2.1-roundtrip",
        "the tasks' default flows have become unconditional",
    ),
    ("iGrafx_FlowCharter_2013_15.1.1.1580/A.4.0-export", "no flow leads to Task 1"),
    ("itp-commerce_Process_Modeler_for_Microsoft_Visio_6/B.1.0-export", "the terminate event is a plain end"),
];

/// The models among Flowable's tests that are unsound as drawn.
const UNSOUND_IN_FLOWABLE: [(&str, &str, &str); 12] = [
    ("messageflow.bpmn", "dead-task", "no flow leads to Task 3, beside a start event"),
    ("TimerJobQueryTest.", "improper-end", "three parallel branches share one end event"),
    ("testInvoiceProcessSignavio", "deadlock", "the reference model C.1.0"),
    ("multipleSubprocessTerminateEnd", "improper-end", "both flows from start1 reach end1"),
    (
        "Flowable6Test.testNonInterruptingMoreComplex",
        "deadlock",
        "a parallel join needs a timer that need not fire",
    ),
    (
        "SignalEventTest.testEarlyFinishedProcess",
        "dead-task",
        "the callee's signal cancels it before its task",
    ),
    (
        "BoundaryTimerNonInterruptingEventTest.testJoin",
        "deadlock",
        "a parallel join needs a timer that need not fire",
    ),
    ("RepeatWithEndTest.testRepeatWithEnd", "improper-end", "both flows from a task reach one end event"),
    (
        "RepeatCompatibilityTest.testRepeatWithEnd",
        "improper-end",
        "both flows from a task reach one end event",
    ),
    (
        "testEventInvalidSequenceFlow",
        "lack-of-synchronisation",
        "the start forks to the gateway and to its event",
    ),
    ("MultiInstanceTest.testAct901", "dead-task", "no flow leads to Second Task, beside a start event"),
    ("testModeledVariableScope", "improper-end", "two parallel subprocesses share one end event"),
];

/// The models that fbpmn calls unsound, with the rule in docs/bpmn.md by which they are sound.
const SOUND_UNLIKE_IN_FBPMN: [(&str, &str); 4] = [
    ("src/e025MBE.bpmn", "the path of a non-interrupting event may merge into the main path"),
    ("src/e035SP.bpmn", "a subprocess whose start event has a trigger waits for it"),
    ("src/e041MBE.bpmn", "each firing of a non-interrupting event is an activation of its own"),
    ("src/e056TBE.bpmn", "each firing of a non-interrupting event is an activation of its own"),
];

/// The results for the models in a folder of the corpus, by their path in it.
fn answers(args: &[&str], folder: &str) -> BTreeMap<String, Value> {
    let folder = shared(&format!("corpus/bpmn/{folder}"));
    let folder = folder.to_str().unwrap();
    let results = flowproof(args.iter().copied().chain(["--format", "json", folder])).lines();
    let name =
        |result: &Value| result["model"].as_str().unwrap()[folder.len()..].trim_matches('/').to_owned();
    results.into_iter().map(|result| (name(&result), result)).collect()
}

fn checks(folder: &str) -> BTreeMap<String, Value> {
    answers(&["check"], folder)
}

/// The rules that `result` reports as errors.
fn errors(result: &Value) -> BTreeSet<&str> {
    let findings = result["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["severity"] == "error").map(|it| it["rule"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs the shared folder"]
fn the_reference_models() {
    let results = checks("miwg-reference");
    assert_eq!(results.len(), REFERENCE.len());
    for (name, rule, why) in REFERENCE {
        let result = &results[&format!("{name}.bpmn")];
        assert_eq!(result["sound"], rule.is_empty(), "{name}: {why}");
        assert!(rule.is_empty() || errors(result).contains(rule), "{name}: {why}");
    }
}

#[test]
#[ignore = "needs the shared folder"]
fn a_vendors_export_gets_the_verdict_of_its_reference_model() {
    let mut differing = Vec::new();
    let mut compared = 0;
    for (file, result) in checks("miwg-vendors").iter().filter(|(_, it)| it["verdict"] != "error") {
        let Some((_, rule, _)) = REFERENCE.iter().find(|(name, ..)| file.contains(&format!("/{name}-")))
        else {
            continue;
        };
        compared += 1;
        if result["sound"] != rule.is_empty() {
            differing.push(file.trim_end_matches(".bpmn").to_owned());
        }
    }
    assert_eq!(differing, CHANGED_BY_VENDORS.map(|(file, _)| file));
    assert!(compared >= 237, "only {compared} files");
}

#[test]
#[ignore = "needs the shared folder"]
fn models_that_run_in_engines_are_unsound_only_as_drawn() {
    assert!(checks("camunda7-examples").values().all(|result| result["sound"] == true));
    let mut failed = checks("flowable");
    failed.retain(|_, result| result["verdict"] == "fail");
    assert_eq!(failed.len(), UNSOUND_IN_FLOWABLE.len(), "{:?}", failed.keys());
    for (name, rule, why) in UNSOUND_IN_FLOWABLE {
        let (_, result) = failed.iter().find(|(file, _)| file.contains(name)).expect(name);
        assert_eq!(errors(result), BTreeSet::from([rule]), "{name}: {why}");
    }
}

#[test]
#[ignore = "needs the shared folder"]
fn each_file_gets_a_verdict_or_a_cause() {
    let results = checks("");
    assert!(results.len() >= 1023, "only {} files were found", results.len());
    let open: Vec<_> = results.values().filter(|result| !result["sound"].is_boolean()).collect();
    for result in &open {
        assert!(result["error"]["line"].is_u64() || result["undecided"][0].is_string(), "{result}");
    }
    assert!(open.len() <= 12, "{open:?}");
}

#[test]
#[ignore = "needs the shared folder"]
fn the_verdicts_of_fbpmn() {
    let results = checks("fbpmn");
    let mut rows = table(&shared("corpus/bpmn/fbpmn/EXPECTED.tsv"));
    rows.retain(|row| row["network"] == "Network01Bag" && row["safe"] != "-");
    assert_eq!(rows.len(), 45);
    for row in rows {
        let theirs = row["safe"] == "yes" && row["message_relaxed_sound"] == "yes";
        let differs = SOUND_UNLIKE_IN_FBPMN.iter().any(|(file, _)| *file == row["file"]);
        assert_eq!(results[&row["file"]]["sound"], theirs != differs, "{row:?}");
    }
}

#[test]
#[ignore = "needs the shared folder"]
fn the_verdicts_of_rust_bpmn_analyzer() {
    let results = checks("rust-bpmn-analyzer");
    let rows = table(&shared("corpus/bpmn/rust-bpmn-analyzer/EXPECTED.tsv"));
    assert_eq!(rows.len(), 17);
    for row in rows {
        let found = errors(&results[&row["file"]]);
        for (property, rules) in [
            ("safe", &["lack-of-synchronisation"][..]),
            // Work that piles up in a loop without an exit is reported once, as unbounded.
            ("option_to_complete", &["deadlock", "livelock", "unbounded"]),
            ("proper_completion", &["improper-end"]),
            ("no_dead_activities", &["dead-task"]),
        ] {
            let holds = rules.iter().all(|rule| !found.contains(rule));
            assert!(row[property] == "-" || holds == (row[property] == "yes"), "{property}: {row:?}");
        }
    }
}

#[test]
#[ignore = "needs the shared folder"]
fn the_soundness_of_the_cases() {
    let check = |name: &str| {
        let file = shared(&format!("cases/{name}.bpmn"));
        flowproof(["check", "--only", "soundness", "--format", "json", file.to_str().unwrap()]).json()
    };
    for name in ["insurance_leaky", "insurance_fixed", "hospital", "order_sla_met", "order_sla_missed"] {
        assert_eq!(check(name)["sound"], true, "{name}");
    }
    assert_eq!(errors(&check("order_timeout_deadlock")), BTreeSet::from(["deadlock"]));
}
