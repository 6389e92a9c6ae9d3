//! Results as drawings for Graphviz.

mod assessments;
mod propagation;

pub use assessments::diagram_dot;
pub use propagation::propagation_dot;
