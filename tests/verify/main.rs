//! `verify` and `convert` on timed automata: the languages, the command, and broken input.

#[path = "../common/mod.rs"]
mod common;

mod command;
mod convert;
mod errors;
mod language;
mod limits;
mod tck;

use flowproof::timed::{Answer, Automata, Extremum, Options, Verdict};
use flowproof::{Budget, Error, Source};

const XTA: &str = include_str!("../../examples/timed/approval.xta");
const XML: &str = include_str!("../../examples/timed/gate.xml");
const TCK: &str = include_str!("../../examples/timed/signing.tck");

/// Reads `text`, whose format its first words show.
fn read(text: &str) -> Result<Automata, Error> {
    Automata::read(&Source::new("model.xta", text.into()).unwrap())
}

fn load(text: &str) -> Automata {
    read(text).unwrap_or_else(|error| panic!("{}\n{text}", error.render()))
}

fn answer(automata: &mut Automata, query: &str) -> Answer {
    let question = automata.question(query).unwrap_or_else(|error| panic!("{}", error.render()));
    automata.verify(&[question], &Options::default(), &Budget::unlimited()).answers.remove(0)
}

/// Asserts that the first queries hold of the model in `text`, and that the second are violated.
#[track_caller]
fn verdicts(text: &str, holding: &[&str], violated: &[&str]) {
    let mut automata = load(text);
    for (queries, verdict) in [(holding, Verdict::Holds), (violated, Verdict::Violated)] {
        for query in queries {
            assert_eq!(answer(&mut automata, query).verdict, verdict, "{query}");
        }
    }
}

/// The greatest value of `expression`.
#[track_caller]
fn sup(text: &str, expression: &str) -> i64 {
    match answer(&mut load(text), &format!("sup: {expression}")) {
        Answer { values, .. } if let [Extremum::Reached(value)] = values[..] => value,
        other => panic!("{expression}: {other:?}"),
    }
}

fn count(automata: &Automata) -> Option<u64> {
    automata.verify(&[], &Options { count: true, ..Options::default() }, &Budget::unlimited()).discrete_states
}

/// A model with one edge, from `P.a` to `P.b`.
fn one_edge(declarations: &str, labels: &str) -> String {
    format!("{declarations}\nprocess P() {{ state a, b; init a; trans a -> b {{ {labels} }}; }}\nsystem P;")
}
