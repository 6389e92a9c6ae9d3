//! Event logs: reading and mining beside pm4py, and how both grow with the log.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use crate::measure::{Usage, find_peer, flowproof, measure, print_heading, print_row};

const PM4PY: &str = "import sys, pm4py
log = pm4py.read_xes(sys.argv[1], show_progress_bar=False)
net, _, _ = pm4py.discover_petri_net_inductive(log)
print(len(log), len({t.label for t in net.transitions if t.label}))";

const POLICY: &str = "[[secret]]\ntask = 'Investigate fraud'\nfrom = ['Call centre']\n
[[separate]]\ntasks = ['Approve payment', 'Execute payment']\n
[[deadline]]\nwithin = '30d'\n";

/// How many activities [`case`] has.
const ACTIVITIES: usize = 16;

/// Runs the benchmark.
pub fn run() {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let policy = folder.path().join("policy.toml");
    std::fs::write(&policy, POLICY).expect("the policy can be written");
    let python = find_peer("python3").filter(|python| {
        let has_it =
            Command::new(python).args(["-c", "import pm4py"]).output().is_ok_and(|it| it.status.success());
        if !has_it {
            println!("The python3 on PATH cannot import pm4py, so it is skipped.");
        }
        has_it
    });
    for (extension, size) in [("xes", 500_000), ("xes", 2_500_000), ("xes", 10_000_000), ("csv", 10_000_000)]
    {
        let log = folder.path().join("log").with_extension(extension);
        let events = write(&log, size).expect("the log can be written");
        let megabytes = log.metadata().expect("it was just written").len() / 1_000_000;
        print_heading(&format!("{events} events in {megabytes} MB of {}", extension.to_uppercase()));
        let peer = python.as_ref().filter(|_| size == 500_000).map(|python| pm4py(python, &log, events));
        peer.inspect(|&usage| print_row("pm4py: read_xes, discover_petri_net_inductive", usage, None));

        let mut convert = flowproof();
        convert.arg("convert").arg(&log).args(["-o", "-", "--to", "pnml"]);
        let mined = measure([convert]);
        assert!(mined.outputs[0].stdout.contains("Investigate fraud"), "{}", mined.outputs[0].stderr);
        print_row("flowproof convert: read and mine", mined.usage, peer);
        for (job, policy) in
            [("flowproof audit", None), ("flowproof audit: a secret, a duty, a deadline", Some(&policy))]
        {
            let mut audit = flowproof();
            audit.arg("audit").arg(&log).args(policy.iter().flat_map(|it| [Path::new("--policy"), it]));
            let audited = measure([audit]);
            let report = &audited.outputs[0].stdout;
            assert!(
                report.contains(&format!(" {events} events")) && report.contains("by timing: 0."),
                "{report}"
            );
            print_row(job, audited.usage, peer);
        }
        std::fs::remove_file(log).expect("the log can be removed");
    }
}

fn pm4py(python: &Path, log: &Path, events: usize) -> Usage {
    let mut call = Command::new(python);
    call.args(["-c", PM4PY]).arg(log);
    let run = measure([call]);
    let output = &run.outputs[0];
    assert!(output.stdout.trim_end().ends_with(&format!("{events} {ACTIVITIES}")), "{}", output.stderr);
    run.usage
}

/// The activities and roles of one insurance claim: with concurrency, a loop, choices and optional steps.
fn case(random: &mut Rng) -> Vec<(&'static str, &'static str)> {
    let mut steps = vec![("Register claim", "Call centre")];
    loop {
        let mut checks =
            vec![("Check policy", "Claims"), ("Check history", "Claims"), ("Check damage", "Experts")];
        checks.extend(
            [("Ask hospital", "Experts"), ("Ask police", "Experts")].into_iter().filter(|_| random.bool()),
        );
        random.shuffle(&mut checks);
        steps.extend(checks);
        steps.push(("Assess claim", "Claims"));
        if random.f64() < 0.75 {
            break;
        }
        steps.extend([("Request documents", "Call centre"), ("Receive documents", "Call centre")]);
    }
    steps.extend((random.f64() < 0.2).then_some(("Investigate fraud", "Fraud unit")));
    match random.u8(..10) {
        0..7 => steps.extend([("Approve payment", "Claims"), ("Execute payment", "Finance")]),
        7..9 => steps.push(("Reject claim", "Claims")),
        _ => steps.push(("Refer to court", "Legal")),
    }
    steps.extend([("Inform customer", "Call centre"), ("Archive claim", "Claims")]);
    steps
}

/// Writes whole cases until there are `size` events, and returns how many there are.
fn write(path: &Path, size: usize) -> io::Result<usize> {
    let is_xes = path.extension().is_some_and(|extension| extension == "xes");
    let (mut out, mut random) = (BufWriter::new(File::create(path)?), Rng::with_seed(1));
    let xes = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<log xes.version=\"1.0\">";
    writeln!(out, "{}", if is_xes { xes } else { "case,activity,timestamp,resource,role,cost" })?;
    let (mut events, mut number) = (0, 0);
    while events < size {
        number += 1;
        let mut second = 1_600_000_000 + number * 60;
        if is_xes {
            writeln!(out, "\t<trace>\n\t\t<string key=\"concept:name\" value=\"claim-{number}\"/>")?;
        }
        for (activity, role) in case(&mut random) {
            events += 1;
            second += random.i64(60..if role == "Fraud unit" { 900_000 } else { 90_000 });
            let time = jiff::Timestamp::from_second(second).expect("it is in range");
            let (person, cost) = (random.u8(1..9), random.u16(..500));
            if !is_xes {
                writeln!(out, "claim-{number},{activity},{time:.3},{role} {person},{role},{cost}")?;
                continue;
            }
            writeln!(out, "\t\t<event>\n\t\t\t<string key=\"concept:name\" value=\"{activity}\"/>")?;
            writeln!(out, "\t\t\t<date key=\"time:timestamp\" value=\"{time:.3}\"/>")?;
            writeln!(out, "\t\t\t<string key=\"org:resource\" value=\"{role} {person}\"/>")?;
            writeln!(out, "\t\t\t<string key=\"org:role\" value=\"{role}\"/>")?;
            writeln!(out, "\t\t\t<int key=\"cost\" value=\"{cost}\"/>\n\t\t</event>")?;
        }
        out.write_all(if is_xes { b"\t</trace>\n" } else { b"" })?;
    }
    out.write_all(if is_xes { b"</log>\n" } else { b"" })?;
    out.flush()?;
    Ok(events)
}
