//! A sheet as graphs to be drawn, one for each process.

use flowproof_timed::model::{Network, Urgency};

use crate::automata::print::sheet::{Labels, Sheet};
use crate::svg::{Arrow, Graph, Node, Shape};

/// A location's id is `Process.location`, by the names in `network`, which the sheet may have respelt.
pub(super) fn graphs(sheet: &Sheet, network: &Network) -> Vec<Graph> {
    let texts = |labels: &Labels| Vec::from_iter(labels.iter().map(|(_, text)| text.clone()));
    let graphs = sheet.drawings.iter().zip(&network.processes).map(|(drawing, process)| {
        // The initial location goes first, and so to the left.
        let swap = |at: usize| match at {
            0 => drawing.initial,
            _ if at == drawing.initial => 0,
            _ => at,
        };
        let nodes = (0..drawing.nodes.len()).map(swap).map(|at| {
            let node = &drawing.nodes[at];
            let name =
                process.locations.get(at).map(|it| it.name.clone()).or(node.name.clone()).unwrap_or_default();
            let urgency = match node.urgency {
                Urgency::Normal => None,
                Urgency::Urgent => Some("urgent".to_owned()),
                Urgency::Committed => Some("committed".to_owned()),
            };
            Node {
                id: Some(format!("{}.{name}", process.name)),
                shape: if at == drawing.initial { Shape::InitialBox } else { Shape::Box },
                name,
                notes: urgency.into_iter().chain(texts(&node.labels)).collect(),
                tokens: 0,
            }
        });
        let arrows = drawing.arrows.iter().map(|arrow| Arrow {
            from: swap(arrow.source),
            to: swap(arrow.target),
            label: texts(&arrow.labels),
            ..Arrow::default()
        });
        Graph { title: process.name.clone(), nodes: nodes.collect(), arrows: arrows.collect() }
    });
    graphs.collect()
}
