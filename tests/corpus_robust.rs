//! Files of the corpora, whole, cut short and garbled, under all that the commands do with them.

mod common;
#[path = "robust/exercise.rs"]
mod exercise;
#[path = "robust/mutation.rs"]
mod mutation;

use exercise::Case;
use fastrand::Rng;

/// Whether the format has no end, so that a file which is cut between two declarations or rows is a smaller one.
fn may_end_anywhere(case: &Case) -> bool {
    let is_closed = case.model.trim_ascii_end().ends_with(b"{ END OF FILE }");
    [".lola", ".tck", ".csv"].iter().any(|end| case.name.ends_with(end)) && !is_closed
}

/// Takes every `stride`th file of the corpus `part`. `FLOWPROOF_SOAK` takes more files, and more mutants of each.
fn sweep(part: &str, stride: usize) {
    let entries = walkdir::WalkDir::new(common::shared("corpus").join(part)).sort_by_file_name();
    let files = entries.into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file());
    let files = files.filter(|it| it.path().extension().is_some_and(|extension| extension != "tsv"));
    let soak = flowproof_testing::soak() as usize;
    let (mut faults, mut readable, random) = (Vec::new(), 0, &mut Rng::with_seed(1));
    for file in files.step_by(stride.div_ceil(soak)) {
        let name = file.file_name().to_string_lossy().into_owned();
        let whole = Case { name, model: std::fs::read(file.path()).unwrap(), ..Case::default() };
        let mut exercise = |model: &[u8]| {
            Case { model: model.into(), ..whole.clone() }.exercise().unwrap_or_else(|fault| {
                faults.push(fault);
                false
            })
        };
        let is_readable = exercise(&whole.model);
        readable += usize::from(is_readable);
        // Comments may follow the end of a model.
        let end = random.usize(..=whole.model.len() * 3 / 4);
        let is_taken_for_whole = exercise(&whole.model[..end]) && !may_end_anywhere(&whole);
        if let Some(text) = str::from_utf8(&whole.model).ok().filter(|it| is_readable && it.len() < 20_000) {
            (0..soak).for_each(|_| _ = exercise(mutation::mutant(text, random).as_bytes()));
        }
        faults.extend(
            is_taken_for_whole.then(|| format!("{} is read when cut at {end}", file.path().display())),
        );
    }
    assert!(readable > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs the corpora"]
fn bpmn() {
    sweep("bpmn", 4);
}

#[test]
#[ignore = "needs the corpora"]
fn bpel_and_ws_cdl() {
    sweep("bpel", 1);
    sweep("wscdl", 1);
}

#[test]
#[ignore = "needs the corpora"]
fn nets() {
    sweep("pnml", 1);
    sweep("nets", 20);
}

#[test]
#[ignore = "needs the corpora"]
fn automata_and_logs() {
    sweep("timed", 1);
    sweep("logs", 1);
}
