//! The variables of the diagram and their order.

use flowproof_index::graph::{self, Components};
use flowproof_index::{IdVec, Rows, id_type};

use crate::interference::implications::{Implications, Node};

id_type!(pub(super) Group);

/// The implications with each strongly connected component collapsed, since its nodes share their level.
pub(super) struct Condensation {
    pub members: Rows<Group, Node>,
    pub successors: Rows<Group, Group>,
}

impl Condensation {
    pub fn new(implications: &Implications<'_>) -> Self {
        let edges = implications.successors.items();
        let Components { members, of: group_of } =
            Components::<Node, Group>::new(implications.len(), edges.iter().map(|edge| (edge.from, edge.to)));
        let components = members.ids();
        let between =
            edges.iter().map(|edge| (group_of[edge.from], group_of[edge.to])).filter(|(from, to)| from != to);
        Self {
            members: Rows::grouped(components.len(), group_of.entries().map(|(node, &group)| (group, node))),
            successors: Rows::grouped(components.len(), between),
        }
    }

    /// Drops each implication that follows from others, so that a node need not remember it.
    pub fn drop_shortcuts(&mut self) {
        let order = self.order(false);
        let mut rank = IdVec::filled(order.len(), 0);
        order.iter().enumerate().for_each(|(at, &group)| rank[group] = at);
        let (mut kept, mut reached_from) = (Vec::new(), IdVec::filled(order.len(), None));
        for from in self.successors.ids() {
            let mut targets = self.successors[from].to_vec();
            targets.sort_unstable_by_key(|&to| rank[to]);
            let last = targets.last().map_or(0, |&to| rank[to]);
            for to in targets {
                kept.extend((reached_from[to] != Some(from)).then_some((from, to)));
                let mut pending = vec![to];
                while let Some(group) = pending.pop() {
                    if rank[group] <= last && reached_from[group].replace(from) != Some(from) {
                        pending.extend(&self.successors[group]);
                    }
                }
            }
        }
        self.successors = Rows::grouped(order.len(), kept.into_iter());
    }

    /// A topological order that finishes one branch before it begins the next: reverse postorder from the sources,
    /// or postorder from the sinks. Splits suit the first and many sources the second.
    pub fn order(&self, from_sinks: bool) -> Vec<Group> {
        let predecessors =
            Rows::grouped(self.members.ids().len(), self.successors.pairs().map(|(from, to)| (to, from)));
        if from_sinks {
            return postorder(&predecessors, &self.successors);
        }
        let mut order = postorder(&self.successors, &predecessors);
        order.reverse();
        order
    }
}

/// Depth first along `onward`, from each group that has nothing `behind` it.
fn postorder(onward: &Rows<Group, Group>, behind: &Rows<Group, Group>) -> Vec<Group> {
    let roots = onward.ids().filter(|&group| behind[group].is_empty());
    graph::postorder(onward.ids().len(), roots, |group| onward[group].iter().copied())
}
