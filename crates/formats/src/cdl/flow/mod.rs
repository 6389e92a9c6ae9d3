//! The behaviour of a choreography: threads, each at one node at a time, and the edges between nodes.
//!
//! A node lies in a region, and an edge enters and leaves regions by where it starts and ends. So a sequence, a
//! time-out or an exception handler needs no thread of its own. Only what runs side by side has one.

mod build;
mod decisions;
mod scopes;

use flowproof_index::{Id, IdVec, id_type};
use flowproof_model::{ElementId, TaskId};

use super::store::{Case, CellId};
use super::tree::{ConditionId, RoleId, TimerId};

id_type!(pub ThreadId);
id_type!(pub RegionId);
id_type!(pub NodeId);
id_type!(pub EdgeId);

pub struct Flow {
    /// The first is the root choreography's.
    pub threads: IdVec<ThreadId, Thread>,
    pub regions: IdVec<RegionId, Region>,
    pub nodes: IdVec<NodeId, Node>,
    /// Those that can be reached if data is ignored, each after one that leads to it.
    pub edges: IdVec<EdgeId, Edge>,
    pub start: NodeId,
    /// The end after an exception that nothing handles.
    pub failed: NodeId,
    /// The gateways and events that test conditions.
    pub tests: Vec<(ElementId, ConditionId)>,
}

pub struct Thread {
    /// The first thing in it.
    pub element: ElementId,
    /// Where it rests when it is through.
    pub end: NodeId,
}

pub struct Region {
    pub parent: Option<RegionId>,
    pub element: ElementId,
    /// Whether other threads run in it.
    pub is_concurrent: bool,
    /// The cell and the value that stop everything in it, because its `complete` condition holds.
    pub stop: Option<(CellId, usize)>,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub thread: ThreadId,
    pub region: RegionId,
    /// What comes next.
    pub element: ElementId,
    /// Whose turn it is.
    pub role: RoleId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Node(NodeId),
    /// Anywhere in the region, as long as this thread is in it.
    Region(RegionId, ThreadId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// As soon as it can.
    Instant,
    /// At any time, or never.
    Awaited,
    Task(TaskId),
    Timer(TimerId),
}

#[derive(Clone)]
pub struct Edge {
    pub from: Origin,
    /// In the same thread or, for an exception, in one that started it.
    pub to: NodeId,
    pub trigger: Trigger,
    pub role: RoleId,
    /// The other side of a message or a time-out.
    pub partner: Option<RoleId>,
    pub cases: Vec<Case>,
    /// The ends at which other threads must be. It takes them from there.
    pub takes: Vec<NodeId>,
    /// Where it puts other threads.
    pub gives: Vec<NodeId>,
    /// Whether `takes` are all the threads of the region that it starts in.
    pub joins: bool,
    /// What a witness shows.
    pub shown: Option<ElementId>,
    /// What a witness shows right after it.
    pub sequels: Vec<ElementId>,
    /// The way out of the gateway that it shows.
    pub branch: Option<ElementId>,
    /// What queries call it.
    pub landmark: Option<ElementId>,
    pub leads_to: Vec<TaskId>,
}

impl Flow {
    pub fn main(&self) -> ThreadId {
        ThreadId::from_index(0)
    }

    /// `region` and those around it.
    pub fn around(&self, region: RegionId) -> impl Iterator<Item = RegionId> + Clone {
        std::iter::successors(Some(region), |&region| self.regions[region].parent)
    }

    fn region_of(&self, origin: Origin) -> RegionId {
        match origin {
            Origin::Node(node) => self.nodes[node].region,
            Origin::Region(region, _) => region,
        }
    }

    pub fn thread_of(&self, origin: Origin) -> ThreadId {
        match origin {
            Origin::Node(node) => self.nodes[node].thread,
            Origin::Region(_, thread) => thread,
        }
    }

    /// The regions that `edge` leaves, innermost first, and those that it or the threads that it starts enter.
    pub fn crossed(&self, edge: &Edge) -> (Vec<RegionId>, Vec<RegionId>) {
        let (mut from, mut to) = (self.region_of(edge.from), self.nodes[edge.to].region);
        let (mut left, mut entered) = (Vec::new(), Vec::new());
        // A region is made after its parent.
        while from != to {
            let (inner, crossed) = if from > to { (&mut from, &mut left) } else { (&mut to, &mut entered) };
            crossed.push(*inner);
            *inner = self.regions[*inner].parent.expect("only the first region has no parent");
        }
        for node in edge.gives.iter().map(|&node| self.nodes[node]) {
            let home = self.nodes[self.threads[node.thread].end].region;
            entered.extend(self.around(node.region).take_while(|&region| region != home));
        }
        (left, entered)
    }

    /// The region in which `edge` cuts everything short, if there may be something.
    pub fn cancelled(&self, edge: &Edge) -> Option<RegionId> {
        let (left, _) = self.crossed(edge);
        let cuts_short = matches!(edge.from, Origin::Region(..))
            || left.iter().skip(edge.joins.into()).any(|&region| self.regions[region].is_concurrent);
        left.last().copied().filter(|_| cuts_short)
    }

    /// The values of cells that keep `edge` from happening.
    pub fn stops(&self, edge: &Edge) -> impl Iterator<Item = (CellId, usize)> {
        let own = matches!(edge.from, Origin::Region(..));
        self.around(self.region_of(edge.from)).skip(own.into()).filter_map(|region| self.regions[region].stop)
    }
}
