//! WS-BPEL 1.1 and 2.0, executable and abstract.
//!
//! `read` turns the XML into a `tree` of activities in which all versions and dialects look alike, and
//! `translate` builds its net. `docs/bpel.md` says what each construct means.

mod fault;
mod hints;
mod ids;
mod join;
mod order;
mod read;
mod translate;
mod tree;

use flowproof_model::{Crowd, Ending, Workflow};

pub(crate) use read::is_root;

use crate::scope::Built;
use crate::{ReadError, Source};

/// How deeply activities may nest.
pub const MAX_NESTING: usize = 200;

/// The faults in which a call to a partner or to foreign code may end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Faults {
    #[default]
    Any,
    /// Only those for which the file has a handler around the call.
    Handled,
}

/// Reads a process, or a single activity as a process of its own.
pub fn read(source: &Source) -> Result<Workflow, ReadError> {
    read_with(source, Faults::Any, &[])
}

pub(crate) fn read_with(source: &Source, faults: Faults, room: &[Crowd]) -> Result<Workflow, ReadError> {
    let tree = read::tree(source.xml()?.root(), faults)?;
    let translate::Translation {
        built: Built { net, places, transitions, pacing, crowds },
        branches,
        assumptions: assumed,
    } = translate::net(&tree, room)?;
    let hints = hints::of(&tree);
    let always_ends = hints::always_ends(&tree, &hints);
    let tree::Tree { elements, tasks, parties, mut diagram, mut assumptions, .. } = tree;
    (diagram.pacing, diagram.branches, diagram.hints) = (pacing, branches, hints);
    (diagram.automated, diagram.always_ends, diagram.crowds) = (true, always_ends, crowds);
    assumptions.extend(assumed);
    let mut seen = hashbrown::HashSet::new();
    assumptions.retain(|assumption| seen.insert(assumption.clone()));
    let ending = Ending::ByRoles;
    Ok(Workflow { net, elements, places, transitions, tasks, parties, diagram, ending, assumptions })
}
