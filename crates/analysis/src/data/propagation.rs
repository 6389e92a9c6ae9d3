//! Where data really gets: the paths of the graph whose steps can occur in that order.

use std::cell::RefCell;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::{Rows, distinct};
use flowproof_model::{ElementId, ElementKind, ItemId, Policy, Workflow};
use flowproof_net::{Run, TransitionId};

use super::graph::{Graph, Learner, Node, NodeId};
use super::precedence::Order;
use super::spread::Spread;
use super::steer::Pilot;

/// The data flow of one workflow.
pub struct Propagation<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) graph: Graph,
    pub(super) order: Order<'a>,
    pub(super) budget: &'a Budget,
    /// The indices of the edges that carry something, by source and by target.
    pub(super) leaving: Rows<NodeId, usize>,
    pub(super) entering: Rows<NodeId, usize>,
    pub(super) pilot: RefCell<Pilot<'a>>,
}

/// What is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The content of an item.
    Item(ItemId),
    /// Whatever a step writes to items.
    Step(ElementId),
}

/// How a source gets somewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trail {
    /// The items, steps and messages on the way, starting with the source.
    pub path: Vec<ElementId>,
    /// A run that takes the path or, if that crosses a store, its part after the last one.
    pub run: Run,
    /// Whether it starts in a store or crosses one, and so may span several cases.
    pub outlives_case: bool,
    /// The first decision that it crosses. From there on it carries the branch that was taken, not the source.
    pub decision: Option<ElementId>,
}

impl<'a> Propagation<'a> {
    /// Prepares for `workflow`. Nothing passes the tasks that `policy` lets declassify.
    pub fn new(workflow: &'a Workflow, policy: &Policy, budget: &'a Budget) -> Result<Self, Exhausted> {
        let graph = Graph::new(workflow, policy, budget)?;
        let carrying = graph.edges.iter().enumerate().filter(|(_, edge)| !edge.declassifies);
        let steps = distinct(carrying.clone().map(|(_, edge)| edge.transition));
        Ok(Self {
            workflow,
            budget,
            order: Order::new(&workflow.net, steps, budget)?,
            leaving: Rows::grouped(graph.nodes.len(), carrying.clone().map(|(at, edge)| (edge.from, at))),
            entering: Rows::grouped(graph.nodes.len(), carrying.map(|(at, edge)| (edge.to, at))),
            pilot: RefCell::new(Pilot::new(&workflow.net)),
            graph,
        })
    }

    /// Everybody who reads or receives anything.
    pub fn learners(&self) -> &[Learner] {
        &self.graph.learners
    }

    /// Follows `source`.
    pub fn spread(&self, source: Source) -> Result<Spread<'_, 'a>, Exhausted> {
        let origin = self.graph.find(match source {
            Source::Item(item) => Node::Item(item),
            Source::Step(step) => Node::Own(step),
        });
        Spread::new(self, origin)
    }

    pub(super) fn is_store(&self, node: NodeId) -> bool {
        matches!(self.graph.nodes[node], Node::Item(item) if self.workflow.diagram.items[item].persistent)
    }

    pub(super) fn transitions(&self, edges: &[usize]) -> Vec<TransitionId> {
        edges.iter().map(|&edge| self.graph.edges[edge].transition).collect()
    }

    /// A run for the last leg of the path `edges`, if the pilot finds one for each. A leg ends at a store.
    pub(super) fn steer(&self, edges: &[usize]) -> Option<Run> {
        let mut legs = edges.split_inclusive(|&edge| self.is_store(self.graph.edges[edge].to));
        legs.try_fold(Run::new(), |_, leg| self.pilot.borrow_mut().run_through(&self.transitions(leg)))
    }

    pub(super) fn trail(&self, edges: &[usize], run: Run) -> Trail {
        let workflow = self.workflow;
        let shown = |node: NodeId| match self.graph.nodes[node] {
            Node::Item(item) => Some(workflow.diagram.items[item].element),
            Node::Message(flow) => {
                Some(flow).filter(|&it| workflow.elements[it].kind == ElementKind::MessageFlow)
            }
            _ => None,
        };
        let edges = edges.iter().map(|&edge| &self.graph.edges[edge]);
        let mut path: Vec<_> = edges
            .clone()
            .flat_map(|edge| [shown(edge.from), Some(edge.step), shown(edge.to)])
            .flatten()
            .collect();
        path.dedup();
        let decision = edges.clone().find_map(|edge| match self.graph.nodes[edge.from] {
            Node::Decision(step) => Some(step),
            _ => None,
        });
        Trail { path, run, decision, outlives_case: edges.clone().any(|edge| self.is_store(edge.from)) }
    }
}
