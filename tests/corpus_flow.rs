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

/// Keeps the items called `shares` to the pool that makes them in `splitter`, and puts a wall between them. Gives
/// each other pool with a share that it learns, and then those of them that learn two.
fn learners(model: &Path, splitter: &str, shares: &str) -> [String; 2] {
    let process = Process::open(model).unwrap();
    let workflow = process.workflow();
    let (performers, mut readers, mut wall, mut owner) =
        (workflow.performers(), String::new(), Vec::new(), None);
    for access in workflow.diagram.accesses.iter().filter(|it| workflow.elements[it.by].label() == splitter) {
        let (item, party) =
            (workflow.item_element(access.item), workflow.party_element(performers[access.by].unwrap()));
        if shares.split(',').any(|share| share == item.label()) && *owner.get_or_insert(party) == party {
            readers += &format!("'{}' = '{}'\n", item.id, party.id);
            wall.push(&item.id);
        }
    }
    let folder = Folder::with(&[("policy.toml", &format!("[readers]\n{readers}[[wall]]\ndata = {wall:?}"))]);
    let arguments =
        ["check", model.to_str().unwrap(), "--only=data", "--policy=policy.toml", "--format=json"];
    let result = folder.run_args(arguments).json();
    assert_eq!(result["undecided"], serde_json::json!([]));
    let label = |id: &Value| workflow.elements.iter().find(|it| *id == it.id).unwrap().label();
    [("read-up", &["party", "data"][..]), ("chinese-wall", &["party"])].map(|(rule, fields)| {
        let all = result["findings"].as_array().unwrap().iter();
        let others = all.filter(|it| it["rule"] == rule && it["party"] != owner.unwrap().id);
        let show = |it: &Value| fields.iter().map(|&field| label(&it[field])).collect::<Vec<_>>().join(":");
        Vec::from_iter(others.map(show).collect::<BTreeSet<_>>())
            .join(",")
            .replace("Participant_1x5vqky", "B")
    })
}

/// The expected values are model-labelled, from the diagrams' associations and message flows.
#[test]
#[ignore = "needs the shared folder"]
fn the_shares_in_the_pleak_models_reach_the_pools_that_the_diagrams_show() {
    for (model, splitter, shares, learned, both) in [
        ("violation/Model1", "Split data", "ss1,ss2", "B:ss2,C:ss1,C:ss2,D:ss2", "C"),
        ("violation/Model2", "compute sharing", "data1.1,data1.2", "B:data1.1,B:data1.2", "B"),
        ("violation/Model3", "Share", "s1,s2", "Party 2:s1,Party 2:s2", "Party 2"),
        ("violation/Model4", "share", "d1,d2,d3", "B:d2,B:d3", "B"),
        ("no-violation/Model5", "Split data", "ss1,ss2", "B:ss2,C:ss1,D:ss2", ""),
        // Two shares of three, one of them only through a result.
        ("no-violation/Model6", "Split data", "ss1,ss2,ss3", "B:ss2,B:ss3,C:ss3", "B"),
        // Either share, but never both in one case.
        ("no-violation/Model8", "Share", "s1,s2", "Party 2:s1,Party 2:s2", ""),
        // B is meant to reconstruct the secret.
        ("no-violation/Model9", "share", "d1,d2,d3", "B:d2,B:d3", "B"),
        ("no-violation/Model10", "Split input data into shares", "Data 1.1,Data 1.2", "Party 2:Data 1.1", ""),
    ] {
        let found = learners(&shared(&format!("corpus/bpmn/pleak/{model}.bpmn")), splitter, shares);
        assert_eq!(found, [learned, both], "{model}");
    }
}
