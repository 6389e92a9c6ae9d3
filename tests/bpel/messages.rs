//! What the user is told of flaws and of broken files.

use flowproof_formats::bpel::MAX_NESTING;

use crate::common::{Folder, flowproof};

fn assert_says(xml: &str, code: i32, phrases: &[&str]) {
    let outcome = Folder::with(&[("p.bpel", xml)]).run("check p.bpel");
    let said = format!("{} {}", outcome.words(), outcome.stderr);
    assert!(outcome.code == code && phrases.iter().all(|it| said.contains(it)), "{}: {said}", outcome.code);
}

#[test]
fn the_example_has_a_circle_of_links() {
    let outcome = flowproof(["check", "examples/bpel/shipping.bpel"]);
    let cause = "the links \"packed\", \"billed\", \"paid\" close a circle";
    assert!(outcome.code == 1 && outcome.words().contains(cause), "{outcome:?}");
}

#[test]
fn the_loan_example_tells_the_newsletter_too_much() {
    let answer = flowproof(["check", "examples/bpel/loan.bpel", "--format", "json"]).json();
    let findings = answer["findings"].as_array().unwrap();
    assert!(
        answer["sound"] == true && findings.len() == 1 && findings[0]["party"] == "newsletter",
        "{answer}"
    );
}

#[test]
fn dead_activities_have_a_line_and_a_cause() {
    let thrown = "<sequence>\n<throw name='Refuse' faultName='f'/>\n<reply name='Answer'/></sequence>";
    assert_says(
        thrown,
        1,
        &["carry out \"Answer\"", "At: p.bpel:3", "throw \"Refuse\" (line 2) comes first"],
    );
    let joined = "<flow suppressJoinFailure='yes'><links><link name='x'/></links><empty><source linkName='x'/></empty>
                  <empty name='b'><joinCondition>not($x)</joinCondition><target linkName='x'/></empty></flow>";
    assert_says(joined, 1, &["the join condition of empty \"b\" (line 2) over \"x\" never holds"]);
}

#[test]
fn an_uncaught_fault_and_an_idle_handler_are_no_flaws() {
    let handler = "<faultHandlers><catch faultName='my:other'><empty/></catch></faultHandlers>";
    assert_says(&format!("<process>{handler}<throw faultName='my:f'/></process>"), 0, &[]);
}

#[test]
fn broken_processes_are_refused_at_their_line() {
    let flow = |body: &str| format!("<flow><links><link name='go'/></links>\n{body}</flow>");
    let (source, target) =
        ("<empty><source linkName='go'/></empty>", "<empty><target linkName='go'/></empty>");
    for (xml, line, message) in [
        (flow(source), 1, "the link \"go\" has no target"),
        (flow(&[source, source, target].concat()), 2, "has a source already"),
        (flow("<empty><source linkName='goo'/></empty>"), 2, "did you mean \"go\"?"),
        (flow(&format!("<while>{source}</while>{target}")), 2, "must not cross the boundary of a loop"),
        ("<sequence>\n<recieve/></sequence>".into(), 2, "did you mean \"receive\""),
        ("<sequence>\n<rethrow/></sequence>".into(), 2, "only inside a fault handler"),
        ("<process><sequence/></process>".into(), 1, "the process is empty"),
    ] {
        assert_says(&xml, 2, &[message, &format!("p.bpel:{line}:")]);
    }
}

#[test]
fn an_extension_that_changes_the_control_flow_is_unknown() {
    let jump = "<while><extensionActivity><ext:break xmlns:ext='urn:ext'/></extensionActivity></while>";
    assert_says(jump, 3, &["<break>"]);
    let recursive = "<process><bpelx:inlineSubProcess name='S'><bpelx:call target='S'/></bpelx:inlineSubProcess><bpelx:call target='S'/></process>";
    assert_says(recursive, 3, &["calls itself"]);
}

#[test]
fn a_truncated_file_is_never_a_shorter_process() {
    let text = include_str!("../../examples/bpel/loan.bpel").trim_end();
    for length in 0..text.len() {
        let source = flowproof_formats::Source::new("p.bpel", text.as_bytes()[..length].to_vec());
        assert!(source.and_then(|it| flowproof_formats::bpel::read(&it)).is_err(), "{length}");
    }
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    for (open, close) in [
        ("<sequence>", "</sequence>"),
        ("<while>", "</while>"),
        ("<flow><empty/>", "</flow>"),
        ("<scope><faultHandlers><catchAll><empty/></catchAll></faultHandlers>", "</scope>"),
    ] {
        let nested = |depth: usize| format!("{}<invoke/>{}", open.repeat(depth), close.repeat(depth));
        assert_says(&nested(MAX_NESTING - 1), 0, &[]);
        assert_says(&nested(MAX_NESTING), 2, &["nested more than"]);
    }
}

#[test]
fn many_scopes_in_parallel_need_no_search() {
    let scope = "<scope><faultHandlers><catchAll><invoke/></catchAll></faultHandlers>
                 <compensationHandler><invoke/></compensationHandler><sequence><invoke/><assign/></sequence></scope>";
    let flow = format!("<flow>{}</flow>", scope.repeat(60));
    assert_says(&flow, 0, &[]);
    assert_says(
        &format!("<sequence>{flow}<exit/><empty name='late'/></sequence>"),
        1,
        &["carry out \"late\"."],
    );
}
