//! Where in a set of valuations a state formula holds.

use super::Machine;
use crate::program::{Eval, Fault, Test};
use crate::zone::{Constraint, Valuations, subtract};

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
}
