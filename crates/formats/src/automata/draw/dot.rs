//! A sheet as a drawing for Graphviz, with a box for each process.

use std::fmt::{self, Write as _};

use flowproof_timed::model::Urgency;

use crate::automata::print::sheet::{Labels, Sheet};
use crate::dot::quote;

pub(super) fn draw(sheet: &Sheet, out: &mut String) -> fmt::Result {
    writeln!(out, "digraph {{\n  node [shape=box, style=rounded];")?;
    for (number, drawing) in sheet.drawings.iter().enumerate() {
        writeln!(out, "  subgraph cluster_{number} {{\n    label={};", quote(&drawing.name))?;
        for (index, node) in drawing.nodes.iter().enumerate() {
            let urgency = match node.urgency {
                Urgency::Normal => "",
                Urgency::Urgent => " (urgent)",
                Urgency::Committed => " (committed)",
            };
            let label =
                format!("{}{urgency}\n{}", node.name.as_deref().unwrap_or_default(), lines(&node.labels));
            let outlines = if index == drawing.initial { ", peripheries=2" } else { "" };
            writeln!(out, "    l{number}_{index} [label={}{outlines}];", quote(label.trim_end()))?;
        }
        for arrow in &drawing.arrows {
            let label = quote(&lines(&arrow.labels));
            writeln!(out, "    l{number}_{} -> l{number}_{} [label={label}];", arrow.source, arrow.target)?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

fn lines(labels: &Labels) -> String {
    labels.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
}
