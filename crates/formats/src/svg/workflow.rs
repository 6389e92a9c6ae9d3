//! What is drawn of a workflow: a net as it is, BPMN by its flows, and a block structure by its outline.

use flowproof_index::{Id, IdVec};
use flowproof_model::{ElementId, ElementKind, Ending, Flow, Policy, Role, Workflow};
use flowproof_net::PlaceId;

use super::nodes::Nodes;
use super::{Arrow, Graph, Node, Shape, Stroke, outline};

pub(super) fn graph(workflow: &Workflow, policy: Option<&Policy>) -> Graph {
    let nodes = Nodes::new(workflow, policy);
    if workflow.elements.iter().any(|element| element.kind == ElementKind::Place) {
        net(&nodes)
    } else if workflow.diagram.sequence_flows.is_empty() {
        outline::graph(&nodes)
    } else {
        flows(&nodes)
    }
}

fn net(nodes: &Nodes<'_>) -> Graph {
    let (workflow, net, mut graph) = (nodes.workflow, &nodes.workflow.net, Graph::default());
    let mut places = Vec::from_iter(net.places());
    places.sort_by_key(|&place| net.initial()[place] == 0);
    let mut index = IdVec::<PlaceId, usize>::filled(places.len(), 0);
    for place in places {
        let is_end = match (&workflow.ending, workflow.places[place].role) {
            (Ending::Declared(finals), role) => {
                role != Role::Resource && finals.iter().any(|it| it[place] > 0)
            }
            (_, role) => role == Role::End,
        };
        index[place] = graph.nodes.len();
        let shape = if is_end { Shape::Ring } else { Shape::Circle };
        graph.nodes.push(Node {
            shape,
            tokens: net.initial()[place],
            ..nodes.of(workflow.places[place].element)
        });
    }
    for (t, transition) in workflow.transitions.entries() {
        let step = index.len() + t.index();
        let element = transition.task.map(|task| workflow.tasks[task].element).or(transition.element);
        graph.nodes.push(element.map_or(Node { shape: Shape::Bar, ..Node::default() }, |it| nodes.of(it)));
        let arrow = |from, to, weight: u32, stroke| {
            let label = Vec::from_iter((weight != 1).then(|| weight.to_string()));
            Arrow { from, to, id: None, label, stroke }
        };
        let arrows = &mut graph.arrows;
        arrows
            .extend(net.inputs(t).iter().map(|arc| arrow(index[arc.place], step, arc.weight, Stroke::Plain)));
        arrows.extend(
            net.outputs(t).iter().map(|arc| arrow(step, index[arc.place], arc.weight, Stroke::Plain)),
        );
        let inhibitors = net.inhibitors(t).iter();
        arrows.extend(inhibitors.map(|arc| arrow(index[arc.place], step, arc.weight, Stroke::Inhibitor)));
        arrows.extend(net.resets(t).iter().map(|&place| arrow(index[place], step, 1, Stroke::Reset)));
    }
    graph
}

/// The content of a subprocess is a connected part of its own.
fn flows(nodes: &Nodes<'_>) -> Graph {
    let (workflow, diagram, mut graph) = (nodes.workflow, &nodes.workflow.diagram, Graph::default());
    let mut index = IdVec::<ElementId, Option<usize>>::filled(workflow.elements.len(), None);
    let mut node = |element: ElementId| {
        *index[element].get_or_insert_with(|| {
            graph.nodes.push(nodes.of(element));
            graph.nodes.len() - 1
        })
    };
    let starts = diagram.sequence_flows.iter().map(|flow| flow.source);
    starts.filter(|&it| workflow.elements[it].kind == ElementKind::StartEvent).for_each(|it| _ = node(it));
    for (flows, stroke) in
        [(&diagram.sequence_flows, Stroke::Plain), (&diagram.message_flows, Stroke::Dashed)]
    {
        for &Flow { element, source, target, .. } in flows {
            let element = &workflow.elements[element];
            let (id, label) = (Some(element.id.clone()), Vec::from_iter(element.name.clone()));
            graph.arrows.push(Arrow { from: node(source), to: node(target), id, label, stroke });
        }
    }
    for &(event, activity) in &diagram.attachments {
        let (from, to) = (node(activity), node(event));
        graph.arrows.push(Arrow { from, to, stroke: Stroke::Dashed, ..Arrow::default() });
    }
    workflow.tasks.iter().for_each(|task| _ = node(task.element));
    graph
}
