//! SVG and SARIF. web/test checks SARIF against its schema.

use flowproof_formats::xml::Document;

use crate::common::{Folder, flowproof};

#[test]
fn a_picture_has_every_task_or_location() {
    for (model, ids) in [
        ("insurance.pnml", ["start", "initiate"]),
        ("secrets/claim.bpmn", ["investigate", "inform"]),
        ("timed/approval.xta", ["Claim.paid", "Claim.paid"]),
    ] {
        let svg = flowproof(["convert", &format!("examples/{model}"), "-o", "-", "--to", "svg"]).stdout;
        let document = Document::parse(&svg).unwrap();
        let drawn =
            Vec::from_iter(document.root().descendants().filter_map(|it| it.attribute("data-element-id")));
        assert!(ids.iter().all(|id| drawn.contains(id)), "{model}: {drawn:?}");
    }
    for model in ["examples/bpel/loan.bpel", "examples/bpel/shipping.bpel", "examples/airline/airline.cdl"] {
        let process = flowproof::Process::open(model).unwrap();
        let (workflow, svg) = (process.workflow(), process.convert(flowproof::Target::Svg).unwrap());
        let document = Document::parse(&svg).unwrap();
        let drawn =
            Vec::from_iter(document.root().descendants().filter_map(|it| it.attribute("data-element-id")));
        assert!(
            workflow.tasks.ids().all(|task| drawn.contains(&&*workflow.task_element(task).id)),
            "{model}"
        );
    }
}

#[test]
fn markup_in_a_name_is_text_in_a_picture() {
    let model =
        crate::INSURANCE.replace("Submit claim", "&lt;script&gt;&amp;\"").replace("\"submit\"", "'s\"&lt;'");
    let folder = Folder::with(&[("m.pnml", &model)]);
    assert_eq!(folder.run("convert m.pnml -o m.svg").code, 0);
    let svg = folder.read("m.svg");
    let document = Document::parse(&svg).unwrap();
    let task =
        document.root().descendants().find(|it| it.attribute("data-element-id") == Some("s\"<")).unwrap();
    assert_eq!(task.child("text").unwrap().text(), "<script>&\"");
}

#[test]
fn sarif_points_at_the_lines_of_a_finding_and_its_run() {
    let folder = Folder::with(&[("my models/m.pnml", crate::INSURANCE)]);
    let outcome = folder.run("check . --high collect --low prepare --format sarif");
    let log = outcome.json();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(
        (outcome.code, &result["ruleId"], &result["level"]),
        (1, &"interference".into(), &"error".into())
    );
    let run = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(run[0]["location"]["message"]["text"], "Submit claim");
    for location in run.iter().map(|step| &step["location"]).chain([&result["locations"][0]]) {
        let place = &location["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "my%20models/m.pnml");
        let line = crate::INSURANCE.lines().nth(place["region"]["startLine"].as_u64().unwrap() as usize - 1);
        assert!(
            line.unwrap().contains(&format!("id={}", location["logicalLocations"][0]["name"])),
            "{location}"
        );
    }
}
