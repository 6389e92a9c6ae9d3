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
    // In these, several instances of a large scope run side by side.
    let huge = ["B.2.0", "C.9.0", "C.9.2", "all.bpmn", "testTerminateNestedMiEmbeddedSubprocess"];
    let files =
        walkdir::WalkDir::new(shared("corpus/bpmn")).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| flowproof::is_model(path)).map(|path| path.display().to_string());
    let files = files.filter(|path| !huge.iter().any(|name| path.contains(name)));
    let tables =
        flowproof(["disclosure", "--format", "json"].map(String::from).into_iter().chain(files)).lines();
    let tables =
        Vec::from_iter(tables.iter().filter(|it| it["parties"].as_array().is_some_and(|it| !it.is_empty())));
    let (unbounded, open): (Vec<&&Value>, Vec<_>) = (tables.iter().filter(|it| it["verdict"] != "pass"))
        .partition(|it| it["undecided"].to_string().contains("without limit"));
    assert!(
        tables.len() > 340 && unbounded.len() <= 4,
        "{} tables, {} unbounded",
        tables.len(),
        unbounded.len()
    );
    assert_eq!(Vec::from_iter(open.iter().map(|it| &it["model"])), [&Value::Null; 0]);
}
