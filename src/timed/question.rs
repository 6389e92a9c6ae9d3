//! Queries from the command line, from the model and from `.q` files.

use std::path::Path;

use flowproof_formats::{ReadError, uppaal};
use flowproof_model::Position;
use flowproof_timed::model::Query;

use super::{Automata, StoredQuery};
use crate::{Error, input};

/// A query that has been checked against a model.
#[derive(Clone, Debug)]
pub struct Question {
    /// Its text.
    pub text: String,
    /// What its author says about it.
    pub comment: String,
    /// What it asks, or why it cannot be asked.
    pub query: Result<Query, Error>,
}

impl Automata {
    /// One query. A statistical or a game query is no error: its verdict will be "unknown".
    pub fn question(&mut self, text: &str) -> Result<Question, Error> {
        match self.model.query(text).map_err(|error| Error::in_text("query", text, error)) {
            Err(error) if !error.is_unsupported() => Err(error),
            query => Ok(Question { text: text.trim().to_owned(), comment: String::new(), query }),
        }
    }

    /// The queries in the model's file. One that is wrong does not keep the others from being answered.
    pub fn stored_questions(&mut self) -> Vec<Question> {
        let text = self.file.as_ref().map_or("", |file| file.text());
        questions(&self.model.queries.clone(), &mut self.model, &self.name, text)
    }

    /// The queries in the `.q` file at `path`, which must hold at least one.
    pub fn questions_in(&mut self, path: impl AsRef<Path>) -> Result<Vec<Question>, Error> {
        let name = path.as_ref().to_string_lossy();
        let (text, queries) = read_queries(path.as_ref())?;
        if queries.is_empty() {
            return Err(Error::about(name, "there is no query in this file"));
        }
        Ok(questions(&queries, &mut self.model, &name, &text))
    }
}

/// The text of the `.q` file at `path`, and its queries.
pub(crate) fn read_queries(path: &Path) -> Result<(String, Vec<StoredQuery>), Error> {
    uppaal::read_queries(input::read(path)?)
        .map_err(|error| Error::in_text(&path.to_string_lossy(), "", error))
}

/// `queries` stand in `text`, the content of `file`.
fn questions(queries: &[StoredQuery], model: &mut super::Model, file: &str, text: &str) -> Vec<Question> {
    let question = |stored: &StoredQuery| {
        let query = model.query(&stored.formula).map_err(|mut error| {
            let (ReadError::Invalid(diagnostic) | ReadError::Unsupported(diagnostic)) = &mut error;
            diagnostic.position = diagnostic.position.and_then(|at| in_file(stored, at, text));
            Error::in_text(file, text, error)
        });
        Question { text: stored.one_line(), comment: stored.comment.clone(), query }
    };
    queries.iter().filter(|stored| !stored.is_blank()).map(question).collect()
}

/// Where in the file's `text` the position `at` of a stored query is.
fn in_file(stored: &StoredQuery, at: Position, text: &str) -> Option<Position> {
    let start = stored.position?;
    let (line, mut column) = (start.line + at.line - 1, if at.line == 1 { start.column } else { 1 });
    let mut rest = text.lines().nth(line as usize - 1)?.chars();
    rest.by_ref().take(column as usize - 1).for_each(drop);
    // In XML one character of the query can be a whole reference, such as `&lt;`.
    for character in stored.formula.lines().nth(at.line as usize - 1)?.chars().take(at.column as usize - 1) {
        let ahead = rest.as_str();
        let is_reference = ahead.starts_with('&') && (character != '&' || ahead.starts_with("&amp;"));
        let length = if is_reference { ahead.find(';')? + 1 } else { 1 };
        rest.nth(length - 1);
        column += length as u32;
    }
    Some(Position { line, column })
}
