//! A count that is too large for the net stands there for any number, and so can cover a secret.

use flowproof_model::{Channel, Workflow};

use super::Obstacle;
use super::sight::Sight;
use crate::behaviour::occurrences::Occurrences;

/// The channel by which `sight` may tell more than the net shows, if there is one.
pub fn doubt(workflow: &Workflow, sight: &Sight, has_clock: bool) -> Option<(Channel, Obstacle)> {
    workflow.diagram.uncounted.iter().find_map(|&element| {
        let is_seen = Occurrences::new(workflow).repeated(element).iter().any(|&t| sight.signs[t].is_some());
        let channel = if is_seen { Channel::Choice } else { Some(Channel::Timing).filter(|_| has_clock)? };
        let name = workflow.mention(element);
        Some((channel, Obstacle::Other(format!("{name} repeats more often than is counted"))))
    })
}
