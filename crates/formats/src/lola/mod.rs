//! Petri nets in LoLA's text format, with Anica's labels.

mod lexer;
mod read;
mod write;

pub use read::read;
pub use write::write;

/// Begins a comment that holds one line of flowproof's record of what the net stands for.
const RECORD: &str = "{flowproof: ";

/// The format has no end of its own. The programs whose files begin with one of these comments close them with
/// [`CLOSING`], so that a cut between two transitions shows.
const OPENINGS: [&str; 2] = ["{ Petri net created by flowproof }", "{ Petri net created by UML2oWFN"];
const CLOSING: &str = "{ END OF FILE }";
