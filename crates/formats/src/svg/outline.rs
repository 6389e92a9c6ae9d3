//! The outline of a net that was built from blocks, as for WS-BPEL and WS-CDL: a node for each of the user's steps,
//! and of the glue between them only where paths part or meet.

use std::collections::BTreeSet;

use flowproof_index::Id;
use flowproof_model::{ElementId, Role};
use flowproof_net::PlaceId;
use hashbrown::HashMap;

use super::nodes::Nodes;
use super::{Arrow, Graph, Node, Shape};

struct Vertex {
    node: Node,
    before: BTreeSet<usize>,
    after: BTreeSet<usize>,
    is_gone: bool,
}

impl Vertex {
    fn new(node: Node) -> Self {
        Self { node, before: BTreeSet::new(), after: BTreeSet::new(), is_gone: false }
    }

    fn is_glue(&self) -> bool {
        self.node.id.is_none() && matches!(self.node.shape, Shape::Bar | Shape::Dot)
    }
}

pub(super) fn graph(nodes: &Nodes<'_>) -> Graph {
    let mut vertices = control_flow(nodes);
    let mut pending = Vec::from_iter((0..vertices.len()).rev());
    while let Some(at) = pending.pop() {
        if is_needless(&vertices, at) {
            let vertex = &mut vertices[at];
            let (before, after) = (std::mem::take(&mut vertex.before), std::mem::take(&mut vertex.after));
            vertex.is_gone = true;
            before.iter().for_each(|&from| _ = vertices[from].after.remove(&at));
            after.iter().for_each(|&to| _ = vertices[to].before.remove(&at));
            before.iter().for_each(|&from| after.iter().for_each(|&to| join(&mut vertices, from, to)));
            pending.extend(before.into_iter().chain(after));
        }
    }
    let mut kept = Vec::from_iter(vertices.into_iter().enumerate().filter(|(_, vertex)| !vertex.is_gone));
    kept.sort_by_key(|(_, vertex)| vertex.node.tokens == 0);
    let index: HashMap<usize, usize> = kept.iter().enumerate().map(|(new, &(old, _))| (old, new)).collect();
    let mut graph = Graph::default();
    for (from, (_, vertex)) in kept.into_iter().enumerate() {
        graph.arrows.extend(vertex.after.iter().map(|to| Arrow { from, to: index[to], ..Arrow::default() }));
        graph.nodes.push(vertex.node);
    }
    graph
}

fn join(vertices: &mut [Vertex], from: usize, to: usize) {
    if from != to {
        vertices[from].after.insert(to);
        vertices[to].before.insert(from);
    }
}

/// The places come first. Bookkeeping, tests and cancellations are left out.
fn control_flow(nodes: &Nodes<'_>) -> Vec<Vertex> {
    let (workflow, net) = (nodes.workflow, &nodes.workflow.net);
    let is_control = |place: PlaceId| matches!(workflow.places[place].role, Role::Control | Role::End);
    let mut vertices = Vec::from_iter(net.places().map(|place| {
        let tokens = if is_control(place) { net.initial()[place] } else { 0 };
        let shape = match workflow.places[place].role {
            Role::End => Shape::Ring,
            _ if tokens > 0 => Shape::Circle,
            _ => Shape::Dot,
        };
        Vertex::new(Node { shape, tokens, ..Node::default() })
    }));
    let (mut by_id, mut outcomes) = (HashMap::new(), HashMap::new());
    for (t, transition) in workflow.transitions.entries() {
        let mut add = |node| {
            vertices.push(Vertex::new(node));
            vertices.len() - 1
        };
        let own = transition.task.map(|task| workflow.tasks[task].element);
        let step = match own.or(transition.element) {
            Some(element) => {
                *by_id.entry(&workflow.elements[element].id).or_insert_with(|| add(named(nodes, element)))
            }
            None => add(Node { shape: Shape::Bar, ..Node::default() }),
        };
        // Another outcome of a task, such as its failure, leaves by a node of its own.
        let outcome = transition.element.filter(|&it| own.is_some_and(|own| own != it)).map(|it| {
            let notes = vec![workflow.elements[it].label().to_owned()];
            *outcomes
                .entry(it)
                .or_insert_with(|| add(Node { shape: Shape::Circle, notes, ..Node::default() }))
        });
        outcome.into_iter().for_each(|outcome| join(&mut vertices, step, outcome));
        let moves = |place: &PlaceId| is_control(*place) && net.takes(t, *place) != net.gives(t, *place);
        for place in net.inputs(t).iter().map(|arc| arc.place).filter(moves) {
            join(&mut vertices, place.index(), step);
        }
        for place in net.outputs(t).iter().map(|arc| arc.place).filter(moves) {
            join(&mut vertices, outcome.unwrap_or(step), place.index());
        }
    }
    vertices
}

/// These formats name most things by their id, and leave the rest to be known by its kind.
fn named(nodes: &Nodes<'_>, element: ElementId) -> Node {
    let mut node = nodes.of(element);
    match node.shape {
        Shape::Diamond(_) => node.name = nodes.workflow.elements[element].label().into(),
        _ if node.name.is_empty() => node.notes.push(nodes.workflow.noun(element).into()),
        _ => {}
    }
    node
}

/// Whether the vertex is glue without which the picture says the same.
fn is_needless(vertices: &[Vertex], at: usize) -> bool {
    let vertex @ Vertex { before, after, .. } = &vertices[at];
    if vertex.is_gone || !vertex.is_glue() {
        return false;
    }
    let only = |others: &BTreeSet<usize>| {
        others.first().filter(|_| others.len() == 1).map(|&it| vertices[it].node.shape)
    };
    match (only(before), only(after)) {
        _ if before.is_empty() || after.is_empty() => true,
        (Some(_), Some(_)) => true,
        // Several arrows into a step are alternatives, as in BPMN, and those into a bar are all awaited.
        (_, Some(next)) => (next == Shape::Bar) == (vertex.node.shape == Shape::Bar),
        (Some(last), _) if vertex.node.shape == Shape::Bar => {
            matches!(last, Shape::Bar | Shape::Diamond('+'))
        }
        (Some(last), _) => matches!(last, Shape::Dot | Shape::Diamond('×' | '◇')),
        _ => false,
    }
}
