//! Messages about a spot in an input file.

use std::fmt;

/// A spot in a text. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// What is wrong with an input, in the user's terms. Whoever opened the file adds its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The cause.
    pub message: String,
    /// Where it is, unless it concerns the whole input.
    pub position: Option<Position>,
    /// What to do about it, such as the nearest names.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A message about the whole input.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None, help: None }
    }

    /// A message about one spot.
    pub fn at(position: Position, message: impl Into<String>) -> Self {
        Self { position: Some(position), ..Self::new(message) }
    }

    /// Adds advice.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for Diagnostic {}
