//! The policy file that `init` writes.

use std::fmt::Write as _;

use flowproof_model::{Element, Preset, Workflow};
use hashbrown::HashSet;

use super::directory::{Directory, Kind, Target};
use super::{DECLASSIFY, collapse};
use crate::names::quoted;

/// A commented policy file that lists the names in `workflow`, the model called `model_name`.
///
/// It asks nothing as it is. Any of its lines may lose its first `#`.
pub fn starter(workflow: &Workflow, model_name: &str) -> String {
    let directory = Directory::new(workflow);
    let mut seen = HashSet::new();
    let mut new_key =
        |target, element| key(&directory, target, element).filter(|(key, _)| seen.insert(key.clone()));
    let [mut parties, mut labels, mut costs] = [const { String::new() }; 3];
    for (id, party) in workflow.parties.entries() {
        if let Some((key, remark)) = new_key(Target::Party(id), &workflow.elements[party.element]) {
            let _ = writeln!(parties, "# {key} = \"low\"{remark}");
        }
    }
    for (id, task) in workflow.tasks.entries() {
        let level = match task.preset {
            Some(Preset::High) => "high",
            Some(Preset::Declassify) => DECLASSIFY,
            Some(Preset::Low) | None => "low",
        };
        if let Some((key, remark)) = new_key(Target::Task(id), workflow.task_element(id)) {
            let _ = writeln!(labels, "# {key} = \"{level}\"{remark}");
            let _ = writeln!(costs, "# {key} = 1{remark}");
        }
    }
    if !parties.is_empty() {
        labels = format!(
            "\n## A party stands for all its tasks.\n{parties}\n## A task's own entry beats its party's.\n{labels}"
        );
    }
    format!(
        r#"## The flowproof policy for {}.
## To switch a line on, remove the # before it. Then run `flowproof check` or `flowproof assess` on the model.

## The levels of confidentiality, from the lowest up. Information may flow upwards only.
# levels = ["low < high"]

## Give a level to the tasks that you are sure of, and leave the others out.
## "{DECLASSIFY}" marks a task that may pass information downwards.
[tasks]
{labels}
## What it costs to keep a task in house instead of outsourcing it. A task that is left out costs 1.
[costs]
{costs}"#,
        quoted(model_name)
    )
}

/// The label of `element` as a key. Where that is ambiguous, its id, with the label as a remark.
fn key(directory: &Directory<'_>, target: Target, element: &Element) -> Option<(String, String)> {
    let leads_there = |name: &str| {
        directory.lookup(name, &[Kind::Task, Kind::Party]).is_some_and(|found| found.contains(&target))
    };
    let label = collapse(element.label());
    if leads_there(&label) {
        return Some((toml_string(&label), String::new()));
    }
    leads_there(&element.id).then(|| (toml_string(&element.id), format!("  # {}", quoted(&label))))
}

/// `text` as a TOML string on one line. The library would choose a form with several, which no key may have.
fn toml_string(text: &str) -> String {
    let mut string = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(string, "\\{character}"),
            _ if character.is_control() => write!(string, "\\u{:04X}", u32::from(character)),
            _ => write!(string, "{character}"),
        };
    }
    string + "\""
}
