//! Files that were pasted, retyped or cut give the result of a clean one, or a message that names the cause.

use crate::common::Folder;

const LOLA: &str = include_str!("samples/rich.lola");
const TCK: &str = include_str!("../../examples/timed/signing.tck");

/// The exit status of `command` for a file with `text`, and all that it prints.
fn outcome(command: &str, name: &str, text: &str) -> (i32, String) {
    let folder = Folder::with(&[(name, text), ("net.lola", LOLA)]);
    let outcome = folder.run(&format!("{command} {name}"));
    (outcome.code, outcome.words() + &outcome.stderr)
}

#[test]
fn no_break_spaces_are_spaces_in_a_net() {
    assert_eq!(outcome("check", "a.lola", &LOLA.replace(' ', "\u{A0}")), outcome("check", "a.lola", LOLA));
}

#[test]
fn what_does_not_belong_in_a_file_is_named() {
    let entity = "<!DOCTYPE pnml [<!ENTITY a \"aa\"><!ENTITY b \"&a;&a;\">]>\n<pnml>&b;</pnml>";
    for (command, name, text, cause) in [
        ("check net.lola --policy", "a.toml", "[tasks]\nopen\u{A0}= \"high\"\n", "no-break space"),
        ("check net.lola --policy", "a.toml", "```toml\n[tasks]\n```\n", "Markdown fence"),
        ("audit", "a.csv", "```\ncase,activity\n1,a\n```\n", "Markdown fence"),
        ("audit", "a.csv", "case,activity,amount\n1,a,5\nTotal,,5\n", "a total"),
        ("audit", "a.csv", "case,activity,amount\n,,EUR\n1,a,5\n", "row of units"),
        ("verify", "a.xta", "int \u{200B}n;", "U+200B"),
        ("check", "a.pnml", entity, "from a DOCTYPE"),
    ] {
        let (code, said) = outcome(command, name, text);
        assert!(code == 2 && said.contains(cause) && said.contains(&format!("{name}:")), "{said}");
    }
}

#[test]
fn a_net_cut_between_two_transitions_shows_it_where_it_can() {
    let cut = "PLACE a, b, c; MARKING a; TRANSITION t CONSUME a; PRODUCE b;\n";
    assert!(outcome("check", "a.lola", cut).1.contains("no transition touches \"c\""));
    let generated = format!("{{ Petri net created by UML2oWFN 2.11 }}\n{cut}");
    assert!(matches!(outcome("check", "a.lola", &generated), (2, said) if said.contains("ends too early")));
    for end in ["{ END OF FILE }", "FORMULA b = 1"] {
        assert_eq!(outcome("check", "a.lola", &format!("{generated}{end}")).0, 0);
    }
}

#[test]
fn a_last_line_that_no_tck_file_ends_with_needs_its_line_break() {
    let code = |text: &str| outcome("verify --count", "a.tck", text).0;
    assert_eq!(code(TCK.trim_end()), 0);
    let head = "system:s\nevent:e\nprocess:P\nlocation:P:a{initial:}\n";
    assert_eq!(code(&format!("{head}edge:P:a:a:e")), 0);
    let edges = "edge:P:a:a:e{}\n".repeat(8);
    for last in ["edge:P:a:a:e", "sync:P@e", "location:P:b", "event:f", "clock:1:x"] {
        assert_eq!(
            [code(&format!("{head}{edges}{last}")), code(&format!("{head}{edges}{last}\n"))],
            [2, 0],
            "{last}"
        );
    }
}
