//! Isolation and the IFnet, through the command line.

use crate::common::Folder;
use crate::sketch::bpmn;
use crate::{run, summary};

const FIELDS: &[&str] = &["kind", "resource", "high", "low", "capacity"];

fn resource(name: &str, acquire: &str, release: &str) -> String {
    format!("[[resource]]\nname = '{name}'\nacquire = '{acquire}'\nrelease = '{release}'\n")
}

#[test]
fn a_resource_that_is_held_for_one_task_or_subprocess_shows() {
    for (sketch, step) in [("start > A > end", "A"), ("start > sub { start2 > A > end2 } > end", "sub")] {
        let result = run(&bpmn(sketch), &resource("R", step, step), "").json();
        let expected = ["conflict", "causal"].map(|kind| format!("isolation {kind} R {step} {step} 2"));
        assert_eq!(summary(&result, FIELDS), expected);
    }
}

#[test]
fn a_resource_that_is_not_to_be_isolated_is_left_out() {
    assert_eq!(run(&bpmn("start > A > B > end"), &(resource("R", "A", "B") + "isolate = false"), "").code, 0);
}

#[test]
fn a_release_that_cannot_follow_is_refused() {
    for sketch in ["start > B > A > end", "start > xor > A > end  xor > B > end2"] {
        let outcome = run(&bpmn(sketch), &resource("R", "A", "B"), "");
        assert!(outcome.code == 2 && outcome.stdout.contains("no run releases"), "{outcome:?}");
    }
}

#[test]
fn a_run_that_keeps_the_resource_is_reported() {
    let policy = resource("R", "A", "B") + "capacity = 2";
    let outcome = run(&bpmn("start > A > xor > B > end  xor > C > end2"), &policy, "");
    assert_eq!(
        summary(&outcome.json(), &["resource", "witness"]),
        ["unreturned-resource R start>A>xor>C>end2"]
    );
    let outcome = run(&bpmn("start > xor > A > xor2 > B > end  xor > xor2"), &policy, "");
    assert_eq!(summary(&outcome.json(), &["elements"]), ["unheld-resource B"]);
}

#[test]
fn the_written_ifnet_has_the_same_leaks() {
    let model = bpmn("start > Open > Close > end");
    let folder =
        Folder::with(&[("m.bpmn", &model), ("m.flowproof.toml", &resource("Record", "Open", "Close"))]);
    for out in ["ifnet.pnml", "ifnet.lola"] {
        assert_eq!(folder.run(&format!("convert m.bpmn --ifnet -o {out}")).code, 0);
        let result = folder.run(&format!("check {out} --format json")).json();
        assert_eq!(
            (&result["sound"], &result["findings"][0]["chain"][0]["place"]),
            (&true.into(), &"Record".into())
        );
    }
    folder.run("convert m.bpmn --ifnet -o ifnet.dot");
    let drawing = folder.read("ifnet.dot");
    assert!(
        ["Open (H)", "Open (L)", "Record\\n(resource)"].iter().all(|text| drawing.contains(text)),
        "{drawing}"
    );
    folder.write("m.flowproof.toml", "");
    assert_eq!(folder.run("convert m.bpmn --ifnet -o none.dot").code, 2);
}
