//! Where a run can stop taking transitions: by a deadlock, or by waiting forever.

use super::{Machine, Moves, Piece, Stay, complement};
use crate::Ending;
use crate::program::{Eval, Test};
use crate::zone::{Constraint, Polyhedron, Valuations, past, subtract};

/// All that some valuations become by waiting.
struct Future<'a> {
    now: &'a dyn Valuations,
    stay: &'a Stay,
}

impl Stay {
    /// Whether time can pass forever.
    pub fn is_unbounded(&self) -> bool {
        self.may_delay && !self.invariant.iter().any(|constraint| constraint.is_upper())
    }

    /// The valuations that are in `piece` now or after a delay that is allowed.
    pub fn leading_to(&self, piece: &[Constraint]) -> Piece {
        if self.may_delay { past(&[piece, &self.invariant].concat()) } else { piece.to_vec() }
    }

    /// For each upper bound that waiting leads up to, that its clock has come there.
    fn brinks(&self) -> impl Iterator<Item = Constraint> {
        let bounds = self.invariant.iter().filter(|bound| self.may_delay && bound.is_upper());
        // A strict bound is never met, so the last unit before it stands in.
        bounds.map(|upper| {
            let strict = upper.bound.is_strict();
            Constraint::at_least(upper.left, upper.bound.value() - i64::from(strict), strict)
        })
    }

    /// Whether one of `enablings` plainly holds at a brink.
    fn is_safe(&self, brink: &Constraint, enablings: &[Piece]) -> bool {
        let follows = |needed: &Constraint| {
            let implies = |known: &Constraint| {
                (known.left, known.right) == (needed.left, needed.right) && known.bound <= needed.bound
            };
            implies(brink) || self.invariant.iter().any(implies)
        };
        enablings.iter().any(|enabling| enabling.iter().all(follows))
    }

    /// Disjoint pieces that hold all valuations from which none of `enablings` can be reached by waiting.
    ///
    /// To wait leads up to one of the upper bounds, and most have a move that is enabled there. To leave out the
    /// valuations that come to those saves a case for each order in which the bounds can be met.
    fn dead_ends(&self, enablings: &[Piece], within: &dyn Valuations) -> Vec<Piece> {
        let (safe, unsafe_brinks): (Vec<_>, Vec<_>) =
            self.brinks().partition(|brink| self.is_safe(brink, enablings));
        if safe.is_empty() {
            return vec![Vec::new()];
        }
        let mut pieces = Vec::new();
        for piece in unsafe_brinks.iter().map(|&brink| self.leading_to(&[brink])) {
            if within.admits(&piece) {
                subtract(&mut pieces, &piece, within);
                pieces.push(piece);
            }
        }
        pieces
    }
}

impl Valuations for Future<'_> {
    fn admits(&self, constraints: &[Constraint]) -> bool {
        self.now.admits(&self.stay.leading_to(constraints))
    }
}

impl Machine<'_> {
    /// Valuations at which a run that is to satisfy `keep` forever may stop taking transitions, and why.
    pub fn final_valuations(
        &mut self,
        keep: &Test,
        within: &dyn Valuations,
    ) -> Eval<Option<(Ending, Piece)>> {
        let mut stay = Stay::default();
        self.settle(&mut stay)?;
        let (ending, mut pieces) = if stay.is_unbounded() {
            (Ending::WaitsForever, vec![Vec::new()])
        } else {
            (Ending::Deadlock, self.deadlocked(within)?)
        };
        if !pieces.is_empty() {
            let future = Future { now: within, stay: &stay };
            for violation in complement(&self.partition(keep, &future)?, &future) {
                subtract(&mut pieces, &stay.leading_to(&violation), within);
            }
        }
        Ok(pieces.pop().map(|piece| (ending, piece)))
    }

    /// How such a run may stop, judged by the invariants alone. It may see a deadlock where there is none.
    pub fn possible_ending(&mut self, keep: &Test, stay: &Stay) -> Eval<Option<Ending>> {
        let anywhere = Polyhedron(&stay.invariant);
        if !stay.is_unbounded() {
            // A valuation that is stuck still is when it has waited as long as it can, so no delays need be tried.
            let Some(enablings) = self.enablings(stay, &anywhere)? else { return Ok(None) };
            let brinks = stay.brinks().filter(|brink| !stay.is_safe(brink, &enablings));
            let mut ends = brinks.map(|brink| vec![brink]).chain((!stay.may_delay).then(Vec::new));
            let is_free = |end: Piece| {
                let pieces = Vec::from_iter(anywhere.admits(&end).then_some(end));
                without(pieces, enablings.iter().cloned(), &anywhere).is_empty()
            };
            if ends.all(is_free) {
                return Ok(None);
            }
            if matches!(keep, Test::Data(_)) {
                return Ok(Some(Ending::Deadlock));
            }
        }
        Ok(self.final_valuations(keep, &anywhere)?.map(|(ending, _)| ending))
    }

    /// Where no move exists, now or after a delay.
    pub fn deadlocked(&mut self, within: &dyn Valuations) -> Eval<Vec<Piece>> {
        let mut stay = Stay::default();
        self.settle(&mut stay)?;
        let Some(enablings) = self.enablings(&stay, &Future { now: within, stay: &stay })? else {
            return Ok(Vec::new());
        };
        let ways_out = enablings.iter().map(|enabling| stay.leading_to(enabling));
        Ok(without(stay.dead_ends(&enablings, within), ways_out, within))
    }

    /// What each move that is possible `within` needs beyond the invariants, unless one needs nothing.
    fn enablings(&mut self, stay: &Stay, within: &dyn Valuations) -> Eval<Option<Vec<Piece>>> {
        let (mut moves, mut enablings) = (Moves::default(), Vec::new());
        self.moves(within, &mut moves)?;
        // A move without a clock guard most often settles the matter at once.
        let (free, guarded) =
            (moves.iter().filter(|m| m.guard.is_empty()), moves.iter().filter(|m| !m.guard.is_empty()));
        for step in free.chain(guarded.filter(|step| within.admits(step.guard))) {
            let Some(mut enabling) = self.enabling(step)? else { continue };
            enabling.retain(|constraint| !stay.invariant.contains(constraint));
            if enabling.is_empty() {
                return Ok(None);
            }
            enablings.push(enabling);
        }
        Ok(Some(enablings))
    }
}

fn without(
    mut pieces: Vec<Piece>,
    mut holes: impl Iterator<Item = Piece>,
    within: &dyn Valuations,
) -> Vec<Piece> {
    while !pieces.is_empty()
        && let Some(hole) = holes.next()
    {
        subtract(&mut pieces, &hole, within);
    }
    pieces
}
