//! Truncated and garbled files of every format end in an answer, or in an error with its line.

use fastrand::Rng;
use flowproof::simulate::Trace;
use flowproof::{Aspect, Budget, Process, Target};

use crate::exercise::Case;
use crate::mutation::mutant;

fn text(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn sample(path: &str) -> Case {
    Case { name: path.rsplit('/').next().unwrap().to_owned(), model: text(path).into(), ..Case::default() }
}

fn ruled(path: &str, policy: &str) -> Case {
    Case { policy: text(policy), ..sample(path) }
}

/// flowproof's own PNML and LoLA carry a record of tasks and parties, which has a reader of its own.
fn converted(name: &str, target: Target) -> Case {
    let model = Process::open("examples/flow/payroll.bpmn").unwrap().convert(target).unwrap();
    Case { name: name.to_owned(), model: model.into(), ..Case::default() }
}

fn models() -> Vec<Case> {
    let own = ["rich.bpmn", "rich.bpel", "rich.pnml", "rich.lola", "rich.xta", "dates.csv"];
    let examples =
        ["timed/gate.xml", "timed/approval.xta", "timed/signing.tck", "logs/orders.xes", "logs/orders.mxml"];
    let paths = own.map(|it| format!("tests/robust/samples/{it}")).into_iter();
    let mut models =
        Vec::from_iter(paths.chain(examples.map(|it| format!("examples/{it}"))).map(|it| sample(&it)));
    models.extend([
        ruled("examples/order/order.bpmn", "examples/order/order.flowproof.toml"),
        ruled("examples/airline/airline.cdl", "examples/airline/airline.flowproof.toml"),
        converted("record.pnml", Target::Pnml),
        converted("record.lola", Target::Lola),
    ]);
    models
}

/// Exercises `rounds` results of `damage`. Some must still be readable, and some not.
fn garble(case: &Case, rounds: u64, damage: impl Fn(&mut Case, &mut Rng)) -> Vec<String> {
    assert_eq!(case.exercise(), Ok(true), "{}", case.name);
    let soak = flowproof_testing::soak();
    let outcomes = Vec::from_iter((0..rounds * soak).map(|seed| {
        let mut garbled = case.clone();
        damage(&mut garbled, &mut Rng::with_seed(seed));
        garbled.exercise()
    }));
    assert!(outcomes.contains(&Ok(true)) && outcomes.contains(&Ok(false)), "{}: {outcomes:?}", case.name);
    outcomes.into_iter().filter_map(Result::err).collect()
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn garbled_models() {
    assert_none(models().iter().flat_map(|case| {
        let text = str::from_utf8(&case.model).unwrap();
        let rounds = (80_000 / text.len() as u64).clamp(20, 100);
        garble(case, rounds, |case, random| case.model = mutant(text, random).into())
    }));
}

#[test]
fn garbled_policies() {
    let cases = [
        ruled("tests/robust/samples/rich.bpmn", "tests/robust/samples/rich-bpmn.toml"),
        ruled("examples/order/order.bpmn", "examples/order/order.flowproof.toml"),
    ];
    assert_none(
        cases.iter().flat_map(|it| garble(it, 40, |case, random| case.policy = mutant(&it.policy, random))),
    );
}

#[test]
fn garbled_traces() {
    let process = Process::open("examples/order/order.bpmn").unwrap();
    let check = process.check(&Aspect::ALL, &Budget::unlimited()).unwrap();
    let trace = Trace::of_check(&process, &check).next().unwrap().1.to_json();
    let case = Case { trace, ..ruled("examples/order/order.bpmn", "examples/order/order.flowproof.toml") };
    assert_none(garble(&case, 200, |case, random| case.trace = mutant(&case.trace, random)));
}

#[test]
fn a_cut_is_an_error_unless_it_falls_between_two_declarations_or_rows() {
    for case in models() {
        let text = str::from_utf8(&case.model).unwrap().trim_end();
        for end in (0..text.len()).step_by(1 + text.len() / 150) {
            let cut = &case.model[..end];
            let may_be_whole = match case.name.rsplit('.').next().unwrap() {
                "tck" | "csv" => true,
                "lola" => case.name != "record.lola" && cut.trim_ascii_end().ends_with(b";"),
                // Queries may follow the system.
                "xta" => text.find("query").is_some_and(|first| end + 1 >= first),
                _ => false,
            };
            let is_read = Case { model: cut.into(), ..case.clone() }.exercise().unwrap();
            assert!(may_be_whole || !is_read, "{} cut at {end}", case.name);
        }
    }
}
