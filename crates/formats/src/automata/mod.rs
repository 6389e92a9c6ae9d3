//! What the formats of timed automata share: UPPAAL's language, which is also that of the queries on any network.
//!
//! `syntax` parses it, `elaborate` turns the trees into a network, and `print` goes the other way.

pub(crate) mod cases;
mod draw;
pub(crate) mod elaborate;
pub(crate) mod flaw;
pub(crate) mod identifiers;
mod model;
pub(crate) mod print;
pub(crate) mod syntax;

pub use self::draw::{dot, svg};
pub use self::elaborate::{MAX_CLOCKS, MAX_ELEMENTS, MAX_EXPANSION, MAX_PROCESSES};
pub use self::identifiers::identifier;
pub use self::model::{Model, StoredQuery};
pub use self::print::action;
pub use self::syntax::MAX_NESTING;
