//! BPMN files on the command line.

use std::collections::HashSet;

use flowproof_formats::{ReadError, Source, read_workflow};

use crate::common::{Folder, flowproof};
use crate::sketch::bpmn;

const INSURANCE: &str = "examples/bpmn/insurance.bpmn";

#[test]
fn the_insurance_example_has_four_assessments() {
    assert_eq!(flowproof(["assess", INSURANCE, "--format", "json"]).json()["valid"], "4");
    let outcome =
        flowproof(["check", INSURANCE, "--high", "initiate", "--low", "prepare", "--format", "json"]);
    let finding = &outcome.json()["findings"][0];
    assert_eq!((outcome.code, &finding["high"], &finding["low"]), (1, &"initiate".into(), &"prepare".into()));
    assert_eq!(finding["chain"][0]["kind"], "conflict");
}

#[test]
fn the_order_example_blames_the_timeout() {
    let outcome = flowproof(["check", "examples/bpmn/order.bpmn"]);
    assert_eq!(outcome.code, 1);
    assert!(outcome.words().contains("can interrupt \"Await payment\""), "{}", outcome.stdout);
}

#[test]
fn the_content_tells_the_format() {
    let folder = Folder::with(&[("model.xml", &bpmn("start > A > end"))]);
    assert_eq!(folder.run("check model.xml --format json").json()["sound"], true);
}

#[test]
fn calls_are_followed_into_the_files_given() {
    let caller = bpmn("start > call:calledElement=pool2 > A");
    let callee = bpmn("pool2 { xor > B > and  xor > C > and }");
    let folder = Folder::with(&[("caller.bpmn", &caller), ("callee.bpmn", &callee)]);
    let alone = folder.run("check caller.bpmn --format json").json();
    assert_eq!(alone["verdict"], "pass");
    assert!(alone["assumptions"][0].as_str().unwrap().contains("none of the given files defines"));
    assert_eq!(
        folder.run("check caller.bpmn callee.bpmn --format json").lines()[0]["findings"][0]["rule"],
        "deadlock"
    );
}

#[test]
fn a_starter_policy_lists_lanes_and_can_be_used() {
    let folder = Folder::with(&[("model.bpmn", &bpmn("start > A:lane=Sales > B:lane=Store"))]);
    assert_eq!(folder.run("init model.bpmn -o model.flowproof.toml").code, 0);
    assert!(folder.read("model.flowproof.toml").contains("\"Store\""));
    assert_eq!(folder.run("check model.bpmn").code, 0);
    assert_eq!(folder.run("check model.bpmn --high Sales --low Store").code, 1);
}

#[test]
fn a_converted_model_keeps_its_answers() {
    for sketch in [
        "start > A > xor > B  xor > C",
        "start > sub:each { A > B } > C  on:to=sub:timer > D",
        "start > or > A > and  or > B > and",
    ] {
        let folder = Folder::with(&[("model.bpmn", &bpmn(sketch))]);
        assert_eq!(folder.run("convert model.bpmn -o model.pnml").code, 0);
        for (command, field) in [("check", "sound"), ("assess", "valid")] {
            let both = folder.run(&format!("{command} model.bpmn model.pnml --format json")).lines();
            assert!(!both[0][field].is_null() && both[0][field] == both[1][field], "{sketch}: {both:?}");
        }
    }
}

#[test]
fn a_handler_for_an_error_without_a_code_catches_every_error() {
    let model = bpmn("start > sub { A > end:error=late } > end2  on:to=sub:error=any > B");
    let declared =
        model.replace("<collaboration>", "<error id='any'/><error id='late' errorCode='7'/><collaboration>");
    let result = Folder::with(&[("model.bpmn", &declared)]).run("check model.bpmn --format json").json();
    assert_eq!((&result["sound"], result["assumptions"].as_array().unwrap().len()), (&true.into(), 0));
}

#[test]
fn broken_models_are_refused_with_their_line() {
    let plain = bpmn("start > A > B");
    for (text, line, cause) in [
        (plain.replace("targetRef='B'", "targetRef='Z'"), 7, "nothing has that id"),
        (plain.replace("id='B'", "id='A'"), 5, "already used on line 4"),
        (bpmn("sub { A } A > B"), 7, "crosses the border"),
        (bpmn("start > throw:link=x"), 4, "no link event"),
        (bpmn(""), 1, "the model is empty"),
    ] {
        let outcome = Folder::with(&[("model.bpmn", &text)]).run("check model.bpmn --format json");
        let error = &outcome.json()["error"];
        assert!(
            outcome.code == 2 && error["line"] == line && error["message"].as_str().unwrap().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_truncated_file_is_never_a_shorter_model() {
    let text = std::fs::read(INSURANCE).unwrap();
    for length in 0..text.trim_ascii_end().len() {
        let read = Source::new("model.bpmn", text[..length].to_vec())
            .and_then(|source| read_workflow(&source, &Default::default()));
        assert!(matches!(read, Err(ReadError::Invalid(_))), "{length} bytes");
    }
}

#[test]
fn each_branch_of_a_split_has_its_transitions() {
    for (sketch, branches) in [
        ("start > xor > A  xor > B", 2),
        ("start > or > A  or > B  or /> C", 3),
        ("start > A ?> B  A > C", 2),
        ("start > race > catch1:timer  race > catch2:message", 2),
    ] {
        let process = crate::process(sketch);
        let (diagram, net) = (&process.workflow().diagram, &process.workflow().net);
        let flows: HashSet<_> = diagram.branches.iter().map(|&(_, flow)| flow).collect();
        assert_eq!(flows.len(), branches, "{sketch}");
        for &(t, flow) in &diagram.branches {
            let target = diagram.sequence_flows.iter().find(|it| it.element == flow).unwrap().target;
            let arrives =
                net.outputs(t).iter().any(|arc| process.workflow().places[arc.place].element == target);
            assert!(arrives, "{sketch}");
        }
    }
}

#[test]
fn an_unknown_element_is_no_pass() {
    let text = bpmn("start > A").replace("</process>", "<wormhole/></process>");
    let outcome = Folder::with(&[("model.bpmn", &text)]).run("check model.bpmn --format json");
    assert!(outcome.code == 3 && outcome.stdout.contains("wormhole"), "{outcome:?}");
}

#[test]
fn namesakes_are_told_apart() {
    let model = bpmn("start > A:name=Check > xor1 > B:name=Check > end1  xor1 > C > end2");
    let named = ["B", "C"].iter().fold(model, |xml, it| {
        xml.replace(&format!("targetRef='{it}'"), &format!("targetRef='{it}' name='No'"))
    });
    let folder = Folder::with(&[("m.bpmn", &named), ("p.toml", "[[secret]]\ntask = 'No'\nfrom = 'A'")]);
    let text = folder.run("assess m.bpmn").words();
    assert!(text.contains(r#""Check" (A), "Check" (B), "C""#), "{text}");
    let error = folder.run("check m.bpmn --policy p.toml").stderr;
    assert!(error.contains(r#""f8" (from "xor1", line 12), "f13" (from "xor1", line 14)"#), "{error}");
}

#[test]
fn runs_name_branches_and_not_the_merges_without_a_name() {
    let model = bpmn("start > xor1 > A > xor2 > C > xor3 > and > end  xor1 > xor2  xor3 > B > and")
        .replace("sourceRef='xor1'", "sourceRef='xor1' name='fine'");
    let folder = Folder::with(&[("m.bpmn", &model)]);
    let text = folder.run("check m.bpmn").words();
    assert!(text.contains("C -> xor3") && !text.contains("xor2"), "{text}");
    let steps = folder.run("simulate m.bpmn --seed 1").words();
    assert!(steps.contains("xor1 (fine) ->") && steps.contains("(merge) -> C"), "{steps}");
}

#[test]
fn each_triple_is_listed_once() {
    let folder =
        Folder::with(&[("m.bpmn", &bpmn("start > A > xor > B > end1  xor > C > end2  xor > D > end3"))]);
    let answer = folder.run("assess m.bpmn --triples --format json").json();
    let triples = answer["triples"].as_array().unwrap();
    let keys = triples.iter().map(|it| ["kind", "place", "high", "low"].map(|key| it[key].as_str().unwrap()));
    let keys = HashSet::<_>::from_iter(keys);
    assert!(keys.len() == triples.len() && keys.contains(&["causal", "xor", "A", "xor"]), "{answer}");
}
