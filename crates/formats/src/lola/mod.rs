//! Petri nets in LoLA's text format, with Anica's labels.

mod lexer;
mod read;
mod write;

pub use read::read;
pub use write::write;

/// Begins a comment that holds one line of flowproof's record of what the net stands for.
const RECORD: &str = "{flowproof: ";
