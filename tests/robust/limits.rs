//! Small files that stand for much work end at a limit that is named.

use std::io::{Read, Write as _};
use std::time::Duration;

use flowproof::timed::Automata;
use flowproof::{Budget, Limits, Log, LogOptions, Source, Target};

/// `head`, and then `filler` for ever.
fn endless(head: &'static str, filler: &str) -> impl Read {
    struct Cycle(Vec<u8>, usize);
    impl Read for Cycle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            let length = (&self.0[self.1..]).read(buffer)?;
            self.1 = (self.1 + length) % self.0.len();
            Ok(length)
        }
    }
    head.as_bytes().chain(Cycle(filler.repeat(1000).into(), 0))
}

fn refusal(log: impl Read, limits: Limits) -> flowproof::Error {
    Log::read("log", log, &LogOptions::default(), &Budget::start(limits)).unwrap_err()
}

#[test]
fn a_log_without_events_meets_the_limits_too() {
    let time = Limits { time: Some(Duration::from_millis(20)), memory: None };
    for (head, filler) in [
        ("case,activity\n", ",\n"),
        ("case,activity\n", "case,activity\n"),
        ("<log>", "<other/>"),
        ("<log><trace><event>", r#"<string key="a" value="b"/>"#),
    ] {
        let error = refusal(endless(head, filler), time);
        assert!(error.is_unsupported() && error.to_string().contains("time limit"), "{error}");
    }
    let error = refusal(endless("<log>", "<trace/>"), Limits { time: None, memory: Some(100_000) });
    assert!(error.is_unsupported() && error.to_string().contains("memory limit"), "{error}");
}

#[test]
fn a_gzip_file_may_not_unpack_without_bounds() {
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let padding = gzip(&format!("<a>{}</a>", "a".repeat(100_000)).repeat(10));
    let bomb = [gzip("<log>"), padding.repeat(1000)].concat();
    assert!(refusal(&bomb[..], Limits::default()).to_string().contains("more than 500 times its size"));
}

#[test]
fn a_net_whose_automata_would_fill_the_memory_is_refused() {
    // Each task has 16 instances, and each of those competes with those of all other tasks.
    let tasks = String::from_iter((0..12).map(|n| format!("TRANSITION t{n} CONSUME a; PRODUCE a;")));
    let source = Source::new("a.lola", format!("PLACE a; MARKING a: 100; {tasks}").into()).unwrap();
    let error = Automata::read(&source).unwrap_err();
    assert!(error.is_unsupported() && error.to_string().contains("2000000 terms"), "{error}");
}

#[test]
fn the_automata_of_a_long_process_grow_with_its_length() {
    let size = |tasks: usize| {
        let step = |n| {
            format!(r#"<task id="t{}"/><sequenceFlow id="f{n}" sourceRef="t{n}" targetRef="t{0}"/>"#, n + 1)
        };
        let text = format!(
            r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p">
            <startEvent id="t0"><messageEventDefinition/></startEvent>{}</process></definitions>"#,
            String::from_iter((0..tasks).map(step))
        );
        let automata = Automata::read(&Source::new("a.bpmn", text.into()).unwrap()).unwrap();
        automata.convert(Target::Dot).unwrap().len()
    };
    assert!(size(2000) < 12 * size(200));
}
