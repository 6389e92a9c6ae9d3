//! `levels`, and the names of levels in other sections.

use flowproof_model::name::{collapse, fold};
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Label, Lattice, LatticeError, Level};
use hashbrown::HashMap;

use super::DECLASSIFY;
use super::parse::{Parser, Value};
use crate::names::nearest;

/// The lattice that the file declares, or the default.
pub(super) fn parse(parser: &Parser<'_>) -> Result<Lattice, Diagnostic> {
    parser.get("levels").map_or_else(|| Ok(Lattice::default()), |value| lattice(parser, value))
}

fn lattice(parser: &Parser<'_>, value: &Value<'_>) -> Result<Lattice, Diagnostic> {
    const HELP: &str = "write the levels from the lowest up, as in [\"public < internal < secret\"]";
    // Levels match as labels do, so the first spelling of each stands for all.
    let mut spellings = HashMap::new();
    let mut chains = Vec::new();
    for chain in parser.names(value, "a chain of levels")? {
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
    let chains: Vec<Vec<_>> = chains.iter().map(|chain| chain.iter().map(String::as_str).collect()).collect();
    Lattice::from_chains(&chains).map_err(|error| {
        let diagnostic = parser.error(value, error.to_string());
        let is_unordered = chains.iter().all(|chain| chain.len() < 2);
        if is_unordered || matches!(error, LatticeError::Cycle(_)) {
            diagnostic.with_help(HELP)
        } else {
            diagnostic
        }
    })
}

/// Finds the levels of a lattice by name.
pub(super) struct Levels<'a> {
    parser: &'a Parser<'a>,
    lattice: &'a Lattice,
    by_name: HashMap<String, Level>,
}

impl<'a> Levels<'a> {
    pub fn new(parser: &'a Parser<'a>, lattice: &'a Lattice) -> Self {
        let by_name = lattice.levels().map(|level| (fold(lattice.name(level)), level)).collect();
        Self { parser, lattice, by_name }
    }

    pub fn level(&self, value: &Value<'_>) -> Result<Level, Diagnostic> {
        self.find(self.parser.string(value, "a level")?, value, None)
    }

    pub fn label(&self, value: &Value<'_>) -> Result<Label, Diagnostic> {
        match self.parser.string(value, "a level or \"declassify\"")? {
            text if fold(text) == DECLASSIFY => Ok(Label::Declassify),
            text => self.find(text, value, Some(DECLASSIFY)).map(Label::Level),
        }
    }

    fn find(&self, text: &str, value: &Value<'_>, also: Option<&str>) -> Result<Level, Diagnostic> {
        self.by_name.get(&fold(text)).copied().ok_or_else(|| Diagnostic {
            help: nearest(text, self.lattice.levels().map(|level| self.lattice.name(level)).chain(also)),
            ..self.parser.error(value, format!("no level is called {}", quoted(text)))
        })
    }
}
