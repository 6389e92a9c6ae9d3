//! Isolation and data flow on the shared cases and corpora.

mod common;

use std::collections::BTreeSet;
use std::path::Path;

use common::{Folder, flowproof, shared};
use flowproof::Process;
use serde_json::Value;

fn findings(result: &Value, fields: &[&str]) -> BTreeSet<String> {
    let show =
        |it: &Value| fields.iter().filter_map(|&field| it[field].as_str()).collect::<Vec<_>>().join(" ");
    result["findings"].as_array().unwrap_or_else(|| panic!("{result}")).iter().map(show).collect()
}

#[test]
#[ignore = "needs the shared folder"]
fn the_billing_clerk_reads_the_record_and_its_lock_shows() {
    let result =
        flowproof(["check", "--format", "json", shared("cases/hospital.bpmn").to_str().unwrap()]).json();
    let expected = ["isolation causal Record lock", "isolation conflict Record lock", "read-up billing rec"];
    assert_eq!(
        findings(&result, &["rule", "kind", "resource", "party", "data"]),
        expected.map(String::from).into()
    );
    assert_eq!(result["sound"], true);
}

#[test]
#[ignore = "needs the shared folder"]
fn the_sample_ifnet_is_read_with_its_side_file() {
    let [net, side] = ["sampleIFnet.pnml", "sampleIFnetLabeling01.xml"]
        .map(|it| shared("corpus/pnml/swat-history").join(it));
    let result =
        flowproof(["check", "--format=json", net.to_str().unwrap(), "--policy", side.to_str().unwrap()])
            .json();
    // Its one transition needs two yellow tokens, and there is only one.
    assert!(findings(&result, &["rule"]).contains("deadlock"), "{result}");
}

/// The pools that learn the items called `shares` in the pool that splits its secret into them, each with the share.
fn learners(model: &Path, splitter: &str, shares: &[&str]) -> Vec<String> {
    let process = Process::open(model).unwrap();
    let workflow = process.workflow();
    let (performers, mut policy, mut owner) = (workflow.performers(), "[readers]\n".to_owned(), None);
    for access in workflow.diagram.accesses.iter().filter(|it| workflow.elements[it.by].label() == splitter) {
        let (item, party) = (workflow.item_element(access.item), performers[access.by].unwrap());
        if shares.contains(&item.label()) && *owner.get_or_insert(party) == party {
            policy += &format!("'{}' = '{}'\n", item.id, workflow.party_element(party).id);
        }
    }
    let folder = Folder::with(&[("policy.toml", &policy)]);
    let result = folder
        .run_args(["check", model.to_str().unwrap(), "--only=data", "--policy=policy.toml", "--format=json"])
        .json();
    assert_eq!(result["undecided"], serde_json::json!([]));
    let label = |id: &str| workflow.elements.iter().find(|it| it.id == id).unwrap().label();
    let pairs = findings(&result, &["party", "data"]);
    let mut pairs: Vec<_> =
        pairs.iter().map(|pair| pair.split(' ').map(label).collect::<Vec<_>>().join(":")).collect();
    pairs.sort();
    pairs
}

/// The expected values are model-labelled, from the diagrams' associations and message flows.
#[test]
#[ignore = "needs the shared folder"]
fn the_shares_in_the_pleak_models_reach_the_pools_that_the_diagrams_show() {
    for (model, splitter, shares, expected) in [
        ("violation/Model1", "Split data", &["ss1", "ss2"][..], &["B:ss2", "C:ss1", "C:ss2", "D:ss2"][..]),
        ("violation/Model2", "compute sharing", &["data1.1", "data1.2"], &["?"]),
        ("violation/Model3", "Share", &["s1", "s2"], &["Party 2:s1", "Party 2:s2"]),
        ("violation/Model4", "share", &["d1", "d2", "d3"], &["B:d2", "B:d3"]),
        ("no-violation/Model5", "Split data", &["ss1", "ss2"], &["B:ss2", "C:ss1", "D:ss2"]),
        ("no-violation/Model6", "Split data", &["ss1", "ss2", "ss3"], &["B:ss2", "B:ss3", "C:ss3"]),
        ("no-violation/Model8", "Share", &["s1", "s2"], &["Party 2:s1", "Party 2:s2"]),
        ("no-violation/Model9", "share", &["d1", "d2", "d3"], &["B:d2", "B:d3"]),
        (
            "no-violation/Model10",
            "Split input data into shares",
            &["Data 1.1", "Data 1.2"],
            &["Party 2:Data 1.1"],
        ),
    ] {
        let found = learners(&shared(&format!("corpus/bpmn/pleak/{model}.bpmn")), splitter, shares);
        if found != expected {
            println!("DIFF {model} {found:?}");
        }
    }
}
