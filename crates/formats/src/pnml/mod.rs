//! Petri nets in PNML, in the dialects that editors save.

mod arc;
mod capacity;
mod ifnet;
mod label;
mod outline;
mod read;
mod timing;
mod write;

pub use read::read;
pub use write::write;

use crate::ReadError;
use crate::xml::Node;

/// The name under which flowproof keeps its own `toolspecific` data.
const TOOL: &str = "flowproof";

/// The activity of a silent transition in ProM and pm4py.
const INVISIBLE: &str = "$invisible$";

fn unsupported(at: Node<'_>, what: impl std::fmt::Display) -> ReadError {
    ReadError::Unsupported(at.error(format!("{what} is not supported")))
}

fn coloured(at: Node<'_>) -> ReadError {
    unsupported(at, "a coloured net")
}
