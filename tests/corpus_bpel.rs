//! Other people's BPEL processes: the test suites of betsy, Apache ODE and BPEL2oWFN, and more.

mod common;

use common::{flowproof, shared};

/// Files that break a static rule of the standard on purpose.
fn is_invalid(name: &str) -> bool {
    name.starts_with("sa000") || name == "error.bpel"
}

/// Files with an activity that can never run. Most test a `throw` or an `exit` by putting a reply behind it.
#[rustfmt::skip]
const DEAD_ACTIVITIES: [&str; 14] = [
    "Exit", "Rethrow", "Rethrow-FaultData", "Rethrow-FaultDataUnmodified", "Rethrow1-2.0",
    "Scope-ExitOnStandardFault", "Scope-ExitOnStandardFault-JoinFailure", "Throw", "Throw-CustomFault",
    "Throw-CustomFaultInWsdl", "Throw-FaultData", "Throw-WithoutNamespace", "Throw4-2.0", "UnreachableActivity",
];

#[test]
#[ignore = "needs the shared folder"]
fn every_valid_process_gets_its_verdict() {
    let answers = flowproof(["check", "--format", "json", shared("corpus/bpel").to_str().unwrap()]).lines();
    assert!(answers.len() >= 600);
    for answer in answers {
        let name = answer["model"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap();
        if is_invalid(name) {
            assert!(answer["sound"].is_boolean() || answer["error"]["line"].is_u64(), "{answer}");
        } else if DEAD_ACTIVITIES.contains(&name.trim_end_matches(".bpel")) {
            assert_eq!(answer["findings"].as_array().unwrap().len(), 1, "{answer}");
            assert_eq!(answer["findings"][0]["rule"], "dead-task", "{answer}");
        } else {
            assert_eq!(answer["verdict"], "pass", "{answer}");
        }
    }
}
