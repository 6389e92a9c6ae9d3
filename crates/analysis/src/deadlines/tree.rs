//! The tree of a search, and the acceleration of its loops.

use flowproof_index::{Id, IdVec, id_type};

use crate::time::{Class, Instant, Owner, StepId, Var};

id_type!(pub(super) NodeId);

pub(super) struct Node {
    /// The node before it, and the step from there.
    pub origin: Option<(NodeId, StepId)>,
    pub class: Class,
    /// When that step fired.
    pub time: Instant,
    /// When the deadline is completed, if the run ends here for that reason.
    pub end: Option<Instant>,
    pub depth: usize,
    pub shelf: usize,
    /// The nearest node before it on the same shelf.
    pub earlier: Option<NodeId>,
    pub repeats: Option<Loop>,
    pub is_covered: bool,
}

/// The steps since `start` can be repeated at will, and the class stands for any number of rounds.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub start: NodeId,
    /// `None` if the whole case goes round, so that only the stopwatch gains.
    pub leap: Option<Leap>,
}

/// One branch goes round on its own, while the others stand still.
#[derive(Clone, Copy)]
pub(super) struct Leap {
    /// When the round began. It ends at the node's time.
    pub anchor: Instant,
    /// When the further rounds end. The class lets that be any time later, which a witness has to justify.
    pub landing: Instant,
}

#[derive(Default)]
pub(super) struct Tree {
    pub nodes: IdVec<NodeId, Node>,
}

impl Tree {
    pub fn next_id(&self) -> NodeId {
        NodeId::from_index(self.nodes.len())
    }

    /// A node that is not yet in the tree.
    pub fn node(&self, origin: Option<(NodeId, StepId)>, class: Class, now: Var) -> Node {
        let (time, depth) = (class.zone.instants[now], origin.map_or(0, |(it, _)| self.nodes[it].depth + 1));
        Node {
            origin,
            class,
            time,
            end: None,
            depth,
            shelf: 0,
            earlier: None,
            repeats: None,
            is_covered: false,
        }
    }

    /// The nodes before `node`, nearest first.
    pub fn ancestors(&self, node: &Node) -> impl Iterator<Item = NodeId> {
        let parent = |node: &Node| node.origin.map(|(parent, _)| parent);
        std::iter::successors(parent(node), move |&id| parent(&self.nodes[id]))
    }

    /// The value for [`Node::earlier`]. No node before `first` is on the shelf.
    pub fn last_visit(&self, node: &Node, first: NodeId) -> Option<NodeId> {
        self.ancestors(node).take_while(|&id| id >= first).find(|&id| self.nodes[id].shelf == node.shelf)
    }

    /// The nodes before `node` on its shelf, nearest first.
    pub fn visits(&self, node: &Node) -> impl Iterator<Item = NodeId> {
        std::iter::successors(node.earlier, |&id| self.nodes[id].earlier)
    }

    /// Widens `node` if it closes a loop that can be repeated at will.
    pub fn accelerate(&self, node: &mut Node, longest: bool) -> Option<Loop> {
        let start = node.earlier?;
        if let Some(leap) = self.leap(node, start) {
            return Some(Loop { start, leap: Some(leap) });
        }
        // As in Karp and Miller's tree: what has grown once by the same steps grows for ever.
        let watch = node.class.var(Owner::Watch).filter(|_| longest)?;
        let zone = &node.class.zone;
        let start = self.visits(node).find(|&id| zone.outgrows(&self.nodes[id].class.zone, watch))?;
        node.class.relax_watch(true);
        Some(Loop { start, leap: None })
    }

    fn leap(&self, node: &mut Node, start: NodeId) -> Option<Leap> {
        let (before, zone) = (&self.nodes[start].class.zone, &node.class.zone);
        let rows = 0..zone.instants.len();
        let mut moved = rows.filter(|&row| zone.instants[row] != before.instants[row]);
        let row = moved.next().filter(|&row| zone.instants[row] == node.time && moved.next().is_none())?;
        let anchor = before.instants[row];
        let round = self.ancestors(node).take_while(|&id| id != start).map(|id| &self.nodes[id].class.zone);
        let is_own = |instant| instant == anchor || instant >= before.next;
        let is_alone =
            round.chain([zone]).flat_map(|it| &it.log).all(|it| is_own(it.later) && is_own(it.earlier));
        if !is_alone || zone.is_loose(row, true) {
            return None;
        }
        let landing = node.class.zone.beyond(row, true);
        node.class.owners.iter_mut().filter(|it| it.1 == row).for_each(|it| it.1 = landing);
        node.class.compact();
        Some(Leap { anchor, landing: node.class.zone.instants[row] })
    }
}
