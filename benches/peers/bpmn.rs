//! BPMN: `check` beside rust_bpmn_analyzer, and on wide models.

use std::path::Path;
use std::process::Command;

use flowproof_testing::sketch;
use serde_json::Value;

use crate::measure::{Usage, find_peer, flowproof, measure, print_heading, print_row};

/// The peer's own benchmark models, which are all sound.
const MODELS: [&str; 4] =
    ["benchmark_input/400", "benchmark_input/500", "integration/e020", "benchmark_input/p17x01"];
/// The peer checks nothing by default. These four together are soundness.
const PROPERTIES: &str = "safeness,option-to-complete,proper-completion,no-dead-activities";

/// Runs the benchmark.
pub fn run(shared: &Path) {
    let peer = find_peer("rust_bpmn_analyzer_cli");
    print_heading("Soundness of rust_bpmn_analyzer's models; the speed-up is over its faster mode");
    for model in MODELS {
        let file = shared.join(format!("corpus/bpmn/rust-bpmn-analyzer/{model}.bpmn"));
        let name = model.rsplit('/').next().unwrap_or(model);
        let modes = peer.iter().flat_map(|peer| {
            [&[][..], &["--por"]].map(|mode| {
                let usage = analyze(peer, &file, mode);
                print_row(&format!("{name}: rust_bpmn_analyzer {}", mode.concat()), usage, None);
                usage
            })
        });
        let best = modes.min_by_key(|usage| usage.wall);
        print_row(&format!("{name}: flowproof check"), check(&file), best);
    }

    print_heading("Soundness of wide models");
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    for (name, count, branch) in [
        ("100 parallel branches", 100, "and1 > T# > and2"),
        (
            "20 branches, interrupting boundary events",
            20,
            "and1 > T# > xor# > and2  on#:to=T#:timer > H# > xor#",
        ),
        (
            "20 branches, non-interrupting boundary events",
            20,
            "and1 > T# > and2  on#:to=T#:message:keep > H# > end#",
        ),
    ] {
        let file = folder.path().join("wide.bpmn");
        let model = sketch::bpmn(&format!("start > and1 {} and2 > end", sketch::times(count, branch)));
        std::fs::write(&file, model).expect("a temporary file can be written");
        print_row(name, check(&file), None);
    }
}

fn check(file: &Path) -> Usage {
    let mut call = flowproof();
    call.args(["check", "--threads", "1", "--format", "json"]).arg(file);
    let measured = measure([call]);
    let result: Value = serde_json::from_str(&measured.outputs[0].stdout).expect("it prints JSON");
    assert_eq!(result["sound"], true, "{result}");
    measured.usage
}

fn analyze(peer: &Path, file: &Path, mode: &[&str]) -> Usage {
    let mut call = Command::new(peer);
    call.arg("--file-path").arg(file).args(["--properties", PROPERTIES]).args(mode);
    let measured = measure([call]);
    let output = &measured.outputs[0];
    assert_eq!(output.stdout.matches("is fulfilled").count(), 4, "{}{}", output.stdout, output.stderr);
    measured.usage
}
