//! A finding as JSON and as text. Each kind of details has a file with both forms.

pub mod data;
pub mod deadline;
pub mod interference;
mod isolation;
pub mod json;
mod secret;
pub mod text;
