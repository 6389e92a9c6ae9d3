//! The manual against the program: its commands run, its output is real, and its links lead somewhere.

mod common;

use std::path::{Path, PathBuf};

use common::{Folder, flowproof};
use serde_json::Value;
use walkdir::WalkDir;

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let all =
        WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).into_iter().map(Result::unwrap);
    all.map(|entry| entry.into_path())
        .filter(|path| path.is_file() && path.to_string_lossy().ends_with(extension))
        .collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let top = ["README.md", "ARCHITECTURE.md"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    top.into_iter()
        .chain(files("docs", ".md"))
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// The fenced blocks of a page, each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// A folder with every example, as an installed copy writes them, and the commands that it suggests.
fn with_examples() -> (Folder, Vec<String>) {
    let (folder, list) = (Folder::with(&[]), flowproof(["example"]).stdout);
    let names = list.lines().take_while(|line| !line.is_empty()).map(|line| line.split(' ').next().unwrap());
    let suggested = |name| {
        folder.run(&format!("example {name}")).stdout.split("flowproof ").nth(1).unwrap().trim().into()
    };
    let commands = names.map(suggested).collect();
    (folder, commands)
}

#[test]
fn every_example_can_be_written_out_and_tried() {
    let (folder, commands) = with_examples();
    for file in files("examples", "") {
        let name = file.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().to_str().unwrap();
        assert!(std::fs::read(folder.path(name)).ok() == std::fs::read(&file).ok(), "{name}");
    }
    commands.iter().for_each(|command| assert!(folder.run(command).code <= 1, "{command}"));
    folder.write("examples/insurance.pnml", "mine");
    assert_eq!((folder.run("example insurance").code, &*folder.read("examples/insurance.pnml")), (2, "mine"));
}

#[test]
fn the_commands_on_examples_run_and_the_tutorial_shows_their_output() {
    let (folder, mut ran) = (with_examples().0, 0);
    for (path, page) in pages() {
        let mut output = String::new();
        for (language, block) in blocks(&page) {
            let lines = block.lines().filter(|_| language == "sh");
            let commands = lines.filter_map(|line| {
                line.strip_prefix("flowproof ").or(line.strip_prefix("cargo run --release -- "))
            });
            for words in commands.filter_map(shlex::split) {
                let is_plain = words[0] != "serve"
                    && words.iter().all(|word| !["|", ">", "<", "&&", "\\"].contains(&&**word));
                if is_plain
                    && (words[0].starts_with("ex") || words.iter().any(|word| word.starts_with("examples/")))
                {
                    let outcome = folder.run_args(&words);
                    assert!(outcome.code <= 1, "{}: {words:?}: {outcome:?}", path.display());
                    (output, ran) = (outcome.stdout, ran + 1);
                }
            }
            if language == "text" && (path.ends_with("tutorial.md") || path.ends_with("README.md")) {
                assert!(output.contains(block), "{}:\n{block}\nis not in\n{output}", path.display());
            }
        }
    }
    assert!(ran > 15, "{ran}");
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        heading
            .to_lowercase()
            .replace(' ', "-")
            .replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "")
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let prose = String::from_iter(page.split("```").step_by(2));
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|it| !it.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text = std::fs::read_to_string(&target).unwrap_or_default();
            let mut headings = text.lines().filter(|line| line.starts_with('#'));
            if !target.exists()
                || !heading.is_empty()
                    && !headings.any(|it| anchor(it.trim_start_matches(['#', ' '])) == heading)
            {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_rule_has_its_page() {
    let source = include_str!("../crates/model/src/finding/mod.rs");
    let ids = source
        .split("pub fn id(")
        .nth(1)
        .unwrap()
        .split("pub fn")
        .next()
        .unwrap()
        .split('"')
        .skip(1)
        .step_by(2);
    for id in ids.chain(["conformance"]) {
        let outcome = flowproof(["explain", id]);
        assert!(outcome.code == 0 && outcome.stdout.contains("\nRepair\n"), "{id}: {outcome:?}");
    }
    assert_eq!(flowproof(["explain", "dedlock"]).code, 2);
}

#[test]
fn the_schema_has_the_keys_that_the_parser_takes() {
    let schema = flowproof(["schema"]).json();
    let is_known = |policy: String| {
        let error = flowproof::PolicySource::parse("p.toml", policy.as_bytes()).err();
        error.is_none_or(|error| !error.to_string().contains("has no key"))
    };
    assert!(!is_known("surprise = 1".into()) && !is_known("[[wall]]\nsurprise = 1".into()));
    for (section, value) in schema["properties"].as_object().unwrap() {
        assert!(is_known(format!("{section} = []")), "{section}");
        for key in value["items"]["properties"].as_object().into_iter().flat_map(|keys| keys.keys()) {
            assert!(is_known(format!("[[{section}]]\n{key} = []")), "{section}.{key}");
        }
    }
    for file in files("examples", ".toml") {
        for section in std::fs::read_to_string(&file).unwrap().lines().filter(|line| line.starts_with('[')) {
            let name = section.trim_start_matches('[').split([']', '.']).next().unwrap();
            assert_ne!(schema["properties"][name], Value::Null, "{}", file.display());
        }
    }
}

#[test]
fn completions_know_the_commands() {
    assert!(flowproof(["completions", "bash"]).stdout.contains("disclosure"));
}
