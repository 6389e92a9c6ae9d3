//! From a network back to the text of the language.

mod code;
pub(crate) mod flat;
mod printer;
pub(crate) mod sheet;

use std::cell::OnceCell;

use flowproof_timed::model::{EdgeId, Network};

pub(crate) use self::code::initialisation;
pub(crate) use self::printer::sign;
use self::printer::{Mention, Printer};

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
