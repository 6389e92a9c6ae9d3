//! Indented, wrapped text.

use std::borrow::Cow;

/// Lines are broken before this column, whatever the terminal, so that output can be compared.
const WIDTH: usize = 100;
/// Of a longer run only both ends are shown. JSON has all of it.
pub(super) const MAX_STEPS: usize = 40;

/// A report that is being written. Whatever is added to it stays on lines of its own making.
pub(super) struct Page(String);

impl Page {
    /// Starts with `model: VERDICT, summary`.
    pub fn new(model: &str, verdict: &str, summary: &str) -> Self {
        let comma = if summary.is_empty() { "" } else { ", " };
        Self::titled(model, &format!("{}{comma}{summary}", verdict.to_uppercase()))
    }

    /// Starts with `model: summary`.
    pub fn titled(model: &str, summary: &str) -> Self {
        Self(format!("{}: {summary}\n", printable(model)))
    }

    /// Without a heading.
    pub fn blank() -> Self {
        Self(String::new())
    }

    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    /// One line, however long, so that a search for a sentence finds it.
    pub fn line(&mut self, depth: usize, text: &str) {
        self.indent(depth);
        self.0.push_str(&printable(text));
        self.0.push('\n');
    }

    /// `title`, then `items` with `separator` between them. Lines break only between items.
    pub fn list(
        &mut self,
        depth: usize,
        title: &str,
        separator: &str,
        items: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        let mut start = self.0.len();
        self.indent(depth);
        self.0.push_str(title);
        for (at, item) in items.into_iter().enumerate() {
            let item = printable(item.as_ref());
            self.0.push_str(if at == 0 { "" } else { separator });
            if at > 0 && self.0.len() - start + item.len() >= WIDTH {
                self.0.push('\n');
                start = self.0.len();
                self.indent(depth + 1);
            } else {
                self.0.push(' ');
            }
            self.0.push_str(&item);
        }
        self.0.push('\n');
    }

    /// Ends with what is undecided and what was assumed.
    pub fn finish(mut self, undecided: &[String], assumptions: &[String]) -> String {
        undecided.iter().for_each(|reason| self.line(1, reason));
        assumptions.iter().for_each(|assumption| self.line(1, &format!("Assumed: {assumption}")));
        self.0
    }

    fn indent(&mut self, depth: usize) {
        (0..depth).for_each(|_| self.0.push_str("  "));
    }
}

/// `items`, with the middle left out if there are more than about `most`.
pub(super) fn ends(mut items: Vec<String>, most: usize) -> Vec<String> {
    if items.len() > most + 1 {
        let hidden = items.len() - most;
        items.splice(most / 2..most / 2 + hidden, [format!("... {hidden} more ...")]);
    }
    items
}

/// `text` on one line and without control characters, so that a name cannot forge a line or steer a terminal.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ").into()
}
