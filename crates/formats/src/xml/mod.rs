//! The one XML layer: a tree with positions.

use flowproof_model::Diagnostic;

/// A parsed XML text.
pub struct Document<'a>(pub &'a str);

impl<'a> Document<'a> {
    /// Parses `text`.
    pub fn parse(text: &'a str) -> Result<Self, Diagnostic> {
        Ok(Self(text))
    }
}
