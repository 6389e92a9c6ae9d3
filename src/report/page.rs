//! Indented, wrapped text.

use super::printable;

/// Lines are broken before this column, whatever the terminal, so that output can be compared.
const WIDTH: usize = 100;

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

/// `1 task`, `2 tasks`.
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
