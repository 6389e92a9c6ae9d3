//! `check`, `assess`, `init` and `convert` on Petri nets, as a user calls them.

mod common;

use common::{Folder, flowproof};
use serde_json::{Value, json};

const INSURANCE: &str = include_str!("../examples/insurance.pnml");
const STUCK: &str = "PLACE i, a, b, o; MARKING i: 1;
    TRANSITION left CONSUME i; PRODUCE a;
    TRANSITION right CONSUME i; PRODUCE b;
    TRANSITION join CONSUME a, b; PRODUCE o;";

fn insurance() -> Folder {
    Folder::with(&[("claim.pnml", INSURANCE)])
}

/// A net in LoLA's format. Each step is a name, inputs and outputs.
fn lola(marking: &str, steps: impl IntoIterator<Item = [String; 3]>) -> String {
    let steps: Vec<_> = steps.into_iter().collect();
    let arcs = steps.iter().flat_map(|[_, inputs, outputs]| inputs.split(',').chain(outputs.split(',')));
    let places: std::collections::BTreeSet<_> = arcs.filter_map(|arc| arc.split(':').next()).collect();
    let transitions =
        steps.iter().map(|[name, from, to]| format!("TRANSITION {name} CONSUME {from}; PRODUCE {to};\n"));
    format!(
        "PLACE {}; MARKING {marking};\n{}",
        Vec::from_iter(places).join(","),
        String::from_iter(transitions)
    )
}

/// `template` for each number below `count`, which replaces `#`.
fn each(count: usize, template: &str) -> Vec<String> {
    (0..count).map(|number| template.replace('#', &number.to_string())).collect()
}

/// The steps in `template`, which are written `name/inputs/outputs` between spaces.
fn steps(count: usize, template: &str) -> Vec<[String; 3]> {
    let step = |text: &str| Vec::from_iter(text.split('/').map(str::to_owned)).try_into().unwrap();
    each(count, template).join(" ").split(' ').map(step).collect()
}

/// Makes `count` choices in parallel and acts on each of them later, which takes 2^count markings.
fn remembered_choices(count: usize) -> String {
    let all = |template| each(count, template).join(",");
    let frame = format!("fork/i/{} meet/{}/{} join/{}/o", all("a#"), all("b#"), all("c#"), all("d#"));
    let branches = steps(count, "yes#/a#/b#,y# no#/a#/b#,n# pay#/c#,y#/d# refuse#/c#,n#/d#");
    lola("i", steps(1, &frame).into_iter().chain(branches))
}

fn activity(result: &Value) -> [usize; 2] {
    let triples = result["triples"].as_array().unwrap();
    [true, false].map(|active| triples.iter().filter(|triple| triple["active"] == active).count())
}

#[test]
fn the_papers_example_has_five_triples_and_four_assessments() {
    let result = insurance().run("assess claim.pnml --triples --list 9 --format json").json();
    assert_eq!((activity(&result), &result["valid"]), ([5, 0], &json!("4")));
    assert_eq!(result["assessments"].as_array().unwrap().len(), 4);
    assert_eq!(result["free"], json!(["submit", "collect", "initiate", "prepare"]));
}

#[test]
fn two_labels_leave_two_assessments_and_force_the_payment() {
    let by_flags = insurance().run("assess claim.pnml --low submit --high initiate --format json");
    let by_policy = flowproof(["assess", "examples/insurance.pnml", "--format", "json"]);
    for outcome in [by_flags, by_policy] {
        let result = outcome.json();
        assert_eq!((outcome.code, &result["valid"]), (0, &json!("2")));
        assert_eq!(
            (&result["high"], &result["free"]),
            (&json!(["initiate", "prepare"]), &json!(["collect"]))
        );
        assert_eq!(result["cheapest"], json!({"cost": 2, "outsourced": ["submit", "collect"]}));
        assert_eq!(
            (&result["forced"][0]["task"], &result["forced"][0]["by"]),
            (&json!("prepare"), &json!("initiate"))
        );
    }
}

#[test]
fn a_leak_names_who_learns_what_where_and_by_which_run() {
    let folder = insurance();
    let outcome = folder.run("check claim.pnml --high initiate --low prepare --format json");
    let finding = &outcome.json()["findings"][0];
    assert_eq!((outcome.code, &finding["rule"]), (1, &json!("interference")));
    assert_eq!(finding["witness"], json!(["submit", "collect", "prepare"]));
    assert_eq!(
        finding["chain"],
        json!([{"kind": "conflict", "place": "collected", "high": "initiate", "low": "prepare"}])
    );
    let text = folder.run("check claim.pnml --high initiate --low prepare").words();
    assert!(text.contains("can learn whether \"Initiate fraud investigation\" (high) takes place"), "{text}");
}

#[test]
fn a_clash_comes_with_the_fewest_declassifications() {
    let folder = insurance();
    let outcome = folder.run("assess claim.pnml --high submit --low prepare --format json");
    assert_eq!((outcome.code, &outcome.json()["valid"]), (1, &json!("0")));
    assert_eq!(outcome.json()["repair"], json!({"declassify": ["collect"], "fewest": true}));
    assert_eq!(folder.run("check claim.pnml --high submit --low prepare --declassify collect").code, 0);
}

#[test]
fn the_diagram_is_drawn_with_names_as_text() {
    let folder = Folder::with(&[("claim.pnml", &INSURANCE.replace("Submit claim", "a\\\"]; x -> y"))]);
    assert_eq!(folder.run("assess claim.pnml --bdd bdd.dot").code, 0);
    assert!(folder.read("bdd.dot").contains(r#"a\\\"]; x -"#), "{}", folder.read("bdd.dot"));
}

#[test]
fn the_exit_status_is_the_worst_verdict_and_bad_input_wins() {
    let coloured = "PLACE p: colour; MARKING;";
    let broken = "PLACE i;\nMARKING j: 1;";
    let folder =
        Folder::with(&[("a.pnml", INSURANCE), ("b.lola", coloured), ("c.lola", STUCK), ("d.lola", broken)]);
    for (files, code) in [("a.pnml", 0), ("a.pnml b.lola", 3), ("b.lola c.lola", 1), ("c.lola d.lola", 2)] {
        assert_eq!(folder.run(&format!("check {files}")).code, code, "{files}");
    }
    let outcome = folder.run("check . --format json");
    let verdicts: Vec<_> = outcome.lines().iter().map(|line| line["verdict"].clone()).collect();
    assert_eq!(verdicts, ["pass", "unknown", "fail", "error"]);
    assert!(outcome.stderr.contains("d.lola:2:9"), "{}", outcome.stderr);
}

#[test]
fn a_folder_hides_no_model_that_cannot_be_read() {
    let folder = Folder::with(&[("a.xml", INSURANCE), ("pom.xml", "<project/>"), ("notes.txt", "PLACE")]);
    assert_eq!(folder.run("check . --format json").lines().len(), 1);
    folder.write("b.xml", b"<pnml>\xE9</pnml>");
    assert_eq!(folder.run("check .").code, 2);
}

#[test]
fn a_limit_ends_in_unknown() {
    let folder = Folder::with(&[("net.lola", &remembered_choices(40))]);
    for call in ["check net.lola", "assess net.lola --triples"] {
        for (limit, word) in [("--timeout 0", "time limit"), ("--max-memory 1k", "memory limit")] {
            let outcome = folder.run(&format!("{call} {limit} --format json"));
            assert_eq!(outcome.code, 3, "{call} {limit}");
            assert!(outcome.json()["undecided"][0].as_str().unwrap().contains(word), "{outcome:?}");
        }
    }
}

#[test]
fn choices_that_are_remembered_are_not_enumerated() {
    let folder = Folder::with(&[("net.lola", &remembered_choices(40))]);
    assert_eq!(folder.run("check net.lola --format json").json()["sound"], true);
    // With a low meeting the 80 later steps are free, and with a high one the 40 choices before it.
    let valid = (1u128 << 80) + 1 + (1 << 40) + 1;
    assert_eq!(folder.run("assess net.lola --format json").json()["valid"], valid.to_string());
}

#[test]
fn a_pool_that_is_large_enough_hides_its_users_from_each_other() {
    let users = 24;
    let pool = |seats: usize| {
        let marking = format!("{},r:{seats}", each(users, "s#").join(","));
        let folder =
            Folder::with(&[("net.lola", &lola(&marking, steps(users, "take#/s#,r/u# give#/u#/o#,r")))]);
        activity(&folder.run("assess net.lola --triples --format json").json())
    };
    let across = 2 * users * (users - 1);
    assert_eq!(pool(users), [users, users + across]);
    assert_eq!(pool(users - 1), [users + across, users]);
}

#[test]
fn an_unbounded_net_shows_its_repeating_run() {
    let net = lola("i", steps(1, "start/i/p again/p/p,pile stop/p/o work/pile/done"));
    let result = Folder::with(&[("net.lola", &net)]).run("check net.lola --format json").json();
    let finding = result["findings"].as_array().unwrap().iter().find(|it| it["rule"] == "unbounded").unwrap();
    let repeated =
        &finding["witness"].as_array().unwrap()[finding["repeats_from"].as_u64().unwrap() as usize..];
    assert!(repeated.contains(&json!("again")), "{finding}");
}

#[test]
fn the_output_does_not_depend_on_threads() {
    let folder = Folder::with(&[("stuck.lola", STUCK)]);
    (1..12).for_each(|count| folder.write(&format!("{count}.lola"), remembered_choices(count)));
    for command in ["check", "assess"] {
        let [one, many] =
            [1, 4].map(|threads| folder.run(&format!("{command} . --threads {threads}")).stdout);
        assert!(one == many && one.contains("12 models"), "{one}\n{many}");
    }
}

#[test]
fn a_typo_in_the_policy_is_an_error_with_the_nearest_name() {
    let folder = insurance();
    folder.write("claim.flowproof.toml", "[tasks]\n\"Prepare paymnet\" = \"low\"\n");
    let outcome = folder.run("check claim.pnml");
    assert_eq!(outcome.code, 2);
    assert!(outcome.stderr.contains("claim.flowproof.toml:2") && outcome.stderr.contains("Prepare payment"));
}

#[test]
fn no_output_replaces_a_model_or_its_policy() {
    let folder = insurance();
    assert_eq!(folder.run("init claim.pnml").code, 0);
    assert_eq!(folder.run("check claim.pnml").code, 0);
    let policy = folder.read("claim.flowproof.toml");
    for call in [
        "init claim.pnml",
        "check claim.pnml -o claim.flowproof.toml",
        "assess claim.pnml --bdd claim.flowproof.toml",
        "convert claim.pnml --to lola -o claim.flowproof.toml",
        "convert claim.pnml -o ./claim.pnml",
    ] {
        assert_eq!(folder.run(call).code, 2, "{call}");
    }
    assert_eq!(
        (folder.read("claim.flowproof.toml"), folder.read("claim.pnml")),
        (policy, INSURANCE.to_owned())
    );
}

#[test]
fn a_converted_net_keeps_its_labels_and_its_answers() {
    let folder = insurance();
    assert_eq!(folder.run("convert claim.pnml --low submit --high initiate -o a.lola").code, 0);
    assert_eq!(folder.run("convert a.lola -o b.pnml").code, 0);
    for file in ["a.lola", "b.pnml"] {
        let result = folder.run(&format!("assess {file} --format json")).json();
        assert_eq!((&result["valid"], &result["high"]), (&json!("2"), &json!(["initiate", "prepare"])));
    }
}
