//! The directly-follows graph of a log.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

/// Its nodes count from zero.
#[derive(Clone)]
pub(super) struct Graph {
    pub successors: Vec<FixedBitSet>,
    pub predecessors: Vec<FixedBitSet>,
    pub starts: FixedBitSet,
    pub ends: FixedBitSet,
}

/// An arrow of the graph. `None` is the start or the end of a trace.
pub(super) type Edge = (Option<usize>, Option<usize>);

/// The arrows along a trace of `nodes`.
#[inline]
pub(super) fn edges(nodes: impl Iterator<Item = usize>, mut visit: impl FnMut(Edge)) {
    let last = nodes.fold(None, |before, node| {
        visit((before, Some(node)));
        Some(node)
    });
    visit((last, None));
}

impl Graph {
    pub fn new(size: usize) -> Self {
        let empty = FixedBitSet::with_capacity(size);
        let rows = vec![empty.clone(); size];
        Self { successors: rows.clone(), predecessors: rows, starts: empty.clone(), ends: empty }
    }

    pub fn size(&self) -> usize {
        self.successors.len()
    }

    #[inline]
    pub fn add(&mut self, edge: Edge) {
        match edge {
            (Some(from), Some(to)) if !self.successors[from].put(to) => self.predecessors[to].insert(from),
            (None, Some(to)) => self.starts.insert(to),
            (Some(from), None) => self.ends.insert(from),
            _ => {}
        }
    }

    /// The graph of those arrows whose count is at least `noise` times the greatest from the same node.
    pub fn frequent(size: usize, counts: &HashMap<Edge, u64>, noise: f64) -> Self {
        let mut greatest = vec![0; size + 1];
        for (&(from, _), &count) in counts {
            let greatest = &mut greatest[from.unwrap_or(size)];
            *greatest = count.max(*greatest);
        }
        let mut graph = Self::new(size);
        for (&edge, &count) in counts {
            if count as f64 >= noise * greatest[edge.0.unwrap_or(size)] as f64 {
                graph.add(edge);
            }
        }
        graph
    }

    /// The graph of the same log without `node`, whose later nodes move down by one. `bypass` holds the arrows
    /// that lead around its occurrences.
    pub fn without(&self, node: usize, bypass: &Self) -> Self {
        let mut graph = Self::new(self.size() - 1);
        let moved = |end: Option<usize>| end.map(|other| other - usize::from(other > node));
        let kept =
            self.all().chain(bypass.all()).filter(|&(from, to)| from != Some(node) && to != Some(node));
        kept.for_each(|(from, to)| graph.add((moved(from), moved(to))));
        graph
    }

    fn all(&self) -> impl Iterator<Item = Edge> {
        let rows = self.successors.iter().enumerate();
        let inner = rows.flat_map(|(from, row)| row.ones().map(move |to| (Some(from), Some(to))));
        let starts = self.starts.ones().map(|to| (None, Some(to)));
        inner.chain(starts).chain(self.ends.ones().map(|from| (Some(from), None)))
    }
}
