//! Locations that behave alike and that nothing names, such as `idle` and `done` of a task.
//!
//! They only record what has happened, and each pair can double the states. So all edges are led to the first of
//! them, and the runs that are found are put back on the edges that the network really has.

use rustc_hash::FxHashMap;

use crate::model::{Edge, EdgeId, LocationId, Network, Process, ProcessId, Query, Uses};
use crate::{Answer, Obstacle, Verdict};

/// A location is compared with at most so many others that have the same targets.
const MOST_COMPARED: usize = 16;

pub(crate) struct Twins<'a> {
    original: &'a Network,
    pub merged: Network,
}

impl<'a> Twins<'a> {
    /// There is none if no location has a twin.
    pub fn new(original: &'a Network, queries: &[Query]) -> Option<Self> {
        let mut uses = Uses::default();
        queries.iter().for_each(|query| uses.query(query));
        original.processes.iter().for_each(|process| uses.process(process));
        let (named, mut merged) = (uses.through_calls(original).locations, None);
        for (number, process) in original.processes.iter().enumerate() {
            let firsts = firsts(process, |location| named.contains(&(ProcessId::new(number), location)));
            for (index, edge) in process.edges.iter().enumerate() {
                if firsts[edge.target.index()] != edge.target {
                    let merged = merged.get_or_insert_with(|| original.clone());
                    merged.processes[number].edges[index].target = firsts[edge.target.index()];
                }
            }
        }
        merged.map(|merged| Self { original, merged })
    }

    /// Makes an answer about the merged network one about the original.
    pub fn restore(&self, answer: &mut Answer) {
        let Some(trace) = &mut answer.trace else { return };
        let mut locations = trace.start.clone();
        for edge in trace.steps.iter_mut().flat_map(|step| &mut step.edges) {
            *edge = self.counterpart(*edge, &locations);
            locations[edge.process.index()] = self.original.edge(*edge).target;
        }
        if let Verdict::Unknown(Obstacle::Error { edge: Some(edge), .. }) = &mut answer.verdict {
            *edge = self.counterpart(*edge, &locations);
        }
        trace.end.locations = locations;
    }

    /// The edge that has the same place among those from where its process really is.
    fn counterpart(&self, id: EdgeId, locations: &[LocationId]) -> EdgeId {
        let edges = &self.original.process(id.process).edges;
        let from = |source| (0..edges.len()).filter(move |&index| edges[index].source == source);
        let mut pairs = from(edges[id.index].source).zip(from(locations[id.process.index()]));
        pairs.find(|pair| pair.0 == id.index).map_or(id, |(_, index)| EdgeId { index, ..id })
    }
}

/// For each location its first twin, or itself.
fn firsts(process: &Process, is_named: impl Fn(LocationId) -> bool) -> Vec<LocationId> {
    let mut leaving = vec![Vec::<&Edge>::new(); process.locations.len()];
    process.edges.iter().for_each(|edge| leaving[edge.source.index()].push(edge));
    let are_twins = |a: usize, b: usize| {
        let (here, there) = (&process.locations[a], &process.locations[b]);
        let is_same =
            |(a, b): (&&Edge, &&Edge)| (&a.guard, &a.action, &a.update) == (&b.guard, &b.action, &b.update);
        (here.urgency, &here.invariant, &here.rates) == (there.urgency, &there.invariant, &there.rates)
            && leaving[a].iter().zip(&leaving[b]).all(is_same)
    };
    let mut by_targets = FxHashMap::<Vec<LocationId>, Vec<usize>>::default();
    let first = |location: usize| {
        if is_named(LocationId::new(location)) {
            return location;
        }
        let earlier =
            by_targets.entry(leaving[location].iter().map(|edge| edge.target).collect()).or_default();
        let twin = earlier.iter().take(MOST_COMPARED).copied().find(|&other| are_twins(other, location));
        earlier.extend(twin.is_none().then_some(location));
        twin.unwrap_or(location)
    };
    (0..process.locations.len()).map(first).map(LocationId::new).collect()
}
