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
fn nearly_every_model_with_parties_has_a_whole_table() {
    let folder = shared("corpus/bpmn").display().to_string();
    let tables = flowproof(["disclosure", &folder, "--format", "json", "--timeout", "10"]).lines();
    let tables =
        Vec::from_iter(tables.iter().filter(|it| it["parties"].as_array().is_some_and(|it| !it.is_empty())));
    let open = Vec::from_iter(tables.iter().filter(|it| it["verdict"] != "pass").map(|it| &it["model"]));
    assert!(tables.len() > 200 && open.len() * 100 <= tables.len(), "of {}: {open:#?}", tables.len());
}
