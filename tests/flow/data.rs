//! The rules on data and duties, through the command line.

use crate::common::{Folder, flowproof};
use crate::sketch::bpmn;
use crate::{run, summary};

const SECRET: &str = "[data]\nx = 'high'\n[clearances]\nInsider = 'high'\n";

fn findings(sketch: &str, policy: &str) -> Vec<String> {
    let outcome = run(&bpmn(sketch), policy, "--only data");
    let findings = summary(&outcome.json(), &["party", "path"]);
    assert_eq!(outcome.code, i32::from(!findings.is_empty()), "{outcome:?}");
    findings
}

/// Whether "Read", an outsider who reads `y`, learns `x` if "Write" writes `y` and conditions name `x`.
fn tells(sketch: &str) -> bool {
    let access = "[access]\nstart = { writes = 'x' }\nWrite = { writes = 'y' }\nRead = { reads = 'y' }\n";
    let found = findings(
        sketch,
        &format!("{SECRET}{access}[performers]\nInsider = 'Write'\nClerk = 'Read'\n[tasks]"),
    );
    found.iter().any(|finding| finding.starts_with("read-up Clerk x>"))
}

#[test]
fn a_copy_carries_only_what_has_flowed_into_it_so_far() {
    let policy = format!(
        "{SECRET}[performers]\nInsider = 'Copy'\nClerk = 'Read'\n\
         [access]\nCopy = {{ reads = 'x', writes = 'y' }}\nRead = {{ reads = 'y' }}\n"
    );
    let leak = ["read-up Clerk x>Copy>y>Read"];
    assert_eq!(findings("start > Copy > Read > end", &policy), leak);
    assert_eq!(findings("start > and > Copy > and2 > end  and > Read > and2", &policy), leak);
    assert_eq!(findings("start > xor > Read > Copy > xor2 > end  xor2 > xor", &policy), leak);
    assert!(findings("start > Read > Copy > end", &policy).is_empty());
    assert!(findings("start > xor > Copy > end  xor > Read > end2", &policy).is_empty());
    assert!(
        findings("start > Copy > Read > end", &format!("{policy}[tasks]\nCopy = 'declassify'")).is_empty()
    );

    let store =
        bpmn("start > Read > Copy > end").replace("</process>", "<dataStoreReference id='y'/></process>");
    assert_eq!(summary(&run(&store, &policy, "").json(), &["party", "path"]), leak);
}

#[test]
fn a_decision_tells_through_what_only_some_branches_write() {
    assert!(tells("start > xor ?> Write > xor2 > Read > end  xor /> xor2"));
    assert!(!tells("start > xor ?> A > xor2 > Write > Read > end  xor /> xor2"));
    assert!(tells("start > A ?> Write > xor > Read > end  A /> xor"));
    assert!(tells("start > xor ?> Write:each > xor2 > Read > end  xor /> xor2"));
    assert!(!tells("start > or ?> A > or2 > Write > Read > end  or ?> B > or2  or /> C > or2"));
    assert!(tells("start > xor ?> Read > xor2 > xor3 > end  xor /> Write > xor2  xor3 > xor"));
    let aborting = |after: &str| {
        format!(
            "start > sub {{ start2 > xor ?> end2:error  xor /> end3 }} > {after} > end  on:to=sub:error > xor2"
        )
    };
    assert!(tells(&aborting("Write > xor2 > Read")));
    assert!(!tells(&aborting("A > xor2 > Write > Read")));
}

#[test]
fn a_condition_names_an_item_however_it_is_spelled() {
    let policy = "[data]\n'Credit score' = 'high'\nOffer = 'low'\n\
                  [access]\nA = { writes = 'Credit score' }\nB = { writes = 'Offer' }";
    let model = bpmn("start > A > xor ?> B > end  xor /> end2");
    for (condition, code) in [
        ("${creditScore &gt; 600}", 1),
        ("= credit_score.value", 1),
        ("getDataObject('Credit score')", 1),
        ("${creditScoreKnown}", 0),
        ("credit or score", 0),
    ] {
        assert_eq!(
            run(&model.replace(">x<", &format!(">{condition}<")), policy, "").code,
            code,
            "{condition}"
        );
    }
}

#[test]
fn messages_carry_what_their_sender_reads() {
    let policy = "[data]\nx = 'high'\n[clearances]\nof_pool1 = 'high'\n[access]\nSend = { reads = 'x' }";
    let pools = "pool1 { start > Send > Other > end } pool2 { start2 > catch:message > end2 }";
    let ends =
        |sketch: &str| findings(sketch, policy).iter().map(|it| it.split('>').count()).collect::<Vec<_>>();
    assert_eq!(ends(&format!("{pools} Send ~> catch")), [4]);
    assert_eq!(ends(&format!("{pools} Send ~> of_pool2")), [3]);
    assert!(ends(&format!("{pools} Other ~> catch")).is_empty());
    assert_eq!(
        ends("pool1 { start > Send > end } pool2 { start2:message > A > end2 } Send ~> start2 A ~> Send"),
        [4]
    );
}

#[test]
fn signals_and_errors_carry_what_their_thrower_reads() {
    let policy = |thrower: &str, catcher: &str| {
        format!(
            "[data]\nx = 'high'\ny = 'low'\n[clearances]\nInsider = 'high'\n[performers]\nInsider = ['{thrower}', '{catcher}']\n\
             [access]\n{thrower} = {{ reads = 'x' }}\n{catcher} = {{ writes = 'y' }}"
        )
    };
    let signal = "start > and > throw:signal=go > catch2:timer > end  and > catch:signal=go > end2";
    assert_eq!(findings(signal, &policy("throw", "catch")), ["write-down Insider x>throw>catch>y"]);
    assert_eq!(findings(signal, &policy("throw", "catch2")), ["read-up of_pool x>throw>catch"]);
    let error = "start > sub { start2 > end2:error=e } > end  on:to=sub:error=e > end3";
    assert_eq!(findings(error, &policy("end2", "on")), ["write-down Insider x>end2>on>y"]);
}

#[test]
fn readers_order_the_items_as_levels_do() {
    let policy = "[performers]\nHR = 'A'\nClerk = 'B'\n[access]\nA = { reads = 'x', writes = 'y' }\n[readers]\nx = 'HR'\n";
    assert_eq!(
        findings("start > A > B > end", &format!("{policy}y = ['HR', 'Clerk']")),
        ["write-down HR x>A>y"]
    );
    assert!(findings("start > A > B > end", &format!("{policy}y = ['HR']")).is_empty());
}

/// Section 2 of Accorsi and Wonnemann's paper.
#[test]
fn file_a_leaks_under_derived_levels_though_subject_2_reads_nothing() {
    let model = bpmn("start > Read > Act > end");
    let policy = "[performers]\n'Subject 1' = 'Read'\n'Subject 2' = 'Act'\n\
                  [access]\nRead = { reads = 'File A' }\n[readers]\n'File A' = ['Subject 1']";
    assert_eq!(run(&model, policy, "").code, 0);
    let derived = format!("derive_task_levels = true\n{policy}");
    assert_eq!(summary(&run(&model, &derived, "").json(), &["high", "low"]), ["interference Read Act"]);
    assert_eq!(run(&bpmn("start > Act > Read > end"), &derived, "").code, 0);
}

#[test]
fn duties_and_walls_hold_within_a_case() {
    let (sequence, choice) = ("start > A > B > end", "start > xor > A > end  xor > B > end2");
    let (one, two) = ("[performers]\nP = ['A', 'B']\n", "[performers]\nP = 'A'\nQ = 'B'\n");
    let (separate, bind) = ("[[separate]]\ntasks = ['A', 'B']", "[[bind]]\ntasks = ['A', 'B']");
    let wall = "[access]\nA = { reads = 'x' }\nB = { reads = 'y' }\n[[wall]]\ndata = ['x', 'y']";
    for (rule, bad, good, finding) in [
        (separate, one, two, "duty P A>B"),
        (bind, two, one, "duty P A>B"),
        (wall, one, two, "chinese-wall P x>A>y>B"),
    ] {
        assert_eq!(findings(sequence, &format!("{bad}{rule}")), [finding]);
        assert!(findings(sequence, &format!("{good}{rule}")).is_empty());
        assert!(findings(choice, &format!("{bad}{rule}")).is_empty());
        let unknown = run(&bpmn("start > A > B > end").replace("participant", "x"), rule, "");
        assert!(unknown.code == 3 && unknown.stdout.contains("[performers]"), "{unknown:?}");
    }
}

#[test]
fn a_limit_is_no_pass() {
    let policy = "[data]\nx = 'high'\n[access]\nA = { writes = 'x' }";
    assert_eq!(run(&bpmn("start > A > end"), policy, "--only data --timeout 0").code, 3);
}

#[test]
fn the_example_shows_its_paths_in_text_and_in_a_drawing() {
    let outcome = flowproof(["check", "examples/flow/payroll.bpmn"]);
    assert_eq!(outcome.code, 1);
    let path = "Path: Salary (store) -> Calculate pay -> Payslip -> Send for printing -> Print job (message)";
    assert!(outcome.words().contains(path), "{outcome:?}");

    let folder = Folder::with(&[]);
    let model = format!("{}/examples/flow/payroll.bpmn", env!("CARGO_MANIFEST_DIR"));
    assert_eq!(folder.run_args(["convert", &model, "--propagation", "-o", "graph.dot"]).code, 0);
    let drawing = folder.read("graph.dot");
    assert_eq!(drawing.matches("penwidth").count(), 4, "{drawing}");
    assert!(drawing.contains(r#"shape=cylinder, label="Salary\n[readers: HR, Payroll]""#), "{drawing}");
    assert_eq!(folder.run_args(["convert", &model, "--propagation", "-o", "graph.pnml"]).code, 2);
}

#[test]
fn data_crosses_the_border_of_a_subprocess() {
    let model = crate::sketch::bpmn("start > sub { start2 > Inner > end2 } > After > end");
    let code = |reader: &str, writer: &str| {
        let access = format!("[access]\n{reader} = {{ reads = 'x' }}\n{writer} = {{ writes = 'y' }}");
        let policy = format!("[data]\nx = 'high'\ny = 'low'\n[clearances]\nof_pool = 'high'\n{access}");
        crate::common::Folder::with(&[("m.bpmn", &model), ("m.flowproof.toml", &policy)])
            .run("check m.bpmn")
            .code
    };
    assert_eq!([code("sub", "Inner"), code("Inner", "sub"), code("sub", "After")], [1, 1, 0]);
}

#[test]
fn parallel_instances_that_queue_for_a_resource_leave_isolation_undecided() {
    let model = crate::sketch::bpmn("start > Work:each=5 > end");
    let policy = "[[resource]]\nname = 'Desk'\nacquire = 'Work'\nrelease = 'Work'\ncapacity = 2\n\
                  [durations]\nWork = '1h'\n[[deadline]]\nwithin = '2h'";
    let folder = crate::common::Folder::with(&[("m.bpmn", &model), ("m.flowproof.toml", policy)]);
    assert_eq!(
        ["isolation", "deadlines"].map(|only| folder.run(&format!("check m.bpmn --only {only}")).code),
        [3, 1]
    );
}
