//! Walks over graphs that are given by closures. None of them recurses.

use std::hash::Hash;
use std::mem::replace;

use hashbrown::HashSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Id, IdVec, Rows};

/// Depth first from `starts`. `expand` adds what follows each node of which `is_new` says so.
fn walk<N: Copy>(
    starts: impl IntoIterator<Item = N>,
    mut is_new: impl FnMut(N) -> bool,
    mut expand: impl FnMut(N, &mut Vec<N>),
) {
    let mut pending = Vec::from_iter(starts);
    while let Some(node) = pending.pop() {
        if is_new(node) {
            expand(node, &mut pending);
        }
    }
}

/// `starts` and all that they lead to, where `expand` adds what follows a node and is called once for each.
/// The time grows with what is found, and not with the graph.
pub fn reachable<N: Copy + Eq + Hash>(
    starts: impl IntoIterator<Item = N>,
    expand: impl FnMut(N, &mut Vec<N>),
) -> HashSet<N> {
    let mut seen = HashSet::new();
    walk(starts, |node| seen.insert(node), expand);
    seen
}

/// The same as [`reachable`], as a flag for each of `len` nodes.
pub fn reached<I: Id>(
    len: usize,
    starts: impl IntoIterator<Item = I>,
    expand: impl FnMut(I, &mut Vec<I>),
) -> IdVec<I, bool> {
    let mut seen = IdVec::filled(len, false);
    walk(starts, |node| !replace(&mut seen[node], true), expand);
    seen
}

/// What `roots` lead to among `len` nodes, each after those that follow it, cycles aside. Roots and successors are
/// taken in their order.
pub fn postorder<I: Id, Next: IntoIterator<Item = I>>(
    len: usize,
    roots: impl IntoIterator<Item = I>,
    mut successors: impl FnMut(I) -> Next,
) -> Vec<I> {
    let (mut order, mut seen, mut stack) = (Vec::with_capacity(len), IdVec::filled(len, false), Vec::new());
    let mut is_new = |node: &I| !replace(&mut seen[*node], true);
    for root in roots {
        stack.extend(is_new(&root).then(|| (root, successors(root).into_iter())));
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(&mut is_new) {
                Some(next) => stack.push((next, successors(next).into_iter())),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// The strongly connected components of a graph, with ids of type `C`. Each comes after those that it leads to.
pub struct Components<I, C = usize> {
    /// The nodes of each.
    pub members: Rows<C, I>,
    /// The component of each node.
    pub of: IdVec<I, C>,
}

impl<I: Id, C: Id> Components<I, C> {
    /// Those of `len` nodes with `edges`.
    pub fn new(len: usize, edges: impl IntoIterator<Item = (I, I)>) -> Self {
        let edges = edges.into_iter();
        let mut graph = DiGraph::<(), ()>::with_capacity(len, edges.size_hint().0);
        (0..len).for_each(|_| _ = graph.add_node(()));
        edges.for_each(|(from, to)| {
            _ = graph.add_edge(NodeIndex::new(from.index()), NodeIndex::new(to.index()), ())
        });
        let (mut members, mut of, mut row) =
            (Rows::default(), IdVec::filled(len, C::from_index(0)), Vec::new());
        for component in kosaraju_scc(&graph) {
            row.clear();
            row.extend(component.into_iter().map(|node| I::from_index(node.index())));
            let id = members.push(&row);
            row.iter().for_each(|&node| of[node] = id);
        }
        Self { members, of }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 0 leads into the cycle of 1 and 2, and both lead to 3. 4 stands alone.
    const EDGES: [(usize, usize); 5] = [(0, 1), (0, 3), (1, 2), (2, 1), (2, 3)];

    #[test]
    fn walks_meet_each_node_once() {
        let next = Rows::grouped(5, EDGES.into_iter());
        let mut expanded = 0;
        let found = reachable([1], |node, found| {
            expanded += 1;
            found.extend(&next[node]);
        });
        assert_eq!((found, expanded), ([1, 2, 3].into(), 3));
        assert_eq!(postorder(5, 0..5, |node| next[node].iter().copied()), [3, 2, 1, 0, 4]);
    }

    #[test]
    fn a_component_comes_after_those_that_it_leads_to() {
        let Components { members, of } = Components::<usize>::new(5, EDGES);
        assert_eq!((members.ids().len(), of[1], members[of[1]].len()), (4, of[2], 2));
        assert!(EDGES.iter().all(|&(from, to)| of[from] >= of[to]));
    }
}
