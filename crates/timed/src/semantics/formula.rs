//! Where in a set of valuations a state formula holds.

use super::{Machine, Moves, Stay};
use crate::Ending;
use crate::program::{Eval, Fault, Test};
use crate::zone::{Constraint, Valuations, past, subtract};

const MAX_PIECES: usize = 1 << 16;

/// A conjunction of clock constraints.
pub(crate) type Piece = Vec<Constraint>;

/// Rules nothing out.
pub(crate) struct Everywhere;

impl Valuations for Everywhere {
    fn admits(&self, _: &[Constraint]) -> bool {
        true
    }
}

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

    /// Disjoint pieces that hold all valuations from which none of `enablings` can be reached by waiting.
    ///
    /// To wait leads up to one of the upper bounds, and most have a move that is enabled there. To leave out the
    /// valuations that come to those saves a case for each order in which the bounds can be met.
    fn dead_ends(&self, enablings: &[Piece], within: &dyn Valuations) -> Vec<Piece> {
        let bounds = self.invariant.iter().filter(|bound| self.may_delay && bound.is_upper());
        // A strict bound is never met, so the last unit before it stands in.
        let brinks = bounds.map(|upper| {
            let strict = upper.bound.is_strict();
            Constraint::at_least(upper.left, upper.bound.value() - i64::from(strict), strict)
        });
        let (safe, unsafe_brinks): (Vec<_>, Vec<_>) = brinks.partition(|brink| {
            let follows = |needed: &Constraint| {
                let implies = |known: &Constraint| {
                    (known.left, known.right) == (needed.left, needed.right) && known.bound <= needed.bound
                };
                implies(brink) || self.invariant.iter().any(implies)
            };
            enablings.iter().any(|enabling| enabling.iter().all(follows))
        });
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

/// The valuations in none of `pieces`.
pub(crate) fn complement(pieces: &[Piece], within: &dyn Valuations) -> Vec<Piece> {
    let mut rest = vec![Vec::new()];
    pieces.iter().for_each(|piece| subtract(&mut rest, piece, within));
    rest
}

fn few(pieces: Vec<Piece>) -> Eval<Vec<Piece>> {
    if pieces.len() > MAX_PIECES {
        return Err(Fault::unsupported(format!(
            "a formula with more than {MAX_PIECES} cases for the clocks"
        )));
    }
    Ok(pieces)
}

impl Machine<'_> {
    /// Pieces, each meeting `within`, that together are where `test` holds in it. They may overlap.
    pub fn cases(&mut self, test: &Test, within: &dyn Valuations) -> Eval<Vec<Piece>> {
        self.refine(test, vec![Vec::new()], within)
    }

    /// Like [`Self::cases`], but no pieces overlap, so there are no more than the constraints can cut `within` into.
    ///
    /// This tries the negations of the constraints too.
    pub fn partition(&mut self, test: &Test, within: &dyn Valuations) -> Eval<Vec<Piece>> {
        self.split(test, Vec::new(), within)
    }

    fn split(&mut self, test: &Test, whole: Piece, within: &dyn Valuations) -> Eval<Vec<Piece>> {
        let (mut found, mut rest) = (Vec::new(), vec![whole.clone()]);
        let mut split_each = |part, pieces: &[Piece]| {
            let parts = pieces.iter().map(|piece| self.split(part, piece.clone(), within));
            few(parts.collect::<Eval<Vec<_>>>()?.concat())
        };
        match test {
            Test::All(parts) => parts.iter().try_fold(rest, |pieces, part| split_each(part, &pieces)),
            Test::Any(parts) => {
                for part in parts {
                    for case in split_each(part, &rest)? {
                        subtract(&mut rest, &case[whole.len()..], within);
                        found.push(case);
                    }
                }
                Ok(if rest.is_empty() && found.len() > 1 { vec![whole] } else { found })
            }
            atom => self.refine(atom, rest, within),
        }
    }

    fn refine(&mut self, test: &Test, mut pieces: Vec<Piece>, within: &dyn Valuations) -> Eval<Vec<Piece>> {
        match test {
            Test::All(parts) => {
                for part in parts {
                    if !pieces.is_empty() {
                        pieces = self.refine(part, pieces, within)?;
                    }
                }
            }
            Test::Any(parts) => {
                let mut found = Vec::new();
                for part in parts {
                    let cases = self.refine(part, pieces.clone(), within)?;
                    if cases == pieces {
                        return Ok(pieces);
                    }
                    found.extend(cases);
                }
                pieces = found;
            }
            Test::Deadlock(stuck) => {
                let dead = self.deadlocked(within)?;
                let cases = if *stuck { dead } else { complement(&dead, within) };
                let both =
                    pieces.iter().flat_map(|piece| cases.iter().map(move |case| [&piece[..], case].concat()));
                pieces = both.filter(|piece| within.admits(piece)).collect();
            }
            Test::Data(_) | Test::Fixed(_) | Test::Clock { .. } => {
                let mut atom = Vec::new();
                if !self.memory.gather(test, &mut atom)? {
                    pieces.clear();
                } else if !atom.is_empty() {
                    pieces.iter_mut().for_each(|piece| piece.extend(&atom));
                    pieces.retain(|piece| within.admits(piece));
                }
            }
        }
        few(pieces)
    }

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

    /// Where no move exists, now or after a delay.
    pub fn deadlocked(&mut self, within: &dyn Valuations) -> Eval<Vec<Piece>> {
        let (mut stay, mut moves) = (Stay::default(), Moves::default());
        self.settle(&mut stay)?;
        let future = Future { now: within, stay: &stay };
        self.moves(&future, &mut moves)?;
        // A move without a clock guard most often settles the matter at once.
        let (free, guarded) =
            (moves.iter().filter(|m| m.guard.is_empty()), moves.iter().filter(|m| !m.guard.is_empty()));
        let mut enablings = Vec::new();
        for step in free.chain(guarded.filter(|step| future.admits(step.guard))) {
            let Some(mut enabling) = self.enabling(step)? else { continue };
            enabling.retain(|constraint| !stay.invariant.contains(constraint));
            if enabling.is_empty() {
                return Ok(Vec::new());
            }
            enablings.push(enabling);
        }
        let mut stuck = stay.dead_ends(&enablings, within);
        for enabling in &enablings {
            if stuck.is_empty() {
                break;
            }
            subtract(&mut stuck, &stay.leading_to(enabling), within);
        }
        Ok(stuck)
    }
}
