//! Places locations in rows, by their distance from the initial one. In the band between two rows each edge has a
//! slot as wide as its labels, so no two texts overlap.

use std::collections::VecDeque;

use crate::automata::print::sheet::{Drawing, Labels};

/// The height of a line and the width of a character in UPPAAL's editor.
pub(super) const LINE: i64 = 17;
const CHARACTER: i64 = 8;
const GAP: i64 = 34;

#[derive(Clone, Copy, Default)]
pub(super) struct Point {
    pub x: i64,
    pub y: i64,
}

impl Point {
    /// Where a line of text starts beside a location that stands here.
    pub fn beside(self, line: i64) -> Self {
        Self { x: self.x + LINE, y: self.y + (line - 1) * LINE }
    }
}

#[derive(Clone, Default)]
pub(super) struct Route {
    pub labels: Point,
    pub nails: Vec<Point>,
}

pub(super) struct Layout {
    pub nodes: Vec<Point>,
    pub routes: Vec<Route>,
}

impl Layout {
    pub fn of(drawing: &Drawing) -> Self {
        let (rows, row_of) = rows(drawing);
        let mut bands = vec![Vec::new(); rows.len()];
        for (index, arrow) in drawing.arrows.iter().enumerate() {
            let rises = row_of[arrow.target] < row_of[arrow.source];
            bands[row_of[arrow.source] - usize::from(rises)].push(index);
        }
        let mut nodes = vec![Point::default(); drawing.nodes.len()];
        let mut routes = vec![Route::default(); drawing.arrows.len()];
        // Where the first edge from above arrives, and the lane on the left for the edges from far below.
        let (mut arrivals, mut lanes, mut lane) = (vec![None; nodes.len()], vec![None; nodes.len()], -GAP);
        let mut y = 0;
        for (depth, (row, mut band)) in rows.iter().zip(bands).enumerate() {
            let (mut free, mut height) = (0, 0);
            for &index in row {
                let node = &drawing.nodes[index];
                let size = size(&node.labels);
                nodes[index] = Point { x: arrivals[index].unwrap_or(0).max(free), y };
                free = nodes[index].x + size.x.max(node.name.as_deref().map_or(0, width)) + 2 * GAP;
                height = height.max(size.y);
            }
            let top = y + height + GAP;
            let bottom =
                top + band.iter().map(|&it| size(&drawing.arrows[it].labels).y).max().unwrap_or(0) + LINE;
            // The end of an edge in the row above its band, unless it goes further up.
            let upper_end = |index: usize| {
                let arrow = &drawing.arrows[index];
                [arrow.source, arrow.target]
                    .into_iter()
                    .find(|&end| row_of[end] == depth)
                    .map(|end| nodes[end].x)
            };
            band.sort_by_key(|&index| (upper_end(index), row_of[drawing.arrows[index].target] <= depth));
            free = 0;
            for index in band {
                let arrow = &drawing.arrows[index];
                let returns = row_of[arrow.source] == row_of[arrow.target];
                let x = upper_end(index).unwrap_or(0).max(free) + if returns { GAP } else { 0 };
                free = x + size(&arrow.labels).x + GAP;
                let at = |x, y| Point { x, y };
                let nails = if returns {
                    vec![at(x - LINE, top), at(x - LINE, bottom), at(x, bottom), at(x, top)]
                } else if row_of[arrow.source] == depth {
                    arrivals[arrow.target].get_or_insert(x);
                    vec![at(x, top), at(x, bottom)]
                } else if row_of[arrow.target] == depth {
                    vec![at(x, bottom), at(x, top)]
                } else {
                    let lane = *lanes[arrow.target].get_or_insert_with(|| {
                        lane -= LINE;
                        lane
                    });
                    let target = nodes[arrow.target];
                    let above = target.y - GAP;
                    vec![at(x, bottom), at(x, top), at(lane, top), at(lane, above), at(target.x - GAP, above)]
                };
                routes[index] = Route { labels: at(x + CHARACTER, top + LINE / 2), nails };
            }
            y = bottom + 2 * GAP;
        }
        Self { nodes, routes }
    }
}

/// The nodes of each row, breadth first, and the row of each node.
fn rows(drawing: &Drawing) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut successors = vec![Vec::new(); drawing.nodes.len()];
    drawing.arrows.iter().for_each(|arrow| successors[arrow.source].push(arrow.target));
    let (mut rows, mut row_of) = (Vec::<Vec<usize>>::new(), vec![usize::MAX; successors.len()]);
    for root in [drawing.initial].into_iter().chain(0..successors.len()) {
        let mut queue = VecDeque::from([(root, 0)]);
        while let Some((node, row)) = queue.pop_front() {
            if row_of[node] == usize::MAX {
                row_of[node] = row;
                rows.resize_with(rows.len().max(row + 1), Vec::new);
                rows[row].push(node);
                queue.extend(successors[node].iter().map(|&next| (next, row + 1)));
            }
        }
    }
    (rows, row_of)
}

fn width(line: &str) -> i64 {
    line.chars().count() as i64 * CHARACTER
}

fn size(labels: &Labels) -> Point {
    let lines = labels.iter().flat_map(|(_, text)| text.lines());
    lines.fold(Point::default(), |size, line| Point { x: size.x.max(width(line)), y: size.y + LINE })
}
