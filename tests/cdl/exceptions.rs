//! Exception blocks and finalizers.

use crate::runs::{assert_runs, automata, holds};
use crate::write::*;

#[test]
fn the_first_matching_guard_goes_before_the_unguarded_unit() {
    let block = handlers(&[
        &unit("", &[&message("any")]),
        &catching("red", &[&message("first")]),
        &catching("red", &[&message("second")]),
    ]);
    let body = choice(&[&raising("a", "AB", "red"), &raising("b", "AB", "blue"), &message("c")]);
    assert_runs(&[&body, &message("after"), &block], &["a first .", "b any .", "c after ."]);
}

#[test]
fn an_exception_stops_everything_inside_and_nothing_outside() {
    let body = parallel(&[&raising("a", "AB", "red"), &message("inside")]);
    let part = perform("Part", "", &[&body, &handlers(&[&unit("", &[&message("mend")])])]);
    assert_runs(&[&part, &message("next")], &["a mend next .", "inside a mend next ."]);
    let part = perform("Part", "", &[&raising("a", "AB", "red"), &handlers(&[&unit("", &[])])]);
    assert_runs(&[&parallel(&[&part, &message("outside")])], &["a outside .", "outside a ."]);
}

#[test]
fn an_exception_stops_a_perform_that_does_not_block() {
    let part = tag("choreography", r#"name="Part""#, &[&message("aside")]);
    let (spawn, block) =
        (r#"<perform choreographyName="Part" block="false"/>"#, handlers(&[&unit("", &[&message("mend")])]));
    assert_runs(&[&part, spawn, &raising("a", "BC", "red"), &block], &["a mend .", "aside a mend ."]);
}

#[test]
fn an_exception_that_is_not_matched_goes_outwards_with_its_type() {
    let part = perform(
        "Part",
        "",
        &[&raising("a", "AB", "red"), &handlers(&[&catching("blue", &[&message("inner")])])],
    );
    assert_runs(
        &[&part, &message("next"), &handlers(&[&catching("red", &[&message("outer")])])],
        &["a outer ."],
    );
    let mut unhandled = automata(&package(&part));
    assert!(
        holds(&mut unhandled, "E<> A.Failed && B.Failed && C.Failed")
            && holds(&mut unhandled, "A[] not A.Done && not deadlock")
    );
}

#[test]
fn a_handler_does_not_catch_its_own_exception() {
    let part = perform(
        "Part",
        "",
        &[&raising("a", "AB", "red"), &handlers(&[&unit("", &[&raising("b", "AB", "red")])])],
    );
    assert_runs(&[&part, &handlers(&[&unit("", &[&message("outer")])])], &["a b outer ."]);
}

#[test]
fn an_assignment_can_cause_an_exception() {
    let copy = r#"<copy causeException="red"><source expression="1"/><target variable="x"/></copy>"#;
    let block = handlers(&[&catching("red", &[&message("mend")])]);
    assert_runs(&[&tag("assign", r#"roleType="A""#, &[copy]), &message("never"), &block], &["mend ."]);
}

fn with_finalizers(body: &str) -> String {
    let finalizer = |name| tag("finalizerBlock", &format!(r#"name="{name}""#), &[&message(name)]);
    tag(
        "choreography",
        r#"name="Part""#,
        &[body, &handlers(&[&unit("", &[])]), &finalizer("confirm"), &finalizer("undo")],
    )
}

fn finalize(name: &str) -> String {
    format!(r#"<finalize choreographyName="Part" finalizerName="{name}"/>"#)
}

const PERFORM: &str = r#"<perform choreographyName="Part"/>"#;

#[test]
fn a_finalizer_runs_only_when_asked_and_at_most_once() {
    let part = with_finalizers(&message("a"));
    assert_runs(&[&part, PERFORM], &["a ."]);
    assert_runs(&[&part, PERFORM, &finalize("undo"), &finalize("undo"), &finalize("confirm")], &["a undo ."]);
    assert_runs(
        &[&part, PERFORM, &parallel(&[&finalize("undo"), &finalize("confirm")])],
        &["a confirm .", "a undo ."],
    );
}

#[test]
fn a_finalizer_is_installed_on_success_only() {
    let part = with_finalizers(&choice(&[&message("works"), &raising("fails", "AB", "red")]));
    assert_runs(&[&part, PERFORM, &finalize("confirm")], &["fails .", "works confirm ."]);
    assert_runs(&[&part, &finalize("confirm"), PERFORM], &["fails .", "works ."]);
}

#[test]
fn an_exception_block_can_undo_what_has_succeeded() {
    let steps = [
        choice(&[&raising("early", "AB", "red"), "<noAction/>"]),
        PERFORM.into(),
        raising("late", "AB", "red"),
    ];
    let block = handlers(&[&unit("", &[&finalize("undo")])]);
    assert_runs(&[&with_finalizers(&message("a")), &steps.concat(), &block], &["a late undo .", "early ."]);
}

#[test]
fn finalize_picks_a_performance_by_its_instance_id() {
    let instance = |text: &str, id| text.replace("/>", &format!(r#" choreographyInstanceId="'{id}'"/>"#));
    let performs = instance(PERFORM, "one") + &choice(&[&instance(PERFORM, "two"), "<noAction/>"]);
    assert_runs(
        &[&with_finalizers(&message("a")), &performs, &instance(&finalize("undo"), "two")],
        &["a .", "a a undo ."],
    );
}
