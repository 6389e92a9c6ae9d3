//! UPPAAL's XML: from an `.xta` file with its templates, and from any other network with a template for each process.

mod channels;
mod code;
mod dot;
mod flat;
mod layout;
mod print;
mod sheet;
mod svg;
mod xta;

use std::cell::OnceCell;

use flowproof_model::Diagnostic;
use flowproof_timed::model::{Condition, EdgeId, Network};

pub(crate) use self::code::initialisation;
use self::flat::Flat;
pub(crate) use self::print::sign;
use self::print::{Mention, Printer};
use super::cases::split_guards;
use super::syntax::{Dialect, Parser};
use super::{Model, StoredQuery, identifier as field_name};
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
        return Ok(format!("{}\n{}", sheet::PROLOG, declared.map_or(text, |(_, rest)| rest.trim_start())));
    }
    let items = Parser::whole(text, 0, Dialect::Uppaal, Parser::items);
    let xml = xta::sheet(text, &items.map_err(|_| refusal("a syntax error".into()))?).xml(queries);
    read_back(xml.clone()).map(|_| xml)
}

/// Draws a network for Graphviz.
pub fn draw(network: &Network) -> Result<String, Diagnostic> {
    let mut out = String::new();
    let _ = dot::draw(&drawable(network)?, &mut out);
    Ok(out)
}

/// Draws a network as SVG.
pub fn picture(network: &Network) -> Result<String, Diagnostic> {
    crate::svg::draw(&svg::graphs(&drawable(network)?, network))
}

fn drawable(network: &Network) -> Result<sheet::Sheet, Diagnostic> {
    let sheet = Flat::new(network).sheet();
    sheet.map_err(|feature| Diagnostic::new(format!("this model cannot be drawn, since it has {feature}")))
}

/// What cannot be read again, such as a constant of more than 32 bits, is not written.
fn read_back(xml: String) -> Result<Model, Diagnostic> {
    Source::new("", xml.into_bytes()).and_then(|source| super::read(&source)).map_err(|error| {
        let (ReadError::Invalid(diagnostic) | ReadError::Unsupported(diagnostic)) = error;
        refusal(format!("what the language cannot say ({})", diagnostic.message))
    })
}

/// How an edge synchronises, for people: `channel!`, `channel?`, an event, or nothing.
pub fn action(network: &Network, edge: EdgeId) -> String {
    let spell = |mention| match mention {
        Mention::Variable(id) => network.variable(id).name.clone(),
        Mention::Function(id) => network.functions[id.index()].name.clone(),
        Mention::At(process, location) => {
            let process = network.process(process);
            format!("{}.{}", process.name, process.locations[location.index()].name)
        }
    };
    Printer { network, spell: &spell, refused: &OnceCell::new() }.action(&network.edge(edge).action)
}
