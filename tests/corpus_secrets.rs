//! Secrets on the shared cases, and `disclosure` on the public BPMN models.

mod common;

use common::{flowproof, shared};
use serde_json::Value;

fn check(model: &str, policy: &str) -> Value {
    let [model, policy] = [model, policy].map(|name| shared("cases").join(name).display().to_string());
    flowproof(["check", &model, "--policy", &policy, "--format", "json"]).json()
}

#[test]
#[ignore = "needs the shared cases"]
fn the_three_insurance_answers() {
    let leaky = check("insurance_leaky.bpmn", "insurance_leaky.flowproof.toml");
    let [finding] = &leaky["findings"].as_array().unwrap()[..] else { panic!("{leaky}") };
    assert_eq!(
        ["task", "channel", "conclusion", "step"].map(|key| &finding[key]),
        ["fraud", "choice", "proves", "rq"]
    );
    assert_eq!(leaky["sound"], true);

    let fixed = check("insurance_fixed.bpmn", "insurance_fixed.flowproof.toml");
    assert!(
        fixed["verdict"] == "pass" && fixed["assumptions"].to_string().contains("Time was not considered")
    );

    let timed = &check("insurance_fixed.bpmn", "insurance_timed.toml")["findings"][0];
    assert_eq!(["channel", "conclusion"].map(|key| &timed[key]), ["timing", "proves"]);
    assert_eq!(timed["interval"]["least"], 3.0 * 86_400.0);
}

#[test]
#[ignore = "needs the corpus"]
fn a_table_is_whole_unless_its_model_is_unbounded_or_huge() {
    let folder = shared("corpus/bpmn").display().to_string();
    let tables = flowproof(["disclosure", &folder, "--format", "json", "--timeout", "6"]).lines();
    let tables =
        Vec::from_iter(tables.iter().filter(|it| it["parties"].as_array().is_some_and(|it| !it.is_empty())));
    let is_beyond = |table: &Value| {
        // In these, several instances of a large scope run side by side.
        let huge = ["B.2.0", "C.9.0", "C.9.2", "all.bpmn", "testTerminateNestedMiEmbeddedSubprocess"];
        let is_huge = huge.iter().any(|name| table["model"].as_str().unwrap().contains(name));
        is_huge || table["undecided"].to_string().contains("without limit")
    };
    let open = tables.iter().filter(|it| it["verdict"] != "pass");
    assert!(tables.len() > 400 && open.clone().count() <= 24, "{}", tables.len());
    assert_eq!(Vec::from_iter(open.filter(|it| !is_beyond(it)).map(|it| &it["model"])), [&Value::Null; 0]);
}
