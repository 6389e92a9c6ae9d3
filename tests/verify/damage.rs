//! Truncated, garbled and oversized input ends in an answer or an error, never in a panic.

use std::time::Duration;

use fastrand::Rng;
use flowproof::report::{Form, Report};
use flowproof::timed::{Automata, Options};
use flowproof::{Budget, Limits, Source, Target};

use crate::common::Folder;
use crate::{TCK, XML, XTA, load, one_edge, read, sup};

const RICH: &str = "const int N = 2; typedef int[0,N-1] id_t; typedef struct { int[0,3] k; bool b[N]; double d; } s_t;
    s_t s = { 1, { true, false }, 0.5 }, t; meta int m; clock x, y[id_t]; chan c[N]; urgent broadcast chan u;
    chan priority c[0] < default < u;
    s_t f(s_t a, int &r) { int i = 0; for (j : id_t) { if (a.b[j]) r = j; else continue; } do { i++; } while (i < 2); return a; }
    const int K = abs(-2) ** 2 <? fint(3.5);
    process P(const id_t id, chan &d) { int n; state a { x <= K && y[id]' == 1 }, b; branchpoint p; commit b; init a;
        trans a -> p { select i : id_t; guard x - y[i] >= 1 && forall (j : id_t) s.b[j] imply n < 3; sync d!; assign t = f(s, n); },
            p -> b { assign x = y[id] = 0, (m ? s : t).k = sum (j : id_t) j; }, b -> a { sync c[n % N]?; }, -> a { sync u!; }; }
    Q(const id_t i) = P(i, c[i]); system Q;
    query { A[] exists (i : id_t) Q(i).a || deadlock } query { sup{Q(m).n > 0}: x, t.k } query { Q(0).b --> s == t }";

/// Reads `bytes` and does everything with the model. Returns whether there was one.
fn exercise(name: &str, bytes: &[u8]) -> bool {
    let Ok(source) = Source::new(name, bytes.into()) else { return false };
    let mut automata = match Automata::read(&source) {
        Ok(automata) => automata,
        Err(error) => {
            assert!(error.diagnostic().position.is_some(), "{}", error.render());
            return false;
        }
    };
    let (questions, limits) =
        (automata.stored_questions(), Limits { time: Some(Duration::from_millis(20)), memory: None });
    let verification =
        automata.verify(&questions, &Options { count: true, ..Options::default() }, &Budget::start(limits));
    assert!(
        !Report::Verification(&automata, &questions, &verification)
            .render(Form::Json)
            .contains("flaw in flowproof")
    );
    for target in [Target::Uppaal, Target::Tck, Target::Dot] {
        let _ = automata.convert(target);
    }
    true
}

#[test]
fn a_truncated_file_is_an_error() {
    for (name, text) in [("m.xml", XML), ("m.xta", XTA), ("m.tck", TCK)] {
        // A .tck file has no end to miss.
        let accepted =
            (0..text.trim_end().len()).filter(|&end| exercise(name, &text.as_bytes()[..end])).count();
        assert!(accepted == 0 || name == "m.tck", "{name}");
    }
}

#[test]
fn garbled_files_do_not_panic() {
    let rounds = std::env::var("FLOWPROOF_FUZZ_ROUNDS").map_or(600, |rounds| rounds.parse().unwrap());
    for (name, text) in [("m.xml", XML), ("m.xta", XTA), ("m.xta", RICH), ("m.tck", TCK)] {
        assert!(exercise(name, text.as_bytes()), "{:?}", read(text).err());
        let words: Vec<_> =
            text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).collect();
        let is_name = |word: &[u8]| word[0].is_ascii_alphanumeric();
        let names: Vec<_> = (0..words.len()).filter(|&at| is_name(words[at])).collect();
        let mut accepted = 0;
        for seed in 0..rounds {
            let (mut rng, mut garbled) = (Rng::with_seed(seed), words.clone());
            for _ in 0..rng.usize(1..3) {
                let (anywhere, name) = (rng.usize(..words.len()), names[rng.usize(..names.len())]);
                match rng.u8(..6) {
                    0 => garbled[anywhere] = b"",
                    1 => garbled[anywhere] = words[rng.usize(..words.len())],
                    2 => {
                        garbled[name] =
                            rng.choice(["0", "-1", "2147483647", "1.5", "é", "\u{FEFF}"]).unwrap().as_bytes()
                    }
                    _ => garbled[name] = words[names[rng.usize(..names.len())]],
                }
            }
            let bytes = garbled.concat();
            let outcome = std::panic::catch_unwind(|| exercise(name, &bytes));
            accepted += u64::from(outcome.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&bytes))));
        }
        assert!(accepted > 0 && accepted < rounds, "{name}: {accepted}");
    }
}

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
    let cases = [
        (one_edge("int big[100000][100000];", ""), "limit of 1048576 elements"),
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
