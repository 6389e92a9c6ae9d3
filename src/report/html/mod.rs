//! The page that HTML reports share: one file, with no script and nothing to fetch.

mod plot;

use std::fmt::Write as _;

pub(super) use flowproof_formats::xml::escape;
pub(super) use plot::{Series, bars, columns};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none';";
const STYLE: &str = include_str!("style.css");

/// The start of a document, with its `head` still open. It may load and run only what `allowed` says, in directives
/// of a content security policy.
pub(super) fn head(title: &str, style: &str, allowed: &str) -> String {
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY} {allowed}">
<title>{}</title>
<style>
{style}</style>
"#,
        escape(title)
    )
}

/// A page that is being written. All text that is given to it stays text.
pub(super) struct Html(String);

/// HTML or SVG whose text has been escaped.
pub(super) struct Markup(String);

impl From<String> for Markup {
    fn from(text: String) -> Self {
        Self(escape(&text).into_owned())
    }
}

impl Html {
    /// Starts with the name of the input, its verdict and a summary.
    pub fn new(name: &str, verdict: &str, summary: &str) -> Self {
        let head = head(&format!("{name}: {verdict}"), STYLE, "");
        let [name, verdict, summary] = [name, verdict, summary].map(escape);
        Self(format!(
            r#"{head}</head>
<body>
<h1>{name} <span class="badge {verdict}">{verdict}</span></h1>
<p class="summary">{summary}</p>
"#
        ))
    }

    /// An element that holds only `text`, such as `h2` or `p`.
    pub fn text(&mut self, tag: &'static str, text: &str) {
        let _ = writeln!(self.0, "<{tag}>{}</{tag}>", escape(text));
    }

    pub fn markup(&mut self, markup: &Markup) {
        self.0.push_str(&markup.0);
    }

    /// A box with a heading, coloured by `kind`: `error`, `warning` or `note`.
    pub fn card(&mut self, kind: &'static str, heading: &str, fill: impl FnOnce(&mut Self)) {
        let _ = writeln!(self.0, r#"<section class="card {kind}">"#);
        self.text("h3", heading);
        fill(self);
        self.0.push_str("</section>\n");
    }

    /// `text`, folded away under `title`.
    pub fn folded(&mut self, title: &str, text: &str) {
        let _ = writeln!(
            self.0,
            "<details><summary>{}</summary><p>{}</p></details>",
            escape(title),
            escape(text)
        );
    }

    pub fn table<const N: usize>(&mut self, head: [&str; N], rows: impl IntoIterator<Item = [Markup; N]>) {
        self.0.push_str("<table>\n<tr>");
        head.iter().for_each(|title| self.text("th", title));
        for row in rows {
            self.0.push_str("</tr>\n<tr>");
            row.iter().for_each(|cell| _ = write!(self.0, "<td>{}</td>", cell.0));
        }
        self.0.push_str("</tr>\n</table>\n");
    }

    /// Ends with what is undecided and what was assumed.
    pub fn finish(mut self, undecided: &[String], assumptions: &[String]) -> String {
        for (title, items) in [("Undecided", undecided), ("Assumed", assumptions)] {
            if !items.is_empty() {
                self.text("h2", title);
                self.0.push_str("<ul>\n");
                items.iter().for_each(|item| self.text("li", item));
                self.0.push_str("</ul>\n");
            }
        }
        self.0 + "</body>\n</html>\n"
    }
}
