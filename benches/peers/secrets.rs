//! Secrets and plans on a wide process. No peer answers these questions.

use flowproof_testing::sketch::{bpmn, times};
use serde_json::Value;

use crate::measure::{flowproof, measure, print_heading, print_row};

/// Runs the benchmark.
pub fn run() {
    print_heading("200 tasks in 30 branches; the observer has those of 10 branches and those after the join");
    let branch = "and1 > A# > xorA# > B# > xorB# > C# > xorC# > D# > xorD# > E# > F# > and2  \
                  xorA# > xorB#  xorD# > xorC#";
    for (name, seen, verdict) in [("the secret is kept", "", "pass"), ("the secret gets out", "K", "fail")] {
        let (rest, branches) = (times(24, "Z# >"), times(29, branch));
        let sketch =
            format!("start > and1 > xor1 > H > K > xor2 > and2 > {rest} end  xor1 > xor2  {branches}");
        let observer = times(10, "A# B# C# D# E# F#") + &times(24, "Z#") + seen;
        let policy =
            format!("[[secret]]\ntask = 'H'\nfrom = {:?}", Vec::from_iter(observer.split_whitespace()));
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        for (file, text) in [("model.bpmn", bpmn(&sketch)), ("model.flowproof.toml", policy)] {
            std::fs::write(folder.path().join(file), text).expect("a temporary file can be written");
        }
        for (command, verdict) in [("check", verdict), ("assess", "pass")] {
            let mut call = flowproof();
            call.args([command, "--format", "json"]).arg(folder.path().join("model.bpmn"));
            let measured = measure([call]);
            let result: Value = serde_json::from_str(&measured.outputs[0].stdout).expect("it prints JSON");
            assert_eq!(result["verdict"], verdict);
            print_row(&format!("{name}: {command}"), measured.usage, None);
        }
    }
}
