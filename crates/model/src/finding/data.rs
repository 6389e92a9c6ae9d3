//! How data gets where it must not be.

use crate::{ElementId, ItemId, PartyId};

/// A violation of the rules on data or duties.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// Who learns, writes or performs. `None` if the step has no party.
    pub party: Option<PartyId>,
    /// The item that gets out, the two items of a Chinese wall, or nothing for a duty.
    pub data: Vec<ItemId>,
    /// The items, steps and messages on its way, starting with the item. For a Chinese wall, the way of one item
    /// and then that of the other. For a duty, the two tasks.
    pub path: Vec<ElementId>,
}
