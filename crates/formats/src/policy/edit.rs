//! Changing labels in the text of a policy file. Every byte that is not part of a changed entry stays.

use std::ops::Range;

use flowproof_model::name::collapse;
use flowproof_model::{Diagnostic, Workflow};
use hashbrown::HashMap;
use toml::de::{DeTable, DeValue};

use super::directory::{Directory, Kind, Target};
use super::starter::toml_string;
use crate::text;

const KINDS: &[Kind] = &[Kind::Task, Kind::Party];
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The ways in which TOML can write `[tasks]`.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Header,
    Inline,
    Dotted,
}

/// The policy in `bytes` with `labels` in its `[tasks]`. Each is a task's id with a level, with `"declassify"`, or
/// with `None` to remove the task's own entry.
pub fn relabel(
    bytes: &[u8],
    workflow: &Workflow,
    labels: &[(&str, Option<&str>)],
) -> Result<String, Diagnostic> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => text.trim_start_matches(BYTE_ORDER_MARK).to_owned(),
        Err(_) => text::decode(bytes.to_vec())?,
    };
    let root = DeTable::parse(&text).map_err(|error| Diagnostic::new(error.message()))?;
    let section = root.get_ref().iter().find(|(key, _)| key.get_ref() == "tasks").map(|(_, value)| value);
    let form = match section.and_then(|section| text[section.span()].chars().next()) {
        Some('{') => Form::Inline,
        Some('[') | None => Form::Header,
        Some(_) => Form::Dotted,
    };
    let directory = Directory::new(workflow);
    let mut entries = HashMap::<Target, Vec<(usize, Range<usize>)>>::new();
    let mut end = section.map(|section| section.span().end);
    if let Some(DeValue::Table(table)) = section.map(|section| section.get_ref()) {
        for (key, value) in table.iter() {
            end = end.max(Some(value.span().end));
            if let Some(targets) = directory.lookup(key.get_ref(), KINDS) {
                entries.entry(targets[0]).or_default().push((key.span().start, value.span()));
            }
        }
    }

    let (mut splices, mut added) = (Vec::<(Range<usize>, String)>::new(), Vec::new());
    for &(id, label) in labels {
        let Some(targets) = directory.lookup(id, KINDS).filter(|it| matches!(it[0], Target::Task(_))) else {
            return Err(Diagnostic::new(format!("no task has the id {}", toml_string(id))));
        };
        match (entries.remove(&targets[0]), label) {
            (Some(own), Some(label)) => {
                splices.extend(own.into_iter().map(|(_, value)| (value, toml_string(label))))
            }
            (Some(own), None) => {
                splices.extend(
                    own.into_iter().map(|(key, value)| (extent(&text, key..value.end, form), String::new())),
                );
            }
            (None, Some(label)) => {
                let name = collapse(workflow.elements[directory.element(targets[0])].label());
                let is_clear =
                    !name.is_empty() && directory.lookup(&name, KINDS).is_some_and(|it| it == targets);
                added.push((
                    targets[0],
                    format!("{} = {}", toml_string(if is_clear { &name } else { id }), toml_string(label)),
                ));
            }
            (None, None) => {}
        }
    }
    if !added.is_empty() {
        added.sort();
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let each = |before: &str, after: &str| {
            String::from_iter(added.iter().map(|it| format!("{before}{}{after}", it.1)))
        };
        let at = end.map_or(text.len(), |end| line_end(&text, end));
        let gap = if text[..at].ends_with('\n') || at == 0 { "" } else { newline };
        splices.push(match (form, section.map(|section| section.span().start + 1)) {
            (Form::Inline, Some(inside)) => (inside..inside, each(" ", ",")),
            (Form::Dotted, _) => (at..at, format!("{gap}{}", each("tasks.", newline))),
            (_, Some(_)) => (at..at, format!("{gap}{}", each("", newline))),
            (_, None) => {
                let blank = if at == 0 { "" } else { newline };
                (at..at, format!("{gap}{blank}[tasks]{newline}{}", each("", newline)))
            }
        });
    }

    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let mark = if bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
    let (mut result, mut done) = (mark.to_owned(), 0);
    for (range, new) in splices {
        result.extend([&text[done..range.start], &new]);
        done = range.end;
    }
    Ok(result + &text[done..])
}

/// Just after the line break that follows `at`.
fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |offset| at + offset + 1)
}

/// What goes with an entry that is removed: its comma, or its line unless that has a comment.
fn extent(text: &str, entry: Range<usize>, form: Form) -> Range<usize> {
    let rest = &text[entry.end..];
    if form == Form::Inline {
        let after_comma = rest.trim_start().strip_prefix(',').unwrap_or(rest);
        return entry.start..text.len() - after_comma.len();
    }
    let start = text[..entry.start].rfind('\n').map_or(0, |at| at + 1);
    let comment = rest.trim_start_matches([' ', '\t']);
    start..if comment.starts_with('#') { text.len() - comment.len() } else { line_end(text, entry.end) }
}
