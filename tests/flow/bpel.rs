//! The paper's case study, and data flow in WS-BPEL.

use crate::common::flowproof;
use crate::{run, summary};

#[test]
fn the_patient_record_is_an_active_conflict_place_and_an_active_causal_place() {
    let outcome = flowproof(["check", "examples/flow/update-patient-record.bpel", "--format", "json"]);
    let expected = [
        "isolation conflict Record Open_Patient_Record Open_Patient_Record 2",
        "isolation causal Record Close_Patient_Record Open_Patient_Record 2",
    ];
    assert_eq!(summary(&outcome.json(), &["kind", "resource", "high", "low", "capacity"]), expected);
    let policy = include_str!("../../examples/flow/update-patient-record.flowproof.toml");
    let model = include_str!("../../examples/flow/update-patient-record.bpel");
    assert_eq!(run(model, &policy.replace("capacity = 1", "capacity = 2"), "").code, 0);
}

/// Whether the partner "shop" learns the variable `x` in `body`.
fn tells(body: &str) -> bool {
    let variables = ["x", "y", "z", "w"].map(|name| format!("<variable name='{name}'/>")).concat();
    let model = format!(
        "<process name='p' suppressJoinFailure='yes' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'>\
         <partnerLinks><partnerLink name='client'/><partnerLink name='shop'/></partnerLinks>\
         <variables>{variables}</variables><sequence>\
         <receive partnerLink='client' operation='o' variable='x' createInstance='yes'/>{body}</sequence></process>"
    );
    let result = run(&model, "[data]\nx = 'high'\n[clearances]\nclient = 'high'", "").json();
    let findings = summary(&result, &["party"]);
    assert!(findings.iter().all(|it| it == "read-up shop") && result["verdict"] != "unknown", "{result}");
    !findings.is_empty()
}

#[test]
fn variables_reach_partners_through_copies_conditions_and_links() {
    let copy = |from: &str, to: &str| format!("<copy><from>{from}</from><to variable='{to}'/></copy>");
    let (set, send) = (format!("<assign>{}</assign>", copy("1", "y")), |variable: &str| {
        format!("<invoke partnerLink='shop' operation='o' inputVariable='{variable}'/>")
    });
    let both = format!("<assign>{}{}</assign>", copy("$x", "y"), copy("$z", "w"));
    assert!(tells(&format!("{both}{}", send("y"))));
    assert!(!tells(&format!("{both}{}", send("w"))));
    assert!(!tells(&format!("{}{both}", send("y"))));

    let when = |kind: &str, variable: &str, body: &str| {
        format!("<{kind}><condition>${variable}</condition>{body}</{kind}>")
    };
    let ask = "<invoke partnerLink='client' operation='o' inputVariable='z'/>";
    for kind in ["if", "while"] {
        assert!(tells(&format!("{}{}", when(kind, "x", &set), send("y"))));
        assert!(tells(&when(kind, "x", &send("z"))));
        assert!(!tells(&format!("{}{}{}", when(kind, "x", ask), when("if", "z", &set), send("y"))));
        let handler = "<faultHandlers><catchAll><empty/></catchAll></faultHandlers>";
        assert!(!tells(&format!("<scope>{handler}{}</scope>{set}{}", when(kind, "x", ask), send("y"))));
    }
    assert!(tells(&format!("{}{}", when("if", "x", "<exit/>"), send("z"))));

    let linked = |target: &str, after: &str| {
        format!(
            "<flow><links><link name='l'/></links><empty><sources><source linkName='l'>\
             <transitionCondition>$x</transitionCondition></source></sources></empty><sequence><sequence>\
             <targets><target linkName='l'/></targets>{target}</sequence>{after}</sequence></flow>{}",
            send("y")
        )
    };
    assert!(tells(&linked(&set, "")));
    assert!(!tells(&linked("<empty/>", &set)));
}
