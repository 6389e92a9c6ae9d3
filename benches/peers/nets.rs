//! Petri nets: `assess` beside Anica's characterisation, and `check` beside LoLA 1.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use flowproof_formats::{Source, lola};
use flowproof_model::Role;
use serde_json::Value;

use crate::measure::{Measurement, Usage, files_in, find_peer, flowproof, measure, print_heading, print_row};

/// Anica takes far too long on the larger size of each family.
const SMALL_CASES: [&str; 5] =
    ["join-then-audit-16", "parallel-rework-16", "sequence-400", "shared-record-11", "two-resources-8"];

/// LoLA does not finish on every net, so each call has this long.
const LOLA_SECONDS: &str = "2";

/// Runs the benchmark.
pub fn run(shared: &Path) {
    let anica = find_peer("anica").zip(find_peer("lola-statepredicate1"));
    let anica = anica.as_ref().map(|(program, lola)| Anica { program, lola });
    let sound = Corpus::open(&shared.join("corpus/nets/ibm-sound"));
    assess_corpus(&sound, anica);
    assess_cases(&Corpus::open(&shared.join("cases/nets")), anica);
    check_corpus(&sound);
    check_folder(&shared.join("corpus/nets"));
    check_on_threads();
}

fn assess_corpus(corpus: &Corpus, anica: Option<Anica>) {
    print_heading(&format!("All valid assessments of {} sound nets, one thread", corpus.files.len()));
    let peer = anica.map(|anica| anica.characterise(&corpus.files));
    peer.inspect(|&usage| print_row("anica --task=characterization, a call per file", usage, None));
    corpus.time_both_ways("assess", peer, |result, expected| assert_eq!(result["valid"], expected["valid"]));
}

fn assess_cases(corpus: &Corpus, anica: Option<Anica>) {
    print_heading("Nets with large state spaces, every triple listed, one thread");
    for file in &corpus.files {
        let name = file.file_stem().expect("it has an extension").to_string_lossy();
        let files = std::slice::from_ref(file);
        let peer = anica.filter(|_| SMALL_CASES.contains(&&*name)).map(|anica| anica.characterise(files));
        peer.inspect(|&usage| print_row(&format!("{name}: anica"), usage, None));
        let mut call = ours("assess", files);
        call.arg("--triples");
        let measured = measure([call]);
        corpus.verify(&measured, files, |result, expected| {
            let triples = result["triples"].as_array().expect("the triples are listed");
            let inactive = triples.iter().filter(|triple| triple["active"] == false).count();
            assert_eq!(inactive.to_string(), expected["inactive"]);
            assert_eq!(result["valid"], expected["valid"]);
        });
        print_row(&format!("{name}: flowproof assess --triples"), measured.usage, peer);
    }
}

fn check_corpus(corpus: &Corpus) {
    let lola = find_peer("lola-bpm-liveprop1").zip(find_peer("lola-bpm-statepredicate1"));
    print_heading(&format!("Soundness of {} sound nets, one thread", corpus.files.len()));
    let peer = lola.map(|(liveness, reachability)| lola_soundness(&liveness, &reachability, &corpus.files));
    peer.inspect(|&usage| print_row("LoLA 1, two calls per file", usage, None));
    corpus.time_both_ways("check", peer, |result, _| assert_eq!(result["sound"], true));
}

fn check_folder(folder: &Path) {
    print_heading("Soundness of all IBM and SAP nets, one thread");
    let measured = measure([ours("check", &[folder.to_owned()])]);
    let results = &measured.outputs[0].stdout;
    assert!(!results.contains(r#""sound":null"#), "a net is undecided");
    print_row(
        &format!("flowproof check, one call on {} nets", results.lines().count()),
        measured.usage,
        None,
    );
}

fn check_on_threads() {
    print_heading("One search on two threads; the speed-up is over one thread");
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let file = folder.path().join("swaps.lola");
    for (desks, kinds) in [(9, 9), (12, 5)] {
        std::fs::write(&file, swaps(desks, kinds)).expect("there is room");
        let [one, two] = ["1", "2"].map(|threads| {
            let mut call = flowproof();
            call.args(["check", "--timeout", "600", "--threads", threads]).arg(&file);
            let measured = measure([call]);
            assert_eq!(measured.outputs[0].code, Some(0), "{}", measured.outputs[0].stdout);
            measured.usage
        });
        print_row(&format!("{desks} desks, {kinds} kinds of file: one thread"), one, None);
        print_row(&format!("{desks} desks, {kinds} kinds of file: two threads"), two, Some(one));
    }
}

/// Desks swap their files, and the case can end whenever each has its own. No reduction helps with that.
fn swaps(desks: usize, kinds: usize) -> String {
    let holds = |desk: usize, kind: usize| format!("d{}k{}", desk % desks, kind % kinds);
    let places = Vec::from_iter((0..desks * kinds).map(|at| holds(at / kinds, at))).join(",");
    let own = Vec::from_iter((0..desks).map(|desk| holds(desk, desk))).join(",");
    let mut net = format!("PLACE i,o,{places}; MARKING i;\n");
    let _ =
        writeln!(net, "TRANSITION start CONSUME i; PRODUCE {own};\nTRANSITION end CONSUME {own}; PRODUCE o;");
    for (desk, other) in (0..desks).flat_map(|desk| [(desk, desk + 1), (desk, desk + 4)]) {
        for (a, b) in (0..kinds * kinds).map(|at| (at / kinds, at % kinds)).filter(|(a, b)| a != b) {
            let [before, after] = [(a, b), (b, a)].map(|(a, b)| [holds(desk, a), holds(other, b)].join(","));
            let _ = writeln!(net, "TRANSITION t{desk}_{other}_{a}_{b} CONSUME {before}; PRODUCE {after};");
        }
    }
    net
}

fn ours(command: &str, files: &[PathBuf]) -> Command {
    let mut call = flowproof();
    call.args([command, "--threads", "1", "--format", "json"]).args(files);
    call
}

/// A row of EXPECTED.tsv, by column name.
type Expected = BTreeMap<String, String>;

/// A folder of nets with their right answers.
struct Corpus {
    files: Vec<PathBuf>,
    expected: BTreeMap<PathBuf, Expected>,
}

impl Corpus {
    fn open(folder: &Path) -> Self {
        let table =
            std::fs::read_to_string(folder.join("EXPECTED.tsv")).expect("the folder has EXPECTED.tsv");
        let mut rows = table.lines().map(|line| line.split('\t').map(str::to_owned));
        let columns = rows.next().expect("the table has a heading");
        let rows = rows.map(|row| columns.clone().zip(row).collect::<Expected>());
        let expected = rows.map(|row| (folder.join(&row["file"]), row)).collect();
        Self { files: files_in(folder, "lola"), expected }
    }

    fn time_both_ways(&self, command: &str, peer: Option<Usage>, is_right: fn(&Value, &Expected)) {
        for (way, files_per_call) in [("one call", self.files.len()), ("a call per file", 1)] {
            let measured = measure(self.files.chunks(files_per_call).map(|files| ours(command, files)));
            self.verify(&measured, &self.files, is_right);
            print_row(&format!("flowproof {command}, {way}"), measured.usage, peer);
        }
    }

    /// A time counts only if every file got the right answer.
    fn verify(&self, measured: &Measurement, files: &[PathBuf], is_right: fn(&Value, &Expected)) {
        let lines: Vec<_> = measured.outputs.iter().flat_map(|output| output.stdout.lines()).collect();
        assert_eq!(lines.len(), files.len(), "{}", measured.outputs[0].stderr);
        for (line, file) in lines.into_iter().zip(files) {
            is_right(&serde_json::from_str(line).expect("the output is JSON"), &self.expected[file]);
        }
    }
}

#[derive(Clone, Copy)]
struct Anica<'a> {
    program: &'a Path,
    /// The LoLA that it starts for each triple.
    lola: &'a Path,
}

impl Anica<'_> {
    fn characterise(self, files: &[PathBuf]) -> Usage {
        let measured = measure(files.iter().map(|file| {
            let mut call = Command::new(self.program);
            call.arg("--task=characterization").arg("--lola").arg(self.lola).arg(file);
            call
        }));
        for (output, file) in measured.outputs.iter().zip(files) {
            // Its last act is to print the size of the BDD.
            let finished = output.code == Some(0) && output.stderr.contains("nodes: ");
            assert!(finished, "Anica failed on {}: {}", file.display(), output.stderr);
        }
        measured.usage
    }
}

/// Asks LoLA's two configurations for business processes whether the final marking always stays reachable, and
/// whether some place can get two tokens. Dead tasks, which would take a call each, are left out in its favour.
fn lola_soundness(liveness: &Path, reachability: &Path, files: &[PathBuf]) -> Usage {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let mut calls = Vec::new();
    for file in files {
        let source =
            Source::new("net.lola", std::fs::read(file).expect("it was listed")).expect("it is text");
        let workflow = lola::read(&source).expect("it is a net");
        let (mut is_final, mut is_unsafe) = (String::new(), String::new());
        for (id, place) in workflow.places.entries() {
            let name = &workflow.place_element(id).id;
            let _ = write!(is_final, " AND {name} = {}", u8::from(place.role == Role::End));
            let _ = write!(is_unsafe, " OR {name} > 1");
        }
        for (program, formula) in [(liveness, &is_final[4..]), (reachability, &is_unsafe[3..])] {
            let task = folder.path().join(format!("{}.lola", calls.len()));
            std::fs::write(&task, format!("{}\nFORMULA ({formula} )\n", source.text()))
                .expect("there is room");
            let mut call = Command::new("timeout");
            call.arg(LOLA_SECONDS).arg(program).arg(task).current_dir(folder.path());
            calls.push(call);
        }
    }
    let measured = measure(calls);
    for (answers, file) in measured.outputs.chunks(2).zip(files) {
        // 0 is yes, 1 is no, and 124 is the time limit.
        let is_right = matches!((answers[0].code, answers[1].code), (Some(0 | 124), Some(1 | 124)));
        assert!(is_right, "LoLA on {}: {}", file.display(), answers[0].stderr);
    }
    let stopped = measured.outputs.iter().filter(|answer| answer.code == Some(124)).count();
    println!("{stopped} of LoLA's calls were stopped after {LOLA_SECONDS} s.");
    measured.usage
}
