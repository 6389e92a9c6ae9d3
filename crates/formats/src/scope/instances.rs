//! The bound on how many instances of one thing run at a time.

use flowproof_model::{Crowd, ElementId};

use super::{Builder, RegionId, Scope};

/// Enough for two to get in each other's way.
pub(crate) const INSTANCES: usize = 2;
/// How many copies of an activity nested instances may make. Deeper ones run one at a time.
const MAX_COPIES: usize = 4;

impl Builder {
    /// A builder that gives each of `room` that many slots.
    pub fn with_room(room: &[Crowd]) -> Self {
        Self { room: room.to_vec(), ..Self::new() }
    }

    /// Scopes in `region` for the instances of `owner` that may run at once, of which there are at most `wanted`.
    /// The instances around it have made `copies` of it already. Also says whether the bound leaves any out.
    pub fn slots(
        &mut self,
        region: RegionId,
        owner: ElementId,
        wanted: Option<u32>,
        copies: usize,
    ) -> (Vec<Scope>, bool) {
        let bound = if copies * INSTANCES <= MAX_COPIES { INSTANCES } else { 1 };
        let bound = self.room.iter().find(|it| it.element == owner).map_or(bound, |it| it.slots);
        let count = wanted.map_or(bound, |wanted| bound.min(wanted as usize));
        let slots = (0..count).map(|_| self.scope(region, owner)).collect();
        let is_bound = wanted.is_none_or(|wanted| wanted as usize > count);
        self.crowds.extend(is_bound.then_some(Crowd { element: owner, slots: count }));
        (slots, is_bound)
    }
}

/// How many copies `slots` instances make of what has `copies` already. Extra room costs the inner ones none.
pub(crate) fn copies_among(copies: usize, slots: usize) -> usize {
    copies * slots.min(INSTANCES)
}

/// The assumption that `what` was given `count` slots.
pub(crate) fn bound_assumption(what: &str, count: usize) -> String {
    let instances = if count == 1 { "1 instance".to_owned() } else { format!("{count} instances") };
    format!("The {what} has at most {instances} running at a time.")
}
