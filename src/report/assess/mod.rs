//! The answer of `assess`.

mod json;
mod kept;
mod text;

pub use json::{AssessJson, assess_json};
pub use text::assess_text;
