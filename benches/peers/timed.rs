//! Timed automata: `verify --count` beside TChecker, liveness, Fischer's protocol, and one search on two threads.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::measure::{Usage, find_peer, flowproof, measure, print_heading, print_row};

/// Models whose states take seconds to count.
const LONG_SEARCHES: [&str; 3] = ["critical-region_5", "job-shop_4_11_10_91_1", "leader-election_7_4"];

/// Models with a `-->` query that holds, so that no run ends the search early.
const RESPONSES: [(&str, &str); 8] = [
    ("fischer_9", "P1.req --> P1.wait"),
    ("fddi_20", "P1.q1 --> P1.q4"),
    ("train_gate_5", "Train1.Appr --> not Train1.Appr"),
    ("dining-philosophers_9", "P1.eat --> P1.idle"),
    ("leader-election_6_1000", "C1.read --> not C1.read"),
    ("job-shop_4_8_10_36_1", "J1.w1 --> x1 > 2"),
    ("fire-alarm_16", "sensor1.wait --> sensor1.fin"),
    ("parallel-c_12", "P1.C --> P1.A"),
];

const FISCHER: &str = "
    typedef scalar[50] pid_t;
    pid_t id;
    bool taken;
    process P(const pid_t pid) {
        clock x;
        state idle, request { x <= 2 }, wait, critical;
        init idle;
        trans
            idle -> request { guard !taken; assign x = 0; },
            request -> wait { guard x <= 2; assign x = 0, id = pid, taken = true; },
            wait -> request { guard !taken; assign x = 0; },
            wait -> critical { guard x > 2 && id == pid; },
            critical -> idle { assign taken = false; };
    }
    system P;";

/// Runs the benchmark.
pub fn run(shared: &Path) {
    let folder = shared.join("corpus/timed/tchecker");
    count_beside_tchecker(&folder);

    print_heading("Liveness, one thread");
    for (name, query) in RESPONSES {
        let (usage, result) = verify(&folder.join(format!("{name}.tck")), 1, &["-q", query]);
        assert_eq!(result["queries"][0]["verdict"], "holds");
        print_row(&format!("{name}: {query}"), usage, None);
    }

    print_heading("Fischer's protocol with a scalar set of 50, one thread");
    let scratch = tempfile::tempdir().expect("a temporary folder can be made");
    let fischer = scratch.path().join("fischer.xta");
    std::fs::write(&fischer, FISCHER).expect("there is room");
    for (name, query) in [
        (
            "mutual exclusion",
            "A[] forall (i : pid_t) forall (j : pid_t) P(i).critical && P(j).critical imply i == j",
        ),
        ("no deadlock", "A[] not deadlock"),
    ] {
        let (usage, result) = verify(&fischer, 1, &["-q", query]);
        assert_eq!(result["queries"][0]["verdict"], "holds");
        print_row(name, usage, None);
    }

    print_heading("One search on two threads; the speed-up is over one thread");
    for name in LONG_SEARCHES {
        let [one, two] =
            [1, 2].map(|threads| verify(&folder.join(format!("{name}.tck")), threads, &["--count"]));
        assert!(one.1["discrete_states"].is_u64() && one.1["discrete_states"] == two.1["discrete_states"]);
        print_row(&format!("{name}: one thread"), one.0, None);
        print_row(&format!("{name}: two threads"), two.0, Some(one.0));
    }
}

/// On each model for which COUNTS.tsv names TChecker's fastest algorithm and order.
fn count_beside_tchecker(folder: &Path) {
    let peer = find_peer("tck-reach");
    print_heading("All reachable states, one thread");
    let table = std::fs::read_to_string(folder.join("COUNTS.tsv")).expect("the folder has COUNTS.tsv");
    let mut pairs = Vec::new();
    for row in table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let [file, states, algorithm, order, stored] = row[..] else {
            panic!("{row:?} has not five columns")
        };
        if algorithm == "-" {
            continue;
        }
        let name = file.trim_end_matches(".tck");
        let theirs = peer.as_ref().map(|peer| {
            let mut call = Command::new(peer);
            call.args(["-a", algorithm, "-s", order]).arg(folder.join(file));
            let measured = measure([call]);
            let output = &measured.outputs[0];
            assert!(
                output.stdout.contains(&format!("STORED_STATES {stored}\n")),
                "{file}: {}",
                output.stderr
            );
            print_row(&format!("{name}: tck-reach {algorithm} {order}"), measured.usage, None);
            measured.usage
        });
        let (ours, result) = verify(&folder.join(file), 1, &["--count"]);
        assert_eq!(result["discrete_states"].to_string(), states, "{file}");
        print_row(&format!("{name}: flowproof"), ours, theirs);
        pairs.extend(theirs.map(|theirs| (ours, theirs)));
    }
    let summarise = |what: &str, ratio: fn(&(Usage, Usage)) -> f64| {
        let Some(least) = pairs.iter().map(ratio).reduce(f64::min) else { return };
        let mean = (pairs.iter().map(|pair| ratio(pair).ln()).sum::<f64>() / pairs.len() as f64).exp();
        println!("TChecker's {what} over flowproof's: {mean:.1} in geometric mean, {least:.1} at least");
    };
    summarise("wall time", |(ours, theirs)| theirs.wall.div_duration_f64(ours.wall));
    summarise("CPU time", |(ours, theirs)| theirs.cpu.div_duration_f64(ours.cpu));
    summarise("memory", |(ours, theirs)| theirs.memory as f64 / ours.memory as f64);
}

fn verify(model: &Path, threads: usize, arguments: &[&str]) -> (Usage, Value) {
    let mut call = flowproof();
    call.arg("verify")
        .arg(model)
        .args(["--format", "json", "--threads", &threads.to_string()])
        .args(arguments);
    let measured = measure([call]);
    let output = &measured.outputs[0];
    let result = serde_json::from_str(&output.stdout)
        .unwrap_or_else(|_| panic!("{}: {}", model.display(), output.stderr));
    (measured.usage, result)
}
