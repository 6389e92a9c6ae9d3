//! Reads TOML values with their positions, for the files that each know some sections.

use flowproof_model::Diagnostic;
use flowproof_model::words::quoted;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Name;
use crate::Locator;
use crate::names::nearest;

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// A policy file as TOML.
pub(super) struct Parser<'a> {
    locator: Locator<'a>,
    root: DeTable<'a>,
}

/// A table whose keys are known to be among those allowed.
pub(super) struct Record<'p, 'a> {
    parser: &'p Parser<'p>,
    section: &'p str,
    table: &'p DeTable<'a>,
    /// The table as a whole, for errors.
    pub value: &'p Value<'a>,
}

impl<'a> Record<'_, 'a> {
    pub fn get(&self, key: &str) -> Option<&Value<'a>> {
        self.table.get(key)
    }

    pub fn required(&self, key: &str) -> Result<&Value<'a>, Diagnostic> {
        let missing =
            || self.parser.error(self.value, format!("this `{}` lacks the key `{key}`", self.section));
        self.get(key).ok_or_else(missing)
    }

    /// The name or the list of names under `key`, of which there must be `least` or more.
    pub fn names(&self, key: &str, what: &str, least: usize) -> Result<Vec<Name>, Diagnostic> {
        if least == 0 && self.get(key).is_none() {
            return Ok(Vec::new());
        }
        let value = self.required(key)?;
        let names = self.parser.names(value, what)?;
        if names.len() < least {
            let least = if least == 1 { "one name".to_owned() } else { format!("{least} names") };
            return Err(self.parser.error(value, format!("`{key}` needs at least {least}")));
        }
        Ok(names)
    }
}

impl<'a> Parser<'a> {
    /// Parses `text`, which may have only these `sections`.
    pub fn new(text: &'a str, sections: &[&str]) -> Result<Self, Diagnostic> {
        let mut parser = Self { locator: Locator::new(text), root: DeTable::default() };
        parser.root = DeTable::parse(text).map_err(|error| parser.syntax(text, &error))?.into_inner();
        parser.only_keys(&parser.root, sections, "a policy")?;
        Ok(parser)
    }

    pub fn get(&self, section: &str) -> Option<&Value<'a>> {
        self.root.get(section)
    }

    /// The entries of a table from names to values, in the order of the file.
    pub fn section<T>(
        &self,
        section: &str,
        read: impl Fn(&Value<'_>) -> Result<T, Diagnostic>,
    ) -> Result<Vec<(Name, T)>, Diagnostic> {
        let Some(table) = self.get(section) else { return Ok(Vec::new()) };
        let mut entries: Vec<_> = self.table(table, &format!("a section [{section}]"))?.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entry = |(key, value): (&Spanned<_>, &Value<'_>)| {
            let text: &std::borrow::Cow<'_, str> = key.get_ref();
            let value = read(value).map_err(|error| match value.get_ref() {
                DeValue::Table(_) if error.help.is_none() && error.message.ends_with(&found(value)) => {
                    error.with_help("put a name that holds a dot in quotes")
                }
                _ if text == "levels" || text == "derive_task_levels" => {
                    error.with_help(format!("`{text}` belongs above the first section"))
                }
                _ => error,
            })?;
            Ok((self.name(text, key), value))
        };
        entries.into_iter().map(entry).collect()
    }

    /// The tables `[[section]]`, which may have only these `keys`.
    pub fn records<T>(
        &self,
        section: &str,
        keys: &[&str],
        read: impl Fn(&Record<'_, '_>) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let Some(value) = self.get(section) else { return Ok(Vec::new()) };
        let Some(records) = value.get_ref().as_array() else {
            return Err(self.expected(value, &format!("[[{section}]], with two pairs of brackets")));
        };
        records.iter().map(|record| read(&self.record(section, keys, record)?)).collect()
    }

    pub fn record<'p, 'v>(
        &'p self,
        section: &'p str,
        keys: &[&str],
        value: &'p Value<'v>,
    ) -> Result<Record<'p, 'v>, Diagnostic> {
        let table = self.table(value, &format!("a table with the keys {}", keys.join(", ")))?;
        self.only_keys(table, keys, &format!("`{section}`"))?;
        Ok(Record { parser: self, section, table, value })
    }

    pub fn switch(&self, value: &Value<'_>) -> Result<bool, Diagnostic> {
        value.get_ref().as_bool().ok_or_else(|| self.expected(value, "true or false"))
    }

    /// A whole number within `range`.
    pub fn count(&self, value: &Value<'_>, range: std::ops::RangeInclusive<u32>) -> Result<u32, Diagnostic> {
        let what = format!("a whole number from {} to {}", range.start(), range.end());
        let number = value.get_ref().as_integer().ok_or_else(|| self.expected(value, &what))?;
        let number = u32::from_str_radix(number.as_str(), number.radix()).ok();
        number
            .filter(|number| range.contains(number))
            .ok_or_else(|| self.error(value, format!("expected {what}")))
    }

    /// One name.
    pub fn one_name(&self, value: &Value<'_>, what: &str) -> Result<Name, Diagnostic> {
        Ok(self.name(self.string(value, what)?, value))
    }

    /// A string or a list of strings.
    pub fn names(&self, value: &Value<'_>, what: &str) -> Result<Vec<Name>, Diagnostic> {
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
        items.iter().map(|item| self.one_name(item, what)).collect()
    }

    fn only_keys(&self, table: &DeTable<'_>, known: &[&str], owner: &str) -> Result<(), Diagnostic> {
        let unknown = table.keys().filter(|key| !known.contains(&&**key.get_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(()) };
        Err(Diagnostic {
            help: nearest(key.get_ref(), known.iter().copied()),
            ..self.error(key, format!("{owner} has no key {}", quoted(key.get_ref())))
        })
    }

    fn table<'v, 'i>(&self, value: &'v Value<'i>, what: &str) -> Result<&'v DeTable<'i>, Diagnostic> {
        value.get_ref().as_table().ok_or_else(|| self.expected(value, what))
    }

    pub fn string<'v>(&self, value: &'v Value<'_>, what: &str) -> Result<&'v str, Diagnostic> {
        value.get_ref().as_str().ok_or_else(|| self.expected(value, &format!("{what} in quotes")))
    }

    fn name<T>(&self, text: &str, at: &Spanned<T>) -> Name {
        Name { text: text.to_owned(), position: Some(self.locator.position(at.span().start)) }
    }

    pub fn expected(&self, value: &Value<'_>, what: &str) -> Diagnostic {
        self.error(value, format!("expected {what}, {}", found(value)))
    }

    pub fn error<T>(&self, at: &Spanned<T>, message: String) -> Diagnostic {
        self.locator.error(at.span().start, message)
    }

    fn syntax(&self, text: &str, error: &toml::de::Error) -> Diagnostic {
        let offset = error.span().map_or(0, |span| span.start);
        let diagnostic = self.locator.error(offset, format!("this is not valid TOML: {}", error.message()));
        let line = diagnostic.position.and_then(|at| text.lines().nth(at.line as usize - 1)).unwrap_or("");
        if line.contains(['“', '”', '„', '‘', '’']) {
            diagnostic.with_help("use straight quotes (\"), not typographic ones")
        } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
            diagnostic
                .with_help("this line has a no-break space or the like: type a plain space in its place")
        } else if line.starts_with("```") {
            diagnostic.with_help("remove the Markdown fence around the policy")
        } else if error.message().contains("duplicate") || line.trim_start().starts_with('[') {
            diagnostic
        } else {
            diagnostic
                .with_help("an entry reads \"Name of a task\" = \"level\", or \"Name of a task\" = 12.5")
        }
    }
}

/// How each complaint about the type of `value` ends.
fn found(value: &Value<'_>) -> String {
    format!("but found this {}", value.get_ref().type_str())
}
