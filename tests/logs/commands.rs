//! Logs on the command line.

use fastrand::Rng;
use serde_json::json;

use crate::common::{Folder, flowproof};
use crate::{Table, sketch};

const CLAIMS: &str = "examples/logs/claims.csv";

#[test]
fn the_example_has_one_finding_of_each_kind() {
    let outcome = flowproof(["audit", CLAIMS, "--format", "json"]);
    let result = outcome.json();
    let errors = result["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    let mut rules: Vec<_> = errors.map(|finding| finding["rule"].as_str().unwrap()).collect();
    rules.dedup();
    assert_eq!((outcome.code, rules), (1, vec!["read-up", "duty", "deadline", "secret"]));
    assert_eq!(flowproof(["audit", CLAIMS, "--format", "json", "--threads", "3"]).stdout, outcome.stdout);
    let text = flowproof(["audit", CLAIMS]).words();
    assert!(text.contains("Cases (2): C-1089, C-1175") && text.contains("from timing. When"), "{text}");
}

#[test]
fn without_a_policy_it_summarises() {
    let outcome = flowproof(["audit", "examples/logs/orders.mxml"]);
    assert!(
        outcome.stdout.starts_with("examples/logs/orders.mxml: no policy, 3 cases, 16 events\n"),
        "{outcome:?}"
    );
    assert!(outcome.words().contains("3 100% Receive order"));
    assert_eq!(outcome.code, 0);
}

#[test]
fn a_log_is_a_process_to_the_other_commands() {
    let folder = Folder::with(&[("orders.txt", include_str!("../../examples/logs/orders.tsv"))]);
    assert_eq!(folder.run("check orders.txt --format json").json()["sound"], true);
    assert_eq!(folder.run("assess orders.txt --noise 0.2").code, 0);
    assert_eq!(folder.run("convert orders.txt -o mined.pnml").code, 0);
    assert_eq!(folder.run("audit orders.txt --model mined.pnml --format json").json()["fitting"], 3);
    let drawing = folder.run("convert orders.txt -o - --to dot").stdout;
    assert!(drawing.contains("66.7%") && drawing.contains("1h 5m..1h 39m"), "{drawing}");
    assert_eq!(folder.run("init orders.txt").code, 0);
    assert!(folder.read("orders.flowproof.toml").contains("\"Check credit\""));
    assert_eq!(folder.run("audit orders.txt -o orders.txt").code, 2);
}

#[test]
fn bad_input_is_an_error_in_json_too() {
    let folder = Folder::with(&[("cut.xes", "<log>\n<trace>"), ("log.csv", "case,activity\n1,Ship\n")]);
    for command in ["audit", "check"] {
        let outcome = folder.run(&format!("{command} cut.xes --format json"));
        assert_eq!(
            (outcome.code, &outcome.json()["verdict"], &outcome.json()["error"]["line"]),
            (2, &json!("error"), &json!(2))
        );
    }
    folder.write("log.flowproof.toml", "[[deadline]]\nto = 'Shop'\nwithin = '1d'");
    let outcome = folder.run("audit log.csv");
    assert!(outcome.code == 2 && outcome.stderr.contains("did you mean \"Ship\""), "{outcome:?}");
}

#[test]
fn a_leak_that_only_probabilities_show_is_found() {
    let model =
        sketch::bpmn("start > Ask > xor1 > Investigate > xor2 > Pay > end  xor1 > xor2 > Refuse > end");
    let (mut table, mut random) = (Table::new(), Rng::with_seed(1));
    for case in 0..400 {
        let is_secret = random.bool();
        table.step(case, "Ask", "Desk", 0.0);
        (0..usize::from(is_secret)).for_each(|_| table.step(case, "Investigate", "Back", 1.0));
        table.step(case, if (random.f64() < 0.8) == is_secret { "Refuse" } else { "Pay" }, "Desk", 2.0);
    }
    let policy =
        "[[secret]]\ntask = 'Investigate'\nfrom = ['Desk']\n[performers]\nDesk = ['Ask', 'Pay', 'Refuse']";
    let folder = Folder::with(&[("m.bpmn", &model), ("m.flowproof.toml", policy), ("log.csv", &table.0)]);
    assert_eq!(folder.run("check m.bpmn").code, 0);
    let result = folder.run("audit log.csv --model m.bpmn --format json").json();
    let finding = &result["findings"][0];
    assert_eq!(
        (&result["fitting"], &finding["rule"], &finding["channel"]),
        (&json!(400), &json!("secret"), &json!("choice"))
    );
    assert_eq!(finding["tell"]["when"], "\"Refuse\" takes place");
    assert!((finding["bits"].as_f64().unwrap() - 0.278).abs() < 0.1);
}

#[test]
fn the_page_has_plots_and_keeps_names_as_text() {
    const NAME: &str = "</svg><script>a&b</script>";
    let rename = |text: &str| {
        text.replace("Inform customer", NAME).replace("C-1089", NAME).replace("Call centre", "<i>")
    };
    let log = rename(include_str!("../../examples/logs/claims.csv"));
    let policy = rename(include_str!("../../examples/logs/claims.flowproof.toml"));
    let folder = Folder::with(&[("log.csv", &log), ("policy.toml", &policy)]);
    for options in ["", " --policy policy.toml"] {
        let page = folder.run(&format!("audit log.csv --format html{options}")).stdout;
        assert!(page.starts_with("<!DOCTYPE html>") && page.contains("<rect class=\"marked\""));
        assert!(page.contains("&lt;/svg&gt;&lt;script&gt;a&amp;b"));
        assert!(!["<script", "<i>", "src=", "href=", "url("].iter().any(|it| page.contains(it)));
    }
}

#[test]
fn every_command_mines_within_its_limits() {
    let folder = Folder::with(&[("orders.tsv", include_str!("../../examples/logs/orders.tsv"))]);
    for command in ["verify --count", "convert -o out.pnml", "simulate --random", "audit --model orders.tsv"]
    {
        let outcome = folder.run(&format!("{command} orders.tsv --timeout 0"));
        let said = outcome.stdout + &outcome.stderr;
        assert!(outcome.code == 3 && said.contains("mined: the time limit"), "{command}: {said}");
    }
}

#[test]
fn the_breaches_of_a_duty_are_totalled_and_a_placeholder_is_nobody() {
    let cases = [("Ann", "Ann"), ("Bob", "Bob"), ("Ann", "Bob"), ("__INVALID__", "__INVALID__")];
    let rows =
        (1..).zip(cases).map(|(case, (first, second))| format!("{case},A,{first}\n{case},B,{second}\n"));
    let folder = Folder::with(&[("l.csv", &format!("case,activity,resource\n{}", String::from_iter(rows)))]);
    assert!(folder.run("init l.csv").stderr.contains("run `flowproof audit`"));
    folder.write("l.flowproof.toml", "[[separate]]\ntasks = ['A', 'B']");
    let text = folder.run("audit l.csv").words();
    assert!(text.contains("In all, the rule duty is broken in 2 of 4 cases."), "{text}");
    assert!(text.contains("is undecided in 1 case") && !text.contains("INVALID"), "{text}");
}

#[test]
fn what_the_workflow_merely_allows_is_sought_within_the_memory_limit() {
    let mut table = Table::new();
    ["Submit", "Examine", "Answer"]
        .iter()
        .zip(0..)
        .for_each(|(step, at)| table.step(0, step, "Clerk", at.into()));
    ["Submit", "Answer"].iter().zip(5..).for_each(|(step, at)| table.step(1, step, "Clerk", at.into()));
    let folder = Folder::with(&[("log.csv", &table.0)]);
    let is_cut_short = |limit: &str| {
        let line = format!("audit log.csv --high Examine --low Answer --max-memory {limit}");
        folder.run(&line).words().contains("may allow further violations")
    };
    assert!(!is_cut_short("1G") && is_cut_short("1"));
}
