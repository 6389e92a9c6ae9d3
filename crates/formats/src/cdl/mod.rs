//! WS-CDL choreographies.
//!
//! `read` resolves names and inlines performs. `store` follows the values that conditions depend on, and `flow`
//! gives every construct its meaning, once, as threads of guarded edges. `workflow` makes a Petri net of those
//! threads, and `automata` projects them on the roles.

mod automata;
mod flow;
mod knowledge;
mod read;
mod store;
mod term;
mod tree;
mod walk;
mod workflow;

use flowproof_model::{Diagnostic, Element, Timing, Workflow};
use hashbrown::HashSet;

use self::flow::Flow;
use self::store::{Store, Tracked};
use self::tree::Choreography;
use crate::automata::Model;
use crate::{ReadError, Source};

type Result<T> = std::result::Result<T, ReadError>;

/// Reads a choreography as a workflow whose parties are its participants.
pub fn read(source: &Source) -> Result<Workflow> {
    let tree = read::choreography(source.xml()?.root())?;
    let store = Store::new(&tree, Tracked::Tested);
    workflow::translate(&tree, &store, &Flow::new(&tree, &store)?, assumptions(&tree, &store))
}

/// Reads a choreography as a network of timed automata. `timing` speaks of the elements of [`read()`]'s workflow.
pub fn automata(source: &Source, timing: &Timing) -> Result<Model> {
    let tree = read::choreography(source.xml()?.root())?;
    let translate = |tracked| {
        let store = Store::new(&tree, tracked);
        let mut model = automata::translate(&tree, &store, &Flow::new(&tree, &store)?, timing)?;
        model.warnings.extend(assumptions(&tree, &store).into_iter().map(Diagnostic::new));
        Ok(model)
    };
    // Variables that only a query could ask about are no reason to give up.
    translate(Tracked::Known).or_else(|_: ReadError| translate(Tracked::Tested))
}

fn assumptions(tree: &Choreography, store: &Store<'_>) -> Vec<String> {
    let mut all = [&tree.assumptions[..], &store.assumptions, &knowledge::unobserved_choices(tree)].concat();
    let mut seen = HashSet::new();
    all.retain(|assumption| seen.insert(assumption.clone()));
    all
}

/// Why the model `text`, in pi4soa's own format, is not read.
pub(crate) fn refuse_pi4soa(text: &str) -> ReadError {
    let refusal =
        Diagnostic::new("this is a choreography in pi4soa's own format (.cdm), which is not supported")
            .with_help("export it from pi4soa as WS-CDL");
    crate::xml::Document::parse(text).map_or_else(ReadError::Invalid, |_| ReadError::Unsupported(refusal))
}

pub(crate) fn is_cdl(namespace: &str) -> bool {
    namespace.starts_with("http://www.w3.org/") && namespace.trim_end_matches('/').ends_with("/cdl")
}

fn too_large(at: &Element, what: String) -> ReadError {
    ReadError::Unsupported(Diagnostic::at(at.position, what))
}
