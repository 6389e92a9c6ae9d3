//! Drawings as SVG: a `Graph` is laid out from left to right and painted.
//!
//! Each shape has the id of what it shows in `data-element-id`, by which the interactive page finds it.

mod layers;
mod layout;
mod nodes;
mod outline;
mod paint;
mod text;
mod workflow;

use flowproof_model::{Diagnostic, Policy, Workflow};

/// The most nodes and arrows in one drawing.
const MAX_PARTS: usize = 100_000;

/// Draws a workflow, with the labels of `policy` if there is one.
pub fn write(workflow: &Workflow, policy: Option<&Policy>) -> Result<String, Diagnostic> {
    draw(&[workflow::graph(workflow, policy)])
}

/// Draws each graph in a panel of its own.
pub(crate) fn draw(graphs: &[Graph]) -> Result<String, Diagnostic> {
    let parts: usize = graphs.iter().map(|graph| graph.nodes.len() + graph.arrows.len()).sum();
    let too_large = |what: String| Diagnostic::new(format!("this model is too large to draw: {what}"));
    if parts > MAX_PARTS {
        return Err(too_large(format!("it has {parts} nodes and arrows, and the limit is {MAX_PARTS}")));
    }
    paint::picture(graphs)
        .ok_or_else(|| too_large(format!("its arrows pass more than {} columns", layers::MAX_BENDS)))
}

/// What is to be drawn, without positions.
#[derive(Default)]
pub(crate) struct Graph {
    pub title: String,
    /// Where a cycle has to be broken, the earlier node goes to the left.
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
}

#[derive(Default)]
pub(crate) struct Node {
    pub id: Option<String>,
    pub shape: Shape,
    pub name: String,
    /// Smaller lines below the name.
    pub notes: Vec<String>,
    pub tokens: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A task or a location, with its name inside.
    #[default]
    Box,
    /// The location in which an automaton starts.
    InitialBox,
    /// A place or an event.
    Circle,
    /// An end.
    Ring,
    /// A silent step.
    Bar,
    /// A spot where paths part or meet.
    Dot,
    /// A gateway with its sign.
    Diamond(char),
}

#[derive(Clone, Default)]
pub(crate) struct Arrow {
    pub from: usize,
    pub to: usize,
    pub id: Option<String>,
    pub label: Vec<String>,
    pub stroke: Stroke,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Stroke {
    #[default]
    Plain,
    /// A message, or the tie of a boundary event.
    Dashed,
    Inhibitor,
    Reset,
}
