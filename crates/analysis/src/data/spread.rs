//! Where one source gets.
//!
//! A [`Bound`] rules out nearly all paths that no run takes, and steering finds runs for nearly all others. What is
//! left goes to a finer bound, and then to a search in which a token on the graph moves along with the run.

use std::collections::BTreeMap;

use flowproof_budget::Exhausted;
use flowproof_index::{Id, IdVec, distinct};
use flowproof_model::ItemId;
use flowproof_net::{Allowance, GaveUp, Run};

use super::bound::Bound;
use super::graph::{Edge, Learner, Node, NodeId};
use super::propagation::{Propagation, Trail};
use crate::behaviour::sequence::{Journey, Move, run_moving};

/// How many paths to a node the first bound keeps apart, and how many each finer one.
const FIRST_WIDTH: usize = 8;
const WIDTHS: [usize; 3] = [8, 64, 512];
/// How many paths of each of two sources are tried together before a search.
const MAX_PAIRED: usize = 16;

/// A run, and the indices of the edges of the path that it shows.
type Shown = (Run, Vec<usize>);

/// Where one source gets.
pub struct Spread<'p, 'a> {
    propagation: &'p Propagation<'a>,
    origin: Option<NodeId>,
    bound: Bound,
    /// The origin and the stores that it really reaches, each with the edges to it. Found when a search needs them.
    starts: Option<BTreeMap<NodeId, Vec<usize>>>,
}

impl<'p, 'a> Spread<'p, 'a> {
    pub(super) fn new(propagation: &'p Propagation<'a>, origin: Option<NodeId>) -> Result<Self, Exhausted> {
        let bound = Bound::new(propagation, origin, &propagation.order.possible, FIRST_WIDTH)?;
        Ok(Self { propagation, origin, bound, starts: None })
    }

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
        self.bound.nodes.iter().copied().filter(|&node| Some(node) != self.origin).filter_map(item).collect()
    }

    /// How the source gets to any of `goals`, if it does.
    pub(super) fn trail_to(&mut self, goals: &[NodeId]) -> Result<Option<Trail>, GaveUp> {
        Ok(self.path_to(goals)?.map(|(run, edges)| self.propagation.trail(&edges, run)))
    }

    fn path_to(&mut self, goals: &[NodeId]) -> Result<Option<Shown>, GaveUp> {
        let propagation @ Propagation { graph, order, entering, budget, .. } = self.propagation;
        if !self.bound.may_reach(goals) {
            return Ok(None);
        }
        budget.poll(0, 0)?;
        let steer = |bound: &Bound| {
            bound.candidates(goals).into_iter().find_map(|edges| Some((propagation.steer(&edges)?, edges)))
        };
        if let Some(shown) = steer(&self.bound) {
            return Ok(Some(shown));
        }
        // Unless a store comes in between, only the steps that may come before the last one matter.
        let last =
            goals.iter().flat_map(|&goal| &entering[goal]).filter(|&&edge| self.bound.taken.contains(edge));
        let last: Vec<_> = last.map(|&edge| graph.edges[edge].transition).collect();
        let has_store =
            self.bound.nodes.iter().any(|&node| Some(node) != self.origin && propagation.is_store(node));
        let mut scopes = match has_store {
            true => vec![order.possible.clone()],
            false => distinct(last).into_iter().map(|t| order.up_to(t)).collect(),
        };
        for width in WIDTHS {
            for steps in std::mem::take(&mut scopes) {
                let bound = Bound::new(propagation, self.origin, &steps, width)?;
                if let Some(shown) = steer(&bound) {
                    return Ok(Some(shown));
                }
                scopes.extend(bound.may_reach(goals).then_some(steps));
            }
        }
        if scopes.is_empty() {
            return Ok(None);
        }
        let starts = self.starts()?;
        self.search(&starts, goals)
    }

    /// How both sources get to `goals` so that one person has seen both: in one case, unless one outlives its case.
    pub(super) fn trails_with(
        &mut self,
        other: &mut Self,
        goals: &[NodeId],
    ) -> Result<Option<[Trail; 2]>, GaveUp> {
        let propagation = self.propagation;
        let Some(a) = self.path_to(goals)? else { return Ok(None) };
        let Some(b) = other.path_to(goals)? else { return Ok(None) };
        let (first, second) = (propagation.trail(&a.1, a.0), propagation.trail(&b.1, b.0));
        if first.outlives_case || second.outlives_case {
            return Ok(Some([first, second]));
        }
        let both = |a: &[usize], b: &[usize], run: Run| {
            [propagation.trail(a, run.clone()), propagation.trail(b, run)]
        };
        let paths = |spread: &Self, known| {
            let others = goals.iter().filter_map(|&goal| spread.bound.candidates(&[goal]).into_iter().next());
            let within_case = others.filter(|edges| !propagation.trail(edges, Run::new()).outlives_case);
            [known].into_iter().chain(within_case).take(MAX_PAIRED).collect::<Vec<_>>()
        };
        let (of_first, of_second) = (paths(self, a.1), paths(other, b.1));
        for (a, b) in of_first.iter().flat_map(|a| of_second.iter().map(move |b| (a, b))) {
            let steps =
                propagation.order.interleave(&propagation.transitions(a), &propagation.transitions(b));
            if let Some(run) = steps.and_then(|steps| propagation.pilot.borrow_mut().run_through(&steps)) {
                return Ok(Some(both(a, b, run)));
            }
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
        for store in self.bound.nodes.iter().copied().filter(|&node| propagation.is_store(node)) {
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
    ) -> Result<Option<Shown>, GaveUp> {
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
        let starts = starts.into_iter().filter_map(|start| states[start]).filter(|&state| state != end);
        (Journey { starts: starts.collect(), moves, end }, edges)
    }
}
