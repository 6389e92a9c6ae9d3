//! Ordering structures, interactions and performs.

use crate::runs::{assert_runs, automata, holds, of_both, process};
use crate::write::*;

#[test]
fn sequence_parallel_and_choice() {
    let [a, b, c] = ["a", "b", "c"].map(message);
    assert_runs(&[&sequence(&[&parallel(&[&a, &b]), &c])], &["a b c .", "b a c ."]);
    assert_runs(&[&sequence(&[&choice(&[&a, &b, "<noAction/>"]), &c])], &["a c .", "b c .", "c ."]);
}

#[test]
fn a_sequence_orders_roles_that_do_not_talk() {
    assert_runs(&[&interaction("a", "AB", &[]), &interaction("c", "CC", &[])], &["a c ."]);
}

#[test]
fn several_responses_are_a_choice() {
    let exchanges = [
        r#"<exchange action="request"/>"#,
        r#"<exchange name="yes" action="respond"/>"#,
        r#"<exchange name="no" action="respond"/>"#,
    ];
    assert_runs(&[&interaction("ask", "AB", &exchanges)], &["ask ask_no .", "ask ask_yes ."]);
}

#[test]
fn a_silent_action_is_a_task_and_namesakes_are_numbered() {
    assert_runs(
        &[r#"<silentAction name="think" roleType="C"/>"#, &message("a"), &message("a")],
        &["think a_1 a_2 ."],
    );
}

#[test]
fn a_perform_blocks_unless_it_says_otherwise() {
    let part = tag("choreography", r#"name="Part""#, &[&message("a")]);
    assert_runs(&[&part, r#"<perform choreographyName="Part"/>"#, &message("b")], &["a b ."]);
    assert_runs(
        &[&part, r#"<perform choreographyName="Part" block="false"/>"#, &message("b")],
        &["a b .", "b a ."],
    );
}

#[test]
fn one_can_wait_for_a_perform_that_does_not_block() {
    let part = tag("choreography", r#"name="Part""#, &[&message("a")]);
    let wait = unit(r#"guard="cdl:hasChoreographyCompleted('Part')" block="true""#, &[&message("c")]);
    assert_runs(
        &[&part, r#"<perform choreographyName="Part" block="false"/>"#, &message("b"), &wait],
        &["a b c .", "b a c ."],
    );
}

#[test]
fn bind_makes_two_names_one_variable() {
    let free = r#"<variableDefinitions><variable name="mine" free="true"/></variableDefinitions>"#;
    let part = tag("choreography", r#"name="Part""#, &[free, &assign("A", "mine", "1")]);
    let bind = r#"<bind><this variable="cdl:getVariable('x','','')" roleType="A"/>
                        <free variable="cdl:getVariable('mine','','')" roleType="A"/></bind>"#;
    let test = unit(&format!(r#"guard="{} = 1""#, at("A", "x")), &[&message("seen")]);
    for (bind, run) in [(bind, "seen ."), ("", ".")] {
        assert_runs(
            &[&part, &assign("A", "x", "0"), &tag("perform", r#"choreographyName="Part""#, &[bind]), &test],
            &[run],
        );
    }
}

#[test]
fn complete_ends_a_choreography_as_soon_as_it_holds() {
    let body = [&assign("A", "x", "0"), &message("a"), &assign("A", "x", "1"), &message("never")];
    let part = perform("Part", &format!(r#"complete="{} = 1""#, at("A", "x")), &body.map(String::as_str));
    assert_runs(&[&part, &message("b")], &["a b ."]);
}

#[test]
fn a_proper_end_is_no_deadlock_and_an_endless_wait_is_one() {
    assert!(holds(&mut automata(&package(&message("a"))), "A[] not deadlock"));
    let wait = unit(r#"guard="cdl:isVariableAvailable('x','B')" block="true""#, &[&message("b")]);
    for rest in ["", &sending("late", "AB", "x")] {
        let inside = [&message("a"), wait.as_str(), rest];
        assert_runs(&inside, &["a !"]);
        assert!(!holds(&mut automata(&package(&inside.concat())), "A[] not deadlock"));
    }
}

#[test]
fn a_query_means_every_copy_of_a_task_and_can_name_a_dead_one() {
    let (part, call) =
        (tag("choreography", r#"name="Part""#, &[&message("a")]), r#"<perform choreographyName="Part"/>"#);
    let dead = unit(r#"guard="false()""#, &[&message("dead")]);
    let automata = &mut automata(&package(&[&part, call, &assign("A", "x", "1"), call, &dead].concat()));
    for query in ["E<> B.a && A_x == UNSET", "E<> B.a && A_x == 1", "A[] not A.dead && not B.dead"] {
        assert!(holds(automata, query), "{query}");
    }
}

#[test]
fn a_choice_that_somebody_cannot_observe_is_reported() {
    let notes = |inside: &str| process(&package(inside)).workflow().assumptions.join(" ");
    let [a, b, c] = [("a", "AB"), ("b", "BC"), ("c", "CA")].map(|(name, way)| interaction(name, way, &[]));
    assert_eq!(notes(&choice(&[&sequence(&[&a, &b, &c]), &message("d")])), "");
    for unobserved in [choice(&[&a, &c]), choice(&[&sequence(&[&a, &c]), &message("d")])] {
        assert!(notes(&unobserved).contains(r#""C" does "c" although no message tells it"#));
        assert!(automata(&package(&unobserved)).model().warnings[0].message.contains("no message tells it"));
    }
    assert_runs(&[&choice(&[&a, &c])], &["a .", "c ."]);
}

#[test]
fn a_role_that_sleeps_through_many_choices_stays_small() {
    let optional = |number| choice(&[&interaction(&format!("m{number}"), "AC", &[]), "<noAction/>"]);
    let automata = automata(&package(&(0..300).map(optional).collect::<String>()));
    assert!(automata.model().network.processes.iter().all(|process| process.edges.len() < 2000));
}

#[test]
fn the_draft_of_2004_reads_like_the_recommendation() {
    let text = r#"<package xmlns="http://www.w3.org/2004/12/ws-chor/cdl" name="Old">
      <roleType name="BuyerRole"/><roleType name="SellerRole"/>
      <participantType name="Buyer"><role type="BuyerRole"/></participantType>
      <choreography name="Main">
        <interaction name="ask"><participate fromRole="BuyerRole" toRole="SellerRole"/>
          <exchange name="question" action="request"/>
          <exchange name="fault" action="respond" informationType="Sorry"><send causeException="true"/></exchange>
        </interaction>
        <exceptionBlock><workunit guard="hasExceptionOccurred('Sorry')">
          <silentAction name="sigh" roleType="BuyerRole"/>
        </workunit></exceptionBlock>
      </choreography></package>"#;
    assert!(of_both(text, 5).into_iter().eq(["ask ask_fault sigh ."]));
    assert!(holds(&mut automata(text), "E<> Buyer.ask && SellerRole.ask"));
}
