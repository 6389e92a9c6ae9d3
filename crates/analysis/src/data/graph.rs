//! The propagation graph: which firing passes what from where to where.

use flowproof_index::{IdVec, id_type};
use flowproof_model::{ElementId, ItemId, PartyId};
use flowproof_net::TransitionId;
use hashbrown::HashMap;

id_type!(
    /// A [`Node`] of a [`Graph`].
    pub NodeId
);

/// Something that holds information. It keeps all that has flowed into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A data item.
    Item(ItemId),
    /// The messages along this flow or, where none is drawn, those named after this sender.
    Message(ElementId),
    /// What a step that takes time has read and is yet to write.
    Inside(ElementId),
    /// What the branch that this step has chosen depends on.
    Decision(ElementId),
    /// What this step adds of its own to the items that it writes.
    Own(ElementId),
    /// What the performer of this step has seen there. It goes no further.
    Seen(ElementId),
}

/// When `transition` fires, what `from` holds flows into `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    /// The source.
    pub from: NodeId,
    /// The target.
    pub to: NodeId,
    /// The firing.
    pub transition: TransitionId,
    /// The step that the firing is part of.
    pub step: ElementId,
    /// Whether that step declassifies, so that nothing protected flows here.
    pub declassifies: bool,
}

/// Somebody who sees what reaches a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Learner {
    /// A step that reads or receives, or a message flow that ends at a pool.
    pub element: ElementId,
    /// Who that is.
    pub party: Option<PartyId>,
    /// The node.
    pub node: NodeId,
}

/// All ways in which data can flow, whatever the order of the steps.
#[derive(Debug, Default)]
pub struct Graph {
    /// Its nodes.
    pub nodes: IdVec<NodeId, Node>,
    /// Its edges, sorted.
    pub edges: Vec<Edge>,
    /// Who sees its nodes.
    pub learners: Vec<Learner>,
    /// Each decision with an item that it does not pass its data to, since every branch writes that item.
    pub written_anyway: Vec<(ElementId, ItemId)>,
    ids: HashMap<Node, NodeId>,
}

impl Graph {
    /// The id of `node`, if any step uses it.
    pub fn find(&self, node: Node) -> Option<NodeId> {
        self.ids.get(&node).copied()
    }

    pub(super) fn node(&mut self, node: Node) -> NodeId {
        *self.ids.entry(node).or_insert_with(|| self.nodes.push(node))
    }
}
