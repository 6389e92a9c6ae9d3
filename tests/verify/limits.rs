//! Deep and oversized input ends in an answer or an error, never in a panic.

use crate::common::Folder;
use crate::{TCK, load, one_edge, read, sup};

/// Each way to nest, `depth` times.
fn nested(depth: usize) -> Vec<String> {
    let around =
        |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(depth), close.repeat(depth));
    let guards = [
        ("(", ")"),
        ("!", ""),
        ("row[", "]"),
        ("same(", ")"),
        ("n ? 0 : ", ""),
        ("", " * n"),
        ("forall (i : int[0,0]) ", ""),
    ];
    let guard = |(open, close)| {
        one_edge(
            "int n, row[1]; int same(int a) { return a; }",
            &format!("guard {};", around(open, "n", close)),
        )
    };
    let calls: String = (1..depth / 2).map(|n| format!("void f{n}() {{ f{}(); }}", n - 1)).collect();
    let others = [
        one_edge(&format!("int n; void f() {{ {} }}", around("if (!n) ", "n++;", "")), "assign f();"),
        one_edge(&format!("{} s;", around("struct { ", "int", " a; }")), ""),
        one_edge(&format!("int n{};", "[1]".repeat(depth)), ""),
        one_edge(&format!("void f0() {{}} {calls}"), &format!("assign f{}();", depth / 2 - 1)),
        TCK.replace("offer == 7", &around("(", "offer == 7", ")")),
    ];
    guards.into_iter().map(guard).chain(others).collect()
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    let folder = Folder::with(&[]);
    for (depth, code) in [(390, 0), (20_000, 2)] {
        for model in nested(depth) {
            folder.write("m.xta", &model);
            let outcome = folder.run("verify m.xta --count");
            assert!(
                outcome.code == code && (code == 0 || outcome.stderr.contains("limit of 400")),
                "{outcome:?}"
            );
            assert!(matches!(folder.run("convert m.xta --to tck -o -").code, 0 | 2));
        }
    }
}

#[test]
fn long_chains_are_not_nesting() {
    let model = one_edge("int n = 1;", &format!("guard {};", ["n > 0"; 5000].join(" && ")));
    assert_eq!(sup(&model, &format!("P.b{}", " + n".repeat(5000))), 5001);
}

#[test]
fn what_expands_too_far_is_refused() {
    let doubling = String::from_iter((0..60).map(|n| format!("typedef struct {{ t{n} a, b; }} t{};", n + 1)));
    // The arrays leave room for 100,000 parts, and the constant takes a million rounds.
    let ballast = String::from_iter((0..20).map(|n| format!("int a{n}[995000];")));
    let slow =
        "int f() { int s; for (i : int[0,999]) for (j : int[0,999]) s = j; return s; } const int K = f();";
    let cases = [
        (one_edge("int big[100000][100000];", ""), "limit of 1048576 elements"),
        (one_edge(&format!("typedef int t0; {doubling}"), ""), "limit of 50000 fields"),
        (one_edge(&format!("{ballast} {slow}"), ""), "limit of 20000000 parts"),
        (one_edge("clock x[20000];", ""), "limit of 10000 clocks"),
        (one_edge("", "select a : int, b : int;"), "limit of 20000000 parts"),
        (
            "process P(const int[0,999999] id) { state a; init a; } system P;".into(),
            "limit of 10000 processes",
        ),
    ];
    for (model, message) in cases {
        assert!(read(&model).unwrap_err().to_string().contains(message), "{message}");
    }
    let endless = one_edge("int spin() { while (true) {} }", "guard spin();");
    assert_eq!(crate::count(&load(&endless)), None);
}
