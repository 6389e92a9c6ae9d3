//! Data that is addressed by typed ids, and walks over graphs of such ids.
//!
//! ```
//! use flowproof_index::{IdVec, Rows, graph, id_type};
//!
//! id_type!(StopId);
//! let mut stops: IdVec<StopId, _> = IdVec::new();
//! let [a, b, c] = ["a", "b", "c"].map(|name| stops.push(name));
//! let next = Rows::grouped(stops.len(), [(a, b), (c, b)].into_iter());
//! let reached = graph::reached(stops.len(), [a], |stop, found| found.extend(&next[stop]));
//! assert!(reached[b] && !reached[c]);
//! ```

pub mod graph;
mod id;
mod interner;
mod rows;

pub use id::{Id, IdVec};
pub use interner::Interner;
pub use rows::Rows;

/// The first occurrence of each item.
pub fn distinct<T: Copy + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = hashbrown::HashSet::new();
    items.into_iter().filter(|&item| seen.insert(item)).collect()
}
