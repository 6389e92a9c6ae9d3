//! Process trees.

use flowproof_index::{Id, IdVec, id_type};
use flowproof_model::log::ActivityId;

id_type!(
    /// A [`Node`] of a tree.
    pub NodeId
);

/// A block-structured process. It may be as deep as it has activities, so nothing recurses on it.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The root comes first, and each node before its children.
    pub nodes: IdVec<NodeId, Node>,
}

/// A block of a process.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it does with its children.
    pub operator: Operator,
    /// The blocks inside it.
    pub children: Vec<NodeId>,
    /// How often the log passes through it.
    pub passes: u64,
}

/// The kinds of [`Node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// One step.
    Activity(ActivityId),
    /// No step.
    Skip,
    /// The children in their order.
    Sequence,
    /// One of the children.
    Choice,
    /// All children, interleaved.
    Parallel,
    /// The first child and, any number of times, one of the others and the first again.
    Loop,
}

impl Tree {
    /// The whole process.
    pub fn root(&self) -> NodeId {
        NodeId::from_index(0)
    }

    /// Lets a sequence in a sequence, and so on, hand its children to its parent.
    pub(super) fn flatten(&mut self) {
        for id in self.nodes.ids().rev() {
            let operator = self.nodes[id].operator;
            for child in std::mem::take(&mut self.nodes[id].children) {
                if operator != Operator::Loop && self.nodes[child].operator == operator {
                    let inner = std::mem::take(&mut self.nodes[child].children);
                    self.nodes[id].children.extend(inner);
                } else {
                    self.nodes[id].children.push(child);
                }
            }
        }
    }
}
