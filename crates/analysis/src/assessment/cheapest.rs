//! The cheapest valid assessment: a closure of least weight, which is a minimum cut (Picard).

use flowproof_index::{Id, IdVec};
use flowproof_model::{Cost, TaskId};

use super::cut::{Network, UNCUTTABLE};
use crate::interference::bounds::Bounds;
use crate::interference::implications::{Implications, task_node};
use crate::secrets::provider::{Demands, Plan};

pub(super) fn find(graph: &Implications<'_>, bounds: &Bounds, costs: &IdVec<TaskId, Cost>) -> Plan {
    let bottom = graph.labelling.lattice.bottom();
    let tasks = costs.ids().filter(|&task| !graph.labelling.declassifies(task));
    let mut in_house: Vec<bool> = bounds.least.iter().map(|bound| bound.level != bottom).collect();
    // Unless some task is cheaper in house, keeping only what must be kept is that cut.
    if costs.iter().any(|cost| cost.millionths() < 0) {
        let mut network = Network::new(graph.len());
        let (source, sink) = (network.source, network.sink);
        graph
            .successors
            .items()
            .iter()
            .for_each(|edge| network.add(edge.from.index(), edge.to.index(), UNCUTTABLE));
        for task in tasks.clone() {
            let (node, cost) = (task_node(task), costs[task].millionths());
            match cost {
                _ if in_house[node.index()] => network.add(source, node.index(), UNCUTTABLE),
                _ if bounds.most[node].level == bottom => network.add(node.index(), sink, UNCUTTABLE),
                ..0 => network.add(source, node.index(), cost.unsigned_abs()),
                _ => network.add(node.index(), sink, cost.unsigned_abs()),
            }
        }
        in_house = network.source_side();
    }
    let (kept, outsourced): (Vec<TaskId>, _) = tasks.partition(|&task| in_house[task_node(task).index()]);
    Plan { cost: kept.into_iter().map(|task| costs[task]).sum(), outsourced, kept: None }
}

/// What the labels demand of a provider's plan. Without labels noninterference is not asked for.
pub(super) fn demands(graph: &Implications<'_>, bounds: &Bounds) -> Demands {
    let (labelling, bottom) = (graph.labelling, graph.labelling.lattice.bottom());
    if labelling.labels.ids().all(|task| labelling.level(task).is_none()) {
        return Demands { stays: vec![None; labelling.labels.len()], ..Demands::default() };
    }
    let stays = bounds.least.iter().zip(bounds.most.iter()).map(|(least, most)| {
        (least.level != bottom || most.level == bottom).then_some(least.level != bottom)
    });
    let implications = graph.successors.items().iter().map(|edge| (edge.from.index(), edge.to.index()));
    Demands { stays: stays.collect(), implications: implications.collect(), cores: Vec::new() }
}
