//! Splits a file into declarations: fields between colons, and attributes in braces.

use flowproof_model::words::quoted;

use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::Name;

/// A piece of the text without the blanks around it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Field<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text: text.trim(), at: at + text.len() - text.trim_start().len() }
    }

    pub fn split(self, separator: char) -> impl Iterator<Item = Self> {
        self.text.split(separator).scan(self.at, |at, text| {
            let field = Self::new(text, *at);
            *at += text.len() + 1;
            Some(field)
        })
    }

    pub fn expected(self, what: &str) -> Flaw {
        Flaw::new(self.at, format!("expected {what}, but found {}", quoted(self.text)))
    }

    pub fn name(self) -> Result<Name> {
        let starts_well = self.text.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$');
        if starts_well && self.text.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c)) {
            return Ok(Name { text: self.text.to_owned(), at: self.at });
        }
        Err(self.expected("a name"))
    }

    pub fn number<T: std::str::FromStr>(self) -> Result<T> {
        self.text.parse().map_err(|_| self.expected("a whole number of at most 32 bits"))
    }
}

pub(super) struct Declaration<'a> {
    pub keyword: Field<'a>,
    pub fields: Vec<Field<'a>>,
    /// Keys with their values.
    pub attributes: Vec<(Field<'a>, Field<'a>)>,
    has_braces: bool,
}

impl<'a> Declaration<'a> {
    /// The fields, which must be as many as `form` names.
    pub fn fields<const N: usize>(&self, form: [&str; N]) -> Result<[Field<'a>; N]> {
        self.fields[..].try_into().map_err(|_| {
            Flaw::new(self.keyword.at, format!("expected `{}:{}`", self.keyword.text, form.join(":")))
        })
    }
}

pub(super) fn split(text: &str) -> Result<Vec<Declaration<'_>>> {
    let find = |from: usize, signs: &[char]| text[from..].find(signs).map_or(text.len(), |n| from + n);
    let (mut declarations, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let mut end = find(start, &['\n', '#', '{']);
        let head = Field::new(&text[start..end], start);
        let mut attributes = Vec::new();
        let has_braces = text[end..].starts_with('{');
        if has_braces {
            let close = find(end + 1, &['{', '}', '#']);
            if !text[close..].starts_with('}') || head.text.is_empty() {
                return Err(Flaw::new(end, "this brace is not closed, or belongs to no declaration"));
            }
            attributes = pairs(Field::new(&text[end + 1..close], end + 1))?;
            end = find(close, &['\n', '#']);
            let rest = Field::new(&text[close + 1..end], close + 1);
            if !rest.text.is_empty() {
                return Err(rest.expected("the end of the line"));
            }
        }
        let mut fields = head.split(':');
        if let Some(keyword) = fields.next().filter(|_| !head.text.is_empty()) {
            declarations.push(Declaration { keyword, fields: fields.collect(), attributes, has_braces });
        }
        start = find(end, &['\n']) + 1;
    }
    Ok(declarations)
}

/// The format has no end of its own, and a declaration that is cut short can look like a whole one. So a last line
/// without a line break must be one that files do end with.
pub(super) fn check_ending(text: &str, declarations: &[Declaration<'_>]) -> Result<()> {
    /// So many edges with braces, and none without, show that their author always writes them.
    const HABIT: usize = 8;
    let Some((last, earlier)) = declarations.split_last() else { return Ok(()) };
    if last.has_braces || text[last.keyword.at..].contains(['\n', '#']) {
        return Ok(());
    }
    let mut edges = earlier.iter().filter(|it| it.keyword.text == "edge");
    let is_usual = match last.keyword.text {
        "sync" => last.fields.len() > 1,
        "edge" => edges.clone().count() < HABIT || edges.any(|edge| !edge.has_braces),
        _ => false,
    };
    if is_usual {
        return Ok(());
    }
    Err(Flaw::new(last.keyword.at, "the file seems to be cut short in this declaration")
        .with_help(Some("if the model is whole, end it with a line break")))
}

fn pairs(list: Field<'_>) -> Result<Vec<(Field<'_>, Field<'_>)>> {
    let (mut parts, mut pairs) = (list.split(':').filter(|_| !list.text.is_empty()), Vec::new());
    while let Some(key) = parts.next() {
        key.name()?;
        let value =
            parts.next().ok_or_else(|| Flaw::new(key.at, format!("expected `:` after `{}`", key.text)))?;
        pairs.push((key, value));
    }
    Ok(pairs)
}
