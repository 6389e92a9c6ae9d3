//! From graphs to SVG text.

use std::fmt::{self, Write as _};

use super::layout::{Layout, Route, Size, Spot};
use super::text::{self, Block, LINE};
use super::{Arrow, Graph, Node, Shape, Stroke};
use crate::xml::escape;

const MARGIN: f64 = 20.0;
const TITLE: f64 = 26.0;
/// An arrow that points to the left meets its nodes this far below those that point to the right.
const RETURN_OFFSET: f64 = 8.0;
/// How far a loop reaches into the cell of its label.
const LOOP: f64 = 14.0;

const PRELUDE: &str = r##"<style>
.drawing{font:12px Helvetica,Arial,sans-serif}
.drawing text{fill:#1c2430;text-anchor:middle}
.drawing .note{fill:#525d6b;font-size:11px}
.drawing .start{text-anchor:start}
.drawing .heading{font-weight:700;font-size:14px}
.drawing .sign{font-size:20px}
.drawing .panel{fill:none;stroke:#c9d0d9}
.drawing .shape{fill:#fff;stroke:#2b3442;stroke-width:1.5}
.drawing .solid{fill:#2b3442}
.drawing .thick{stroke-width:3.5}
.drawing .line{fill:none;stroke:#66717f;stroke-width:1.2;marker-end:url(#arrow)}
.drawing .back{fill:#525d6b}
.drawing .dashed{stroke-dasharray:6 4}
.drawing .inhibitor{marker-end:url(#inhibitor)}
.drawing .reset{stroke-dasharray:2 3;marker-end:url(#reset)}
</style>
<defs>
<marker id="arrow" markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="8" refX="9" refY="4" orient="auto-start-reverse"><path d="M0 0L9 4L0 8z" fill="#525d6b"/></marker>
<marker id="reset" markerUnits="userSpaceOnUse" markerWidth="14" markerHeight="8" refX="14" refY="4" orient="auto-start-reverse"><path d="M0 0L7 4L0 8zM7 0L14 4L7 8z" fill="#525d6b"/></marker>
<marker id="inhibitor" markerUnits="userSpaceOnUse" markerWidth="10" markerHeight="10" refX="10" refY="5" orient="auto-start-reverse"><circle cx="5" cy="5" r="4" fill="#fff" stroke="#525d6b"/></marker>
</defs>
"##;

/// The panels in rows, so that the whole is about as wide as a screen is. `None` if one is too large.
pub(super) fn picture(graphs: &[Graph]) -> Option<String> {
    let panels = graphs.iter().map(Panel::new).collect::<Option<Vec<_>>>()?;
    let area: f64 = panels.iter().map(|it| it.size().width * it.size().height).sum();
    let limit = panels.iter().map(|it| it.size().width).fold((area * 1.8).sqrt(), f64::max) + MARGIN;
    let (mut body, mut whole, mut x, mut y) = (String::new(), Size::default(), MARGIN, MARGIN);
    for panel in &panels {
        let size = panel.size();
        if x > MARGIN && x + size.width > limit {
            (x, y) = (MARGIN, whole.height);
        }
        let _ = panel.paint(x, y, &mut body);
        x += size.width + MARGIN;
        whole = Size { width: whole.width.max(x), height: whole.height.max(y + size.height + MARGIN) };
    }
    let Size { width, height } = whole;
    Some(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"drawing\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\">\n{PRELUDE}\
         <rect width=\"{width:.0}\" height=\"{height:.0}\" fill=\"#fff\"/>\n{body}</svg>\n"
    ))
}

/// A node with its text and the size of its shape.
struct Figure<'a> {
    node: &'a Node,
    text: Block,
    size: Size,
}

impl<'a> Figure<'a> {
    fn new(node: &'a Node) -> Self {
        let text = Block::named(&node.name, &node.notes);
        let (width, height) = match node.shape {
            Shape::Box | Shape::InitialBox => {
                ((text.width() + 20.0).max(64.0), (text.height() + 22.0).max(44.0))
            }
            Shape::Circle | Shape::Ring => (30.0, 30.0),
            Shape::Bar => (7.0, 30.0),
            Shape::Dot => (12.0, 12.0),
            Shape::Diamond(_) => (38.0, 38.0),
        };
        Self { node, text, size: Size { width, height } }
    }

    fn holds_text(&self) -> bool {
        matches!(self.node.shape, Shape::Box | Shape::InitialBox)
    }

    /// Text below a shape takes as much room above it, since arrows aim at the middle of a cell.
    fn cell(&self) -> Size {
        let Size { width, height } = self.size;
        let extra = if self.holds_text() { 10.0 } else { 2.0 * self.text.height() };
        Size { width: width.max(self.text.width()), height: height + extra }
    }

    /// How far from the middle an arrow meets the outline, `offset` below the middle.
    fn rim(&self, offset: f64) -> f64 {
        let half = self.size.width / 2.0;
        match self.node.shape {
            Shape::Circle | Shape::Ring | Shape::Dot => (half * half - offset * offset).max(0.0).sqrt(),
            Shape::Diamond(_) => half - offset,
            _ => half,
        }
    }

    fn paint(&self, Spot { x, y, .. }: Spot, out: &mut String) -> fmt::Result {
        let (Node { id, shape, name, tokens, .. }, Size { width, height }) = (self.node, self.size);
        write!(out, "<g class=\"node\"{} transform=\"translate({x:.0} {y:.0})\">", identity(id.as_deref()))?;
        let (half, top) = (width / 2.0, -height / 2.0);
        let class = match shape {
            Shape::InitialBox | Shape::Ring => "shape thick",
            Shape::Bar => "shape solid",
            _ => "shape",
        };
        match shape {
            Shape::Box | Shape::InitialBox | Shape::Bar => write!(
                out,
                "<rect class=\"{class}\" x=\"-{half:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" \
                 rx=\"{}\"/>",
                if self.holds_text() { 7 } else { 1 }
            ),
            Shape::Circle | Shape::Ring | Shape::Dot => {
                write!(out, "<circle class=\"{class}\" r=\"{half}\"/>")
            }
            Shape::Diamond(sign) => write!(
                out,
                "<path class=\"{class}\" d=\"M0 {top}L{half} 0L0 {half}L{top} 0z\"/>\
                 <text class=\"sign\" y=\"7\">{sign}</text>"
            ),
        }?;
        match tokens {
            0 => {}
            1 => out.push_str("<circle class=\"solid initial\" r=\"4\"/>"),
            _ => write!(out, "<text class=\"initial\" y=\"4\">{tokens}</text>")?,
        }
        let first = if self.holds_text() { -self.text.height() / 2.0 } else { 2.0 - top };
        lines(&self.text, (0.0, first), "", out)?;
        if !name.is_empty() {
            write!(out, "<title>{}</title>", escape(name))?;
        }
        writeln!(out, "</g>")
    }
}

fn identity(id: Option<&str>) -> String {
    id.map(|id| format!(" data-element-id=\"{}\"", escape(id))).unwrap_or_default()
}

fn lines(text: &Block, (x, top): (f64, f64), class: &str, out: &mut String) -> fmt::Result {
    for (at, line) in text.lines.iter().enumerate() {
        let (y, note) = (top + (at as f64 + 0.75) * LINE, if at < text.main { "name" } else { "note" });
        write!(
            out,
            "<text class=\"{note}{class}\" x=\"{x:.0}\" y=\"{y:.0}\">{}</text>",
            escape(line.trim_end())
        )?;
    }
    Ok(())
}

/// A graph that has been laid out.
struct Panel<'a> {
    graph: &'a Graph,
    figures: Vec<Figure<'a>>,
    labels: Vec<Block>,
    layout: Layout,
}

impl<'a> Panel<'a> {
    fn new(graph: &'a Graph) -> Option<Self> {
        let figures = Vec::from_iter(graph.nodes.iter().map(Figure::new));
        let labels = Vec::from_iter(graph.arrows.iter().map(|arrow| Block::label(&arrow.label)));
        let mut cells = Vec::from_iter(figures.iter().map(Figure::cell));
        let mut links = Vec::new();
        for (arrow, label) in graph.arrows.iter().zip(&labels) {
            let (width, height) = (label.width(), label.height());
            // A loop turns in a cell of its own, with its label to the right. Other labels stand on their arrow.
            if arrow.from == arrow.to {
                links.push((arrow.from, cells.len(), Size::default()));
                cells.push(Size { width: width + LOOP + 6.0, height: height.max(LINE) });
            } else {
                links.push((arrow.from, arrow.to, Size { width, height: 2.0 * height }));
            }
        }
        Some(Self { graph, figures, labels, layout: Layout::new(&cells, &links)? })
    }

    /// The room around the graph: at each side, and more at the top.
    fn frame(&self) -> (f64, f64) {
        if self.graph.title.is_empty() { (0.0, 0.0) } else { (MARGIN, TITLE) }
    }

    fn size(&self) -> Size {
        let (Size { width, height }, (side, title)) = (self.layout.size, self.frame());
        let width = width.max(text::width(&self.graph.title) * 1.3);
        Size { width: width + 2.0 * side, height: height + 2.0 * side + title }
    }

    fn paint(&self, x: f64, y: f64, out: &mut String) -> fmt::Result {
        let (Size { width, height }, (side, title)) = (self.size(), self.frame());
        writeln!(out, "<g transform=\"translate({:.0} {:.0})\">", x + side, y + side + title)?;
        if title > 0.0 {
            writeln!(
                out,
                "<rect class=\"panel\" x=\"-{side}\" y=\"-{}\" width=\"{width:.0}\" height=\"{height:.0}\" rx=\"8\"/>\
                 <text class=\"heading start\" y=\"-{}\">{}</text>",
                side + title,
                title - 6.0,
                escape(&self.graph.title)
            )?;
        }
        for ((arrow, label), route) in self.graph.arrows.iter().zip(&self.labels).zip(&self.layout.routes) {
            self.arrow(arrow, label, route, out)?;
        }
        self.figures
            .iter()
            .zip(&self.layout.nodes)
            .try_for_each(|(figure, &spot)| figure.paint(spot, out))?;
        writeln!(out, "</g>")
    }

    fn arrow(&self, arrow: &Arrow, label: &Block, route: &Route, out: &mut String) -> fmt::Result {
        let class = match arrow.stroke {
            Stroke::Plain => "line",
            Stroke::Dashed => "line dashed",
            Stroke::Inhibitor => "line inhibitor",
            Stroke::Reset => "line reset",
        };
        write!(out, "<g class=\"arrow\"{}><path class=\"{class}\" d=\"", identity(arrow.id.as_deref()))?;
        let (mut spots, middle) = (route.spots.clone(), route.middle());
        let (from, to) = (&self.figures[arrow.from], &self.figures[arrow.to]);
        let label_at = if arrow.from == arrow.to {
            let (start, mut turn) = (spots[0], spots[spots.len() - 1]);
            turn.x += LOOP - turn.reach;
            let edge = turn.x - LOOP;
            let there = [Spot { y: start.y - 4.0, ..start }, Spot { x: edge, y: turn.y - 5.0, reach: 0.0 }];
            let back = [Spot { x: edge, y: turn.y + 5.0, reach: 0.0 }, Spot { y: start.y + 12.0, ..start }];
            write!(out, "M{:.0} {:.0}", start.x + from.rim(4.0), there[0].y)?;
            bends(&there, 1.0, out)?;
            out.push_str("h6a5 5 0 0 1 0 10");
            bends(&back, -1.0, out)?;
            write!(out, "H{:.0}", start.x + from.rim(12.0))?;
            ((turn.x + 2.0, turn.y - label.height() / 2.0), " start")
        } else {
            let (sign, offset) = if route.points_left { (-1.0, RETURN_OFFSET) } else { (1.0, 0.0) };
            if route.points_left {
                spots.reverse();
            }
            let last = spots.len() - 1;
            let drop = |figure: &Figure<'_>| offset.min(figure.size.height / 4.0);
            spots[0].y += drop(from);
            spots[last].y += drop(to);
            write!(out, "M{:.0} {:.0}", spots[0].x + sign * from.rim(drop(from)), spots[0].y)?;
            // The last bend ends early, so that the arrowhead sits on a straight piece.
            spots[last].reach = spots[last].reach.max(to.size.width / 2.0 + 8.0);
            bends(&spots, sign, out)?;
            write!(out, "H{:.0}", spots[last].x - sign * to.rim(drop(to)))?;
            ((middle.x, middle.y - label.height() - 2.0), "")
        };
        out.push_str("\"/>");
        // Where many arrows meet at a node, a head half way tells those that return from those that leave.
        if route.points_left {
            write!(out, "<path class=\"back\" d=\"M{:.0} {:.0}l8 -3.5v7z\"/>", middle.x - 4.0, middle.y)?;
        }
        lines(label, label_at.0, label_at.1, out)?;
        writeln!(out, "</g>")
    }
}

/// Runs straight through each column and curves between them. `sign` is 1 to the right and -1 to the left.
fn bends(spots: &[Spot], sign: f64, out: &mut String) -> fmt::Result {
    for pair in spots.windows(2).filter(|pair| pair[0].y.round() != pair[1].y.round()) {
        let (leaves, enters) = (pair[0].x + sign * pair[0].reach, pair[1].x - sign * pair[1].reach);
        let (half, y) = ((leaves + enters) / 2.0, pair[1].y);
        write!(out, "H{leaves:.0}C{half:.0} {:.0} {half:.0} {y:.0} {enters:.0} {y:.0}", pair[0].y)?;
    }
    let last = spots[spots.len() - 1];
    write!(out, "H{:.0}", last.x - sign * last.reach)
}
