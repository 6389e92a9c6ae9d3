//! Errors that know an offset in the text but not yet a line.

use flowproof_model::{Diagnostic, Position};

use crate::ReadError;

/// What is wrong at one offset. Boxed, since it passes through deep recursion.
#[derive(Debug)]
pub(crate) struct Flaw(Box<Details>);

#[derive(Debug)]
struct Details {
    at: usize,
    diagnostic: Diagnostic,
    unsupported: bool,
}

pub(crate) type Result<T> = std::result::Result<T, Flaw>;

impl Flaw {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self(Box::new(Details { at, diagnostic: Diagnostic::new(message), unsupported: false }))
    }

    /// The text is right, but uses `feature`.
    pub fn unsupported(at: usize, feature: &str) -> Self {
        let mut flaw = Self::new(at, format!("not supported: {feature}"));
        flaw.0.unsupported = true;
        flaw
    }

    pub fn with_help(mut self, help: Option<impl Into<String>>) -> Self {
        self.0.diagnostic.help = help.map(Into::into);
        self
    }

    /// Names the process, since the same line of a template can be right for another one.
    pub fn in_process(mut self, name: &str) -> Self {
        self.0.diagnostic.message += &format!(", in the process {name}");
        self
    }

    pub fn locate(self, position: impl FnOnce(usize) -> Position) -> ReadError {
        let Details { at, diagnostic, unsupported } = *self.0;
        let diagnostic = Diagnostic { position: Some(position(at)), ..diagnostic };
        if unsupported { ReadError::Unsupported(diagnostic) } else { ReadError::Invalid(diagnostic) }
    }
}
