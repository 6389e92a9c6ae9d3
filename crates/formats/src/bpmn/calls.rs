//! Resolving call activities, and with that which processes run on their own and which activities are tasks.

use flowproof_index::IdVec;
use flowproof_model::{Diagnostic, ElementKind, PartyId, Task};
use hashbrown::HashMap;

use super::Library;
use super::graph::{ContainerId, Graph, Kind, MAX_NESTING, NodeId};
use super::read::{self, Contents};
use crate::{ReadError, Source};

/// A process that runs without being called.
#[derive(Clone, Copy)]
pub(super) struct Root {
    pub process: ContainerId,
    /// Whether it is called as well, so that only its start events with a trigger start it here.
    pub also_called: bool,
}

/// Gives the call activities in `contents` their bodies, reading other files where needed.
pub(super) fn resolve(
    graph: &mut Graph,
    source: &Source,
    contents: Contents,
    library: &Library<'_>,
) -> Result<Vec<Root>, ReadError> {
    let Contents { processes: own, mut calls } = contents;
    let key = |graph: &Graph, process: ContainerId| {
        let element = &graph.elements[graph.containers[process].element];
        (element.file.clone().unwrap_or_else(|| source.name().to_owned()), element.id.clone())
    };
    let mut known: HashMap<_, _> = own.iter().map(|&process| (key(graph, process), process)).collect();
    let mut next = 0;
    while let Some((call, callee)) = calls.get(next).cloned() {
        next += 1;
        let Some(callee) = callee else {
            note(graph, call, "names no process to call, so it is taken as one task");
            continue;
        };
        let id = read::local(&callee);
        let caller = graph.element(call).file.clone().unwrap_or_else(|| source.name().to_owned());
        let mut body = known.get(&(caller.clone(), id.to_owned())).copied();
        if body.is_none()
            && let Some((other, is_ambiguous)) = library.find(id, &caller)
        {
            if is_ambiguous {
                let file = other.name();
                note(graph, call, &format!("calls \"{id}\" as {file} defines it; other files define it too"));
            }
            let key = (other.name().to_owned(), id.to_owned());
            if !known.contains_key(&key) {
                let added =
                    read_callee(graph, other, id).map_err(|error| blame(graph, call, other, error))?;
                known.extend(added.processes.first().map(|&process| (key.clone(), process)));
                calls.extend(added.calls);
            }
            body = known.get(&key).copied();
        }
        if body.is_none() {
            let what =
                format!("calls \"{callee}\", which none of the given files defines; it is taken as one task");
            note(graph, call, &what);
        }
        graph.nodes[call].body = body;
    }
    roots(graph, &own)
}

fn note(graph: &mut Graph, call: NodeId, what: &str) {
    graph.assumptions.push(format!("The call activity \"{}\" {what}.", graph.element(call).label()));
}

fn read_callee(graph: &mut Graph, source: &Source, id: &str) -> Result<Contents, ReadError> {
    let document = super::parse(source)?;
    let root = document.root();
    let process =
        root.children().find(|&it| read::is_process(it) && it.attribute("id").map(str::trim) == Some(id));
    let process = process.ok_or_else(|| Diagnostic::new(format!("no process has the id \"{id}\"")))?;
    read::called_process(graph, source.name(), process, root)
}

/// Turns an error in a called file into one at the call.
fn blame(graph: &Graph, call: NodeId, callee: &Source, error: ReadError) -> ReadError {
    let at_call = |cause: Diagnostic| {
        let name = graph.element(call).label();
        graph.diagnostic(
            call,
            format!("\"{name}\" calls a process that cannot be read: {}:{cause}", callee.name()),
        )
    };
    match error {
        ReadError::Invalid(cause) => ReadError::Invalid(at_call(cause)),
        ReadError::Unsupported(cause) => ReadError::Unsupported(at_call(cause)),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    New,
    Open,
    Done,
}

/// Finds the roots among the `own` processes, cuts recursive calls, and numbers the tasks.
fn roots(graph: &mut Graph, own: &[ContainerId]) -> Result<Vec<Root>, ReadError> {
    let mut called = IdVec::filled(graph.containers.len(), false);
    graph.nodes.iter().filter_map(|node| node.body).for_each(|body| called[body] = true);
    let mut visits = IdVec::filled(graph.containers.len(), Visit::New);
    let mut roots = Vec::new();
    // A called process that is still new in the second round is only called by itself, at some remove.
    for round in [false, true] {
        for &process in own.iter().filter(|&&process| called[process] == round) {
            let also_called = visits[process] != Visit::New;
            let entrances = graph.entrances(process);
            if !also_called || entrances.len() < graph.starts(process).count() {
                roots.push(Root { process, also_called });
            }
            descend(graph, process, None, &mut visits, 0)?;
        }
    }
    number_tasks(graph, &roots);
    Ok(roots)
}

fn descend(
    graph: &mut Graph,
    container: ContainerId,
    caller: Option<PartyId>,
    visits: &mut IdVec<ContainerId, Visit>,
    depth: usize,
) -> Result<(), ReadError> {
    if visits[container] != Visit::New {
        return Ok(());
    }
    visits[container] = Visit::Open;
    for id in graph.containers[container].nodes.clone() {
        let node = &mut graph.nodes[id];
        node.party = node.party.or(caller);
        let (Some(body), party) = (node.body, node.party) else { continue };
        if visits[body] == Visit::Open {
            node.body = None;
            note(graph, id, "calls a process that it is itself part of; that call is taken as one task");
        } else if depth >= MAX_NESTING {
            return Err(too_deep(graph, id));
        } else {
            descend(graph, body, party, visits, depth + 1)?;
        }
    }
    visits[container] = Visit::Done;
    Ok(())
}

pub(super) fn too_deep(graph: &Graph, node: NodeId) -> ReadError {
    let message = format!("subprocesses and calls are nested more than {MAX_NESTING} deep");
    ReadError::Unsupported(graph.diagnostic(node, message))
}

fn number_tasks(graph: &mut Graph, roots: &[Root]) {
    // Compensation that is never asked for is no flaw, and other files answer for their own dead tasks.
    let mut expected = IdVec::filled(graph.containers.len(), false);
    let mut pending: Vec<_> = roots.iter().map(|root| root.process).collect();
    while let Some(container) = pending.pop() {
        let is_own = graph.elements[graph.containers[container].element].file.is_none();
        let undoes = graph.starts(container).any(|start| graph.nodes[start].has_compensate());
        if is_own && !undoes && !std::mem::replace(&mut expected[container], true) {
            let nodes = graph.nodes_in(container).filter(|(_, node)| node.kind != Kind::CompensationHandler);
            pending.extend(nodes.filter_map(|(_, node)| node.body));
        }
    }
    for node in graph.nodes.as_mut_slice() {
        graph.diagram.members.extend(node.party.map(|party| (node.element, party)));
        if node.kind.is_activity() && node.body.is_none() {
            graph.elements[node.element].kind = ElementKind::Task;
            node.task = Some(graph.tasks.push(Task {
                element: node.element,
                party: node.party,
                must_be_possible: expected[node.container] && node.kind != Kind::CompensationHandler,
                preset: None,
            }));
        }
    }
}
