//! The policy file that `init` writes.

use std::fmt::Write as _;

use flowproof_model::name::collapse;
use flowproof_model::words::quoted;
use flowproof_model::{ElementId, Interval, PartyId, Preset, Workflow};
use hashbrown::HashSet;

use super::DECLASSIFY;
use super::directory::{Directory, Kind, Target};
use super::secrets::{OBSERVER, SECRET};

/// What a name in `[tasks]` may stand for.
const LABELLED: &[Kind] = &[Kind::Task, Kind::Party];
/// The most secrets that are proposed.
const MAX_PROPOSALS: usize = 10;

/// A commented policy file that lists the names in `workflow`, the model called `model_name`.
///
/// It asks nothing as it is. Any of its entries may lose its first `#`. `inferred` are the tasks and branches to
/// propose as secrets, the best first, each with a party that can infer it.
pub fn starter(workflow: &Workflow, model_name: &str, inferred: &[(ElementId, PartyId)]) -> String {
    let directory = Directory::new(workflow);
    let secrets = proposals(&directory, inferred);
    let mut seen = HashSet::new();
    let mut new_key = |target, kinds: &[Kind]| {
        key(&directory, target, kinds).filter(|(key, _)| seen.insert((key.clone(), kinds[0])))
    };
    let [mut parties, mut labels, mut costs, mut clearances, mut items] = [const { String::new() }; 5];
    let mut add = |lines: &mut String, target, kinds| {
        if let Some((key, remark)) = new_key(target, kinds) {
            let _ = writeln!(lines, "# {key} = \"low\"{remark}");
        }
    };
    for party in workflow.parties.ids() {
        add(&mut parties, Target::Party(party), LABELLED);
        add(&mut clearances, Target::Party(party), &[Kind::Party]);
    }
    workflow.diagram.items.ids().for_each(|item| add(&mut items, Target::Item(item), &[Kind::Item]));
    for (id, task) in workflow.tasks.entries() {
        let level = match task.preset {
            Some(Preset::High) => "high",
            Some(Preset::Declassify) => DECLASSIFY,
            Some(Preset::Low) | None => "low",
        };
        if let Some((key, remark)) = new_key(Target::Task(id), LABELLED) {
            let _ = writeln!(labels, "# {key} = \"{level}\"{remark}");
            let _ = writeln!(costs, "# {key} = 1{remark}");
        }
    }
    let timers = timers(&directory);
    if !parties.is_empty() {
        labels = format!(
            "\n## A party stands for all its tasks.\n{parties}\n## A task's own entry beats its party's.\n{labels}"
        );
    }
    format!(
        r#"## The flowproof policy for {}.
## To switch a line on, remove the # before it.
## Then run `flowproof check` or `flowproof assess` on a model, and `flowproof audit` on a log.

## The levels of confidentiality, from the lowest up. Information may flow upwards only.
# levels = ["low < high"]

## Give a level to the tasks that you are sure of, and leave the others out.
## "{DECLASSIFY}" marks a task that may pass information downwards.
[tasks]
{labels}
## What it costs to keep a task in house instead of outsourcing it. A task that is left out costs 1.
[costs]
{costs}
## The level that each party is cleared for. A party that is left out has its pool's, else the lowest.
[clearances]
{clearances}
## The level of each data item. An item that is left out carries whatever flows into it.
[data]
{items}
## Further sections, to be filled in with the names above:
##
## [[secret]]     # nobody in `from` can tell whether `task` takes place
## task = "A task"
## from = ["A party"]
##
## [[resource]]   # one case cannot notice another through it
## name = "Record"
## acquire = "A task"
## release = "Another task"
##
## [[separate]]   # no party performs both; with [[bind]], one party does
## tasks = ["A task", "Another task"]
##
## [[wall]]       # nobody learns both
## data = ["An item", "Another item"]
##
## [readers]      # who may learn an item
## "An item" = ["A party"]
##
## [durations]
## "A task" = "1h..2d"
{timers}##
## [repeats]      # the most times that a task begins in one case
## "A task" = 3
##
## [[deadline]]   # from the start of a case to its end
## within = "5d"
##
## [performers]   # where the model has no lanes
## "A party" = ["A task"]
##
## [access]       # where the model does not show its data
## "A task" = {{ reads = ["An item"], writes = ["Another item"] }}
{secrets}"#,
        quoted(model_name)
    )
}

/// A `[[secret]]` for each of the first few, with one party, since the parties of one secret count as a coalition.
fn proposals(directory: &Directory<'_>, inferred: &[(ElementId, PartyId)]) -> String {
    let workflow = directory.workflow;
    let proposal = |&(element, party): &(ElementId, PartyId)| {
        let task = workflow.tasks.entries().find(|(_, task)| task.element == element);
        let target = task.map_or(Target::Other(element), |(id, _)| Target::Task(id));
        let (secret, mut of_secret) = key(directory, target, SECRET)?;
        if let Some(flow) = workflow.diagram.sequence_flows.iter().find(|flow| flow.element == element) {
            let [from, to] = [flow.source, flow.target].map(|it| quoted(workflow.elements[it].label()));
            of_secret = format!("  # the branch from {from} to {to}");
        }
        let (party, of_party) = key(directory, Target::Party(party), OBSERVER)?;
        Some(format!("\n# [[secret]]\n# task = {secret}{of_secret}\n# from = [{party}]{of_party}\n"))
    };
    let secrets = Vec::from_iter(inferred.iter().filter_map(proposal).take(MAX_PROPOSALS));
    if secrets.is_empty() {
        return String::new();
    }
    let rest = match inferred.len() - secrets.len() {
        0 => String::new(),
        more => format!(", and shows {more} more"),
    };
    format!(
        "\n## These parties can tell whether these tasks and branches take place.\n\
         ## `flowproof disclosure` says how{rest}.\n\
         ## Switch on all three lines of each that should be a secret.\n{}",
        secrets.concat()
    )
}

/// A line for each timer that has no value in the model, but one in its label, such as "After 5 days".
fn timers(directory: &Directory<'_>) -> String {
    let workflow = directory.workflow;
    let unset = workflow.diagram.timers.iter().filter(|timer| timer.schedule.is_none());
    let lines = unset.filter_map(|timer| {
        let label = workflow.elements[timer.event].label();
        let interval: Interval = label[label.find(|it: char| it.is_ascii_digit())?..].parse().ok()?;
        let (key, _) = key(directory, Target::Other(timer.event), &[Kind::Task, Kind::Event])?;
        Some(format!("## {key} = \"{interval}\"  # as the timer's label suggests\n"))
    });
    lines.collect()
}

/// The label of `target` as a key. Where that is ambiguous, its id, with the label as a remark.
fn key(directory: &Directory<'_>, target: Target, kinds: &[Kind]) -> Option<(String, String)> {
    let element = &directory.workflow.elements[directory.element(target)];
    let leads_there = |name: &str| directory.lookup(name, kinds).is_some_and(|found| found.contains(&target));
    let label = collapse(element.label());
    if leads_there(&label) {
        return Some((toml_string(&label), String::new()));
    }
    leads_there(&element.id).then(|| (toml_string(&element.id), format!("  # {}", quoted(&label))))
}

/// `text` as a TOML string on one line. The library would choose a form with several, which no key may have.
pub(super) fn toml_string(text: &str) -> String {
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
