//! Isolation and data flow on generated diagrams. No peer checks these.

use std::fmt::Write as _;

use fastrand::Rng;
use flowproof_testing::sketch;

use crate::measure::{flowproof, measure, print_heading, print_row};

const ITEMS: usize = 200;
const PARTIES: usize = 8;
const RESOURCES: usize = 10;

/// Each with the kinds of block to draw from, and the most tasks in a block other than a sequence.
const SHAPES: [(&str, &[&str], usize); 4] = [
    ("a sequence", &["then"], 0),
    ("choices, loops and forks of up to 40 tasks", &["then", "then", "then", "xor", "loop", "and"], 40),
    ("the same, nested without limit", &["then", "then", "then", "xor", "loop", "and"], usize::MAX),
    ("forks only, nested without limit", &["then", "and"], usize::MAX),
];

struct Drawing {
    rng: Rng,
    kinds: &'static [&'static str],
    widest: usize,
    tasks: usize,
    gateways: usize,
    decisions: Vec<String>,
    /// Pairs of tasks of which the second follows the first, and neither occurs without the other.
    pairs: Vec<(usize, usize)>,
}

impl Drawing {
    /// A block with `size` tasks, and those of them that occur once whenever it runs.
    fn block(&mut self, size: usize) -> (String, Vec<usize>) {
        if size == 1 {
            self.tasks += 1;
            return (format!("T{}", self.tasks), vec![self.tasks]);
        }
        let kind = if size > self.widest { "then" } else { self.kinds[self.rng.usize(..self.kinds.len())] };
        let left = if size > 50 { size / 2 } else { self.rng.usize(1..size) };
        let [(a, first), (b, second)] = [left, size - left].map(|size| self.block(size));
        self.gateways += 2;
        let gateway = if kind == "and" { "and" } else { "xor" };
        let [open, close] = [0, 1].map(|at| format!("{gateway}{}", self.gateways + at));
        let branches = format!("{open} > {a} > {close} {open} > {b} > {close}");
        match kind {
            "then" => {
                self.pairs.extend(self.rng.choice(first.clone()).zip(self.rng.choice(second.clone())));
                (format!("{a} > {b}"), [first, second].concat())
            }
            "and" => (branches, [first, second].concat()),
            "xor" => {
                self.decisions.push(open);
                (branches, Vec::new())
            }
            _ => {
                self.decisions.push(close.clone());
                (format!("{open} > {a} > {close} > {open} {close} > {b}"), second)
            }
        }
    }

    fn resources(&mut self) -> String {
        self.rng.shuffle(&mut self.pairs);
        let resource = |(at, (a, b)): (usize, &(usize, usize))| {
            format!("[[resource]]\nname = 'R{at}'\nacquire = 'T{a}'\nrelease = 'T{b}'\n")
        };
        self.pairs.iter().take(RESOURCES).enumerate().map(resource).collect()
    }

    /// Each task reads two items and writes one, each decision reads one, and half of items and parties are high.
    fn data(&mut self) -> Result<String, std::fmt::Error> {
        let mut policy = String::from("[access]\n");
        for task in 1..=self.tasks {
            let [a, b] = [(); 2].map(|()| self.rng.usize(..ITEMS));
            writeln!(policy, "T{task} = {{ reads = ['d{a}', 'd{}'], writes = 'd{b}' }}", task % ITEMS)?;
        }
        for decision in &self.decisions {
            writeln!(policy, "{decision} = {{ reads = 'd{}' }}", self.rng.usize(..ITEMS))?;
        }
        policy += "[performers]\n";
        for party in 1..=PARTIES {
            let tasks: Vec<_> =
                (party..=self.tasks).step_by(PARTIES).map(|task| format!("T{task}")).collect();
            writeln!(policy, "P{party} = {tasks:?}")?;
        }
        policy += "[clearances]\n";
        (1..=PARTIES / 2).try_for_each(|party| writeln!(policy, "P{party} = 'high'"))?;
        policy += "[data]\n";
        (0..ITEMS).try_for_each(|item| writeln!(policy, "d{item} = '{}'", ["low", "high"][item % 2]))?;
        Ok(policy)
    }
}

/// Runs the benchmark.
pub fn run() {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let file = folder.path().join("model.bpmn");
    for (title, tasks, rule) in [
        ("Isolation: 200 tasks, 10 resources", 200, "isolation"),
        ("Data flow: 1,000 tasks, 200 items", 1000, "read-up"),
    ] {
        print_heading(title);
        for (name, kinds, widest) in SHAPES {
            let (decisions, pairs) = Default::default();
            let mut drawing =
                Drawing { rng: Rng::with_seed(1), kinds, widest, tasks: 0, gateways: 0, decisions, pairs };
            let model = sketch::bpmn(&format!("start > {} > end", drawing.block(tasks).0));
            let policy =
                if rule == "isolation" { drawing.resources() } else { drawing.data().expect("text grows") };
            for (path, text) in [(&file, model), (&file.with_extension("flowproof.toml"), policy)] {
                std::fs::write(path, text).expect("a temporary file can be written");
            }
            let mut call = flowproof();
            call.args(["check", "--format", "json"]).arg(&file);
            let measured = measure([call]);
            let report = &measured.outputs[0].stdout;
            assert!(report.contains(&format!(r#""rule":"{rule}""#)) && report.contains(r#""undecided":[]"#));
            print_row(&format!("{name} ({})", report.matches(r#""rule":"#).count()), measured.usage, None);
        }
    }
}
