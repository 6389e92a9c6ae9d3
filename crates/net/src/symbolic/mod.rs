//! Sets of markings as multi-valued decision diagrams, closed under steps by saturation (Ciardo, Lüttgen and
//! Siminiceanu).
//!
//! Stubborn sets help where steps are independent. Diagrams help where they are not, but the markings are regular:
//! many cases that share a resource, or many choices that are remembered.

mod forest;
mod order;
mod run;
mod saturation;
mod space;
mod step;

pub use forest::{Forest, Set};
pub use space::Space;
pub use step::{Group, Step, StepId};
