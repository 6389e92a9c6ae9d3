//! The command line.

use serde_json::{Value, json};

use crate::common::{Folder, flowproof};
use crate::{TCK, XML, XTA, one_edge};

fn verdicts(report: &Value) -> Vec<&str> {
    report["queries"].as_array().unwrap().iter().map(|query| query["verdict"].as_str().unwrap()).collect()
}

#[test]
fn stored_queries_are_answered_with_values_and_runs() {
    let outcome = flowproof(["verify", "examples/timed/gate.xml", "--count", "--format", "json"]);
    let report = outcome.json();
    assert_eq!((outcome.code, verdicts(&report)), (0, vec!["holds"; 3]));
    // Each courier is away, waiting or loading, but not both are loading.
    assert_eq!((&report["discrete_states"], &report["queries"][2]["value"]), (&json!(8), &json!(10)));
    assert_eq!(report["queries"][2]["trace"][0]["edges"][0]["line"], 24);
}

#[test]
fn the_queries_beside_a_model_are_the_default() {
    let outcome = flowproof(["verify", "examples/timed/approval.xta"]);
    assert_eq!(outcome.code, 1);
    for part in ["FAIL, 3 hold, 1 violated", "sup = 12", "// The promise", "Claim: waiting -> escalated"] {
        assert!(outcome.words().contains(part), "{part}: {}", outcome.stdout);
    }
    assert!(
        !flowproof(["verify", "examples/timed/approval.xta", "--trace", "none"]).stdout.contains("escalated")
    );
}

#[test]
fn a_query_file_has_comments_and_continued_lines() {
    let queries = "// old\r\n/* one\r\n two */\r\nE<> sold \\\r\n  && lapsed\r\n\r\nE<> sold // fine\r\nPr[<=5](<> sold)";
    let folder = Folder::with(&[("m.tck", TCK), ("all.q", queries), ("none.q", "// nothing\n")]);
    let outcome = folder.run("verify m.tck -q E<>lapsed --queries all.q --format json");
    assert_eq!((outcome.code, verdicts(&outcome.json())), (1, vec!["holds", "violated", "holds", "unknown"]));
    assert_eq!(outcome.json()["queries"][1]["query"], "E<> sold && lapsed");
    assert_eq!([folder.run("verify m.tck --queries none.q").code, folder.run("verify m.tck").code], [2, 2]);
}

#[test]
fn a_wrong_stored_query_fails_but_headings_are_passed_over() {
    let with = |formula: &str| {
        XML.replace("<queries>", &format!("<queries><query><formula>{formula}</formula></query>"))
    };
    let folder = Folder::with(&[("wrong.xml", &with("E&lt;&gt; Gate.opne"))]);
    let outcome = folder.run("verify wrong.xml --format json");
    assert_eq!((outcome.code, verdicts(&outcome.json())), (2, vec!["unknown", "holds", "holds", "holds"]));
    assert!(outcome.stderr.contains("wrong.xml:70:43"), "{}", outcome.stderr);
    for heading in ["", "// E&lt;&gt; false", "===== Safety ====="] {
        folder.write("fine.xml", with(heading));
        assert_eq!(verdicts(&folder.run("verify fine.xml --format json").json()), ["holds"; 3]);
    }
}

#[test]
fn an_instance_of_a_sequence_chart_is_passed_over() {
    let model = XML.replace("<system>", "<lsc><name>Visit</name></lsc><system>Once = Visit(1); ");
    let outcome =
        Folder::with(&[("m.xml", &model)]).run("verify m.xml -q sat:Once -q E<>Gate.taken --format json");
    assert_eq!((outcome.code, verdicts(&outcome.json())), (3, vec!["unknown", "holds"]));
}

#[test]
fn the_shortest_and_the_fastest_run_differ() {
    let model = "clock x; process P() { state a, b, c, z; init a;
        trans a -> b {}, b -> c { guard x >= 1; }, c -> z { guard x >= 2; }, a -> z { guard x >= 9; }; } system P;";
    let folder = Folder::with(&[("m.xta", model)]);
    for (kind, steps, time) in [("shortest", 1, 9), ("fastest", 3, 2)] {
        let query =
            &folder.run(&format!("verify m.xta -q E<>P.z --trace {kind} --format json")).json()["queries"][0];
        assert_eq!(
            (query["trace"].as_array().unwrap().len(), &query["end"]["time"]),
            (steps, &json!(time)),
            "{kind}"
        );
    }
}

#[test]
fn a_limit_ends_in_unknown() {
    let model = "process P(const int[0,5] id) { int[0,99] n; state a; init a; trans a -> a { assign n = (n + 1) % 100; }; } system P;";
    let folder = Folder::with(&[("m.xta", model)]);
    for limit in ["--timeout 0.1", "--max-memory 2M"] {
        let outcome =
            folder.run(&format!("verify m.xta -q A[]P(0).n+P(1).n<199 --count --format json {limit}"));
        let report = outcome.json();
        assert_eq!(
            (outcome.code, verdicts(&report), &report["discrete_states"]),
            (3, vec!["unknown"], &Value::Null)
        );
    }
}

#[test]
fn an_invalid_evaluation_names_the_variable_and_the_edge() {
    let folder = Folder::with(&[("m.xta", &one_edge("int[0,1] small;", "assign small = 2;"))]);
    let outcome = folder.run("verify m.xta -q E<>P.b");
    assert!(outcome.code == 2 && outcome.stdout.contains("small"), "{outcome:?}");
    assert!(outcome.stdout.contains("on the edge P: a -> b (line 2)"), "{outcome:?}");
}

#[test]
fn no_input_is_overwritten() {
    let folder = Folder::with(&[("m.xta", XTA), ("m.q", "A[] true")]);
    for line in ["verify m.xta -o m.xta", "verify m.xta -o m.q", "convert m.xta --to xml -o m.q"] {
        assert_eq!(folder.run(line).code, 2, "{line}");
    }
    assert_eq!([folder.read("m.xta"), folder.read("m.q")], [XTA, "A[] true"]);
}

#[test]
fn convert_keeps_the_templates_comments_and_queries_of_a_text_file() {
    let folder = Folder::with(&[("m.xta", XTA), ("m.q", include_str!("../../examples/timed/approval.q"))]);
    assert_eq!(folder.run("convert m.xta -o out.xml").code, 0);
    let xml = folder.read("out.xml");
    for part in [
        "<parameter>const clerk_t id</parameter>",
        "// since the claim was filed",
        "c : clerk_t",
        "Every claim is paid.",
    ] {
        assert!(xml.contains(part), "{part}: {xml}");
    }
    let [before, after] =
        ["m.xta", "out.xml"].map(|model| folder.run(&format!("verify {model} --count --format json")).json());
    assert_eq!(
        (verdicts(&before), &before["discrete_states"]),
        (verdicts(&after), &after["discrete_states"])
    );

    let refused = folder.run("convert m.xta -o out.tck");
    assert!(
        refused.code == 2 && refused.stderr.contains("an urgent channel") && !folder.path("out.tck").exists()
    );
    assert!(folder.run("convert m.xta --to dot -o -").stdout.contains("label=\"Clerk_2\""));
}

#[test]
fn the_habits_of_uppaal_work_or_are_put_right() {
    let model =
        "process Van(const int[0,1] id) { state away, here; init away; trans away -> here {}; } system Van;";
    let folder = Folder::with(&[("m.xta", model), ("other.q", "E<> Van(1).here")]);
    let same = folder.run("verify m.xta --queries other.q --trace shortest --format json");
    let outcome = folder.run("verify -t1 m.xta other.q --format json");
    assert_eq!(
        (outcome.code, &outcome.json()["queries"][0]["trace"]),
        (0, &same.json()["queries"][0]["trace"])
    );
    assert!(folder.run("verify m.xta m.xta").stderr.contains("--queries"));
    let guess = folder.run_args(["verify", "m.xta", "-q", "E<> Van1.here"]);
    assert!(guess.stderr.contains("did you mean \"Van(1)\"?"), "{guess:?}");
    let wrong = folder.run("check m.xta");
    assert!(wrong.code == 2 && wrong.stderr.contains("flowproof verify"), "{wrong:?}");
}

#[test]
fn deadlock_in_a_liveness_query_is_not_split_over_free_clocks() {
    let model = "
        clock g;
        process P(const int[1,5] id) {
            clock x, y;
            state a { y < 2 }, b { x <= 2 }, c { y <= 2 };
            init a;
            trans a -> b { guard x >= 1; assign x = 1, g = 0; }, a -> c { guard g < 1; assign x = 0; },
                  b -> c { guard x >= 1; assign x = 0; }, c -> a { assign x = 0; };
        }
        process Count() {
            int[0,900] k;
            state s, e; commit s; init s;
            trans s -> s { guard k < 900; assign k++; }, s -> e { guard k == 900; };
        }
        system Count, P;";
    let outcome = Folder::with(&[("m.xta", model)]).run_args([
        "verify",
        "m.xta",
        "-q",
        "A<> (P(1).c || deadlock)",
        "--format",
        "json",
    ]);
    assert_eq!(verdicts(&outcome.json()), ["violated"]);
}

#[test]
fn a_receiver_behind_a_variable_index_listens_on_every_channel_of_the_array() {
    let model = "
        chan c[3];
        int[0,2] i = 2;
        process S() { state a, b; init a; trans a -> b { sync c[2]!; }; }
        process R() { state a, b; init a; trans a -> b { sync c[i]?; assign i = 0; }; }
        system S, R;";
    let outcome =
        Folder::with(&[("m.xta", model)]).run_args(["verify", "m.xta", "-q", "E<> R.b", "--format", "json"]);
    assert_eq!(verdicts(&outcome.json()), ["holds"]);
}

#[test]
fn symmetry_moves_a_column_in_all_rows_of_an_array() {
    let model = "
        typedef scalar[5] id_t;
        int[0,2] rows[2][id_t];
        process P(const id_t id) {
            state s; init s;
            trans s -> s { guard rows[0][id] < 2; assign rows[0][id]++; }, s -> s { assign rows[1][id] = 1; };
        }
        system P;";
    let report = Folder::with(&[("m.xta", model)]).run("verify m.xta --count --format json").json();
    assert_eq!(report["discrete_states"], 6_u32.pow(5));
    assert!(report["statistics"]["stored"].as_u64().unwrap() < 1000, "{report}");
}
