//! The first half of Sugiyama's method: columns, and an order within each that has few crossings.
//!
//! An arrow gets a cell in every column that it passes, so it never runs through a node or a label.

/// The most cells for arrows in one graph.
pub(super) const MAX_BENDS: usize = 2_000_000;
const SWEEPS: usize = 6;

/// An arrow between two different nodes.
pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    /// Whether it needs a cell of its own, as for a label.
    pub needs_cell: bool,
}

/// The nodes are the first cells.
pub(super) struct Layers {
    pub columns: Vec<Vec<usize>>,
    pub column_of: Vec<usize>,
    /// The neighbours of each cell to its left and to its right.
    pub neighbours: [Vec<Vec<usize>>; 2],
    /// The cells of each link from left to right, with both ends, and whether it points to the left.
    pub chains: Vec<(Vec<usize>, bool)>,
}

impl Layers {
    pub fn new(nodes: usize, links: &[Link]) -> Option<Self> {
        let mut successors = vec![Vec::new(); nodes];
        links.iter().for_each(|link| successors[link.from].push(link.to));
        let order = reverse_postorder(&successors);
        let mut place = vec![0; nodes];
        order.iter().enumerate().for_each(|(at, &node)| place[node] = at);

        let mut seen = hashbrown::HashSet::new();
        let spans = Vec::from_iter(links.iter().map(|link| {
            let is_back = place[link.from] > place[link.to];
            let ends = if is_back { (link.to, link.from) } else { (link.from, link.to) };
            let is_twin = !seen.insert(ends);
            (ends.0, ends.1, 1 + usize::from(link.needs_cell || is_back || is_twin))
        }));
        let mut column_of = ranks(&order, &spans);
        if spans.iter().map(|&(left, right, _)| column_of[right] - column_of[left]).sum::<usize>() > MAX_BENDS
        {
            return None;
        }
        let mut chains = Vec::new();
        for (&(left, right, _), link) in spans.iter().zip(links) {
            let first = column_of.len();
            column_of.extend(column_of[left] + 1..column_of[right]);
            let cells = [left].into_iter().chain(first..column_of.len()).chain([right]);
            chains.push((Vec::from_iter(cells), left != link.from));
        }
        let mut neighbours = [vec![Vec::new(); column_of.len()], vec![Vec::new(); column_of.len()]];
        for pair in chains.iter().flat_map(|(cells, _)| cells.windows(2)) {
            neighbours[0][pair[1]].push(pair[0]);
            neighbours[1][pair[0]].push(pair[1]);
        }
        let mut layers = Self { columns: Vec::new(), column_of, neighbours, chains };
        layers.fill_columns(nodes);
        layers.untangle();
        Some(layers)
    }

    /// Depth first, which keeps a tree, and each connected part, free of crossings.
    fn fill_columns(&mut self, nodes: usize) {
        self.columns = vec![Vec::new(); self.column_of.iter().max().map_or(0, |last| last + 1)];
        let mut is_placed = vec![false; self.column_of.len()];
        let mut pending = Vec::from_iter((0..nodes).rev());
        while let Some(cell) = pending.pop() {
            if !std::mem::replace(&mut is_placed[cell], true) {
                self.columns[self.column_of[cell]].push(cell);
                pending.extend(self.neighbours.iter().flat_map(|side| side[cell].iter().rev()));
            }
        }
    }

    /// Sorts each column by the mean position of its neighbours, to and fro, and keeps the best result.
    fn untangle(&mut self) {
        let mut row = vec![0; self.column_of.len()];
        self.columns.iter().flat_map(|it| it.iter().enumerate()).for_each(|(at, &cell)| row[cell] = at);
        let mut best = (self.crossings(&row), self.columns.clone());
        for side in [0, 1].repeat(SWEEPS) {
            if best.0 == 0 {
                break;
            }
            for at in sweep(self.columns.len(), side) {
                let mean = |cell: usize| match &self.neighbours[side][cell][..] {
                    [] => row[cell] as f64,
                    others => others.iter().map(|&it| row[it]).sum::<usize>() as f64 / others.len() as f64,
                };
                let mut keyed = Vec::from_iter(self.columns[at].iter().map(|&cell| (mean(cell), cell)));
                keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
                for (index, (_, cell)) in keyed.into_iter().enumerate() {
                    (self.columns[at][index], row[cell]) = (cell, index);
                }
            }
            let crossings = self.crossings(&row);
            if crossings < best.0 {
                best = (crossings, self.columns.clone());
            }
        }
        self.columns = best.1;
    }

    fn crossings(&self, row: &[usize]) -> usize {
        let mut count = 0;
        for column in &self.columns {
            let mut above = Vec::new();
            for &cell in column {
                let ends = self.neighbours[1][cell].iter().map(|&end| row[end]);
                count += ends
                    .clone()
                    .map(|end| above.len() - above.partition_point(|&it| it <= end))
                    .sum::<usize>();
                ends.for_each(|end| above.insert(above.partition_point(|&it| it <= end), end));
            }
        }
        count
    }
}

/// The columns in the order in which each follows its neighbours on `side`.
pub(super) fn sweep(columns: usize, side: usize) -> impl Iterator<Item = usize> {
    (0..columns).map(move |at| if side == 0 { at } else { columns - 1 - at })
}

/// An order in which only the arrows that close a cycle point backwards.
fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut is_target = vec![false; successors.len()];
    successors.iter().flatten().for_each(|&node| is_target[node] = true);
    let (mut is_seen, mut order) = (vec![false; successors.len()], Vec::new());
    let sources = (0..successors.len()).filter(|&node| node == 0 || !is_target[node]);
    for root in sources.chain(0..successors.len()) {
        let mut stack = Vec::new();
        if !std::mem::replace(&mut is_seen[root], true) {
            stack.push((root, successors[root].iter()));
        }
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&&next| !std::mem::replace(&mut is_seen[next], true)) {
                Some(&next) => stack.push((next, successors[next].iter())),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order.reverse();
    order
}

/// Each node goes as far left as it can, and then to the right if that does not lengthen its arrows in sum.
fn ranks(order: &[usize], spans: &[(usize, usize, usize)]) -> Vec<usize> {
    let (mut outgoing, mut incoming) = (vec![Vec::new(); order.len()], vec![0; order.len()]);
    for &(left, right, least) in spans {
        outgoing[left].push((right, least));
        incoming[right] += 1;
    }
    let mut rank = vec![0; order.len()];
    for &node in order {
        outgoing[node].iter().for_each(|&(next, least)| rank[next] = rank[next].max(rank[node] + least));
    }
    for &node in order.iter().rev().filter(|&&node| outgoing[node].len() > incoming[node]) {
        rank[node] = outgoing[node].iter().map(|&(next, least)| rank[next] - least).min().unwrap_or(0);
    }
    rank
}
