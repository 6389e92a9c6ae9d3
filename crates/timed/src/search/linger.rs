//! Letting time pass while a formula must hold all along.
//!
//! The formula may be true in several convex pieces that touch, so a delay can cross from one to the next.

use super::{Stop, ZoneGraph};
use crate::program::{Eval, Test};
use crate::semantics::Piece;
use crate::zone::{Constraint, Dbm, Entry};

/// A delay, which may be 0, with what the clocks satisfy before it and after it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wait {
    pub from: Piece,
    pub to: Piece,
}

/// A piece with the sides that `pick` chooses closed.
fn closed(piece: &[Constraint], pick: fn(Constraint) -> bool) -> Piece {
    piece.iter().map(|&constraint| if pick(constraint) { constraint.closed() } else { constraint }).collect()
}

impl<E: Entry> ZoneGraph<'_, E> {
    /// Replaces the target, in which no time has passed yet, by each zone that it reaches while `keep` holds.
    pub fn linger(
        &mut self,
        keep: &Test,
        mut visit: impl FnMut(&mut Self, &[Wait]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if let Test::Data(code) = keep {
            let holds = self.machine.memory.value(code)? != 0 && self.elapse()?;
            return if holds { visit(self, &[Wait::default()]) } else { Ok(()) };
        }
        let entry = self.target.zone.clone();
        if !self.elapse()? {
            return Ok(());
        }
        let future = self.target.valuations();
        let pieces = self.machine.partition(keep, &future)?;
        let mut reached: Vec<(usize, Dbm<E>, Vec<Wait>)> = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            let waits = vec![Wait { from: piece.clone(), to: piece.clone() }];
            if self.wait(&entry, &waits)? {
                reached.push((index, self.target.zone.clone(), waits));
            }
        }
        let mut next = 0;
        while let Some((here, zone, waits)) = reached.get(next).cloned() {
            next += 1;
            self.context.budget.poll(0, 0)?;
            for (there, piece) in pieces.iter().enumerate().filter(|&(there, _)| there != here) {
                // The border belongs to this piece or to the other.
                let border = [&closed(&pieces[here], Constraint::is_upper)[..], piece].concat();
                let from_ours = vec![Wait { from: closed(piece, Constraint::is_lower), to: piece.clone() }];
                let onto_theirs = [border, piece.clone()].map(|to| Wait { from: Vec::new(), to }).to_vec();
                for crossing in [from_ours, onto_theirs] {
                    let known = |graph: &Self, (index, other, _): &(usize, Dbm<E>, _)| {
                        *index == there && other.includes(&graph.target.frame, &graph.target.zone)
                    };
                    if self.wait(&zone, &crossing)? && !reached.iter().any(|other| known(self, other)) {
                        reached.push((there, self.target.zone.clone(), [&waits[..], &crossing].concat()));
                    }
                }
            }
            self.target.zone = zone;
            visit(self, &waits)?;
        }
        Ok(())
    }

    /// Makes `start` after `waits` the target zone. Returns whether any valuation gets through.
    fn wait(&mut self, start: &Dbm<E>, waits: &[Wait]) -> Eval<bool> {
        self.target.zone.copy_from(start);
        for wait in waits {
            let passes = self.target.zone.constrain(&self.target.frame, &wait.from)
                && self.elapse()?
                && self.target.zone.constrain(&self.target.frame, &wait.to);
            if !passes {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
