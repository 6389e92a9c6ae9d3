//! LoLA's format, and what a plain net's structure says about its start, ends and resources.

use flowproof_formats::{ReadError, Source, lola};
use flowproof_model::{Ending, Preset, Role, Workflow};

fn read(text: &str) -> Result<Workflow, ReadError> {
    lola::read(&Source::new("net.lola", text.into())?)
}

/// A net from its places, its marking and transitions such as `p, q > r`.
fn net(places: &str, marking: &str, transitions: &[&str]) -> Workflow {
    let mut text = format!("PLACE {places}; MARKING {marking};");
    for (number, arcs) in transitions.iter().enumerate() {
        text += &format!("TRANSITION t{number} CONSUME {};", arcs.replace('>', "; PRODUCE "));
    }
    read(&text).unwrap()
}

fn roles(workflow: &Workflow) -> Vec<Role> {
    workflow.places.iter().map(|place| place.role).collect()
}

const ALL_SPELLINGS: &str = "{ a comment
over two lines } PLACE SAFE 1: i, p.1##x; SAFE: 7; /* more */ o;
MARKING i;
TRANSITION a HIGH CONSUME i:1; PRODUCE p.1##x : 1, 7, 7;
TRANSITION b STRONG FAIR CONSUME 7:2; PRODUCE;
TRANSITION c DOWN CONSUME p.1##x; PRODUCE o, i:0;";

#[test]
fn the_spellings_of_lola_1_lola_2_and_anica_are_read() {
    let workflow = read(ALL_SPELLINGS).unwrap();
    let presets: Vec<_> = workflow.tasks.iter().map(|task| task.preset).collect();
    assert_eq!(presets, [Some(Preset::High), None, Some(Preset::Declassify)]);
    let net = &workflow.net;
    let run: Vec<_> = net.transitions().collect();
    assert_eq!(*net.replay(&run[..1]).unwrap(), [0, 1, 2, 0]);
    assert_eq!(*net.replay(&run).unwrap(), [0, 0, 0, 1]);
    let last = workflow.elements.last().unwrap();
    assert_eq!((last.id.as_str(), last.position.line, last.position.column), ("c", 6, 12));
}

#[test]
fn a_file_cut_inside_a_declaration_is_an_error() {
    for end in 0..ALL_SPELLINGS.len() {
        let text = &ALL_SPELLINGS[..end];
        let after_transition = text.trim_end().ends_with("7, 7;") || text.trim_end().ends_with("PRODUCE;");
        assert_eq!(matches!(read(text), Err(ReadError::Invalid(_))), !after_transition, "{text}");
    }
}

#[test]
fn faults_are_told_with_line_and_column() {
    for (text, expected) in [
        ("PLACE start;\nMARKING strat;", "2:9: no place is called \"strat\" (did you mean \"start\"?)"),
        ("PLACE p,\np;", "2:1: \"p\" is already declared on line 1"),
        ("PLACE p; MARKING p:-1;", "1:20: \"-1\" is not a whole number"),
        ("PLACE p; MARKING p:99999999999;", "1:20: \"99999999999\" is not a whole number"),
        ("PLACE p; MARKING p;", "1:1: the net has no transitions"),
        ("PLACE p; MARKING p; TRANSITION t HIGH LOW", "1:39: expected CONSUME, but found \"LOW\""),
        ("PLACE p; MARKING p; TRANSITION t CONSUME p PRODUCE;", "1:44: expected a comma or a semicolon"),
        ("PLACE p; MARKING; TRANSITION t CONSUME; PRODUCE;\nTRANSITION t", "2:12: \"t\" is already declared"),
        ("PLACE p; MARKING; FORMULA p = 1 TRANSITION t CONSUME; PRODUCE;", "1:46: the net goes on"),
    ] {
        let Err(ReadError::Invalid(error)) = read(text) else { panic!("{text} is not refused") };
        assert!(error.to_string().starts_with(expected), "{text}: {error}");
    }
}

#[test]
fn other_kinds_of_net_are_refused_by_name() {
    for (text, name) in [
        ("SORT s = [1, 5]; PLACE p: s;", "high-level"),
        ("PLACE p: s;", "high-level"),
        ("PLACE p; MARKING; TRANSITION t VAR x: s;", "high-level"),
        ("PLACE INTERNAL p; INPUT a;", "oWFN"),
    ] {
        assert!(matches!(read(text), Err(ReadError::Unsupported(it)) if it.message.contains(name)), "{text}");
    }
}

#[test]
fn a_question_for_lola_is_noted() {
    let workflow =
        read("PLACE i, o; MARKING i; TRANSITION t CONSUME i; PRODUCE o;\nFORMULA (o = 1)").unwrap();
    assert_eq!(workflow.assumptions, ["The FORMULA on line 2 is a question for LoLA and is not checked."]);
}

#[test]
fn an_unmarked_net_starts_in_its_only_source() {
    let workflow = net("stray, i, o", "", &["i > o"]);
    assert_eq!(**workflow.net.initial(), [0, 1, 0]);
    assert_eq!(roles(&workflow), [Role::Memory, Role::Control, Role::End]);
    assert!(workflow.assumptions[0].contains("\"i\""));
    assert_eq!(**net("i, j, o", "", &["i, j > o"]).net.initial(), [0, 0, 0]);
}

#[test]
fn weights_and_several_tokens_make_places_count() {
    assert_eq!(roles(&net("i, o", "i:2", &["i > o"])), [Role::Counter, Role::Memory]);
    assert_eq!(roles(&net("i, o", "i", &["i > o:2"])), [Role::Counter, Role::Memory]);
    assert_eq!(roles(&net("i, o, stray", "i, stray:2", &["i > o"]))[..2], [Role::Control, Role::End]);
}

#[test]
fn a_refilled_place_is_a_resource_unless_the_case_starts_there() {
    use Role::{Control, End, Resource};
    let steps = ["i, r > p", "p > o, r", "p > i, r"];
    for workflow in [net("i, r, p, o", "i, r", &steps[..2]), net("i, r, p, o", "i, r", &steps)] {
        assert_eq!(roles(&workflow), [Control, Resource, Control, End]);
        assert!(workflow.assumptions[0].ends_with(": \"r\"."));
    }
    assert_eq!(roles(&net("i, p, o", "i", &["i > p", "p > i", "p > o"])), [Control, Control, End]);
}

#[test]
fn only_a_net_that_cannot_end_is_cyclic() {
    assert_eq!(net("p, q, stray", "p", &["p > q", "q > p"]).ending, Ending::Never);
    assert_eq!(net("i, p", "i", &["i > p", "p > p"]).ending, Ending::Never);
    assert_eq!(net("p, buffer", "p", &["p > p, buffer", "buffer >"]).ending, Ending::Never);
    assert_eq!(net("i, p", "i", &["i > p", "p >"]).ending, Ending::ByRoles);
}
