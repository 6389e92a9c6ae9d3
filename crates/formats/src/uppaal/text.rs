//! The text formats: `.xta` for models and `.q` for queries.

use flowproof_model::Diagnostic;

use super::build;
use crate::automata::syntax::ast::Item;
use crate::automata::syntax::{Dialect, Parser, query_spans};
use crate::automata::{Model, StoredQuery};
use crate::{Locator, ReadError};

pub(super) fn read(text: &str) -> Result<Model, ReadError> {
    let locator = Locator::new(text);
    let position = |at| locator.position(at);
    let items =
        Parser::whole(text, 0, Dialect::Uppaal, Parser::items).map_err(|flaw| flaw.locate(position))?;
    let mut model = build(&items, text.trim_end().len(), position)?;
    for item in &items {
        if let Item::Query { formula: span, .. } = item {
            let position = Some(position(span.start));
            model.queries.push(StoredQuery { position, ..StoredQuery::new(&text[span.clone()], "") });
        }
    }
    Ok(model)
}

/// The text of a `.q` file, and its queries, each with the comment before it.
pub fn read_queries(bytes: Vec<u8>) -> Result<(String, Vec<StoredQuery>), Diagnostic> {
    let text = crate::text::decode(bytes)?;
    let (locator, mut last_end, mut queries) = (Locator::new(&text), 0, Vec::new());
    for span in query_spans(&text) {
        let before = text[last_end..span.start].trim_end().strip_suffix("*/");
        let comment = before.and_then(|it| it.rsplit_once("/*")).map_or("", |(_, comment)| comment.trim());
        let position = Some(locator.position(span.start));
        last_end = span.end;
        queries.push(StoredQuery { position, ..StoredQuery::new(&text[span], comment) });
    }
    Ok((text, queries))
}
