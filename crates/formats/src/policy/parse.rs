//! Checks everything in a policy file that does not depend on a model.

use flowproof_model::{Cost, Diagnostic, Label, Lattice, LatticeError};
use hashbrown::HashMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{DECLASSIFY, Name, PolicyFile, collapse, fold};
use crate::names::{nearest, quoted};
use crate::{Locator, text};

type Value<'a> = Spanned<DeValue<'a>>;

/// How a section is written.
#[derive(Clone, Copy)]
enum Shape {
    /// `true` or `false`.
    Switch,
    /// A table from names to values.
    ByName,
    /// A table from names to tables with these keys.
    RecordsByName(&'static [&'static str]),
    /// An array of tables with these keys.
    Records(&'static [&'static str]),
}

const CHECKED: [&str; 4] = ["levels", "tasks", "costs", "performers"];

/// The sections for which there is no analysis.
const UNCHECKED: [(&str, Shape); 13] = [
    ("derive_task_levels", Shape::Switch),
    ("resource", Shape::Records(&["name", "acquire", "release", "capacity", "isolate"])),
    ("clearances", Shape::ByName),
    ("data", Shape::ByName),
    ("readers", Shape::ByName),
    ("separate", Shape::Records(&["tasks"])),
    ("bind", Shape::Records(&["tasks"])),
    ("wall", Shape::Records(&["data"])),
    ("secret", Shape::Records(&["task", "from"])),
    ("durations", Shape::ByName),
    ("repeats", Shape::ByName),
    ("deadline", Shape::Records(&["from", "to", "within"])),
    ("access", Shape::RecordsByName(&["reads", "writes"])),
];

impl PolicyFile {
    /// Parses a policy file.
    pub fn parse(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let text = text::decode(bytes.to_vec())?;
        let parser = Parser { locator: Locator::new(&text) };
        let root = DeTable::parse(&text).map_err(|error| parser.syntax(&text, &error))?.into_inner();
        parser.file(&root)
    }
}

struct Parser<'a> {
    locator: Locator<'a>,
}

impl Parser<'_> {
    fn file(&self, root: &DeTable<'_>) -> Result<PolicyFile, Diagnostic> {
        let sections: Vec<_> = CHECKED.into_iter().chain(UNCHECKED.map(|(section, _)| section)).collect();
        self.only_keys(root, &sections, "a policy")?;
        let declared = root.get("levels").map(|levels| self.lattice(levels)).transpose()?;
        let lattice = declared.clone().unwrap_or_default();
        let mut labels: HashMap<_, _> =
            lattice.levels().map(|level| (fold(lattice.name(level)), Label::Level(level))).collect();
        labels.insert(DECLASSIFY.into(), Label::Declassify);

        let mut file = PolicyFile {
            lattice: declared,
            tasks: self.section(root, "tasks", |value| self.label(value, &labels, &lattice))?,
            costs: self.section(root, "costs", |value| self.cost(value))?,
            performers: self.section(root, "performers", |value| self.names(value, "a task's name"))?,
            unchecked_sections: Vec::new(),
        };
        for (section, shape) in UNCHECKED {
            if let Some(value) = root.get(section)
                && self.asks_anything(section, shape, value)?
            {
                file.unchecked_sections.push(section);
            }
        }
        Ok(file)
    }

    /// The entries of a table from names to values, in the order of the file.
    fn section<T>(
        &self,
        root: &DeTable<'_>,
        section: &str,
        read: impl Fn(&Value<'_>) -> Result<T, Diagnostic>,
    ) -> Result<Vec<(Name, T)>, Diagnostic> {
        let Some(table) = root.get(section) else { return Ok(Vec::new()) };
        let mut entries: Vec<_> = self.table(table, &format!("a section [{section}]"))?.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entry = |(key, value): (&Spanned<_>, &Value<'_>)| {
            let text: &std::borrow::Cow<'_, str> = key.get_ref();
            let value = read(value).map_err(|error| match value.get_ref() {
                DeValue::Table(_) => error.with_help("put a name that holds a dot in quotes"),
                _ if text == "levels" || text == "derive_task_levels" => {
                    error.with_help(format!("`{text}` belongs above the first section"))
                }
                _ => error,
            })?;
            Ok((self.name(text, key), value))
        };
        entries.into_iter().map(entry).collect()
    }

    fn lattice(&self, value: &Value<'_>) -> Result<Lattice, Diagnostic> {
        const HELP: &str = "write the levels from the lowest up, as in [\"public < internal < secret\"]";
        // Levels match as labels do, so the first spelling of each stands for all.
        let mut spellings = HashMap::new();
        let mut chains = Vec::new();
        for chain in self.names(value, "a chain of levels")? {
            let mut levels = Vec::new();
            for level in chain.text.split('<') {
                let folded = fold(level);
                if folded.is_empty() || folded == DECLASSIFY || folded.contains(['>', '=', ',']) {
                    let message = format!("{} cannot be the name of a level", quoted(level.trim()));
                    return Err(Diagnostic { message, position: chain.position, help: Some(HELP.into()) });
                }
                levels.push(spellings.entry(folded).or_insert_with(|| collapse(level)).clone());
            }
            chains.push(levels);
        }
        let chains: Vec<Vec<_>> =
            chains.iter().map(|chain| chain.iter().map(String::as_str).collect()).collect();
        Lattice::from_chains(&chains).map_err(|error| {
            let diagnostic = self.error(value, error.to_string());
            let is_unordered = chains.iter().all(|chain| chain.len() < 2);
            if is_unordered || matches!(error, LatticeError::Cycle(_)) {
                diagnostic.with_help(HELP)
            } else {
                diagnostic
            }
        })
    }

    fn label(
        &self,
        value: &Value<'_>,
        labels: &HashMap<String, Label>,
        lattice: &Lattice,
    ) -> Result<Label, Diagnostic> {
        let text = self.string(value, "a level or \"declassify\"")?;
        labels.get(&fold(text)).copied().ok_or_else(|| Diagnostic {
            help: nearest(text, lattice.levels().map(|level| lattice.name(level)).chain([DECLASSIFY])),
            ..self.error(value, format!("no level is called {}", quoted(text)))
        })
    }

    fn cost(&self, value: &Value<'_>) -> Result<Cost, Diagnostic> {
        let amount = match value.get_ref() {
            DeValue::Integer(number) => {
                i64::from_str_radix(number.as_str(), number.radix()).ok().map(|n| n as f64)
            }
            DeValue::Float(number) => number.as_str().parse().ok(),
            _ => return Err(self.expected(value, "a number without quotes or unit")),
        };
        amount.and_then(Cost::new).ok_or_else(|| {
            self.error(value, format!("a cost must be a number from -{0} to {0}", Cost::MAX_AMOUNT))
        })
    }

    /// A string or a list of strings.
    fn names(&self, value: &Value<'_>, what: &str) -> Result<Vec<Name>, Diagnostic> {
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
        items.iter().map(|item| Ok(self.name(self.string(item, what)?, item))).collect()
    }

    fn asks_anything(&self, section: &str, shape: Shape, value: &Value<'_>) -> Result<bool, Diagnostic> {
        let as_table = || self.table(value, &format!("a section [{section}]"));
        let (records, keys): (Vec<_>, _) = match (shape, value.get_ref()) {
            (Shape::Switch, DeValue::Boolean(on)) => return Ok(*on),
            (Shape::Switch, _) => return Err(self.expected(value, "true or false")),
            (Shape::ByName, _) => return Ok(!as_table()?.is_empty()),
            (Shape::RecordsByName(keys), _) => (as_table()?.values().collect(), keys),
            (Shape::Records(keys), DeValue::Array(records)) => (records.iter().collect(), keys),
            (Shape::Records(_), _) => {
                return Err(self.expected(value, &format!("[[{section}]], with two pairs of brackets")));
            }
        };
        for record in &records {
            let table = self.table(record, &format!("a table with the keys {}", keys.join(", ")))?;
            self.only_keys(table, keys, &format!("`{section}`"))?;
        }
        Ok(!records.is_empty())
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

    fn string<'v>(&self, value: &'v Value<'_>, what: &str) -> Result<&'v str, Diagnostic> {
        value.get_ref().as_str().ok_or_else(|| self.expected(value, &format!("{what} in quotes")))
    }

    fn name<T>(&self, text: &str, at: &Spanned<T>) -> Name {
        Name { text: text.to_owned(), position: Some(self.locator.position(at.span().start)) }
    }

    fn expected(&self, value: &Value<'_>, what: &str) -> Diagnostic {
        self.error(value, format!("expected {what}, but found this {}", value.get_ref().type_str()))
    }

    fn error<T>(&self, at: &Spanned<T>, message: String) -> Diagnostic {
        self.locator.error(at.span().start, message)
    }

    fn syntax(&self, text: &str, error: &toml::de::Error) -> Diagnostic {
        let offset = error.span().map_or(0, |span| span.start);
        let diagnostic = self.locator.error(offset, format!("this is not valid TOML: {}", error.message()));
        let line = diagnostic.position.and_then(|at| text.lines().nth(at.line as usize - 1)).unwrap_or("");
        if line.contains(['“', '”', '„', '‘', '’']) {
            diagnostic.with_help("use straight quotes (\"), not typographic ones")
        } else if error.message().contains("duplicate") || line.trim_start().starts_with('[') {
            diagnostic
        } else {
            diagnostic
                .with_help("an entry reads \"Name of a task\" = \"level\", or \"Name of a task\" = 12.5")
        }
    }
}
