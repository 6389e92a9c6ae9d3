//! What a state of either kind of model tells its session.

use flowproof_timed::Window;
use flowproof_timed::model::EdgeId;

use super::Fact;

/// A step, for its machine.
#[derive(Clone)]
pub(super) enum Move {
    /// The index of a transition, or of a step of the timed net.
    Index(usize),
    Edges(Vec<EdgeId>),
}

/// A step that can come next.
#[derive(Clone)]
pub(super) struct Offer {
    pub step: Move,
    /// Its name in a saved trace.
    pub key: String,
    pub label: String,
    pub element: Option<String>,
    pub window: Window,
    /// Whether it is glue that decides nothing, which is taken without asking and not shown.
    pub is_glue: bool,
}

#[derive(Default)]
pub(super) struct Facts {
    pub locations: Vec<Fact>,
    pub variables: Vec<Fact>,
    pub clocks: Vec<Fact>,
}
