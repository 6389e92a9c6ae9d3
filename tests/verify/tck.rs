//! TChecker's format.

use crate::errors::refused;
use crate::{TCK, count, load, sup, verdicts};

#[test]
fn a_weak_participant_joins_whenever_it_can() {
    let holding =
        ["E<> sold && signatures == 2", "E<> Buyer.signed && signatures == 3", "A[] sold imply offer >= 2"];
    verdicts(TCK, &holding, &["E<> signatures == 1", "E<> signatures == 3 && offer < 5", "A<> sold"]);
    // Seller open or lapsed, with 2 x 2 for the others; signed by two with the notary away or come later; by three too.
    assert_eq!(count(&load(TCK)), Some(12));
}

#[test]
fn statements_arrays_and_chained_comparisons_are_read() {
    let model = "system:s\nevent:e\nint:3:-9:99:1:row\nint:1:0:9:0:P.n\nclock:2:x\nprocess:P\n\
        location:P:a{initial:}\nlocation:P:b{initial: : labels: end,last}\n\
        edge:P:a:b:e{provided: 1 < x[1] <= 3 && !row[0] == 2 : do: local i = 0; \
        while i < 3 do if i != 1 then row[i] = (if i then 10 * i else -4) else nop end; i = i + 1 end; \
        x[0] = x[1] + 2; P.n = 5}";
    verdicts(model, &["E<> last && row[0] == -4 && row[1] == 1 && P.n == 5", "E<> end && P.n == 0"], &[]);
    verdicts(model, &[], &["E<> row[2] == 20 && x[0] <= 3"]);
    assert_eq!(sup(model, "row[2]"), 20);
}

#[test]
fn a_misspelt_attribute_is_a_warning_with_its_line() {
    let automata = load(&TCK.replace("provided: offer == 7", "provded: offer == 7"));
    let warnings: Vec<_> = automata.model().warnings.iter().map(|it| automata.located(it)).collect();
    assert!(
        matches!(&warnings[..], [only] if only.contains(":16:") && only.contains("`provded`")),
        "{warnings:?}"
    );
}

#[test]
fn wrong_declarations_are_refused_with_their_place() {
    let cases = [
        ("open:lapsed:tau", "open:lasped:tau", "lasped", "did you mean \"lapsed\"?"),
        ("review >= 2", "reviw >= 2", "reviw", "is not declared"),
        ("int:1:0:3:0:", "int:1:0:3:7:", "signatures\n", "outside the range"),
        ("clock:1:review", "clock:review", "clock:review", "expected `clock:size:name`"),
        ("idle{initial:}", "idle{}", "Buyer\n", "no initial location"),
        ("Notary@sign?", "Seller@tau", "Seller@tau", "twice"),
        ("{labels: sold}", "{labels: sold", "{labels: sold", "not closed"),
    ];
    cases.iter().for_each(|(old, new, spot, message)| refused(&TCK.replacen(old, new, 1), spot, message));
}
