//! Running the binary as a user does.

// Each test program uses its own part of this.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// What a call printed, and how it ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// The objects of `--format json`, one per input.
    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect("each line is JSON")).collect()
    }

    /// The one object of `--format json`.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Standard output on one line, so that a test does not depend on where lines are wrapped.
    pub fn words(&self) -> String {
        self.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// Runs `flowproof` in the project's root.
pub fn flowproof<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Outcome {
    flowproof_in(Path::new(env!("CARGO_MANIFEST_DIR")), args)
}

fn flowproof_in<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Outcome {
    let output =
        Command::new(env!("CARGO_BIN_EXE_flowproof")).current_dir(folder).args(args).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stderr.contains("panicked at"), "{stderr}");
    Outcome { code: output.status.code().expect("no signal ended it"), stdout, stderr }
}

/// A temporary folder to work in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder that holds `files`, each a name and a text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `flowproof` in this folder, with the arguments in `line`, which are separated by spaces.
    pub fn run(&self, line: &str) -> Outcome {
        self.run_args(line.split(' '))
    }

    pub fn run_args<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Outcome {
        flowproof_in(self.0.path(), args)
    }
}

/// The path of `part` in the folder of corpora and cases.
pub fn shared(part: &str) -> PathBuf {
    Path::new(&std::env::var_os("FLOWPROOF_SHARED").expect("FLOWPROOF_SHARED names the shared folder"))
        .join(part)
}

/// The rows of a table of tab-separated values, by column name.
pub fn table(path: &Path) -> Vec<BTreeMap<String, String>> {
    let text = std::fs::read_to_string(path).unwrap();
    let mut rows = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let columns = rows.next().unwrap();
    rows.map(|row| columns.clone().zip(row).collect()).collect()
}
