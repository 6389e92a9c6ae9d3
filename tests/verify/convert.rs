//! What is written means the same as what was read.

use fastrand::Rng;
use flowproof::Target;
use flowproof::timed::{Automata, Model, StoredQuery};

use crate::{TCK, XML, XTA, answer, count, load, one_edge, verdicts};

/// The model in `text` as a network that knows nothing of its file, as a choreography gives one.
fn bare(text: &str) -> Automata {
    Automata::new("bare", Model::new(load(text).model().network.clone()))
}

/// Asserts that the copy in the format `target` has as many states and the same answers.
#[track_caller]
fn same_after(mut automata: Automata, target: Target, queries: &[&str]) -> Result<(), String> {
    let text = automata.convert(target).map_err(|error| error.to_string())?;
    let mut copy = load(&text);
    assert_eq!(
        count(&copy).unwrap_or_else(|| panic!("no count: {text}")),
        count(&automata).unwrap(),
        "{text}"
    );
    for query in queries {
        let [before, after] =
            [&mut automata, &mut copy].map(|it| answer(it, query)).map(|it| (it.verdict, it.values));
        assert_eq!(before, after, "{query}: {text}");
    }
    Ok(())
}

const QUERIES: [&str; 6] = [
    "A[] not deadlock",
    "E<> P0.l2 && P1.l1 && x < 2",
    "sup{P2.l1}: n",
    "inf{P1.l2}: y",
    "A<> n > 0",
    "P0.l1 --> P0.l2",
];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn random_vectors(rng: &mut Rng) -> String {
    let mut text = "system:s\nevent:a\nevent:b\nevent:tau\nclock:1:x\nclock:1:y\nint:1:0:4:0:n\n".to_owned();
    for process in 0..3 {
        text += &format!("process:P{process}\nlocation:P{process}:l0{{initial:}}\n");
        for location in 1..3 {
            let attribute = pick(rng, &["", "", "", "invariant: x <= 3", "urgent:", "committed:"]);
            text += &format!("location:P{process}:l{location}{{{attribute}}}\n");
        }
        for edge in 0..5 {
            let (source, target, event) = (edge % 3, rng.u8(..3), pick(rng, &["a", "a", "b", "tau"]));
            let guard = pick(rng, &["", "", "", "x >= 1", "y < 2", "n != 1", "!x == 2", "n < 3 && x > y"]);
            let update = pick(
                rng,
                &[
                    "nop",
                    "x = 0",
                    "y = 0",
                    "n = (n + 1) % 5",
                    "if n < 2 then n = 2 * n end",
                    "local k = n; n = 4 - k",
                ],
            );
            text +=
                &format!("edge:P{process}:l{source}:l{target}:{event}{{provided: {guard} : do: {update}}}\n");
        }
    }
    for _ in 0..2 {
        let mut processes = [0, 1, 2];
        rng.shuffle(&mut processes);
        let size = rng.usize(2..=3);
        let part = |process: &u8| format!(":P{process}@{}", pick(rng, &["a", "a", "b", "a?", "b?"]));
        text += &format!("sync{}\n", processes[..size].iter().map(part).collect::<String>());
    }
    text
}

fn random_channels(rng: &mut Rng) -> String {
    let mut text = "chan c[2]; broadcast chan all; clock x, y; int[0,2] n; const int K[3] = { 2, 0, 1 };
        struct { int[0,2] v; bool b; } s[2] = { { 1, true }, { 2, false } }; bool f[2][2];"
        .to_owned();
    for process in 0..3 {
        let (invariant, flag) =
            (pick(rng, &["", "{ x <= K[n] + 1 }"]), pick(rng, &["", "", "urgent l2;", "commit l2;"]));
        let edge = |edge: u8| {
            let guard = pick(
                rng,
                &[
                    "true",
                    "true",
                    "x >= 1",
                    "n == 0 || y < 2",
                    "s[n % 2].b || n > 1",
                    "x != 2",
                    "!f[1][n % 2]",
                    "s[0] != s[1]",
                ],
            );
            let sync = pick(
                rng,
                &["", "", "sync c[0]!;", "sync c[n % 2]?;", "sync c[1]!;", "sync all!;", "sync all?;"],
            );
            let update = pick(
                rng,
                &[
                    "x = 0",
                    "x = y = 0",
                    "n = K[n]",
                    "s[n % 2].v = n >? 1",
                    "s[0] = s[1]",
                    "f[n % 2][1] = n",
                    "n = s[n % 2].v",
                ],
            );
            format!("l{} -> l{} {{ guard {guard}; {sync} assign {update}; }}", edge % 3, rng.u8(..3))
        };
        let edges = (0..5).map(edge).collect::<Vec<_>>().join(",\n");
        text += &format!(
            "process P{process}() {{ state l0, l1 {invariant}, l2; {flag} init l0; trans {edges}; }}\n"
        );
    }
    text + "system P0, P1, P2;"
}

/// Converts random models, of which most must fit and the others be refused for `feature`.
fn mostly_fit(model: fn(&mut Rng) -> String, target: Target, feature: &str) {
    let refusals = (0..150)
        .filter_map(|seed| same_after(bare(&model(&mut Rng::with_seed(seed))), target, &QUERIES).err());
    let refusals: Vec<_> = refusals.collect();
    assert!(refusals.len() < 75 && refusals.iter().all(|it| it.contains(feature)), "{refusals:?}");
}

#[test]
fn vectors_become_channels() {
    mostly_fit(random_vectors, Target::Uppaal, "not in the order of the processes");
}

#[test]
fn channels_and_structs_become_vectors_and_integers() {
    mostly_fit(random_channels, Target::Tck, "committed locations and guards on broadcasts");
}

#[test]
fn each_format_is_written_as_itself() {
    for seed in 0..30 {
        same_after(bare(&random_channels(&mut Rng::with_seed(seed))), Target::Uppaal, &QUERIES).unwrap();
        same_after(load(&random_channels(&mut Rng::with_seed(seed))), Target::Uppaal, &QUERIES).unwrap();
        same_after(load(&random_vectors(&mut Rng::with_seed(seed)).replace('?', "")), Target::Tck, &QUERIES)
            .unwrap();
    }
    same_after(load(TCK), Target::Tck, &["E<> sold && signatures == 3"]).unwrap();
    assert_eq!(load(XML).convert(Target::Uppaal).unwrap(), XML);
}

#[test]
fn functions_types_and_priorities_survive_flattening() {
    let model = "typedef struct { int[1,5] k; bool b[int[2,3]]; } item_t; item_t it = { 2, { true, false } }; meta int m;
        urgent broadcast chan c, d; chan priority c < default < d;
        item_t grown(item_t old, int &calls) { int i; calls++; for (i = 0; i < 2; i++) for (j : int[2,3]) old.b[j] = true; old.k++; return old; }
        process P(const int[0,1] id) { int n; state a; init a;
            trans a -> a { guard it.k < 5; sync (id ? c : d)!; assign it = grown(it, n), m = 1; }; }
        process Q() { state a, b; init a; trans a -> b {}; }
        system P < Q;";
    same_after(bare(model), Target::Uppaal, &["sup: it.k", "A[] it.b[3] imply Q.a", "E<> Q.b && it.k < 5"])
        .unwrap();
}

#[test]
fn odd_names_are_respelt_in_the_model_and_in_its_queries() {
    let mut model =
        Model::new(load(&TCK.replace("Seller", "select").replace("offer", "Buyer")).model().network.clone());
    model.network.processes[2].name = "Notary <public> & co".into();
    let queries = ["E<> sold && Buyer > 2", "E<>  Notary_public_co.present", "sup{select.open}: Buyer"];
    model.queries = queries.map(|query| StoredQuery::new(query, "a <b> & c")).into();
    let text = Automata::new("odd", model).convert(Target::Uppaal).unwrap();
    let stored = load(&text).model().queries.clone();
    let expected = ["E<> select_.signed && Buyer_2 > 2", queries[1], "sup{select_.open}: Buyer_2"];
    assert_eq!(
        stored.iter().map(|it| (&*it.formula, &*it.comment)).collect::<Vec<_>>(),
        expected.map(|it| (it, "a <b> & c"))
    );
    verdicts(&text, &expected, &[]);
}

#[test]
fn what_does_not_fit_is_named() {
    let cases = [
        (one_edge("int f() { return 1; }", "guard f();"), "the function `f`"),
        (one_edge("meta int m;", "assign m = 1;"), "a meta variable"),
        (one_edge("int n;", "assign n = n << 1;"), "`<<`"),
        (one_edge("int n, row[2];", "assign row[n++] = 1;"), "an assignment inside an expression"),
        (one_edge("chan c; chan priority c;", ""), "priorities"),
    ];
    for (model, feature) in cases {
        assert!(load(&model).convert(Target::Tck).unwrap_err().to_string().contains(feature), "{feature}");
    }
    let error = load(&TCK.replace("reviewing{}", "reviewing{initial:}")).convert(Target::Uppaal).unwrap_err();
    assert!(error.to_string().contains("several initial locations in the process Buyer"));
}

#[test]
fn no_two_texts_overlap_in_the_layout() {
    let models =
        (0..20).map(|seed| random_channels(&mut Rng::with_seed(seed))).chain([XTA.into(), TCK.into()]);
    for model in models {
        let source =
            flowproof_formats::Source::new("", load(&model).convert(Target::Uppaal).unwrap().into()).unwrap();
        let document = source.xml().unwrap();
        for template in document.root().children_named("template") {
            let texts = template
                .descendants()
                .filter(|it| matches!(it.name(), "name" | "label") && it.attribute("x").is_some());
            let boxes = texts.map(|node| {
                let [x, y] = ["x", "y"].map(|axis| node.attribute(axis).unwrap().parse::<i32>().unwrap());
                let widths: Vec<_> = node.text().lines().map(|line| 7 * line.len() as i32).collect();
                [x..x + widths.iter().max().unwrap(), y..y + 17 * widths.len() as i32]
            });
            let boxes: Vec<_> = boxes.collect();
            assert!(!boxes.is_empty());
            for (index, a) in boxes.iter().enumerate() {
                let meets = |b: &[std::ops::Range<i32>; 2]| {
                    (0..2).all(|axis| a[axis].start < b[axis].end && b[axis].start < a[axis].end)
                };
                assert!(!boxes[..index].iter().any(meets), "{}", source.text());
            }
        }
    }
}
