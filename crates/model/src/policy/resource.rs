//! What cases compete for.

use flowproof_index::id_type;
use flowproof_net::Tokens;

use crate::{ElementId, Position};

id_type!(
    /// A [`Resource`] of a policy.
    pub ResourceId
);

/// Something that a case holds for a while, and that only so many can hold at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Its name.
    pub name: String,
    /// The tasks and events that take one unit.
    pub acquire: Vec<ElementId>,
    /// Those that give one back.
    pub release: Vec<ElementId>,
    /// How many units there are.
    pub capacity: Tokens,
    /// Whether cases must not notice each other through it.
    pub isolate: bool,
    /// Where the policy file declares it.
    pub position: Option<Position>,
}
