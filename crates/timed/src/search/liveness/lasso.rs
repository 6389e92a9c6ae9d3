//! From a way among representatives to a run of the network.
//!
//! A loop among representatives may come back with the instances in other roles. The real loop is then several
//! rounds of it, until the moves and the discrete state are those of the first round again.

use super::MaximalRun;
use super::walk::{Find, Walk};
use crate::program::Eval;
use crate::search::turn::turned;
use crate::search::{NodeId, ZoneGraph};
use crate::symmetry::{Symmetry, Turn};
use crate::zone::Entry;

/// A move from a node, and the turn from the next node back to where the move leads.
type Leg<'a> = (NodeId, u32, Option<&'a Turn>);

impl<E: Entry> Walk<'_, E> {
    pub fn run_to(&self, find: &Find, graph: &mut ZoneGraph<'_, E>) -> Eval<MaximalRun> {
        let mut nodes: Vec<_> =
            std::iter::successors(Some(find.last), |&node| self.store.parent(node)).collect();
        nodes.reverse();
        let mut path = self.store.path(find.last);
        path.moves.extend(find.closing.as_ref().map(|closing| closing.via));
        let stem =
            find.closing.as_ref().and_then(|closing| nodes.iter().position(|&node| node == closing.start));
        let Some(symmetry) = &self.symmetry else { return Ok(MaximalRun { path, stem }) };

        let backs = nodes[1..].iter().map(|&node| self.back(node));
        let backs = backs.chain(find.closing.as_ref().map(|closing| Some(&closing.back[..])));
        let legs: Vec<_> =
            nodes.iter().zip(&path.moves).zip(backs).map(|((&n, &via), back)| (n, via, back)).collect();
        let (before, round) = legs.split_at(stem.unwrap_or(legs.len()));
        // For each instance of the node at hand, the real one.
        let mut roles = self.back(nodes[0]).map_or_else(|| symmetry.identity(), Turn::to_vec);
        path.moves = self.follow(before, &mut roles, symmetry, graph)?;
        let Some(&(start, ..)) = round.first() else { return Ok(MaximalRun { path, stem }) };
        let mut next_round = || {
            self.store.load(start, graph);
            let mut state: Vec<_> = symmetry.renamed(&graph.machine.memory.cells, &roles).collect();
            state.sort_unstable();
            self.follow(round, &mut roles, symmetry, graph).map(|moves| (state, moves))
        };
        let first = next_round()?;
        path.moves.extend(&first.1);
        loop {
            match next_round()? {
                round if round == first => return Ok(MaximalRun { path, stem }),
                (_, moves) => path.moves.extend(moves),
            }
        }
    }

    /// The marks of the real moves. `roles` is kept in step.
    fn follow(
        &self,
        legs: &[Leg<'_>],
        roles: &mut Vec<u16>,
        symmetry: &Symmetry,
        graph: &mut ZoneGraph<'_, E>,
    ) -> Eval<Vec<u32>> {
        let follow = |&(node, via, back): &Leg<'_>| {
            self.store.load(node, graph);
            let moves = graph.moves()?;
            let step =
                moves.iter().find(|step| step.fingerprint() == via).expect("the search has come this way");
            let mark = turned(step, graph.context.program, symmetry, roles);
            if let Some(back) = back {
                *roles = back.iter().map(|&instance| roles[usize::from(instance)]).collect();
            }
            Ok(mark)
        };
        legs.iter().map(follow).collect()
    }
}
