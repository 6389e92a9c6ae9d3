//! Decides whether a clock has no upper bound in the states that satisfy a formula.
//!
//! The observer clock ticks whenever a period has passed. The clock is unbounded exactly when some cycle of
//! the zone graph has a tick, and neither the cycle nor the way from it to the formula sets the clock.

use flowproof_index::Rows;
use flowproof_index::graph::{Components, reached};

use super::store::{Origin, Scan, Store};
use super::{Context, NodeId, Stop, ZoneGraph};
use crate::abstraction::Abstraction;
use crate::program::Test;
use crate::zone::{Clock, Constraint, Entry, Reset};

/// The zone graph without subsumption, which would make up cycles.
struct Unfolding<'a, E> {
    store: Store<'a, E>,
    nodes: Vec<NodeId>,
    /// Those that leave the clock alone, with whether they tick.
    edges: Vec<(u32, u32, bool)>,
}

impl<E: Entry> Unfolding<'_, E> {
    /// Adds the target of `graph`, and an edge to it if `ticks` says what kind.
    fn add(
        &mut self,
        graph: &mut ZoneGraph<'_, E>,
        from: Option<NodeId>,
        ticks: Option<bool>,
    ) -> Result<(), Stop> {
        let discrete = self.store.discrete(&graph.machine.memory.packed);
        graph.signatures(|memory, signature| {
            let equal = self.store.scan(discrete, signature, |_, inclusion, _| {
                if inclusion.subset && inclusion.superset { Scan::Stop } else { Scan::Next }
            })?;
            let node = equal.unwrap_or_else(|| {
                let node =
                    self.store.add(discrete, &memory.packed, signature, Origin { parent: None, via: 0 });
                self.nodes.push(node);
                node
            });
            self.edges.extend(
                from.zip(ticks).map(|(from, ticks)| (from.index() as u32, node.index() as u32, ticks)),
            );
            Ok(())
        })
    }
}

/// Returns `None` if `most` visits do not settle it. `tick` is the lower bound on the observer that ticks.
pub(crate) fn diverges<E: Entry>(
    context: &Context<'_>,
    abstraction: &Abstraction,
    goal: &Test,
    clock: Clock,
    tick: Constraint,
    most: usize,
) -> Result<Option<bool>, Stop> {
    let mut graph = ZoneGraph::<E>::new(context, abstraction);
    let mut unfolding = Unfolding { store: Store::new(&graph), nodes: Vec::new(), edges: Vec::new() };
    graph
        .initial_states(|graph, _| if graph.elapse()? { unfolding.add(graph, None, None) } else { Ok(()) })?;
    let (mut visited, mut goals) = (0, Vec::new());
    while let Some(&node) = unfolding.nodes.get(visited)
        && visited < most
    {
        visited += 1;
        unfolding.store.visit(node);
        unfolding.store.load(node, &mut graph);
        unfolding.store.other_bytes = 3 * size_of_val(&unfolding.edges[..]);
        if !graph.cases(goal)?.is_empty() {
            goals.push(node.index());
        }
        if graph.branch(&[tick])? {
            let (ticked, target) = (graph.target.zone.clone(), &mut graph.target);
            let restart = Reset { clock: tick.right, from: Clock::ZERO, offset: 0 };
            target.zone.assign(&target.frame, &ticked, &target.frame, &[restart]);
            if graph.elapse()? {
                unfolding.add(&mut graph, Some(node), Some(true))?;
            }
        }
        graph.successors(
            true,
            |_| true,
            |graph, _| {
                let sets = graph.machine.memory.resets.iter().any(|reset| reset.clock == clock);
                unfolding.add(graph, Some(node), (!sets).then_some(false))
            },
        )?;
    }
    let complete = visited == unfolding.nodes.len();
    let found = ticks_before_goal(unfolding.nodes.len(), &unfolding.edges, &goals);
    Ok((found || complete).then_some(found))
}

fn ticks_before_goal(nodes: usize, edges: &[(u32, u32, bool)], goals: &[usize]) -> bool {
    let edges = edges.iter().map(|&(from, to, ticks)| (from as usize, to as usize, ticks));
    let component = Components::<_>::new(nodes, edges.clone().map(|(from, to, _)| (from, to))).of;
    let sources = Rows::grouped(nodes, edges.clone().map(|(from, to, _)| (to, from)));
    let before_goal = reached(nodes, goals.iter().copied(), |node, found| found.extend(&sources[node]));
    edges.into_iter().any(|(from, to, ticks)| ticks && before_goal[from] && component[from] == component[to])
}
