//! Notes the broadcasts that a receiver's target invariant makes impossible, for a warning.

use super::ZoneGraph;
use crate::model::{Action, Type};
use crate::semantics::{Move, Piece};
use crate::zone::{Entry, Valuations};

impl<E: Entry> ZoneGraph<'_, E> {
    /// Modellers expect a receiver that cannot move to stay out of a broadcast, not to prevent it.
    #[cold]
    pub(super) fn note_cancelled_broadcast(&mut self, step: Move<'_>) {
        let program = self.context.program;
        let Action::Send(channel) = &program.network.edge(program.arc(step.arcs[0]).edge).action else {
            return;
        };
        if !matches!(program.network.type_of(channel), Type::Channel(kind) if kind.broadcast) {
            return;
        }
        for receiver in step.arcs[1..].iter().map(|&id| program.arc(id)) {
            let mut invariant = Vec::new();
            // An earlier invariant has failed, so the search would never have met an error in this one.
            let Ok(holds) = self.machine.invariant_of(receiver.process, &mut invariant) else { continue };
            let before = invariant.iter().map(|constraint| constraint.before(&self.machine.memory.resets));
            if !holds
                || !self
                    .source
                    .valuations()
                    .admits(&before.chain(step.guard.iter().copied()).collect::<Piece>())
            {
                let cancelled = &mut self.context.ledger().cancelled;
                match &mut self.withheld {
                    Some(withheld) => *withheld |= !cancelled.contains(&receiver.edge),
                    None => _ = cancelled.insert(receiver.edge),
                }
            }
        }
    }
}
