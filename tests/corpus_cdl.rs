//! Verdicts on public WS-CDL choreographies.

mod common;

use common::{Folder, flowproof, shared};

#[test]
#[ignore = "needs the corpus"]
fn every_choreography_gets_its_verdict_and_survives_export() {
    let checked = flowproof(["check", shared("corpus/wscdl").to_str().unwrap(), "--format", "json"]).lines();
    assert_eq!(checked.len(), 6);
    let folder = Folder::with(&[]);
    for report in checked {
        let model = report["model"].as_str().unwrap();
        // Its work unit has `repeat="true()"`.
        let never_ends = model.ends_with("workunit-with-repeat.cdl");
        assert_eq!(report["verdict"], if never_ends { "fail" } else { "pass" }, "{report}");
        assert_eq!(report["findings"][0]["rule"] == "livelock", never_ends, "{report}");

        assert_eq!(folder.run_args(["convert", model, "-o", "exported.xml"]).code, 0);
        let [direct, exported] = [model, "exported.xml"].map(|model| {
            let json = folder
                .run_args(["verify", model, "-q", "A[] not deadlock", "--count", "--format", "json"])
                .json();
            (json["queries"][0]["verdict"].clone(), json["discrete_states"].as_u64().unwrap())
        });
        assert_eq!(direct.0, "holds", "{model}");
        assert_eq!(direct, exported, "{model}");
    }
}
