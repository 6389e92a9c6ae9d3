//! Time-outs, delays and limits on a whole choreography.

use crate::runs::{assert_runs, automata, holds};
use crate::write::*;

fn delay(name: &str, duration: &str, parts: &[&str]) -> String {
    unit(&format!(r#"name="{name}" guard="cdl:hasDurationPassed('{duration}','A')" block="true""#), parts)
}

#[test]
fn a_time_out_counts_from_the_start_of_its_interaction_and_raises_an_exception() {
    let exchanges = [
        r#"<exchange action="request"/><exchange name="reply" action="respond"/>"#,
        r#"<timeout time-to-complete="P2D"/>"#,
    ];
    let text = package(
        &[
            message("first"),
            interaction("ask", "AB", &exchanges),
            handlers(&[&unit("", &[&message("sorry")])]),
        ]
        .concat(),
    );
    let automata = &mut automata(&text);
    for query in [
        "A[] not deadlock",
        "E<> A.ask_reply && A.ask_clock == 2 * DAY",
        "A[] A.ask_reply imply A.ask_clock <= 2 * DAY",
        "E<> A.ask_timeout && B.ask_timeout",
        "A[] A.ask_timeout imply A.ask_clock == 48 * HOUR",
        "A.first --> A.ask_reply || A.ask_timeout",
        "E<> B.sorry",
    ] {
        assert!(holds(automata, query), "{query}");
    }
    assert!(!holds(automata, "A.ask --> A.ask_reply"));
}

#[test]
fn the_records_of_a_time_out_apply_on_expiry_only() {
    let record = r#"<timeout time-to-complete="cdl:getVariable('y','','')" toRoleTypeRecordRef="late"/>
      <record name="late" when="timeout" causeException="tooLate"><source expression="'late'"/><target variable="x"/></record>"#;
    let test = |name| unit(&format!(r#"guard="{} = 'late'""#, at("B", "x")), &[&message(name)]);
    let block = handlers(&[&catching("tooLate", &[&test("noted")])]);
    assert_runs(&[&interaction("ask", "AB", &[record]), &test("wrong"), &block], &["ask .", "noted ."]);
}

#[test]
fn a_time_out_starts_anew_in_each_round() {
    let round = perform(
        "Try",
        "",
        &[&limited("ask", "AB", "PT1H"), &handlers(&[&unit("", &[&assign("A", "x", "1")])])],
    );
    let automata = &mut automata(&package(&unit(r#"repeat="again()""#, &[&round])));
    assert!(
        holds(automata, "E<> A_x == 1 && A.ask && A.ask_clock < MINUTE")
            && holds(automata, "A[] not deadlock")
    );
}

#[test]
fn the_shorter_delay_wins_a_race_and_a_message_can_beat_both() {
    let race = choice(&[
        &delay("soon", "PT1M", &[&message("a")]),
        &delay("late", "PT2M", &[&message("b")]),
        &interaction("c", "BA", &[]),
    ]);
    let automata = &mut automata(&package(&race));
    for query in [
        "E<> A.a",
        "A[] not A.b",
        "E<> A.c && A.soon_clock == MINUTE",
        "A[] A.c imply A.soon_clock <= MINUTE",
        "A<> A.soon || A.c",
    ] {
        assert!(holds(automata, query), "{query}");
    }
}

#[test]
fn delays_side_by_side_end_in_the_order_of_their_lengths() {
    let branch = |name, length| delay(name, length, &[&assign("A", "x", &format!("'{name}_last'"))]);
    let automata = &mut automata(&package(&parallel(&[&branch("year", "P1Y"), &branch("blink", "PT0.5S")])));
    assert!(holds(automata, "A<> A.Done && A_x == year_last"));
}

#[test]
fn a_guard_can_wait_for_data_or_for_time() {
    let guard = r#"name="either" guard="cdl:isVariableAvailable('x','B') or cdl:hasDurationPassed('PT5M','B')" block="true""#;
    let automata = &mut automata(&package(&parallel(&[
        &unit(guard, &[&assign("B", "y", "1")]),
        &sending("a", "AB", "x"),
    ])));
    for query in ["A<> B_y == 1", "E<> B_y == 1 && B_x == UNSET", "A[] not deadlock"] {
        assert!(holds(automata, query), "{query}");
    }
}

#[test]
fn complete_limits_the_time_of_a_whole_choreography() {
    let part = perform(
        "Offer",
        r#"complete="cdl:hasDurationPassed('P1D','B')""#,
        &[&message("a"), &parallel(&[&message("b"), &message("c")])],
    );
    let automata = &mut automata(&package(&part));
    for query in [
        "A<> A.Done",
        "A[] B_b.b imply B.Offer_clock <= DAY",
        "E<> B.Offer_complete",
        "A[] A.Done imply !b_busy && !c_busy",
    ] {
        assert!(holds(automata, query), "{query}");
    }
}

#[test]
fn a_duration_never_passes_in_a_guard_that_does_not_block() {
    assert_runs(&[&unit(r#"guard="cdl:hasDurationPassed('PT1S')""#, &[&message("a")])], &["."]);
}

#[test]
fn a_date_may_come_at_any_time() {
    let wait = unit(
        r#"guard="cdl:hasDeadlinePassed('2030-01-01T00:00:00Z')" block="true""#,
        &[&assign("A", "x", "1")],
    );
    let automata = &mut automata(&package(&wait));
    assert!(holds(automata, "E<> A.Done") && !holds(automata, "A<> A.Done"));
}
