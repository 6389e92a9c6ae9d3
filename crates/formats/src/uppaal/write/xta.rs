//! Cuts an `.xta` file into the pieces of an XML file, so that templates, names and comments survive.

use std::ops::Range;

use flowproof_timed::model::Urgency;
use hashbrown::HashMap;

use crate::automata::print::sheet::{Arrow, Drawing, Labels, Node, Sheet};
use crate::automata::syntax::ast::{Item, Spans, Template};

/// `items` are those of `text`, and have been elaborated without an error.
pub(super) fn sheet(text: &str, items: &[Item]) -> Sheet {
    let (mut sheet, mut done, mut after_system) = (Sheet::default(), 0, false);
    for item in items {
        let cut = match item {
            Item::Template(template) => &template.text.whole,
            Item::Instance(instance) => &instance.text,
            Item::System(_, whole) | Item::Query { whole, .. } => whole,
            _ => continue,
        };
        let between = text[done..cut.start].trim();
        if !between.is_empty() {
            *if after_system { &mut sheet.system } else { &mut sheet.declaration } +=
                &format!("{between}\n\n");
        }
        match item {
            Item::Template(template) => sheet.drawings.extend(drawing(text, template)),
            Item::Query { .. } => {}
            // XML has its instances after all templates.
            _ => sheet.system += &format!("{}\n", &text[cut.clone()]),
        }
        after_system |= matches!(item, Item::System(..));
        done = cut.end;
    }
    sheet.system += text[done..].trim();
    sheet
}

/// A template that is never instantiated has not been checked, and is left out if its edges lead nowhere.
fn drawing(text: &str, template: &Template) -> Option<Drawing> {
    let piece = |span: &Range<usize>| unindented(text, span.clone());
    let labels =
        |spans: &Spans| -> Labels { spans.iter().map(|(kind, span)| (*kind, piece(span))).collect() };
    let ids = template.locations.iter().map(|location| &location.id).chain(&template.branchpoints);
    let numbers: HashMap<_, _> = ids.map(|id| id.text.as_str()).zip(0..).collect();
    let number = |id: &str| numbers.get(id).copied();
    let locations = template.locations.iter().map(|location| Node {
        name: Some(location.id.text.clone()),
        urgency: location.urgency,
        labels: labels(&location.text),
    });
    let branchpoints = template.branchpoints.iter().map(|_| Node {
        name: None,
        urgency: Urgency::Normal,
        labels: Vec::new(),
    });
    let arrows = template.edges.iter().map(|edge| {
        let (source, target) = (number(&edge.source.text)?, number(&edge.target.text)?);
        Some(Arrow { source, target, controllable: edge.controllable, labels: labels(&edge.text) })
    });
    Some(Drawing {
        name: template.name.text.clone(),
        parameters: piece(&template.text.parameters),
        declaration: piece(&template.text.declarations),
        nodes: locations.chain(branchpoints).collect(),
        initial: number(&template.initial.as_ref()?.text)?,
        arrows: arrows.collect::<Option<_>>()?,
    })
}

/// A piece of text without the indentation that its later lines share.
fn unindented(text: &str, span: Range<usize>) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let piece = text[span].trim();
    let shared = piece.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    piece.lines().map(|line| &line[indent(line).min(shared)..]).collect::<Vec<_>>().join("\n")
}
