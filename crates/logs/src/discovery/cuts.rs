//! The four ways to divide a directly-follows graph.

use fixedbitset::FixedBitSet;
use flowproof_index::graph::Components;

use super::Operator;
use super::graph::Graph;

/// Sets of nodes that hold each node once.
pub(super) type Parts = Vec<FixedBitSet>;

/// The first operator that divides `graph` into two parts or more, and those parts.
pub(super) fn find(graph: &Graph) -> Option<(Operator, Parts)> {
    type Cut = fn(&Graph) -> Parts;
    const CUTS: [(Operator, Cut); 4] = [
        (Operator::Choice, choice),
        (Operator::Sequence, sequence),
        (Operator::Parallel, parallel),
        (Operator::Loop, repetition),
    ];
    CUTS.into_iter().map(|(operator, cut)| (operator, cut(graph))).find(|(_, parts)| parts.len() > 1)
}

pub(super) fn complement(set: &FixedBitSet) -> FixedBitSet {
    let mut others = set.clone();
    others.toggle_range(..);
    others
}

/// The connected components of the nodes `left`, where `neighbours` is symmetric.
fn components(mut left: FixedBitSet, neighbours: impl Fn(usize) -> FixedBitSet) -> Parts {
    let mut parts = Vec::new();
    while let Some(first) = left.minimum() {
        let (mut part, mut pending) = (FixedBitSet::with_capacity(left.len()), vec![first]);
        left.remove(first);
        while let Some(node) = pending.pop() {
            part.insert(node);
            let mut new = neighbours(node);
            new.intersect_with(&left);
            left.difference_with(&new);
            pending.extend(new.ones());
        }
        parts.push(part);
    }
    parts
}

fn all(graph: &Graph) -> FixedBitSet {
    complement(&FixedBitSet::with_capacity(graph.size()))
}

/// No arrow leads from one part to another.
fn choice(graph: &Graph) -> Parts {
    components(all(graph), |node| &graph.successors[node] | &graph.predecessors[node])
}

/// Each node reaches all nodes of later parts, and none of earlier ones.
fn sequence(graph: &Graph) -> Parts {
    let edges =
        graph.successors.iter().enumerate().flat_map(|(from, row)| row.ones().map(move |to| (from, to)));
    // The last in time comes first.
    let Components { members, of: cycle_of } = Components::<usize>::new(graph.size(), edges);
    let cycles = members.ids();
    let mut reached: Vec<FixedBitSet> = Vec::new();
    for at in members.ids() {
        let mut own = FixedBitSet::with_capacity(cycles.len());
        own.insert(at);
        for next in members[at].iter().flat_map(|&node| graph.successors[node].ones()) {
            if !own.contains(cycle_of[next]) {
                own.union_with(&reached[cycle_of[next]]);
            }
        }
        reached.push(own);
    }
    let (mut parts, mut part) = (Vec::new(), FixedBitSet::with_capacity(graph.size()));
    let mut first_missed = cycles.len();
    for at in members.ids().rev() {
        part.extend(members[at].iter().copied());
        first_missed = first_missed.min(reached[at].zeroes().next().unwrap_or(first_missed));
        if first_missed >= at {
            parts.push(std::mem::replace(&mut part, FixedBitSet::with_capacity(graph.size())));
        }
    }
    parts
}

/// Arrows lead both ways between all nodes of different parts, and each part can start and end a trace.
fn parallel(graph: &Graph) -> Parts {
    let parts =
        components(all(graph), |node| complement(&(&graph.successors[node] & &graph.predecessors[node])));
    let (mut whole, lacking): (Parts, Parts) = parts
        .into_iter()
        .partition(|part| !part.is_disjoint(&graph.starts) && !part.is_disjoint(&graph.ends));
    if let Some(first) = whole.first_mut() {
        lacking.iter().for_each(|part| first.union_with(part));
    }
    whole
}

/// The first part holds all starts and ends. Each other part is entered from all ends and left for all starts.
fn repetition(graph: &Graph) -> Parts {
    let outer = &graph.starts | &graph.ends;
    let mut parts = vec![outer.clone()];
    for part in components(complement(&outer), |node| &graph.successors[node] | &graph.predecessors[node]) {
        let is_none_or = |row: &FixedBitSet, all| row.is_disjoint(&outer) || &(row & &outer) == all;
        let leads_back = part.ones().all(|node| {
            is_none_or(&graph.predecessors[node], &graph.ends)
                && is_none_or(&graph.successors[node], &graph.starts)
        });
        if leads_back { parts.push(part) } else { parts[0].union_with(&part) }
    }
    parts
}
