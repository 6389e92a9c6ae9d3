//! A sheet as an XML file.

use std::fmt::{self, Write as _};

use flowproof_timed::model::Urgency;

use super::layout::{LINE, Layout, Point};
use crate::automata::StoredQuery;
use crate::automata::print::sheet::{Drawing, Labels, Sheet};

pub(super) const PROLOG: &str = "<?xml version=\"1.0\" encoding=\"utf-8\"?>";
const DOCTYPE: &str = "<!DOCTYPE nta PUBLIC '-//Uppaal Team//DTD Flat System 1.1//EN' \
                       'http://www.it.uu.se/research/group/darts/uppaal/flat-1_2.dtd'>";

impl Sheet {
    pub(super) fn xml(&self, queries: &[StoredQuery]) -> String {
        let mut out = String::new();
        let _ = self.write(queries, &mut out);
        out
    }

    fn write(&self, queries: &[StoredQuery], out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "{PROLOG}\n{DOCTYPE}\n<nta>\n  <declaration>{}</declaration>",
            text(&self.declaration)
        )?;
        let mut first_id = 0;
        for drawing in &self.drawings {
            drawing.write(first_id, out)?;
            first_id += drawing.nodes.len();
        }
        writeln!(out, "  <system>{}</system>\n  <queries>", text(&self.system))?;
        for query in queries {
            writeln!(out, "    <query>\n      <formula>{}</formula>", text(&query.formula))?;
            writeln!(out, "      <comment>{}</comment>\n    </query>", text(&query.comment))?;
        }
        writeln!(out, "  </queries>\n</nta>")
    }
}

impl Drawing {
    fn write(&self, first_id: usize, out: &mut String) -> fmt::Result {
        let layout = Layout::of(self);
        writeln!(out, "  <template>\n    <name>{}</name>", text(&self.name))?;
        for (tag, content) in [("parameter", &self.parameters), ("declaration", &self.declaration)] {
            if !content.trim().is_empty() {
                writeln!(out, "    <{tag}>{}</{tag}>", text(content))?;
            }
        }
        for ((node, &at), id) in self.nodes.iter().zip(&layout.nodes).zip(first_id..) {
            let Some(name) = &node.name else {
                writeln!(out, "    <branchpoint id=\"id{id}\" {at}/>")?;
                continue;
            };
            writeln!(out, "    <location id=\"id{id}\" {at}>")?;
            writeln!(out, "      <name {}>{}</name>", at.beside(0), text(name))?;
            labels(&node.labels, at.beside(1), out)?;
            out.push_str(match node.urgency {
                Urgency::Normal => "",
                Urgency::Urgent => "      <urgent/>\n",
                Urgency::Committed => "      <committed/>\n",
            });
            writeln!(out, "    </location>")?;
        }
        writeln!(out, "    <init ref=\"id{}\"/>", first_id + self.initial)?;
        for (arrow, route) in self.arrows.iter().zip(&layout.routes) {
            writeln!(
                out,
                "    <transition{}>",
                if arrow.controllable { "" } else { " controllable=\"false\"" }
            )?;
            writeln!(out, "      <source ref=\"id{}\"/>", first_id + arrow.source)?;
            writeln!(out, "      <target ref=\"id{}\"/>", first_id + arrow.target)?;
            labels(&arrow.labels, route.labels, out)?;
            route.nails.iter().try_for_each(|nail| writeln!(out, "      <nail {nail}/>"))?;
            writeln!(out, "    </transition>")?;
        }
        writeln!(out, "  </template>")
    }
}

fn labels(labels: &Labels, mut at: Point, out: &mut String) -> fmt::Result {
    for (kind, content) in labels {
        writeln!(out, "      <label kind=\"{kind}\" {at}>{}</label>", text(content))?;
        at.y += LINE * content.lines().count() as i64;
    }
    Ok(())
}

/// Line breaks stay as they are, so that the file can be read and compared.
fn text(content: &str) -> String {
    content.trim().lines().map(crate::xml::escape).collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "x=\"{}\" y=\"{}\"", self.x, self.y)
    }
}
