//! Partner links as parties, variables as data, and activities as tasks.

use serde_json::Value;

use crate::common::Folder;

pub fn answer(xml: &str, policy: &str) -> Value {
    let folder = Folder::with(&[("p.bpel", xml), ("p.flowproof.toml", policy)]);
    let answer = folder.run("check p.bpel --format json").json();
    assert!(["pass", "fail"].contains(&answer["verdict"].as_str().unwrap()), "{answer}");
    answer
}

/// The parties that learn the variable `secret`, for which only `hr` is cleared, when `body` follows its receipt.
fn leaks(head: &str, body: &str) -> Vec<String> {
    let xml = format!(
        "<process xmlns:x='http://schemas.oracle.com/bpel/extension'>
         <variables><variable name='secret'/><variable name='plain'/><variable name='a'/><variable name='b'/></variables>{head}
         <sequence><receive partnerLink='hr' variable='secret' createInstance='yes'/>{body}</sequence></process>"
    );
    let answer = answer(&xml, "[clearances]\nhr = 'high'\n[data]\nsecret = 'high'");
    let findings = answer["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| it["rule"] == "read-up"), "{answer}");
    findings.iter().map(|it| it["party"].as_str().unwrap().to_owned()).collect()
}

fn copy(from: &str, to: &str) -> String {
    format!("<copy><from>{from}</from><to>{to}</to></copy>")
}

fn send(variable: &str) -> String {
    format!("<invoke partnerLink='gets_{variable}' inputVariable='{variable}'/>")
}

#[test]
fn each_copy_of_an_assign_passes_on_its_own_source() {
    let assign = |copies: &[String]| {
        leaks("", &format!("<assign>{}</assign>{}{}", copies.concat(), send("a"), send("b")))
    };
    assert_eq!(assign(&[copy("$secret.part/pay", "$a"), copy("$plain", "$b")]), ["gets_a"]);
    assert_eq!(
        assign(&[copy("bpws:getVariableData('secret')", "$a"), copy("$a", "$b"), copy("1", "$a")]),
        ["gets_b"]
    );
    assert_eq!(assign(&[copy("$secret", "$a"), copy("1", "$a.part")]), ["gets_a"]);
}

#[test]
fn a_condition_passes_to_what_happens_on_its_branch() {
    let branch =
        |condition: &str| leaks("", &format!("<if><condition>{condition}</condition>{}</if>", send("plain")));
    assert_eq!(branch("$secret.pay > 5"), ["gets_plain"]);
    assert_eq!(branch("$plain > 5"), [""; 0]);
    let linked = "<flow suppressJoinFailure='yes'><links><link name='l'/></links>
                  <empty><source linkName='l'><transitionCondition>$secret</transitionCondition></source></empty>
                  <invoke partnerLink='bank'><target linkName='l'/></invoke></flow>";
    assert_eq!(leaks("", linked), ["bank"]);
}

#[test]
fn fault_data_reaches_the_handler() {
    let handler = format!("<faultHandlers><catch faultVariable='a'>{}</catch></faultHandlers>", send("a"));
    assert_eq!(leaks(&handler, "<throw faultName='my:f' faultVariable='secret'/>"), ["gets_a"]);
}

#[test]
fn parameters_carry_data_in_ibm_s_and_oracle_s_dialects() {
    let invoke = "<invoke partnerLink='bank' xmlns:wpc='urn:ibm'><wpc:input><wpc:parameter variable='secret'/></wpc:input></invoke>";
    assert_eq!(leaks("", invoke), ["bank"]);
    let callee = format!(
        "<x:inlineSubProcess name='S'><variables><variable name='in'/><variable name='out'/></variables>
         <assign>{}</assign></x:inlineSubProcess>",
        copy("$in", "$out")
    );
    let call = |from: &str, to: &str| {
        format!(
            "<extensionActivity><x:call target='S'><x:param name='in' copyByValue='yes'>${from}</x:param>
             <x:param name='out' copyByValue='no' variable='{to}'/></x:call></extensionActivity>"
        )
    };
    assert_eq!(
        leaks(&callee, &[call("secret", "a"), call("plain", "b"), send("a"), send("b")].concat()),
        ["gets_a"]
    );
}

#[test]
fn a_decision_hides_no_conflict() {
    let xml = "<if><condition>$c</condition><sequence name='s'><empty name='h'/></sequence><else><empty name='l'/></else></if>";
    assert_eq!(answer(xml, "[tasks]\nh = 'high'\nl = 'low'")["findings"][0]["rule"], "interference");
    let apart = "<flow><empty name='h'/><empty name='l'/></flow>";
    assert_eq!(answer(apart, "[tasks]\nh = 'high'\nl = 'low'")["verdict"], "pass");
}

#[test]
fn a_fragment_leaks_through_its_record_unless_two_can_hold_it() {
    let fragment = r#"<sequence name="main">
<empty name="Enter_Patient_ID"/>
<switch name="Switch_1">
<case><sequence>
<empty name="Open_Patient_Record"/><empty name="Update_Patient_Record"/><empty name="Close_Patient_Record"/>
</sequence></case>
<otherwise><empty name="Issue_Warning"/></otherwise>
</switch>
</sequence>"#;
    let policy =
        "[[resource]]\nname = 'Record'\nacquire = 'Open_Patient_Record'\nrelease = 'Close_Patient_Record'\n";
    let found = answer(fragment, policy);
    let triple =
        |it: &Value| ["kind", "high", "low"].map(|key| it[key].as_str().unwrap().to_owned()).join(" ");
    let mut triples: Vec<_> = found["findings"].as_array().unwrap().iter().map(triple).collect();
    triples.sort();
    assert_eq!(
        triples,
        [
            "causal Close_Patient_Record Open_Patient_Record",
            "conflict Open_Patient_Record Open_Patient_Record"
        ]
    );
    assert_eq!(answer(fragment, &format!("{policy}capacity = 2"))["verdict"], "pass");
}
