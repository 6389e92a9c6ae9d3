//! Results as text and HTML for people, and as JSON and SARIF for programs.

mod assess;
mod audit;
mod check;
mod disclosure;
mod dot;
mod exhibit;
mod failure;
mod finding;
mod html;
mod json;
mod render;
mod sarif;
pub mod simulation;
mod text;
mod verify;

pub use dot::{diagram_dot, propagation_dot};
pub use exhibit::{Exhibit, live_page};
pub use render::{Document, Form, Part, Report};
