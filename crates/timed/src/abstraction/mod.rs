//! Static analysis of which clock values can still matter, which makes the zone graph finite and small.

mod diagonals;
mod limits;
mod ranges;

pub(crate) use diagonals::Diagonal;
pub(crate) use limits::{Abstraction, Precision, Width};
pub(crate) use ranges::Ranges;
