//! The public event logs: each is read with pm4py's counts and fits its mined workflow, or is refused.

mod common;

use common::{Folder, flowproof, shared};

/// Cases and events, as pm4py 2.7 counts them.
const READ: &[(&str, u64, u64)] = &[
    ("test1-valid.csv", 2, 3),
    ("test10-eventAttribute.csv", 2, 6),
    ("test6-different-delimiters.csv", 2, 3),
    ("02_teleclaims.xes.gz", 3512, 46138),
    ("03_repairExample.xes.gz", 1104, 11855),
    ("08_receipt.xes.gz", 1434, 8577),
    ("helpdesk.xes.gz", 4580, 21348),
    ("interval_event_log.csv", 1266, 8109),
    ("receipt.csv", 1434, 8577),
    ("reviewing.csv", 100, 3730),
    ("reviewing.xes", 100, 3730),
    ("roadtraffic100traces.csv", 100, 390),
    ("roadtraffic100traces.xes", 100, 390),
    ("running-example.csv", 6, 42),
    ("running-example.xes", 6, 42),
    ("a12f0n00.xes.gz", 1000, 6186),
    ("a12f0n05.xes.gz", 1000, 6153),
    ("a22f0n00.xes.gz", 1000, 18928),
    ("a22f0n05.xes.gz", 1000, 18776),
    ("a32f0n00.xes.gz", 1000, 25757),
    ("a32f0n05.xes.gz", 1000, 25525),
];

/// The line and the cause. pm4py drops or misreads such rows without a word.
const REFUSED: &[(&str, u64, &str)] = &[
    ("test11-encoding.csv", 1, "not valid UTF-8"),
    ("test2-missing-columns.csv", 3, "this row has 2 cells"),
    ("test3-invalid-end-timestamp.csv", 5, "is not a timestamp"),
    ("test4-invalid-start-timestamp.csv", 5, "is not a timestamp"),
    ("test5-empty-caseID.csv", 2, "has no case"),
    ("test7-record-invalid.csv", 2, "this row has 7 cells"),
    ("test8-all-invalid.csv", 2, "has no case"),
    ("test9-differentiate-dates.csv", 7, "is not a timestamp"),
    ("xes_20.xes", 3, "has no activity"),
];

#[test]
#[ignore = "needs the corpus"]
fn every_log_is_read_or_refused() {
    let (folder, mut seen) = (Folder::with(&[]), 0);
    let model = folder.path("mined.pnml").to_string_lossy().into_owned();
    for entry in walkdir::WalkDir::new(shared("corpus/logs")).into_iter().map(Result::unwrap) {
        let (path, name) = (entry.path().to_str().unwrap(), entry.file_name().to_str().unwrap());
        if entry.file_type().is_dir() {
            continue;
        }
        seen += 1;
        let outcome = flowproof(["audit", path, "--format", "json"]);
        let result = outcome.json();
        if let Some(&(_, line, cause)) = REFUSED.iter().find(|it| it.0 == name) {
            assert_eq!((outcome.code, result["error"]["line"].as_u64()), (2, Some(line)), "{name}");
            assert!(outcome.stderr.contains(cause), "{name}: {}", outcome.stderr);
            continue;
        }
        let &(_, cases, events) =
            READ.iter().find(|it| it.0 == name).unwrap_or_else(|| panic!("{name} is not listed"));
        assert_eq!(
            (outcome.code, result["cases"].as_u64(), result["events"].as_u64()),
            (0, Some(cases), Some(events)),
            "{name}"
        );

        assert_eq!(flowproof(["convert", path, "-o", &model]).code, 0, "{name}");
        assert_eq!(flowproof(["check", &model]).code, 0, "{name}");
        assert_eq!(
            flowproof(["audit", path, "--model", &model, "--format", "json"]).json()["fitting"],
            cases,
            "{name}"
        );
    }
    assert_eq!(seen, READ.len() + REFUSED.len());
}
