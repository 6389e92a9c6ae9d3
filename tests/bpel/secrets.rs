//! What faults and decisions do to secrets.

use serde_json::Value;

use crate::common::Folder;
use crate::policies::answer;

const SECRET: &str = "[[secret]]\ntask = 'review'\nfrom = 'client'\n";

fn process(body: &str) -> String {
    format!(
        "<process><variables><variable name='note'/><variable name='flag'/><variable name='offer'/></variables>
         <sequence><receive name='ask' partnerLink='client' createInstance='yes'/>{body}</sequence></process>"
    )
}

fn set(name: &str, variable: &str) -> String {
    format!("<assign name='{name}'><copy><from>1</from><to>${variable}</to></copy></assign>")
}

fn messages(answer: &Value) -> Vec<&str> {
    answer["findings"].as_array().unwrap().iter().map(|it| it["message"].as_str().unwrap()).collect()
}

#[test]
fn accepting_a_step_covers_its_failure() {
    let xml = process(
        "<if><sequence><empty name='review'/><invoke name='tell' partnerLink='client'/></sequence></if>",
    );
    let verdict = |steps: &str| {
        let policy = format!("{SECRET}[[secret.accept]]\nstep = [{steps}, 'end of case']\nreason = 'Known.'");
        answer(&xml, &policy)["verdict"].clone()
    };
    assert_eq!(["'tell'", "'tell', 'tell (fails)'", "'tell (fails)'"].map(verdict), ["pass", "pass", "fail"]);
    let policy = "[durations]\n'tell (fails)' = '1s'";
    let error = Folder::with(&[("p.bpel", &xml), ("p.flowproof.toml", policy)]).run("check p.bpel").stderr;
    assert!(error.contains("is no step of its own") && error.contains("too: \"tell\""), "{error}");
}

#[test]
fn a_policy_can_leave_out_the_faults_that_have_no_handler() {
    let with = |handler: &str| {
        process(&format!(
            "<scope><faultHandlers>{handler}</faultHandlers><scope><invoke name='look' partnerLink='bank'/></scope></scope>
             <if><empty name='review'/></if><reply name='answer' partnerLink='client'/>"
        ))
    };
    let lenient = format!("unhandled_faults = false\n{SECRET}");
    let text =
        Folder::with(&[("p.bpel", &with("")), ("p.flowproof.toml", SECRET)]).run("check p.bpel").words();
    assert!(text.contains("`unhandled_faults = false`") && text.contains("step = \"end of case\""), "{text}");
    for (head, tail) in [
        ("<catch faultName='busy'>", "</catch>"),
        ("<catch faultName='busy' faultVariable='note'>", "</catch>"),
        ("<catchAll>", "</catchAll>"),
    ] {
        let passed = answer(&with(&format!("{head}<empty/>{tail}")), &lenient);
        assert!(
            passed["verdict"] == "pass" && passed["assumptions"].to_string().contains("has no handler"),
            "{passed}"
        );
        // The fault that is handled still happens.
        assert_eq!(answer(&with(&format!("{head}<exit/>{tail}")), &lenient)["verdict"], "fail", "{head}");
    }
    assert_eq!(answer(&with(""), &lenient)["verdict"], "pass");
}

#[test]
fn a_decision_passes_the_secret_on_even_if_only_the_secret_leads_to_it() {
    let (review, offer) = (set("review", "note"), set("price", "offer"));
    let rest = format!("<if><exit/></if>{offer}<reply name='answer' partnerLink='client' variable='offer'/>");
    let decide = |branch: &str| format!("<if name='verdict'><condition>$note</condition>{branch}</if>");
    let inside = |branch| process(&format!("<if><sequence>{review}{}</sequence></if>{rest}", decide(branch)));
    assert_eq!(answer(&inside(&set("raise", "offer")), SECRET)["verdict"], "fail");

    let after = answer(&process(&format!("<if>{review}</if>{}{rest}", decide("<exit/>"))), SECRET);
    let message = messages(&after)[0];
    assert!(
        message.contains("steers decision \"verdict\", on whose branch the message from \"answer\" depends"),
        "{message}"
    );
}

#[test]
fn namesakes_go_by_their_ids() {
    let xml = process("<invoke name='call' partnerLink='a'/>\n<invoke name='call' partnerLink='b'/>");
    let text = Folder::with(&[("p.bpel", &xml)]).run("assess p.bpel").words();
    assert!(text.contains("\"call@2\", \"call@3\""), "{text}");
}
