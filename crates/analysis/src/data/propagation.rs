//! Where data really gets: the paths of the graph whose steps can occur in that order.
//!
//! A [`Bound`] rules out nearly all paths that no run takes, and a [`Pilot`] finds runs for nearly all others.
//! What is left goes to a search, in which a token on the graph moves along with the run.

use std::cell::RefCell;
use std::collections::BTreeMap;

use flowproof_budget::{Budget, Exhausted};
use flowproof_model::{ElementId, ElementKind, ItemId, Policy, Workflow};
use flowproof_net::{Allowance, GaveUp, Id, IdVec, Rows, Run, TransitionId};

use super::bound::Bound;
use super::graph::{Edge, Graph, Learner, Node, NodeId};
use super::order::Order;
use super::steer::Pilot;
use crate::names::distinct;
use crate::sequence::{Journey, Move, run_moving};

/// The data flow of one workflow.
pub struct Propagation<'a> {
    workflow: &'a Workflow,
    pub(super) graph: Graph,
    pub(super) order: Order<'a>,
    pub(super) budget: &'a Budget,
    /// The indices of the edges that carry something, by source and by target.
    pub(super) leaving: Rows<NodeId, usize>,
    entering: Rows<NodeId, usize>,
    pilot: RefCell<Pilot<'a>>,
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
}

/// Where one source gets.
pub struct Spread<'p, 'a> {
    propagation: &'p Propagation<'a>,
    origin: Option<NodeId>,
    bound: Bound,
    /// The origin and the stores that it really reaches, each with the edges to it. Found when a search needs them.
    starts: Option<BTreeMap<NodeId, Vec<usize>>>,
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
        Ok(Spread { propagation: self, origin, bound: Bound::new(self, origin)?, starts: None })
    }

    pub(super) fn is_store(&self, node: NodeId) -> bool {
        matches!(self.graph.nodes[node], Node::Item(item) if self.workflow.diagram.items[item].persistent)
    }

    fn transitions(&self, edges: &[usize]) -> Vec<TransitionId> {
        edges.iter().map(|&edge| self.graph.edges[edge].transition).collect()
    }

    /// A run for the last leg of the path `edges`, if the pilot finds one for each. A leg ends at a store.
    fn steer(&self, edges: &[usize]) -> Option<Run> {
        let mut legs = edges.split_inclusive(|&edge| self.is_store(self.graph.edges[edge].to));
        legs.try_fold(Run::new(), |_, leg| self.pilot.borrow_mut().run_through(&self.transitions(leg)))
    }

    fn trail(&self, edges: &[usize], run: Run) -> Trail {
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
        Trail { path, run, outlives_case: edges.clone().any(|edge| self.is_store(edge.from)) }
    }
}

impl Spread<'_, '_> {
    /// All who really learn the source.
    pub fn learners(&mut self) -> Result<Vec<Learner>, GaveUp> {
        let mut learners = Vec::new();
        for &learner in self.propagation.learners() {
            learners.extend(self.trail_to(&[learner.node])?.map(|_| learner));
        }
        Ok(learners)
    }

    /// How the source gets to any learner that is `wanted`, if it does.
    pub fn trail_to_learner(&mut self, wanted: impl Fn(&Learner) -> bool) -> Result<Option<Trail>, GaveUp> {
        let learners = self.propagation.learners().iter().filter(|learner| wanted(learner));
        self.trail_to(&learners.map(|learner| learner.node).collect::<Vec<_>>())
    }

    /// The other items that the source may reach, the nearest first.
    pub(super) fn possible_items(&self) -> Vec<(NodeId, ItemId)> {
        let item = |node| {
            if let Node::Item(item) = self.propagation.graph.nodes[node] { Some((node, item)) } else { None }
        };
        self.bound.nodes().filter(|&node| Some(node) != self.origin).filter_map(item).collect()
    }

    /// How the source gets to any of `goals`, if it does.
    pub(super) fn trail_to(&mut self, goals: &[NodeId]) -> Result<Option<Trail>, GaveUp> {
        let propagation = self.propagation;
        let candidates = self.bound.candidates(goals);
        if candidates.is_empty() {
            return Ok(None);
        }
        propagation.budget.poll(0, 0)?;
        let found = match candidates.into_iter().find_map(|edges| Some((propagation.steer(&edges)?, edges))) {
            None => {
                let starts = self.starts()?;
                self.search(&starts, goals)?
            }
            steered => steered,
        };
        Ok(found.map(|(run, edges)| propagation.trail(&edges, run)))
    }

    /// How both sources get to `goals` so that one person has seen both: in one case, unless one outlives its case.
    pub(super) fn trails_with(
        &mut self,
        other: &mut Self,
        goals: &[NodeId],
    ) -> Result<Option<[Trail; 2]>, GaveUp> {
        let propagation = self.propagation;
        let Some(first) = self.trail_to(goals)? else { return Ok(None) };
        let Some(second) = other.trail_to(goals)? else { return Ok(None) };
        if first.outlives_case || second.outlives_case {
            return Ok(Some([first, second]));
        }
        let both = |a: &[usize], b: &[usize], run: Run| {
            [propagation.trail(a, run.clone()), propagation.trail(b, run)]
        };
        let (a, b) = (&self.bound.candidates(goals)[0], &other.bound.candidates(goals)[0]);
        let steps = propagation.order.interleave(&propagation.transitions(a), &propagation.transitions(b));
        if let Some(run) = propagation.pilot.borrow_mut().run_through(&steps) {
            return Ok(Some(both(a, b, run)));
        }
        if let Some(lasting) = self.trail_across_store(goals)? {
            return Ok(Some([lasting, second]));
        }
        if let Some(lasting) = other.trail_across_store(goals)? {
            return Ok(Some([first, lasting]));
        }
        let [(a, of_a), (b, of_b)] = [&*self, &*other].map(|spread| spread.journey(spread.origin, goals));
        let found = run_moving(&propagation.workflow.net, &[a, b], Allowance::all(propagation.budget))?;
        Ok(found.map(|found| {
            let edges =
                |at: usize, of: &[usize]| found.moves[at].iter().map(|&made| of[made]).collect::<Vec<_>>();
            both(&edges(0, &of_a), &edges(1, &of_b), found.run.clone())
        }))
    }

    fn trail_across_store(&mut self, goals: &[NodeId]) -> Result<Option<Trail>, GaveUp> {
        let mut stores = self.starts()?;
        stores.retain(|&node, _| self.propagation.is_store(node));
        Ok(self.search(&stores, goals)?.map(|(run, edges)| self.propagation.trail(&edges, run)))
    }

    fn starts(&mut self) -> Result<BTreeMap<NodeId, Vec<usize>>, GaveUp> {
        if let Some(starts) = &self.starts {
            return Ok(starts.clone());
        }
        let propagation = self.propagation;
        let mut starts: BTreeMap<_, _> = self.origin.map(|origin| (origin, Vec::new())).into_iter().collect();
        let mut doubtful = Vec::new();
        for store in self.bound.nodes().filter(|&node| propagation.is_store(node)) {
            match self.bound.candidates(&[store]).into_iter().find(|edges| propagation.steer(edges).is_some())
            {
                Some(edges) => drop(starts.insert(store, edges)),
                None => doubtful.push(store),
            }
        }
        while let Some((_, edges)) = self.search(&starts, &doubtful)? {
            let store = propagation.graph.edges[edges[edges.len() - 1]].to;
            doubtful.retain(|&other| other != store);
            starts.insert(store, edges);
        }
        Ok(self.starts.insert(starts).clone())
    }

    /// A run that leads from one of `starts` to one of `goals`, and the whole path from the origin.
    fn search(
        &self,
        starts: &BTreeMap<NodeId, Vec<usize>>,
        goals: &[NodeId],
    ) -> Result<Option<(Run, Vec<usize>)>, GaveUp> {
        let Propagation { workflow, graph, budget, .. } = self.propagation;
        let (journey, edges) = self.journey(starts.keys().copied(), goals);
        if journey.starts.is_empty() || journey.moves.is_empty() {
            return Ok(None);
        }
        Ok(run_moving(&workflow.net, &[journey], Allowance::all(budget))?.map(|found| {
            let leg: Vec<_> = found.moves[0].iter().map(|&made| edges[made]).collect();
            (found.run, [&starts[&graph.edges[leg[0]].from][..], &leg].concat())
        }))
    }

    /// The part of the graph that can lead to `goals` within one case, and the index of the edge behind each move.
    fn journey(&self, starts: impl IntoIterator<Item = NodeId>, goals: &[NodeId]) -> (Journey, Vec<usize>) {
        let Propagation { graph, entering, .. } = self.propagation;
        let end = graph.nodes.len();
        let mut states: IdVec<NodeId, Option<usize>> = IdVec::filled(end, None);
        goals.iter().for_each(|&goal| states[goal] = Some(end));
        let (mut pending, mut moves, mut edges) = (goals.to_vec(), Vec::new(), Vec::new());
        while let Some(node) = pending.pop() {
            for &index in entering[node].iter().filter(|&&index| self.bound.taken.contains(index)) {
                let Edge { from, transition, .. } = graph.edges[index];
                if states[from].is_none() {
                    states[from] = Some(from.index());
                    pending.extend(
                        Some(from).filter(|&it| !self.propagation.is_store(it) && Some(it) != self.origin),
                    );
                }
                if let Some((from, to)) = states[from].zip(states[node]).filter(|&(from, _)| from != end) {
                    moves.push(Move { transition, from, to });
                    edges.push(index);
                }
            }
        }
        (
            Journey { starts: starts.into_iter().filter_map(|start| states[start]).collect(), moves, end },
            edges,
        )
    }
}
