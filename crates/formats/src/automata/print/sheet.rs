//! A model as the pieces of text that a file or a drawing holds.

use flowproof_timed::model::Urgency;

#[derive(Default)]
pub(crate) struct Sheet {
    pub declaration: String,
    pub drawings: Vec<Drawing>,
    pub system: String,
}

/// A template.
#[derive(Default)]
pub(crate) struct Drawing {
    pub name: String,
    pub parameters: String,
    pub declaration: String,
    pub nodes: Vec<Node>,
    pub initial: usize,
    pub arrows: Vec<Arrow>,
}

/// Texts with their kinds, from the top down.
pub(crate) type Labels = Vec<(&'static str, String)>;

pub(crate) struct Node {
    /// A branchpoint has none, and comes after all locations.
    pub name: Option<String>,
    pub urgency: Urgency,
    pub labels: Labels,
}

pub(crate) struct Arrow {
    pub source: usize,
    pub target: usize,
    pub controllable: bool,
    pub labels: Labels,
}
