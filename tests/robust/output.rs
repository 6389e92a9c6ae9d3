//! What is written appears whole or not at all, and never in place of an input.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use crate::common::Folder;

const MODEL: &str = include_str!("../../examples/order/order.bpmn");
const POLICY: &str = include_str!("../../examples/order/order.flowproof.toml");
const LOG: &str = include_str!("../../examples/logs/orders.xes");

/// Each command that writes a file, up to the name of that file.
const WRITERS: [&str; 10] = [
    "check m.bpmn -o",
    "check m.bpmn --format html -o",
    "assess m.bpmn --bdd",
    "disclosure m.bpmn -o",
    "verify m.bpmn -o",
    "audit log.xes --model m.bpmn -o",
    "simulate m.bpmn --seed 1 -o",
    "simulate m.bpmn --seed 1 --save",
    "convert m.bpmn --to pnml -o",
    "init m.bpmn --force -o",
];

fn folder() -> Folder {
    Folder::with(&[("m.bpmn", MODEL), ("m.flowproof.toml", POLICY), ("log.xes", LOG), ("old", "old")])
}

/// The exit status of `script`, in which `$F` is the binary, and what it prints.
fn shell(folder: &Folder, script: &str) -> (i32, String) {
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path("")).env("F", env!("CARGO_BIN_EXE_flowproof"));
    let output = shell.args(["-c", &format!("{script}; exit $?")]).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!said.contains("panicked"), "{script}: {said}");
    (output.status.code().unwrap(), said)
}

fn contents(folder: &Folder) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder.path("")).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.map(|file| (file.path().to_owned(), std::fs::read(file.path()).unwrap_or_default())).collect()
}

/// `script` must end in an error that says `cause`, and change no file.
#[track_caller]
fn assert_refused(folder: &Folder, script: &str, cause: &str) {
    let before = contents(folder);
    let (code, said) = shell(folder, script);
    assert!(code == 2 && said.contains(cause), "{script}: {code} {said}");
    assert!(contents(folder) == before, "{script}");
}

#[test]
fn no_name_of_an_input_is_written_to() {
    let folder = folder();
    shell(&folder, "ln -s m.bpmn soft; ln m.bpmn hard; ln -s . here");
    for writer in WRITERS {
        for name in ["m.bpmn", "soft", "hard", "here/./m.bpmn"] {
            assert_refused(&folder, &format!("$F {writer} {name}"), "is an input");
        }
    }
    assert_refused(&folder, "$F convert - --to pnml -o m.bpmn < m.bpmn", "is an input");
    assert_refused(&folder, "$F check m.bpmn -o /dev/stdout >> m.bpmn", "is an input");
}

#[test]
fn only_init_with_force_replaces_a_policy() {
    let folder = folder();
    shell(&folder, "ln -s m.flowproof.toml soft");
    for name in ["m.flowproof.toml", "soft"] {
        assert_refused(&folder, &format!("$F convert log.xes --to dot -o {name}"), "is a policy");
        assert_refused(&folder, &format!("$F init log.xes -o {name}"), "--force");
    }
    assert_eq!(shell(&folder, "$F init m.bpmn --force -o soft").0, 0);
    assert!(folder.path("soft").is_symlink() && folder.read("m.flowproof.toml") != POLICY);
}

#[test]
fn a_path_that_cannot_be_meant_is_refused() {
    let folder = folder();
    shell(&folder, "ln -s missing dangling; chmod a-w old");
    for (name, cause) in
        [("dangling", "leads nowhere"), ("old", "read-only"), (".", "folder"), ("no/such", "No such file")]
    {
        assert_refused(&folder, &format!("$F init m.bpmn --force -o {name}"), cause);
    }
    for line in ["simulate m.bpmn --seed 1 --save new -o ./new", "assess m.bpmn --bdd new -o ./new"] {
        assert_refused(&folder, &format!("$F {line}"), "another use");
    }
    assert_refused(&folder, "$F audit log.xes -o log.flowproof.toml", "another use");
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_what_was_there() {
    let folder = folder();
    let writers = WRITERS.map(|writer| format!("{writer} old"));
    for line in writers.iter().map(String::as_str).chain(["example order", "check m.bpmn --save-traces runs"])
    {
        // With the signal ignored the write fails, as on a full disk. Else the signal ends the program in it.
        assert_refused(&folder, &format!("trap '' XFSZ; ulimit -f 0; $F {line}"), "cannot write the file");
        let before = contents(&folder);
        assert!(shell(&folder, &format!("ulimit -c 0; ulimit -f 0; $F {line}")).0 > 128, "{line}");
        assert!(contents(&folder) == before, "{line}");
    }
}

#[test]
fn a_full_output_is_an_error_and_a_closed_one_keeps_the_verdict() {
    let folder = folder();
    let others = ["example", "explain", "schema", "completions bash", "simulate m.bpmn < /dev/null"];
    for line in WRITERS.map(|writer| format!("{writer} -")).iter().map(String::as_str).chain(others) {
        assert_refused(&folder, &format!("$F {line} > /dev/full"), "No space left");
        // The pipe's only reader is closed before the program starts.
        let closed = format!("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rm pipe; $F {line} >&4 2>&4");
        assert_eq!(shell(&folder, &closed).0, shell(&folder, &format!("$F {line}")).0, "{line}");
    }
}

#[test]
fn a_descriptor_is_written_to_and_not_replaced() {
    let folder = folder();
    assert_eq!(shell(&folder, "$F convert m.bpmn --to dot -o /dev/stdout >> old").0, 0);
    assert!(folder.read("old").starts_with("olddigraph"));
}
