//! BPMN 2.0: processes, collaborations and choreographies.
//!
//! `read` turns the XML into a `graph`, `calls` adds the processes that it calls, `triggers` matches senders
//! with receivers, and `translate` builds the net. `docs/bpmn.md` says what each construct means.

mod calls;
mod graph;
mod library;
mod read;
mod translate;
mod triggers;

use flowproof_model::{Crowd, Diagnostic, Ending, Workflow};
use hashbrown::HashSet;

pub use library::Library;

use crate::{ReadError, Source, xml};

/// The XML of `source` without its layout, which is most of a file.
fn parse(source: &Source) -> Result<xml::Document<'_>, Diagnostic> {
    xml::Document::parse_hollowing(source.text(), "BPMNDiagram")
}

/// Reads a model.
pub fn read(source: &Source, library: &Library<'_>) -> Result<Workflow, ReadError> {
    read_with(source, library, &[])
}

pub(crate) fn read_with(
    source: &Source,
    library: &Library<'_>,
    room: &[Crowd],
) -> Result<Workflow, ReadError> {
    let mut graph = graph::Graph::default();
    let contents = {
        let document = parse(source)?;
        let contents = read::whole_file(&mut graph, document.root())?;
        if contents.processes.is_empty() {
            return Err(document
                .root()
                .error("the model is empty: it has no activity, event or gateway")
                .into());
        }
        contents
    };
    let roots = calls::resolve(&mut graph, source, contents, library)?;
    let translation = translate::net(&graph, &roots, room)?;
    let handlers = graph.containers.ids().flat_map(|container| graph.event_subprocesses(container));
    let handlers = handlers.map(|it| (graph.nodes[it.node].element, graph.nodes[it.start].element)).collect();
    let graph::Graph { elements, tasks, parties, mut diagram, mut assumptions, .. } = graph;
    assumptions.extend(translation.assumptions);
    let mut seen = HashSet::new();
    assumptions.retain(|assumption| seen.insert(assumption.clone()));
    let crate::scope::Built { net, places, transitions, pacing, crowds } = translation.built;
    (diagram.pacing, diagram.crowds) = (pacing, crowds);
    diagram.handlers = handlers;
    diagram.branches = translation.branches;
    Ok(Workflow {
        net,
        elements,
        places,
        transitions,
        tasks,
        parties,
        diagram,
        ending: Ending::ByRoles,
        assumptions,
    })
}
