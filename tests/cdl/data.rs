//! Conditions and the values that they test.

use crate::runs::{assert_runs, automata, holds, process};
use crate::write::*;

fn when(condition: &str, name: &str) -> String {
    unit(&format!(r#"guard="{condition}""#), &[&message(name)])
}

#[test]
fn the_first_guard_that_holds_wins() {
    let x = at("A", "x");
    let guards =
        choice(&[&when(&format!("{x} > 5"), "large"), &when(&format!("{x} > 1"), "some"), &message("other")]);
    for (value, run) in [("9", "large ."), ("2", "some ."), ("1", "other .")] {
        assert_runs(&[&assign("A", "x", value), &guards], &[run]);
    }
}

#[test]
fn a_counter_bounds_a_loop() {
    let x = at("A", "x");
    let round =
        unit(&format!(r#"repeat="{x} &lt; 3""#), &[&message("try"), &assign("A", "x", &format!("{x} + 1"))]);
    let inside = [&assign("A", "x", "0"), round.as_str()];
    assert_runs(&inside, &["try try try ."]);
    assert!(holds(&mut automata(&package(&inside.concat())), "A[] A.Done imply A_x == 3"));
}

#[test]
fn each_role_has_its_own_copy_until_a_message_brings_the_value() {
    let (start, test) = (
        assign("B", "x", "'old'") + &assign("A", "x", "'new'"),
        when(&format!("{} = 'new'", at("B", "x")), "b"),
    );
    assert_runs(&[&start, &test], &["."]);
    assert_runs(&[&start, &sending("a", "AB", "x"), &test], &["a b ."]);
}

#[test]
fn copies_of_one_assign_see_each_other() {
    let copy =
        |to, from: &str| format!(r#"<copy><source expression="{from}"/><target variable="{to}"/></copy>"#);
    let (x, y) = (at("A", "x"), at("A", "y"));
    let shift = tag("assign", r#"roleType="A""#, &[&copy("y", &x), &copy("x", "7")]);
    let start = choice(&[&assign("A", "x", "1"), &assign("A", "x", "2")]);
    let tests = choice(&[
        &when(&format!("{x} = 7 and {y} = 1"), "one"),
        &when(&format!("{x} = 7 and {y} = 2"), "two"),
    ]);
    assert_runs(&[&start, &shift, &tests], &["one .", "two ."]);
}

#[test]
fn an_unknown_boolean_is_the_same_in_every_test_and_new_in_every_round() {
    let (send, ok) = (sending("a", "AB", "ok"), at("B", "ok"));
    assert_runs(
        &[&send, &when(&ok, "yes"), &when(&format!("not({})", at("A", "ok")), "no")],
        &["a no .", "a yes ."],
    );
    let runs = crate::runs::of_both(&package(&unit(&format!(r#"repeat="not({ok})""#), &[&send])), 2);
    assert!(runs.into_iter().eq(["a .", "a a .", "a a ..."]));
}

#[test]
fn a_condition_that_is_not_evaluated_goes_either_way_but_not_against_its_opposite() {
    let (send, x) = (sending("a", "AB", "x"), at("B", "x"));
    let (large, small) = (when(&format!("{x} >= 100"), "large"), when(&format!("{x} &lt; 100"), "small"));
    assert_runs(&[&send, &large], &["a .", "a large ."]);
    assert_runs(&[&send, &choice(&[&large, &small])], &["a large .", "a small ."]);
}

#[test]
fn a_guard_on_a_variable_that_is_not_yet_available_skips_or_waits() {
    let (send, guard) = (sending("a", "AB", "x"), format!(r#"guard="contains({}, 'gold')""#, at("B", "x")));
    assert_runs(&[&unit(&guard, &[&message("b")]), &send], &["a ."]);
    assert_runs(
        &[&parallel(&[&unit(&format!(r#"{guard} block="true""#), &[&message("b")]), &send])],
        &["a b ."],
    );
}

#[test]
fn only_a_silent_variable_is_set_from_outside() {
    let wait =
        |variable| unit(&format!(r#"guard="{} = 1" block="true""#, at("A", variable)), &[&message("a")]);
    assert_runs(&[&wait("hidden")], &["a ."]);
    assert_runs(&[&wait("x")], &["!"]);
    assert!(process(&package(&wait("x"))).workflow().assumptions[0].contains("nothing writes it"));
}

#[test]
fn a_part_travels_with_its_whole() {
    let set = r#"<assign roleType="A"><copy><source expression="'low'"/>
                 <target variable="cdl:getVariable('x','risk','')"/></copy></assign>"#;
    let tests =
        ["low", "high"].map(|risk| when(&format!("cdl:getVariable('x','risk','','B') = '{risk}'"), risk));
    assert_runs(&[set, &sending("a", "AB", "x"), &tests.concat()], &["a low ."]);
}

#[test]
fn a_count_that_runs_away_becomes_unknown() {
    let x = at("A", "x");
    let round = unit(r#"repeat="more()""#, &[&assign("A", "x", &format!("{x} * 2"))]);
    let text = package(&[assign("A", "x", "1"), round, when(&format!("{x} = 4096"), "hit")].concat());
    assert!(holds(&mut automata(&text), "E<> A.hit"));
}
