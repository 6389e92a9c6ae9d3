//! How a transition behaves in time, where the net alone does not show it.

use flowproof_net::PlaceId;

use super::ElementId;

/// What a reader knows of when a transition fires. The analyses without time ignore it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Tempo {
    /// A task's transition completes the task, a timer's fires on its schedule, and any other fires at once.
    #[default]
    Usual,
    /// It waits for the outside world, as for a message, a condition or a fault. It races with whatever else
    /// wants its tokens, and may never come unless the policy gives it a duration.
    Awaited,
    /// It belongs to a task but does not complete it, and takes no time.
    Prelude,
    /// It leaves a scope of this element in the regular way, at once.
    Leaves(ElementId),
    /// It gives up an option, such as that of another round. It fires just when a transition is inhibited by
    /// nothing but its tokens.
    Lapse,
    /// It stands for all remaining instances of an activity, which run side by side: their tickets on these
    /// places are used up with it.
    Batch(Vec<PlaceId>),
}
