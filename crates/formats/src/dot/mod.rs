//! Drawings for Graphviz.

use flowproof_model::{Policy, Workflow};

/// Draws the net of a workflow, with the policy's labels.
pub fn write(_workflow: &Workflow, _policy: &Policy) -> String {
    String::new()
}

/// `text` as a quoted DOT string that shows exactly that text.
pub fn quote(text: &str) -> String {
    format!("{text:?}")
}
