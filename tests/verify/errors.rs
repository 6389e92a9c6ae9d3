//! Wrong models are refused with the cause and its place.

use crate::{XML, load, one_edge, read};

/// Asserts that the error for `text` has `message`, and points at the first `spot`.
#[track_caller]
pub fn refused(text: &str, spot: &str, message: &str) {
    let error = read(text).err().unwrap_or_else(|| panic!("accepted: {text}"));
    let before = &text[..text.find(spot).unwrap()];
    let place =
        (before.split('\n').count() as u32, before.rsplit('\n').next().unwrap().chars().count() as u32 + 1);
    assert!(error.render().contains(message) && !error.is_unsupported(), "{}", error.render());
    assert_eq!(error.diagnostic().position.map(|at| (at.line, at.column)), Some(place), "{}", error.render());
}

#[test]
fn declarations_are_checked() {
    let cases = [
        ("int n; bool n;", "n;\n", "declared twice"),
        ("int[0,3] n = 4;", "4", "outside the range 0 to 3"),
        ("int[3,0] n;", "n;", "no such value"),
        ("int n; int row[n];", "n]", "must be a constant"),
        ("int row[2] = { 1, 2, 3 };", "{", "these braces hold 3"),
        ("const int N;", "N", "needs a value"),
        ("const int N = 1 / 0;", "1 /", "division by zero"),
        ("urgent int n;", "urgent", "only a channel"),
        ("chan c; chan d = c;", "c;\n", "cannot be given a value"),
        ("int n = 99999999999;", "9", "32 bits"),
        ("int f() { }", "f(", "without a `return`"),
        ("int f(int n) { return f(0); }", "f(0", "cannot call itself"),
        ("void f() { break; }", "break", "not inside a loop"),
        ("int n; /* open", "/*", "never closed"),
    ];
    cases
        .iter()
        .for_each(|(declarations, spot, message)| refused(&one_edge(declarations, ""), spot, message));
}

#[test]
fn labels_are_checked() {
    let declarations = "int count, row[2]; const int N = 1; clock x; chan c; struct { int key; } s; int next() { return ++count; }";
    let cases = [
        ("guard cuont > 0;", "cuont", "did you mean \"count\"?"),
        ("guard count = 1;", "count =", "must not change a variable"),
        ("guard next() > 0;", "next() >", "must not change a variable"),
        ("guard row > 0;", "row >", "this is an array"),
        ("guard s.kye;", "kye", "did you mean \"key\"?"),
        ("guard deadlock;", "deadlock", "only stand in a query"),
        ("sync count!;", "count!", "expected a channel"),
        ("assign N = 2;", "N = 2", "cannot be changed"),
        ("assign count = (x);", "x)", "this is a clock"),
        ("assign next(1);", "next(1", "takes 0 arguments"),
    ];
    cases.iter().for_each(|(labels, spot, message)| refused(&one_edge(declarations, labels), spot, message));
}

#[test]
fn an_error_in_xml_has_its_line_and_column_inside_the_element() {
    let cases = [
        ("chan leave;", "chan leave, 3;", "3;", "expected a name"),
        (
            "x &gt;= 30",
            "x &gt;= 30 &amp;&amp;\n  x &lt; late",
            "late<",
            "`late` is not declared, in the process Courier(1)",
        ),
        ("x &gt;= 30", "<![CDATA[x >= 30 && x < late]]>", "late]", "`late` is not declared"),
        ("\"guard\"", "\"gaurd\"", "<label kind=\"gaurd", "did you mean \"guard\"?"),
        ("<target ref=\"id1\"", "<target ref=\"id9\"", "<target ref=\"id9", "no location `id9`"),
        ("<init ref=\"id3\"/>", "", "Gate</name>", "no initial location"),
        ("Courier, Gate;", "Courier, Gaet;", "Gaet", "did you mean \"Gate\"?"),
        ("const courier_t id", "const int id", "Courier, Gate", "has no value"),
    ];
    for (old, new, spot, message) in cases {
        refused(&XML.replacen(old, new, 1), spot, message);
        refused(&XML.replacen(old, new, 1).replace('\n', "\r\n"), spot, message);
    }
}

#[test]
fn what_has_no_symbolic_meaning_is_refused_by_name() {
    let cases = [
        ("dynamic Child();", "statistical"),
        ("clock x = 2;", "hybrid"),
        ("import \"lib.so\" { int f(); };", "external library"),
        ("meta int m; void __ON_BEGIN__() { m = 1; }", "__ON_BEGIN__"),
    ];
    for (declarations, feature) in cases {
        let error = read(&one_edge(declarations, "")).unwrap_err();
        assert!(error.is_unsupported() && error.to_string().contains(feature), "{error}");
    }
}

#[test]
fn queries_are_checked() {
    let mut automata = load(XML);
    let cases = [
        ("E<> Gate.fre", "did you mean \"free\"?"),
        ("E<> taken", "did you mean \"Gate.taken\"?"),
        ("E<> Courier(3).away", "outside the range 1 to 2"),
        ("E<> Courier.away", "takes 1 argument"),
        ("A[] Courier(1).x = 0", "this is an assignment"),
        ("Gate.free", "this is not a query"),
        ("A[] Gate.free Gate.taken", "expected the end"),
    ];
    for (query, message) in cases {
        let error = automata.question(query).unwrap_err().render();
        assert!(error.contains(message), "{error}");
    }
}
