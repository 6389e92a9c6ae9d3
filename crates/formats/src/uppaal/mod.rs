//! UPPAAL's formats, and its query language for any network of timed automata.
//!
//! `syntax` parses the language, `elaborate` turns the trees into a network, and `write` goes the other way.

pub(crate) mod cases;
pub(crate) mod elaborate;
pub(crate) mod flaw;
pub(crate) mod identifiers;
mod model;
pub(crate) mod syntax;
mod text;
pub(crate) mod uses;
pub(crate) mod write;
mod xml;

use flowproof_model::{Diagnostic, Position};
use flowproof_timed::model::Network;

use self::elaborate::{Elaborator, Names};
pub use self::elaborate::{MAX_CLOCKS, MAX_ELEMENTS, MAX_EXPANSION, MAX_PROCESSES};
pub use self::identifiers::identifier;
pub use self::model::{Model, StoredQuery};
pub use self::syntax::MAX_NESTING;
use self::syntax::ast::Item;
pub use self::text::read_queries;
pub use self::write::{action, draw, picture, rewrite, write};
use crate::{Format, ReadError, Source};

/// Reads a model in UPPAAL's XML or in its text format.
pub fn read(source: &Source) -> Result<Model, ReadError> {
    if source.format() == Format::Uppaal { xml::read(source) } else { text::read(source.text()) }
}

/// The model that `items` describe. `end` is the offset to blame for what is missing.
fn build(items: &[Item], end: usize, position: impl Fn(usize) -> Position) -> Result<Model, ReadError> {
    let (mut network, mut names) = (Network::default(), Names::default());
    let mut elaborator = Elaborator::new(&mut network, &mut names);
    let origins = elaborator.system(items, end).map_err(|flaw| flaw.locate(&position))?;
    let dropped_reals = elaborator.dropped_reals;
    let mut model = Model::named(network, names).with_origins(origins, position);
    if dropped_reals {
        model.warnings.push(Diagnostic::new("floating-point variables and hybrid clocks are left out"));
    }
    Ok(model)
}
