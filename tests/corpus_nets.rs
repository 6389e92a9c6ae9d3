//! Other people's Petri nets against their known answers.

mod common;

use std::collections::HashSet;
use std::path::Path;

use common::{flowproof, shared, table};
use flowproof::Process;
use serde_json::Value;

fn answer(args: &[&str], path: &Path) -> Vec<Value> {
    flowproof(args.iter().copied().chain(["--format", "json", path.to_str().unwrap()])).lines()
}

/// Whether the net has fewer than `limit` markings, by plain search.
fn is_small(path: &Path, limit: usize) -> bool {
    let process = Process::open(path).unwrap();
    let net = &process.workflow().net;
    let (mut seen, mut pending) = (HashSet::from([net.initial().clone()]), vec![net.initial().clone()]);
    while let Some(marking) = pending.pop().filter(|_| seen.len() < limit) {
        let next = net.enabled(&marking).map(|t| net.replay_from(marking.clone(), &[t]).unwrap());
        pending.extend(next.filter(|next| seen.insert(next.clone())));
    }
    seen.len() < limit
}

fn matches_expected(folder: &str) {
    let folder = shared(folder);
    let checks = answer(&["check"], &folder);
    let assessments = answer(&["assess", "--triples", "--timeout", "30"], &folder);
    let rows = table(&folder.join("EXPECTED.tsv"));
    assert_eq!((checks.len(), assessments.len()), (rows.len(), rows.len()));
    for row in rows {
        let path = folder.join(&row["file"]);
        let at = checks.iter().position(|check| check["model"] == path.to_str().unwrap()).unwrap();
        let (check, assessment) = (&checks[at], &assessments[at]);
        assert!(check["sound"].is_boolean(), "{check}");
        if row["sound"] != "-" {
            assert_eq!(check["sound"], row["sound"] == "yes", "{check}");
        }
        if row["valid"] == "-" {
            assert!(assessment["verdict"] == "pass" || !is_small(&path, 100_000), "{path:?} is undecided");
            continue;
        }
        let triples = assessment["triples"].as_array().unwrap();
        let active = |kind| triples.iter().filter(|it| it["active"] == true && it["kind"] == kind).count();
        let inactive = triples.iter().filter(|it| it["active"] == false).count();
        assert_eq!(
            [active("causal"), active("conflict"), inactive].map(|count| count.to_string()),
            ["active_causal", "active_conflict", "inactive"].map(|column| row[column].clone()),
            "{path:?}"
        );
        assert_eq!(assessment["valid"], row["valid"], "{path:?}");
    }
}

#[test]
#[ignore = "needs the shared folder"]
fn sound_ibm_nets() {
    matches_expected("corpus/nets/ibm-sound");
}

#[test]
#[ignore = "needs the shared folder"]
fn other_ibm_nets() {
    matches_expected("corpus/nets/ibm");
}

#[test]
#[ignore = "needs the shared folder"]
fn sap_nets() {
    matches_expected("corpus/nets/sap");
}

#[test]
#[ignore = "needs the shared folder"]
fn nets_with_large_state_spaces() {
    matches_expected("cases/nets");
}

#[test]
#[ignore = "needs the shared folder"]
fn the_maxima_of_the_papers_second_table() {
    let results = answer(&["assess", "--triples"], &shared("corpus/nets/ibm-sound"));
    let most = |list: &str, counts: fn(&Value) -> bool| {
        let count = |result: &Value| result[list].as_array().unwrap().iter().filter(|it| counts(it)).count();
        results.iter().map(count).max().unwrap()
    };
    assert_eq!(most("free", |_| true), 100);
    assert_eq!(most("triples", |triple| triple["kind"] == "causal"), 242);
    assert_eq!(most("triples", |triple| triple["kind"] == "conflict"), 90);
    assert_eq!(most("triples", |_| true), 282);
}

#[test]
#[ignore = "needs the shared folder"]
fn each_pnml_file_gets_a_verdict_or_a_cause() {
    let results = answer(&["check", "--timeout", "20"], &shared("corpus/pnml"));
    assert!(results.len() >= 131, "only {} files were found", results.len());
    let mut decided = 0;
    for result in &results {
        match result["verdict"].as_str().unwrap() {
            "pass" | "fail" => decided += 1,
            "unknown" => assert!(result["undecided"][0].is_string(), "{result}"),
            _ => assert!(result["error"]["line"].is_u64(), "{result}"),
        }
    }
    assert!(decided >= 90, "only {decided} verdicts");
}
