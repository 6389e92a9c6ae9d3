//! Networks of timed automata: what `verify` works on.

use crate::{Error, Source, Target};

/// The network in `source` in another format.
pub fn convert(source: &Source, _target: Target) -> Result<String, Error> {
    Err(Error::about(source.name(), "timed automata are not supported"))
}
