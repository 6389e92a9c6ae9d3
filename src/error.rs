//! Errors about input, with the file and line that they concern.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use flowproof_formats::{ReadError, Source};
use flowproof_model::Diagnostic;

/// Longer lines, such as a whole file without line breaks, are not quoted.
const MAX_QUOTED_LINE: usize = 2000;

/// Why a file could not be used. It displays as one line; [`Error::render`] also quotes the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    file: String,
    diagnostic: Box<Diagnostic>,
    line: Option<String>,
    unsupported: bool,
}

impl Error {
    /// A fault of `file` as a whole, such as that it cannot be opened.
    pub fn about(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self::in_text(&file.to_string(), "", Diagnostic::new(message.to_string()))
    }

    /// A fault in `source`.
    pub(crate) fn in_source(source: &Source, error: impl Into<ReadError>) -> Self {
        Self::in_text(source.name(), source.text(), error)
    }

    /// A fault in `text`, the content of `file`.
    pub fn in_text(file: &str, text: &str, error: impl Into<ReadError>) -> Self {
        let (diagnostic, unsupported) = match error.into() {
            ReadError::Invalid(diagnostic) => (diagnostic, false),
            ReadError::Unsupported(diagnostic) => (diagnostic, true),
        };
        let line = diagnostic.position.and_then(|at| text.lines().nth((at.line as usize).checked_sub(1)?));
        let line = line.filter(|line| line.len() <= MAX_QUOTED_LINE).map(str::to_owned);
        Self { file: file.to_owned(), diagnostic: Box::new(diagnostic), line, unsupported }
    }

    /// The file at fault.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The cause and its position.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    /// Whether the file is fine but uses something that flowproof does not analyse. The verdict is then "unknown".
    pub fn is_unsupported(&self) -> bool {
        self.unsupported
    }

    /// The error on several lines, with the offending line quoted.
    pub fn render(&self) -> String {
        let title = Level::ERROR.primary_title(&self.diagnostic.message);
        let origin = Origin::path(&self.file);
        let mut group = match (self.diagnostic.position, &self.line) {
            (Some(at), Some(line)) => {
                let column = at.column.saturating_sub(1) as usize;
                let start = line.char_indices().nth(column).map_or(line.len(), |(offset, _)| offset);
                let snippet = Snippet::source(line).line_start(at.line as usize).path(&self.file);
                title.element(snippet.annotation(AnnotationKind::Primary.span(start..start)))
            }
            (Some(at), None) => title.element(origin.line(at.line as usize).char_column(at.column as usize)),
            (None, _) => title.element(origin),
        };
        if let Some(help) = &self.diagnostic.help {
            group = group.element(Level::HELP.message(help));
        }
        Renderer::plain().render(&[group]) + "\n"
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.diagnostic.position.is_some() { "" } else { " " };
        write!(f, "{}:{gap}{}", self.file, self.diagnostic)
    }
}

impl std::error::Error for Error {}
