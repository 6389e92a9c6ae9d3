//! What a workflow does, apart from time: the machinery that several questions share.

pub(crate) mod buffers;
pub(crate) mod ifnet;
pub(crate) mod occurrences;
pub(crate) mod proof;
pub(crate) mod sequence;

pub use ifnet::{IfNet, Origin};
pub use occurrences::Occurrences;
