//! Which column of a table, or which attribute of an event, holds what.

use flowproof_model::Diagnostic;
use flowproof_model::log::AttributeId;
use flowproof_model::name::fold;
use flowproof_model::words::quoted;
use hashbrown::HashMap;

use super::builder::Builder;
use super::field::{Field, NAMES};
use super::{Options, time};
use crate::names::{list, nearest};

/// Names that number the rows or events, and are no data.
const BOOKKEEPING: [&str; 7] = ["", "unnamed0", "index", "eventid", "identityid", "variant", "variantindex"];

/// What a flag says for a field that the log does not have.
const NONE: &str = "none";

impl Field {
    /// The name that the user gave for it.
    pub(super) fn named_in(self, options: &Options) -> Option<&str> {
        options.columns.iter().rfind(|(field, _)| *field == self).map(|(_, name)| name.as_str())
    }
}

/// What the values under one name are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// A field. Of several names for one, that of the least rank counts.
    Field {
        field: Field,
        rank: u8,
    },
    Data,
    Nothing,
}

fn meaning(name: &str, options: &Options) -> Meaning {
    if let Some(&(field, _)) = options.columns.iter().find(|(_, named)| fold(named) == fold(name)) {
        return Meaning::Field { field, rank: 0 };
    }
    let letters = letters(name);
    for (field, _, lists) in NAMES {
        if let Some(rank) = lists.iter().position(|names| names.split(' ').any(|known| known == letters)) {
            return match field.named_in(options) {
                Some(_) => Meaning::Nothing,
                None => Meaning::Field { field, rank: rank as u8 + 1 },
            };
        }
    }
    let is_of_case = ["case:", "(case)", "@@"].iter().any(|prefix| fold(name).starts_with(prefix));
    if is_of_case || BOOKKEEPING.contains(&letters.as_str()) { Meaning::Nothing } else { Meaning::Data }
}

fn letters(name: &str) -> String {
    fold(name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Refuses a name in `options` that is not among `names`.
fn check_named<'n>(
    options: &Options,
    names: impl Iterator<Item = &'n str> + Clone,
) -> Result<(), Diagnostic> {
    for (field, named) in options.columns.iter().filter(|(_, named)| named != NONE) {
        if !names.clone().any(|name| fold(name) == fold(named)) {
            let message = format!("--{}-column names {}, which the log lacks", field.word(), quoted(named));
            return Err(Diagnostic { help: nearest(named, names), ..Diagnostic::new(message) });
        }
    }
    Ok(())
}

/// How much the cells of a row look like a header: the number of fields that they name, a case or an activity
/// counting double.
pub(super) fn likeness<'n>(cells: impl Iterator<Item = &'n str>, options: &Options) -> usize {
    let mut weights = [0; Field::COUNT];
    for cell in cells {
        if let Meaning::Field { field, .. } = meaning(cell, options) {
            weights[field as usize] = if matches!(field, Field::Case | Field::Activity) { 2 } else { 1 };
        }
    }
    weights.iter().sum()
}

/// The meaning of each column of `header`. `sample` is the first row below it.
pub(super) fn of_table(
    header: &[&str],
    sample: &[&str],
    options: &Options,
) -> Result<Vec<Meaning>, Diagnostic> {
    check_named(options, header.iter().copied())?;
    let mut meanings: Vec<_> = header.iter().map(|name| meaning(name, options)).collect();
    let cell = |column: usize| sample.get(column).copied().unwrap_or_default();
    for (field, word, _) in NAMES {
        let rank = |meaning: &Meaning| match *meaning {
            Meaning::Field { field: other, rank } if other == field => Some(rank),
            _ => None,
        };
        let best = meanings.iter().filter_map(rank).min();
        let is_open = field.named_in(options).is_none();
        // Without a known name, a column counts if it is the only one of its look.
        let looks_right = |column: usize| match field {
            Field::Case => ["id", "number", "no", "nr"].iter().any(|end| last_word(header[column]) == *end),
            Field::Time => {
                time::is_date(cell(column)) || ["time", "date"].contains(&letters(header[column]).as_str())
            }
            Field::Lifecycle => super::cases::is_standard_transition(cell(column)) && is_type(header[column]),
            _ => false,
        };
        let candidates: Vec<usize> = (0..header.len())
            .filter(|&at| match best {
                Some(_) => rank(&meanings[at]) == best,
                None => is_open && meanings[at] == Meaning::Data && looks_right(at),
            })
            .collect();
        meanings.iter_mut().filter(|it| rank(it).is_some()).for_each(|it| *it = Meaning::Nothing);
        let advice = format!("name the right one with --{word}-column");
        match candidates[..] {
            [column] => meanings[column] = Meaning::Field { field, rank: 0 },
            [] if !matches!(field, Field::Case | Field::Activity) => {}
            [] => {
                let columns = list(header.iter().copied());
                let message = format!("none of the columns {columns} is known to hold the {word}");
                return Err(Diagnostic::new(message).with_help(advice));
            }
            [date, clock] if field == Field::Time && time::is_clock(cell(clock)) => {
                meanings[date] = Meaning::Field { field, rank: 0 };
                meanings[clock] = Meaning::Field { field, rank: 1 };
            }
            _ => {
                let columns = list(candidates.iter().map(|&column| header[column]));
                let message = format!("each of the columns {columns} could hold the {word}");
                return Err(Diagnostic::new(message).with_help(advice));
            }
        }
    }
    Ok(meanings)
}

fn is_type(name: &str) -> bool {
    ["eventtype", "transition", "type"].contains(&letters(name).as_str())
}

/// `id` for `Order ID`, `order_id` and `orderId`.
fn last_word(name: &str) -> String {
    let word = name.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default();
    let hump = word.trim_end_matches(char::is_lowercase).trim_end_matches(char::is_uppercase).len();
    word[hump..].to_lowercase()
}

/// The keys that the events of an XML log have used so far.
pub(super) struct Keys<'o> {
    options: &'o Options,
    known: HashMap<String, Key>,
}

#[derive(Clone, Copy)]
enum Key {
    Field(Field, u8),
    Data(AttributeId),
    Nothing,
}

impl<'o> Keys<'o> {
    pub fn new(options: &'o Options) -> Self {
        Self { options, known: HashMap::new() }
    }

    /// Hands one attribute of the current event to `builder`.
    #[inline]
    pub fn put(&mut self, key: &str, value: &str, builder: &mut Builder<'_>) -> Result<(), Diagnostic> {
        let key = match self.known.get(key) {
            Some(&known) => known,
            None => self.learn(key, builder)?,
        };
        match key {
            Key::Field(field, rank) => return builder.field(field, rank, value.trim_ascii()),
            Key::Data(attribute) => builder.data(attribute, value.trim_ascii()),
            Key::Nothing => {}
        }
        Ok(())
    }

    #[cold]
    fn learn(&mut self, name: &str, builder: &mut Builder<'_>) -> Result<Key, Diagnostic> {
        let key = match meaning(name, self.options) {
            Meaning::Field { field: Field::Case, .. } | Meaning::Nothing => Key::Nothing,
            // XES has keys for these, so a looser name, such as "user" or "end date", is data.
            Meaning::Field { field, rank }
                if rank <= 1 + u8::from(!matches!(field, Field::Time | Field::Start)) =>
            {
                Key::Field(field, rank)
            }
            Meaning::Field { .. } | Meaning::Data => Key::Data(builder.attribute(name)?),
        };
        self.known.insert(name.to_owned(), key);
        Ok(key)
    }

    /// Refuses a key that the user named and no event has. That of the case belongs to traces, and
    /// `has_case` says whether any had it.
    pub fn check_named(&self, has_case: bool) -> Result<(), Diagnostic> {
        let case = Field::Case.named_in(self.options).filter(|_| has_case);
        check_named(self.options, self.known.keys().map(String::as_str).chain(case))
    }
}
