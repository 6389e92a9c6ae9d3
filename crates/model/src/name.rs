//! When two names are the same, and how to make them differ.

use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

/// Whether `c` is white space, or padding such as a NUL.
#[inline]
pub fn is_blank(c: char) -> bool {
    c <= ' ' || c.is_whitespace()
}

/// `text` on one line, with each run of blanks as one space.
pub fn collapse(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split(is_blank).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}

/// `text` [collapsed](collapse), with each letter and its accents as one character where Unicode has one.
pub fn compose(text: &str) -> String {
    let line = collapse(text);
    if line.is_ascii() { line } else { line.nfc().collect() }
}

/// What is compared when letter case, white space and the encoding of accents do not count.
pub fn fold(text: &str) -> String {
    // Upper case first, so that ß equals SS.
    compose(text).to_uppercase().to_lowercase()
}

/// The names of one scope, each with the last number that was tried after it.
#[derive(Clone, Debug, Default)]
pub struct Taken(HashMap<String, usize>);

impl Taken {
    /// Whether `name` is taken.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Takes `name`, and says whether it was free.
    pub fn reserve(&mut self, name: String) -> bool {
        let known = self.0.len();
        self.0.entry(name).or_insert(1);
        self.0.len() > known
    }

    /// Takes all names of `other` too.
    pub fn absorb(&mut self, other: &Self) {
        self.0.extend(other.0.iter().map(|(name, &number)| (name.clone(), number)));
    }

    /// `wanted`, or that with a number, which neither this scope nor any of `outer` has yet.
    pub fn fresh(&mut self, wanted: String, outer: &[&Self]) -> String {
        let (mut name, mut number) = (wanted.clone(), self.0.get(&wanted).copied().unwrap_or(1));
        while self.contains(&name) || outer.iter().any(|scope| scope.contains(&name)) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        self.0.insert(name.clone(), 1);
        self.0.entry(wanted).and_modify(|last| *last = number);
        name
    }
}
