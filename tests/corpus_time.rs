//! Deadlines and simulation on the shared cases and on other people's models.

mod common;

use std::path::PathBuf;

use common::{flowproof, shared};
use flowproof::model::{Duration, Interval};
use flowproof::simulate::{Semantics, Status, Subject, Trace};
use flowproof::timed::Automata;
use flowproof::{Aspect, Budget, Library, Limits, PolicySource, Process};
use serde_json::json;

const DAY: u64 = 86_400;

/// The files under `folder` that are small enough to be quick, and of those every `nth`.
fn files(folder: &str, extensions: &[&str], nth: usize) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(shared(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
    let small =
        entries.filter(|entry| entry.metadata().unwrap().len() < 200_000).map(|entry| entry.into_path());
    small
        .filter(|path| path.extension().is_some_and(|it| extensions.iter().any(|own| it == *own)))
        .step_by(nth)
        .collect()
}

#[test]
#[ignore = "needs FLOWPROOF_SHARED"]
fn the_order_cases_have_their_answers() {
    let check = |name: &str, more: &[&str]| {
        let model = shared(&format!("cases/{name}.bpmn"));
        let outcome = flowproof(["check", &model.to_string_lossy(), "--format", "json"].iter().chain(more));
        let report = outcome.json();
        let rules: Vec<_> = report["findings"].as_array().unwrap().iter().map(|it| &it["rule"]).collect();
        json!([
            outcome.code,
            report["sound"],
            rules,
            report["deadlines"][0]["best"],
            report["deadlines"][0]["worst"]
        ])
    };
    assert_eq!(check("order_sla_met", &[]), json!([0, true, [], 2 * DAY, 5 * DAY]));
    assert_eq!(check("order_sla_missed", &[]), json!([1, true, ["deadline"], 2 * DAY, 6 * DAY]));
    assert_eq!(check("order_timeout_deadlock", &[]), json!([1, false, ["deadlock"], null, null]));
}

/// With one duration for all tasks, the worst run replays, and no random run is outside best and worst.
#[test]
#[ignore = "needs FLOWPROOF_SHARED"]
fn the_end_of_every_process_is_timed() {
    let policy =
        PolicySource::parse("policy", b"[durations]\n'*' = '1h..3h'\n[[deadline]]\nwithin = '1d'").unwrap();
    let mut models = files("corpus/bpmn", &["bpmn"], 2);
    models.extend(files("corpus/bpel", &["bpel"], 2));
    models.extend(files("corpus/wscdl", &["cdl"], 1));
    models.extend(files("corpus/nets/ibm-sound", &["lola", "pnml"], 10));
    let (mut bounded, mut unbounded, mut undecided) = (0, 0, Vec::new());
    for path in models {
        let read = |source| Process::new(&source, &Library::default(), &policy, &[]);
        let Ok(process) = flowproof::open(&path).and_then(read) else { continue };
        let check = flowproof_analysis::check(
            process.workflow(),
            process.policy(),
            &[Aspect::Deadlines],
            &Budget::start(Limits { time: None, memory: Some(1 << 20) }),
        );
        let Some(span) = check.deadlines.first() else {
            assert!(!check.undecided[0].contains("flaw"), "{path:?}");
            undecided.extend(check.refusal.is_none().then_some((path, check.undecided)));
            continue;
        };
        *if span.worst.is_some() { &mut bounded } else { &mut unbounded } += 1;
        let subject = Subject::of_process(&process, Semantics::Timed).unwrap();
        let (stage, worst) = (subject.stage(), Trace::of_timeline(&process, &span.timeline));
        let possible = Interval { least: span.best.unwrap_or(Duration::MAX), most: span.worst };
        if worst.semantics == Semantics::Timed {
            let now = stage.replay(&worst).unwrap().view().unwrap().now;
            assert!(span.worst.is_none_or(|worst| now == Some(worst.to_string())), "{path:?}");
        }
        let mut session = stage.start().unwrap();
        session.random(&mut fastrand::Rng::with_seed(1), 300).unwrap();
        let view = session.view().unwrap();
        let now: Interval = view.now.unwrap().parse().unwrap();
        assert!(view.status != Status::Ended || possible.contains(now.least), "{path:?}");
        assert!(view.status != Status::Stuck || span.worst.is_none(), "{path:?}");
    }
    println!("{bounded} bounded, {unbounded} unbounded, {} undecided: {undecided:#?}", undecided.len());
    assert!(bounded > 100 && unbounded > 50 && undecided.len() * 20 < bounded + unbounded);
}

#[test]
#[ignore = "needs FLOWPROOF_SHARED"]
fn a_random_run_of_all_automata_replays() {
    let mut models = files("corpus/timed", &["xml", "xta", "tck"], 3);
    models.extend(files("corpus/wscdl", &["cdl"], 1));
    let mut replayed = 0;
    for path in models {
        let Ok(automata) = Automata::open(&path) else { continue };
        let subject = Subject::of_automata(automata);
        let stage = subject.stage();
        let Ok(mut session) = stage.start() else { continue };
        // An error in the model ends the run early.
        let _ = session.random(&mut fastrand::Rng::with_seed(1), 30);
        let trace = Trace::parse("trace", session.trace().to_json().as_bytes()).unwrap();
        assert_eq!(stage.replay(&trace).unwrap().view(), session.view(), "{path:?}");
        replayed += 1;
    }
    assert!(replayed > 40, "{replayed}");
}
