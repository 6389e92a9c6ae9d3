//! UPPAAL's files: models in XML and as text, and queries.

mod text;
mod write;
mod xml;

use flowproof_model::{Diagnostic, Position};
use flowproof_timed::model::Network;

pub use self::text::read_queries;
pub use self::write::{rewrite, write};
use crate::automata::Model;
use crate::automata::elaborate::{Elaborator, Names};
use crate::automata::syntax::ast::Item;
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
