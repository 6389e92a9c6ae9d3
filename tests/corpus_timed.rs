//! Other people's timed automata against their known answers.

mod common;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use common::{shared, table};
use flowproof::timed::{Automata, Model, Options, Question, Verdict, Verification};
use flowproof::{Budget, Limits, Source, Target};

const UPPAAL: &str = "corpus/timed/uppaal";
const TCHECKER: &str = "corpus/timed/tchecker";
const INTERRUPT: &str = "uppaal-models/interrupt.xml";

fn parse(text: String) -> Automata {
    Automata::read(&Source::new("copy", text.into()).unwrap()).unwrap()
}

fn verify(automata: &Automata, questions: &[Question], count: bool) -> Verification {
    let limits = Limits { time: Some(Duration::from_secs(300)), memory: Some(4 << 30) };
    automata.verify(questions, &Options { count, ..Options::default() }, &Budget::start(limits))
}

/// Asserts that each query holds or is violated as given, and has a run if that shows it.
fn assert_verdicts(automata: &mut Automata, expected: &[(String, bool)]) {
    let questions: Vec<_> = expected.iter().map(|(query, _)| automata.question(query).unwrap()).collect();
    for (answer, (query, holds)) in verify(automata, &questions, false).answers.iter().zip(expected) {
        let is_existential = query.starts_with("E<>") || query.starts_with("E[]");
        let context = format!("{}: {query}", automata.name());
        assert_eq!(answer.verdict, if *holds { Verdict::Holds } else { Verdict::Violated }, "{context}");
        assert_eq!(answer.trace.is_some(), is_existential == *holds, "{context}");
    }
}

/// The query with the opposite verdict.
fn negation(query: &str) -> Option<String> {
    let duals = [("A[]", "E<>"), ("E<>", "A[]"), ("A<>", "E[]"), ("E[]", "A<>")];
    duals.iter().find_map(|(own, dual)| Some(format!("{dual} not ({})", query.strip_prefix(own)?)))
}

/// By file, the recorded verdicts and their negations.
fn recorded(folder: &str) -> BTreeMap<PathBuf, Vec<(String, bool)>> {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in table(&shared(folder).join("EXPECTED.tsv")) {
        // This model is recorded as its author meant it, but its priorities are commented out.
        let holds = row["verdict"] == "holds" && row["file"] != INTERRUPT;
        let queries = files.entry(shared(folder).join(&row["file"])).or_default();
        queries.push((row["query"].clone(), holds));
        queries.extend(negation(&row["query"]).map(|query| (query, !holds)));
    }
    assert!(files.len() > 30);
    files
}

#[test]
#[ignore = "needs the corpus"]
fn uppaal_verdicts_and_their_negations() {
    recorded(UPPAAL)
        .iter()
        .for_each(|(path, expected)| assert_verdicts(&mut Automata::open(path).unwrap(), expected));
}

#[test]
#[ignore = "needs the corpus"]
fn tchecker_verdicts_and_their_negations() {
    recorded(TCHECKER)
        .iter()
        .for_each(|(path, expected)| assert_verdicts(&mut Automata::open(path).unwrap(), expected));
}

#[test]
#[ignore = "needs the corpus"]
fn counts_match_and_survive_conversion() {
    for row in table(&shared(TCHECKER).join("COUNTS.tsv")) {
        let automata = Automata::open(shared(TCHECKER).join(&row["file"])).unwrap();
        let count =
            |automata: &Automata| verify(automata, &[], true).discrete_states.map(|count| count.to_string());
        assert_eq!(count(&automata).as_ref(), Some(&row["discrete_states"]), "{}", row["file"]);
        // The models that are not benchmarks are small.
        for target in [Target::Uppaal, Target::Tck].into_iter().filter(|_| row["peer_algorithm"] == "-") {
            let copy = parse(automata.convert(target).unwrap());
            assert_eq!(count(&copy).as_ref(), Some(&row["discrete_states"]), "{} as {target:?}", row["file"]);
        }
    }
}

/// Each change is known to turn the verdict: from the protocol's proof, or from another recorded verdict.
#[test]
#[ignore = "needs the corpus"]
fn mutants_turn_their_verdicts() {
    let models = [
        // Fischer's protocol needs the wait to be strictly longer than the request.
        (TCHECKER, "fischer_6.tck", ">10", ">=10", "E<> cs1 && cs2", true),
        (UPPAAL, "uppaal-models/fischer.xml", "x&gt;k", "x&gt;=k", "E<> P(1).cs && P(2).cs", true),
        // Each of the priorities that its author offers repairs this model.
        (UPPAAL, INTERRUPT, "//chan priority default", "chan priority default", "A[] not env.ERROR", true),
        (UPPAAL, INTERRUPT, "//chan priority up", "chan priority up", "A[] not env.ERROR", true),
        (UPPAAL, INTERRUPT, "system INT,C,env", "system C,env &lt; INT", "A[] not env.ERROR", true),
        // Without its invariant a process may stay in `req` forever.
        (
            UPPAAL,
            "uppaal-models/fischer.xml",
            ">x&lt;=k</label>\n\t\t</location>",
            "></label></location>",
            "P(1).req --> P(1).wait",
            false,
        ),
    ];
    for (folder, file, old, new, query, holds) in models {
        let text = std::fs::read_to_string(shared(folder).join(file)).unwrap().replace("\r\n", "\n");
        assert_verdicts(&mut parse(text.clone()), &[(query.into(), !holds)]);
        assert_verdicts(&mut parse(text.replace(old, new)), &[(query.into(), holds)]);
    }
    // The gear controller's bounds are tight: for each one a recorded run reaches it.
    let engine = shared(UPPAAL).join("XtaBenchmarkSuite/engine.xta");
    let loosened = [
        (">=900", ">=899"),
        ("<150", "<=150"),
        ("<400", "<=400"),
        (">1055", ">=1055"),
        ("<550", "<=550"),
        (">=1205", ">=1204"),
        ("<450", "<=450"),
    ];
    let recorded = &recorded(UPPAAL)[&engine];
    let mutant = |(old, new): (&str, &str)| {
        let (query, _) = recorded
            .iter()
            .find(|(query, holds)| *holds && query.starts_with("A[]") && query.contains(old))
            .unwrap();
        (query.replace(old, new), false)
    };
    assert_verdicts(&mut Automata::open(&engine).unwrap(), &loosened.map(mutant));
    // The four vikings need 60 minutes.
    let crossed =
        |limit| format!("E<> Viking1.safe && Viking2.safe && Viking3.safe && Viking4.safe && time {limit}");
    let mut bridge = Automata::open(shared(UPPAAL).join("uppaal-models/bridge.xml")).unwrap();
    assert_verdicts(&mut bridge, &[(crossed("<= 60"), true), (crossed("< 60"), false)]);
}

fn models(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "xml" || it == "xta"))
}

#[test]
#[ignore = "needs the corpus"]
fn every_model_loads_and_is_written() {
    // One has `i 2 4` for a comparison, and the other instantiates templates that it lacks.
    let broken = [("goss-config-3.xml", "67:15"), ("heartcell-path.xml", "449:6")];
    let mut loaded = 0;
    for path in models(&shared(UPPAAL)) {
        match (Automata::open(&path), broken.iter().find(|(name, _)| path.ends_with(name))) {
            (Ok(automata), None) => {
                let copy = parse(automata.convert(Target::Uppaal).unwrap());
                assert_eq!(copy.model().network.processes.len(), automata.model().network.processes.len());
                loaded += 1;
            }
            (Err(error), Some((_, place))) => assert!(error.to_string().contains(place), "{error}"),
            (outcome, _) => panic!("{}: {:?}", path.display(), outcome.err()),
        }
    }
    assert!(loaded > 100);
}

#[test]
#[ignore = "needs the corpus"]
fn small_models_keep_their_counts_in_every_format() {
    let (mut compared, mut as_tck) = (0, 0);
    for path in recorded(UPPAAL).into_keys() {
        let automata = Automata::open(&path).unwrap();
        let small = Budget::start(Limits { time: None, memory: Some(4 << 20) });
        let Some(states) =
            automata.verify(&[], &Options { count: true, ..Options::default() }, &small).discrete_states
        else {
            continue;
        };
        let flat =
            Automata::new("flat", Model::new(automata.model().network.clone())).convert(Target::Uppaal);
        let tck = automata.convert(Target::Tck).ok();
        (compared, as_tck) = (compared + 1, as_tck + usize::from(tck.is_some()));
        for text in [automata.convert(Target::Uppaal).unwrap(), flat.unwrap()].into_iter().chain(tck) {
            assert_eq!(verify(&parse(text), &[], true).discrete_states, Some(states), "{}", path.display());
        }
    }
    assert!(compared >= 25 && as_tck >= 15, "{compared}, {as_tck}");
}
