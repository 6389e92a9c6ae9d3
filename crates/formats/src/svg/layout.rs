//! The second half of Sugiyama's method: coordinates.

use super::layers::{Layers, Link, sweep};

const COLUMN_GAP: f64 = 26.0;
const MAX_COLUMN_GAP: f64 = 160.0;
const ROW_GAP: f64 = 14.0;
const ROUNDS: usize = 4;
/// How much harder the cell of an arrow pulls than a node, so that long arrows stay straight.
const PULL: f64 = 4.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub width: f64,
    pub height: f64,
}

/// The middle of a cell, and half the width of its column.
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    pub x: f64,
    pub y: f64,
    pub reach: f64,
}

/// The way of an arrow from left to right, with both ends.
pub(super) struct Route {
    pub spots: Vec<Spot>,
    pub points_left: bool,
}

impl Route {
    /// The spot that has room for the label.
    pub fn middle(&self) -> Spot {
        self.spots[self.spots.len() / 2]
    }
}

pub(super) struct Layout {
    pub size: Size,
    pub nodes: Vec<Spot>,
    pub routes: Vec<Route>,
}

impl Layout {
    /// Places nodes of these sizes, and arrows with the sizes of their labels, so that none of them overlap.
    pub fn new(nodes: &[Size], arrows: &[(usize, usize, Size)]) -> Option<Self> {
        let link = |&(from, to, label): &(_, _, Size)| Link { from, to, needs_cell: label.width > 0.0 };
        let layers = Layers::new(nodes.len(), &Vec::from_iter(arrows.iter().map(link)))?;
        let mut sizes = nodes.to_vec();
        sizes.resize(layers.column_of.len(), Size::default());
        for ((cells, _), arrow) in layers.chains.iter().zip(arrows).filter(|it| it.0.0.len() > 2) {
            sizes[cells[cells.len() / 2]] = arrow.2;
        }

        let mut y = vec![0.0; sizes.len()];
        for side in [0, 1].repeat(ROUNDS).into_iter().chain([0]) {
            for column in sweep(layers.columns.len(), side).map(|at| &layers.columns[at]) {
                let wish = |&cell: &usize| {
                    let weight = if cell < nodes.len() { 1.0 } else { PULL };
                    let others = layers.neighbours[side][cell].iter().map(|&it| y[it]).collect();
                    median(others).map_or((y[cell], 0.1), |middle| (middle, weight))
                };
                let wishes = Vec::from_iter(column.iter().map(wish));
                let placed = spread(&wishes, column.iter().map(|&cell| sizes[cell].height + ROW_GAP));
                column.iter().zip(placed).for_each(|(&cell, at)| y[cell] = at);
            }
        }
        straighten(&layers, &sizes, nodes.len(), &mut y);
        let edges = |sign: f64| y.iter().zip(&sizes).map(move |(y, size)| y + sign * size.height / 2.0);
        let top = edges(-1.0).reduce(f64::min).unwrap_or(0.0);
        let height = edges(1.0).reduce(f64::max).unwrap_or(0.0) - top;

        let (mut spots, mut right) = (vec![Spot::default(); sizes.len()], -COLUMN_GAP);
        for column in &layers.columns {
            let reach = column.iter().map(|&cell| sizes[cell].width / 2.0).fold(0.0, f64::max);
            // Steep arrows get more room to bend.
            let arrivals =
                column.iter().flat_map(|&cell| layers.neighbours[0][cell].iter().map(move |&it| (cell, it)));
            let climb = arrivals.map(|(cell, other)| (y[cell] - y[other]).abs()).fold(0.0, f64::max);
            let x = right + (COLUMN_GAP + climb / 4.0).min(MAX_COLUMN_GAP) + reach;
            column.iter().for_each(|&cell| spots[cell] = Spot { x, y: y[cell] - top, reach });
            right = x + reach;
        }
        let route = |(cells, points_left): &(Vec<usize>, bool)| Route {
            spots: cells.iter().map(|&cell| spots[cell]).collect(),
            points_left: *points_left,
        };
        let routes = layers.chains.iter().map(route).collect();
        spots.truncate(nodes.len());
        Some(Self { size: Size { width: right.max(0.0), height }, nodes: spots, routes })
    }
}

/// Lines up the cells of each arrow, and each node with a neighbour, as far as the cells around them leave room.
fn straighten(layers: &Layers, sizes: &[Size], nodes: usize, y: &mut [f64]) {
    let mut around = vec![[None; 2]; y.len()];
    for pair in layers.columns.iter().flat_map(|column| column.windows(2)) {
        (around[pair[1]][0], around[pair[0]][1]) = (Some(pair[0]), Some(pair[1]));
    }
    let room = |y: &[f64], cell: usize| {
        let distance = |other: usize| (sizes[cell].height + sizes[other].height + ROW_GAP) / 2.0;
        let least = around[cell][0].map_or(f64::MIN, |above| y[above] + distance(above));
        (least, around[cell][1].map_or(f64::MAX, |below| y[below] - distance(below)))
    };
    for _ in 0..ROUNDS {
        for (cells, _) in &layers.chains {
            let (mut rest, mut wish) = (&cells[1..cells.len() - 1], y[cells[0]]);
            while !rest.is_empty() {
                let shared = rest.iter().scan((f64::MIN, f64::MAX), |both, &cell| {
                    let (least, most) = room(y, cell);
                    *both = (both.0.max(least), both.1.min(most));
                    (both.0 <= both.1).then_some(*both)
                });
                let Some((last, (least, most))) = shared.enumerate().last() else { break };
                wish = wish.clamp(least, most);
                rest[..=last].iter().for_each(|&cell| y[cell] = wish);
                rest = &rest[last + 1..];
            }
        }
        for &node in layers.columns.iter().flatten().filter(|&&cell| cell < nodes) {
            let (least, most) = room(y, node);
            let fitting =
                layers.neighbours[0][node].iter().map(|&it| y[it]).filter(|at| (least..=most).contains(at));
            let nearest = fitting.min_by(|a, b| (a - y[node]).abs().total_cmp(&(b - y[node]).abs()));
            if let Some(at) =
                nearest.filter(|at| layers.neighbours[0][node].len() == 1 || (at - y[node]).abs() < ROW_GAP)
            {
                y[node] = at;
            }
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

/// The centres of cells of these heights, in order, that are nearest to the weighted `wishes`. With the heights
/// taken out this is an isotonic regression, solved by pooling adjacent violators.
fn spread(wishes: &[(f64, f64)], heights: impl Iterator<Item = f64>) -> Vec<f64> {
    let offsets = Vec::from_iter(heights.scan(0.0, |above, height| {
        *above += height;
        Some(*above - height / 2.0)
    }));
    let mut pools = Vec::<(f64, f64, usize)>::new();
    for (&(wish, weight), offset) in wishes.iter().zip(&offsets) {
        let (mut mean, mut weight, mut count) = (wish - offset, weight, 1);
        while let Some(earlier) = pools.pop_if(|earlier| earlier.0 > mean) {
            mean = (earlier.0 * earlier.1 + mean * weight) / (earlier.1 + weight);
            (weight, count) = (weight + earlier.1, count + earlier.2);
        }
        pools.push((mean, weight, count));
    }
    let means = pools.into_iter().flat_map(|(mean, _, count)| std::iter::repeat_n(mean, count));
    means.zip(offsets).map(|(mean, offset)| mean + offset).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_cells_of_a_random_graph_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let size =
                |it: &mut fastrand::Rng| Size { width: it.u8(1..90).into(), height: it.u8(1..60).into() };
            let nodes = Vec::from_iter((0..random.usize(2..15)).map(|_| size(&mut random)));
            let arrows = Vec::from_iter((0..random.usize(..25)).map(|_| {
                let from = random.usize(..nodes.len());
                let label = if random.bool() { size(&mut random) } else { Size::default() };
                (from, (from + random.usize(1..nodes.len())) % nodes.len(), label)
            }));
            let layout = Layout::new(&nodes, &arrows).unwrap();
            let mut cells = Vec::from_iter(layout.nodes.iter().copied().zip(nodes));
            for (route, &(from, to, label)) in layout.routes.iter().zip(&arrows) {
                assert_eq!(route.points_left, layout.nodes[from].x > layout.nodes[to].x);
                let room = |spot: &Spot| if spot.x == route.middle().x { label } else { Size::default() };
                cells.extend(route.spots[1..route.spots.len() - 1].iter().map(|spot| (*spot, room(spot))));
            }
            for (at, (a, a_size)) in cells.iter().enumerate() {
                assert!(a.y + a_size.height / 2.0 <= layout.size.height + 0.001);
                for (b, b_size) in &cells[..at] {
                    let apart_x = (a.x - b.x).abs() > (a_size.width + b_size.width) / 2.0;
                    assert!(apart_x || (a.y - b.y).abs() > (a_size.height + b_size.height) / 2.0);
                }
            }
        }
    }
}
