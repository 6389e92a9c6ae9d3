//! What a deadline means, construct by construct, and what the user is told.

use serde_json::json;

use crate::common::{Folder, flowproof};
use crate::sketch::bpmn;

/// `durations` is a list such as `A=1..2 B=3`, in hours. `rest` goes into the deadline, and may add sections.
fn policy(durations: &str, rest: &str) -> String {
    let entry = |(name, range): (&str, &str)| format!("'{name}' = '{}h'\n", range.replace("..", "h.."));
    let entries: String =
        durations.split_whitespace().filter_map(|it| it.split_once('=')).map(entry).collect();
    format!("[durations]\n{entries}[[deadline]]\nwithin = '1h'\n{rest}")
}

fn span(check: &flowproof::Check) -> String {
    let (best, worst) = crate::hours(check.deadlines.first().unwrap_or_else(|| panic!("{check:?}")));
    [best, worst].map(|hours| hours.map_or(String::new(), |it| it.to_string())).join("..")
}

#[test]
fn each_construct_takes_the_time_that_it_should() {
    let resource = "[[resource]]\nname = 'R'\nacquire = ['A', 'B']\nrelease = ['A', 'B']\n";
    let both = "start > and1 > A > and2 > end  and1 > B > and2";
    let reject = "start > xor > Ship > end1  xor > Reject > end2";
    for (sketch, durations, rest, expected) in [
        (both, "A=1..5 B=2..3", "", "2..5"),
        (both, "A=1..5 B=2..3", resource, "3..8"),
        (both, "A=1..5 B=2..3", &format!("{resource}capacity = 2"), "2..5"),
        (both, "A=1..5 B=2..3", "from = 'A'\nto = 'B'", "0..2"),
        // The timer in a sketch says one day. On a tie both can win.
        ("start > A > end1  on:to=A:timer > B > end2", "A=1..24 B=5", "", "1..29"),
        ("start > A > end1  on:to=A:timer > B > end2", "A=1..23 B=5", "", "1..23"),
        ("start > A > end1  on:to=A:timer > B > end2", "B=5", "", "0..29"),
        ("start > A > end1  on:to=A:timer:keep > B > end2", "A=1..30 B=9", "", "1..33"),
        ("start > A > end1  on:to=A:error > B > end2", "A=2..3 B=5", "", "2..8"),
        ("start > A > end  on:to=A:timer > A", "A=1..30", "[repeats]\nA = 3", "1..72"),
        ("start > race > catch1:timer > A > end1  race > catch2:message > end2", "A=2", "", "0..26"),
        ("start:message > A > end", "A=2", "", "2..2"),
        ("start:timer > A > end", "A=2", "", "2..2"),
        ("start > A:each=5 > end", "A=1..2", "", "1..2"),
        ("start > A:sequence=5 > end", "A=1..2", "", "5..10"),
        ("start > A:loop=4 > end", "A=1..2", "", "1..8"),
        ("start > A:loop=4 > B", "A=1..2", "to = 'A'", "1..8"),
        ("start > A:loop > end", "A=1..2", "[repeats]\nA = 3", "1..6"),
        ("start > sub:each=5 { start1 > A > B } > end", "A=1..2 B=1", "", "2..3"),
        ("start > sub:loop=3 { start1 > A > B } > C", "A=1..2 B=1 C=1", "to = 'sub'", "2..9"),
        ("start > sub:loop { start1 > A } > end", "A=1..2", "[repeats]\nsub = 1\nA = 2", "1..4"),
        ("start > sub { start1 > A } > end  on:to=sub:error > B", "A=2 B=3", "", "2..5"),
        ("start > and > A > end1:terminate  and > B > end2", "A=1..2 B=9", "", "1..2"),
        (
            "pool1 { start1 > A > catch:message > C } pool2 { start2:message > B } A ~> start2 B ~> catch",
            "*=1..2",
            "",
            "3..6",
        ),
        ("pool1 { start1 > A > C } pool2 { start2:message > B } A ~> start2 B ~> A", "*=1..2", "", "3..6"),
        ("start > and > A > throw:signal=go  and > B  on:to=B:signal=go > C", "A=1..2 B=9 C=1", "", "2..3"),
        ("start > A:lane=Clerks > B > end", "Clerks=3 *=1", "", "4..4"),
        // A case that ends without `to` is not late, however long it takes.
        (reject, "Ship=1", "to = 'Ship'", "1..1"),
        ("start > xor1 > A > xor2 > end  xor2 > xor1", "A=2", "from = 'A'\nto = 'A'", "2..2"),
        ("start > xor1 > A > xor2 > end  xor2 > xor1", "A=2", "", "2.."),
        ("start > xor > A > and > end  xor > B > and", "*=1", "", ".."),
        // A loop with no way out hides neither the timer around it nor another branch.
        ("start > sub { start1 > A > B > A }  on:to=sub:timer > end", "*=1", "", "24..24"),
        ("start > and > A > B > A  and > C > D > E > F", "*=1", "from = 'D'\nto = 'F'", "2..2"),
    ] {
        assert_eq!(
            span(&crate::check(&crate::process(sketch, &policy(durations, rest)))),
            expected,
            "{sketch}"
        );
    }
}

#[test]
fn a_cycle_fires_as_often_as_it_says() {
    for (cycle, expected) in [("R2/PT3H", "10..11"), ("R/PT3H", "10..14"), ("0 0 9 * * ?", "10..15")] {
        let model = bpmn("start > A > end1  on:to=A:timer:keep > B > end2")
            .replace("<timeDuration>P1D</timeDuration>", &format!("<timeCycle>{cycle}</timeCycle>"));
        let check = crate::check(&crate::read("m.bpmn", &model, &policy("A=10 B=0..5", "")));
        assert_eq!(span(&check), expected, "{cycle}");
    }
}

#[test]
fn a_net_chooses_a_task_when_it_starts_and_runs_it_once_for_each_token() {
    let choice = "PLACE i, o; MARKING i: 1; TRANSITION fast CONSUME i: 1; PRODUCE o: 1; \
                  TRANSITION slow CONSUME i: 1; PRODUCE o: 1;";
    assert_eq!(span(&crate::check(&crate::read("m.lola", choice, &policy("fast=1 slow=5", "")))), "1..5");
    let batch = "PLACE i, p, q, o; MARKING i: 1; TRANSITION a CONSUME i: 1; PRODUCE p: 3; \
                 TRANSITION b CONSUME p: 1; PRODUCE q: 1; TRANSITION c CONSUME q: 3; PRODUCE o: 1;";
    assert_eq!(span(&crate::check(&crate::read("m.lola", batch, &policy("*=1 b=2..4", "")))), "4..6");
}

#[test]
fn bpel_waits_and_alarms_count() {
    let model = "<process name='P' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'><sequence>\
        <receive name='Order' partnerLink='c' operation='o' createInstance='yes'/>\
        <wait name='Cool'><for>'PT2H'</for></wait>\
        <pick><onMessage partnerLink='c' operation='pay'><invoke name='Ship' partnerLink='s' operation='s'/></onMessage>\
        <onAlarm><for>'P1D'</for><invoke name='Cancel' partnerLink='s' operation='c'/></onAlarm></pick>\
        </sequence></process>";
    let measure = |rest| {
        span(&crate::check(&crate::read("m.bpel", model, &policy("Order=0 Ship=1..3 Cancel=5", rest))))
    };
    assert_eq!(measure("to = 'Ship'"), "3..29");
    assert_eq!(measure("from = 'Order'\nto = 'Cancel'"), "31..31");
}

#[test]
fn an_unbounded_case_names_its_cause() {
    for (sketch, durations, told) in [
        ("start > A > B > end", "A=1", "depends on \"B\", which has no duration"),
        ("start > A > catch:message > end", "*=1", "depends on event \"catch\", which has no duration"),
        ("start > A > B  on:to=A:timer > C", "C=1", "depends on \"B\", which has no duration"),
        (
            "start > xor1 > A > xor2 > B  xor2 > xor1",
            "*=1",
            "\"A\" can repeat without limit. Bound the loop in [repeats]",
        ),
        ("start > xor > A > and > end  xor > B > and", "*=1", "can get stuck at parallel gateway \"and\""),
        ("start > xor > end  xor > A > B > A", "*=1", "go round for ever"),
    ] {
        let check = crate::check(&crate::process(sketch, &policy(durations, "")));
        assert!(check.findings[0].message.contains(told), "{}", check.findings[0].message);
        assert_eq!(check.deadlines[0].worst, None);
    }
}

#[test]
fn a_faulty_policy_is_refused_with_its_line() {
    let folder = Folder::with(&[("m.bpmn", &bpmn("start > A > sub { B } > end"))]);
    for (policy, told) in [
        ("[[deadline]]\nwithin = '1d'\nfrom = 'B'\nto = 'A'", "\"A\" can never follow \"B\""),
        ("[[deadline]]\nto = 'A'", "lacks the key `within`"),
        ("[[deadline]]\nwithin = '1d..2d'", "not a range"),
        ("[[deadline]]\nwithin = '1d'\nto = 'Z'", "is called \"Z\""),
        ("[durations]\nA = 5", "expected a duration in quotes"),
        ("[durations]\nA = '5'", "has no unit"),
        ("[durations]\nA = '1h'\na = '2h'", "already has another duration"),
        ("[durations]\nsub = '1h'", "the subprocess \"sub\" is no task"),
        ("[repeats]\nA = -1", "whole number"),
    ] {
        folder.write("m.flowproof.toml", policy);
        let outcome = folder.run("check m.bpmn");
        assert_eq!(outcome.code, 2, "{outcome:?}");
        assert!(outcome.stderr.contains(told) && outcome.stderr.contains("m.flowproof.toml:"), "{outcome:?}");
    }
}

#[test]
fn the_example_is_late_and_says_why() {
    let text = flowproof(["check", "examples/order/order.bpmn"]);
    assert_eq!(text.code, 1);
    assert!(text.words().contains("Made late by: Payment overdue (3d), Check order (1d),"), "{text:?}");
    let report = flowproof(["check", "examples/order/order.bpmn", "--format", "json"]).json();
    let (finding, met) = (&report["findings"][0], &report["deadlines"][1]);
    assert_eq!(
        json!([finding["rule"], finding["from"], finding["to"], finding["worst"]]),
        json!(["deadline", null, "ship", 518_400])
    );
    let overdue = json!({"step": "overdue", "start": 86_400, "end": 345_600, "critical": true});
    assert!(finding["timeline"].as_array().unwrap().contains(&overdue), "{finding}");
    assert_eq!(
        json!([met["from"], met["within"], met["best"], met["worst"]]),
        json!(["check", 172_800, 86_400, 172_800])
    );
}

#[test]
fn a_timer_without_a_value_is_never_guessed_but_init_proposes_one() {
    let model =
        bpmn("start > catch:timer:name=Wait_5days > end").replace("<timeDuration>P1D</timeDuration>", "");
    let folder = Folder::with(&[("m.bpmn", &model), ("p.toml", "[[deadline]]\nwithin = '9d'")]);
    assert!(
        folder.run("check m.bpmn --policy p.toml").words().contains("\"Wait_5days\", which has no duration")
    );
    assert!(folder.run("init m.bpmn -o -").stdout.contains("## \"Wait_5days\" = \"5d\""));
}

#[test]
fn a_timer_that_outruns_two_instances_gets_a_third() {
    let model = crate::sketch::bpmn("start > A > end  on:to=A:timer:keep > B > end2")
        .replace("<timeDuration>P1D</timeDuration>", "<timeCycle>R3/PT1H</timeCycle>");
    let code = |duration| {
        let policy = format!("[durations]\nA = '10h'\nB = '{duration}'\n[[deadline]]\nwithin = '32h'");
        crate::common::Folder::with(&[("m.bpmn", &model), ("m.flowproof.toml", &policy)])
            .run("check m.bpmn")
            .code
    };
    assert_eq!([code("90m"), code("30h"), code("40h")], [0, 1, 1]);
}

#[test]
fn a_deadline_that_can_never_apply_is_an_error_of_the_library_too() {
    let policy = "[durations]\n\"*\" = \"1h\"\n[[deadline]]\nfrom = \"b\"\nto = \"a\"\nwithin = \"1d\"\n";
    let net = "PLACE i, p, o; MARKING i;
        TRANSITION a CONSUME i; PRODUCE p;
        TRANSITION b CONSUME p; PRODUCE o;";
    let process = crate::read("model.lola", net, policy);
    let error = process.check(&flowproof::Aspect::ALL, &flowproof::Budget::unlimited()).unwrap_err();
    assert_eq!(error.file(), "policy.toml");
}

#[test]
fn an_endless_loop_shows_one_round_and_the_limit_as_it_was_written() {
    let model = bpmn("start > Open > xor1 > Draft > Review > xor2 > Send > end  xor2 > xor1");
    let policy = "[durations]\n'*' = '1h..1d'\n[[deadline]]\nwithin = '2mo'";
    let text = Folder::with(&[("m.bpmn", &model), ("m.flowproof.toml", policy)]).run("check m.bpmn").words();
    assert!(text.contains("The deadline of 2mo (56d) from the start"), "{text}");
    assert!(text.contains("Open Then again and again: Draft -> Review Then: Send"), "{text}");
}
