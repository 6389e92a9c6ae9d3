//! Processes as timed automata: the same times as `check` finds, and the same verdicts after an export.

use flowproof::timed::{Automata, Extremum, Options, Verdict};
use flowproof::{Budget, Limits, Source, Target};
use serde_json::{Value, json};

use crate::common::{Folder, flowproof};
use crate::drawing::Drawing;

/// `None` if the model has too many states for a quick test.
fn answers(automata: &mut Automata, queries: &[&str]) -> Option<Vec<(Verdict, Vec<Extremum>)>> {
    let questions: Vec<_> = queries.iter().map(|query| automata.question(query).unwrap()).collect();
    let budget = Budget::start(Limits { time: None, memory: Some(1 << 20) });
    let answers = automata.verify(&questions, &Options::default(), &budget).answers;
    let is_small = answers
        .iter()
        .all(|it| !matches!(it.verdict, Verdict::Unknown(flowproof::timed::Obstacle::Limit(_))));
    is_small.then(|| answers.into_iter().map(|answer| (answer.verdict, answer.values)).collect())
}

#[test]
fn the_automata_agree_with_check_and_with_their_export() {
    let (mut compared, mut missed) = (0, 0);
    for seed in crate::seeds(60) {
        let (sketch, policy) = Drawing::draw(seed);
        let process = crate::process(&sketch, &policy);
        let Some(span) =
            crate::check(&process).deadlines.pop().filter(|_| process.workflow().tasks.len() < 9)
        else {
            continue;
        };
        let mut automata = Automata::of_process(&process).unwrap();
        let export =
            Source::new("export.xml", process.convert(Target::Uppaal).unwrap().into_bytes()).unwrap();
        let queries = [
            "E<> Deadline.met",
            "A[] not Deadline.missed",
            "inf{Case.ended}: time",
            "A[] not deadlock",
            "A<> Case.ended",
            "sup{Case.ended}: time",
        ];
        let queries =
            &queries[..if span.worst.is_some() && span.to.is_none() && span.from.is_none() { 6 } else { 4 }];
        let Some(direct) = answers(&mut automata, queries) else { continue };
        let context = format!("seed {seed}: {sketch}\n{policy}\n{direct:?}");
        if let Some(exported) = answers(&mut Automata::read(&export).unwrap(), queries) {
            assert_eq!(exported, direct, "{context}");
        }
        assert!(direct.iter().all(|it| !matches!(it.0, Verdict::Unknown(_))), "{context}");
        assert_eq!(
            direct[0].0 == Verdict::Holds,
            span.best.is_some_and(|best| best <= span.within),
            "{context}"
        );
        assert!(span.worst.is_none() || (direct[1].0 == Verdict::Holds) == span.is_met(), "{context}");
        if queries.len() == 6 {
            let seconds =
                [span.best, span.worst].map(|it| vec![Extremum::Reached(it.unwrap().millis() / 1000)]);
            assert_eq!([&direct[2].1, &direct[5].1], seconds.each_ref(), "{context}");
            assert_eq!(direct[3].0, Verdict::Holds, "{context}");
        }
        (compared, missed) = (compared + 1, missed + usize::from(!span.is_met()));
    }
    assert!(compared > 20 && missed > 5, "{compared} {missed}");
}

fn verdicts(report: &Value) -> Value {
    report["queries"].as_array().unwrap().iter().map(|it| it["verdict"].clone()).collect()
}

#[test]
fn queries_name_the_tasks_of_the_example() {
    let queries = [
        ("E<> Collect_payment.running && Pick_and_pack.running", "holds"),
        ("A[] Ship_order.running imply Pick_and_pack.done", "holds"),
        ("A[] not (Collect_payment.running && Payment_overdue.done)", "holds"),
        ("A[] Collect_payment.running imply Collect_payment.elapsed <= 3 * DAY", "holds"),
        ("Check_order.done --> Ship_order.done", "holds"),
        ("A[] Ship_order.running imply time <= 5 * DAY", "violated"),
    ];
    let folder = Folder::with(&[]);
    let [xml, tck] = ["order.xml", "order.tck"].map(|name| folder.path(name).to_string_lossy().into_owned());
    for export in [&xml, &tck] {
        let outcome = flowproof(["convert", "examples/order/order.bpmn", "-o", export]);
        assert_eq!(outcome.code, 0, "{outcome:?}");
    }
    for model in ["examples/order/order.bpmn", &xml] {
        let asked = ["verify", model, "--format", "json"]
            .into_iter()
            .chain(queries.iter().flat_map(|it| ["-q", it.0]));
        assert_eq!(verdicts(&flowproof(asked).json()), json!(queries.map(|it| it.1)), "{model}");
        // With no query: no deadlock, and the policy's two deadlines.
        let implied = flowproof(["verify", model, "--format", "json"]).json();
        assert_eq!(verdicts(&implied), json!(["holds", "violated", "holds"]), "{model}");
    }
}

#[test]
fn nets_bpel_and_repeats_are_translated_too() {
    let bpel = "<process name='P' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'><sequence>\
                <empty name='Prüfen'/><wait name='time'><for>'PT2H'</for></wait></sequence></process>";
    let folder = Folder::with(&[
        ("p.bpel", bpel),
        ("p.flowproof.toml", "[durations]\n'*' = '1h..2h'"),
        (
            "n.lola",
            "PLACE i, p, o; MARKING i: 1; TRANSITION a CONSUME i: 1; PRODUCE p: 1; TRANSITION b CONSUME p: 1; PRODUCE o: 1;",
        ),
        ("loop.bpmn", &crate::sketch::bpmn("start > xor1 > A > xor2 > end  xor2 > xor1")),
        ("loop.flowproof.toml", "[durations]\nA = '1h'\n[repeats]\nA = 3"),
    ]);
    for (model, query) in [
        ("p.bpel", "A[] Case.ended imply Pr_fen.done && time >= 3 * HOUR && time <= 4 * HOUR"),
        ("n.lola", "A[] b.running imply a.done && p == 1"),
        ("loop.bpmn", "A<> Case.ended && time <= 3 * HOUR"),
    ] {
        let outcome = folder.run_args(["verify", model, "-q", query]);
        assert_eq!(outcome.code, 0, "{outcome:?}");
    }
}

#[test]
fn the_library_opens_a_process_with_the_policy_beside_it() {
    let mut automata = Automata::open("examples/order/order.bpmn").unwrap();
    let questions = automata.stored_questions();
    let answers = automata.verify(&questions, &Options::default(), &Budget::unlimited()).answers;
    let missed = answers.iter().filter(|answer| answer.verdict == Verdict::Violated).count();
    assert_eq!((answers.len(), missed), (3, 1));
}
