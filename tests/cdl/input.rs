//! Files that are broken, odd or too large.

use crate::common::{Folder, Outcome};
use crate::write::*;

/// What `check` says of `text`. `verify` must end the same way.
fn refused(text: &str, code: i32) -> String {
    let folder = Folder::with(&[("a.cdl", text)]);
    let [check, verify]: [Outcome; 2] = ["check a.cdl", "verify a.cdl --count"].map(|line| folder.run(line));
    assert_eq!((check.code, verify.code), (code, code), "{check:?} {verify:?}");
    check.stdout + &check.stderr
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (inside, message) in [
        (interaction("a", "AD", &[]), r#"no roleType is called "D""#),
        (r#"<perform choreographyName="Other"/>"#.into(), r#"no choreography called "Other""#),
        (r#"<interaction name="a"/>"#.into(), "does not say who takes part"),
        (unit(r#"block="maybe""#, &[]), "must be true or false"),
        (
            interaction("a", "AB", &[r#"<exchange><send recordReference="r"/></exchange>"#]),
            r#"no record called "r""#,
        ),
        ("<noAction/>".into(), "the choreography is empty"),
    ] {
        let said = refused(&package(&inside), 2);
        assert!(said.contains(message) && said.contains("a.cdl:"), "{said}");
    }
}

#[test]
fn what_is_not_understood_is_never_a_pass() {
    assert!(refused(&package(&(message("a") + "<paralel/>")), 3).contains(r#"did you mean "parallel""#));
    assert!(refused(&package(r#"<perform choreographyName="Main"/>"#), 3).contains("performs itself"));
    let pi4soa = r#"<org.pi4soa.cdl:Package xmlns:org.pi4soa.cdl="http:///org/pi4soa/cdl.ecore"/>"#;
    assert!(refused(pi4soa, 3).contains("export it from pi4soa"));
}

#[test]
fn nesting_works_up_to_its_limit() {
    let wrappers: [fn(&str) -> String; 4] = [
        |inner| parallel(&[inner, "<noAction/>"]),
        |inner| choice(&[inner, "<noAction/>"]),
        |inner| perform("Part", r#"complete="late()""#, &[inner, &handlers(&[&unit("", &[])])]),
        |inner| unit(r#"guard="maybe()" repeat="again()""#, &[inner]),
    ];
    for wrap in wrappers {
        let nested = |depth| package(&(0..depth).fold(message("a"), |inner, _| wrap(&inner)));
        let folder = Folder::with(&[("a.cdl", &nested(199))]);
        assert_eq!(folder.run("check a.cdl").code, 0);
        assert_eq!(folder.run_args(["verify", "a.cdl", "-q", "E<> A.Done"]).code, 0);
        assert!(refused(&nested(200), 3).contains("nested more than 200 deep"));
    }
}

#[test]
fn performs_that_multiply_are_refused() {
    let level = |number: usize| {
        let inner = format!(r#"<perform choreographyName="P{}"/>"#, number + 1).repeat(2);
        tag(
            "choreography",
            &format!(r#"name="P{number}""#),
            &[if number == 40 { "<noAction/>" } else { &inner }],
        )
    };
    let text = package(&((0..=40).map(level).collect::<String>() + r#"<perform choreographyName="P0"/>"#));
    assert!(refused(&text, 3).contains("more than 200000 elements"));
}

#[test]
fn a_condition_that_nests_too_deeply_goes_either_way() {
    let guard = format!(r#"guard="{}1{}""#, "not(".repeat(50_000), ")".repeat(50_000));
    crate::runs::assert_runs(&[&unit(&guard, &[&message("a")])], &[".", "a ."]);
}

#[test]
fn names_that_uppaal_cannot_spell_stay_text() {
    let names = ["int", "Größe &lt;&amp;> */", "Done", "HOUR", "A", "1st"];
    let folder = Folder::with(&[("a.cdl", &package(&names.map(message).concat()))]);
    assert_eq!(folder.run("convert a.cdl -o a.xml").code, 0);
    for model in ["a.cdl", "a.xml"] {
        let outcome = folder.run_args([
            "verify",
            model,
            "-q",
            "E<> A.int_",
            "-q",
            "E<> B._1st",
            "-q",
            "A[] A.Done imply B.Done",
        ]);
        assert_eq!(outcome.code, 0, "{outcome:?}");
    }
}
