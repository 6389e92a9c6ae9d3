//! UPPAAL's XML: from an `.xta` file with its templates, and from any other network with a template for each process.

mod channels;
mod layout;
mod xml;
mod xta;

use flowproof_model::Diagnostic;
use flowproof_timed::model::Condition;

use crate::automata::cases::split_guards;
use crate::automata::print::flat::Flat;
use crate::automata::syntax::{Dialect, Parser};
use crate::automata::{Model, StoredQuery};
use crate::{Format, ReadError, Source};

fn refusal(feature: String) -> Diagnostic {
    Diagnostic::new(format!("this model cannot be written for UPPAAL, since it has {feature}"))
}

/// Writes a network and its stored queries. A query keeps its text unless a name in it had to change.
pub fn write(model: &mut Model) -> Result<String, Diagnostic> {
    let mut network = channels::without_vectors(&model.network).map_err(refusal)?;
    split_guards(&mut network, Condition::is_convex).map_err(refusal)?;
    let mut flat = Flat::new(&network);
    let sheet = flat.sheet().map_err(refusal)?;
    let (mut written, mut queries) = (read_back(sheet.xml(&[]))?, model.queries.clone());
    for stored in &mut queries {
        if let Some(text) = model.query(&stored.formula).ok().and_then(|query| flat.query(&query))
            && written.query(&text).ok() != written.query(&stored.formula).ok()
        {
            stored.formula = text;
        }
    }
    Ok(sheet.xml(&queries))
}

/// Writes a model that is in UPPAAL's language already, and has been read. An `.xta` file gets a layout and
/// `queries`; an XML file stays as it is.
pub fn rewrite(text: &str, format: Format, queries: &[StoredQuery]) -> Result<String, Diagnostic> {
    if format == Format::Uppaal {
        // The text is UTF-8 now, whatever the file said.
        let text = text.trim_start();
        let declared = text.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>"));
        return Ok(format!("{}\n{}", xml::PROLOG, declared.map_or(text, |(_, rest)| rest.trim_start())));
    }
    let items = Parser::whole(text, 0, Dialect::Uppaal, Parser::items);
    let xml = xta::sheet(text, &items.map_err(|_| refusal("a syntax error".into()))?).xml(queries);
    read_back(xml.clone()).map(|_| xml)
}

/// What cannot be read again, such as a constant of more than 32 bits, is not written.
fn read_back(xml: String) -> Result<Model, Diagnostic> {
    Source::new("", xml.into_bytes()).and_then(|source| super::read(&source)).map_err(|error| {
        let (ReadError::Invalid(diagnostic) | ReadError::Unsupported(diagnostic)) = error;
        refusal(format!("what the language cannot say ({})", diagnostic.message))
    })
}
