//! Between the zones of a cursor and their stored form, for which diagonal constraints cut them into strips.

use super::{Stop, ZoneGraph};
use crate::program::Memory;
use crate::zone::{Bound, Chunk, Constraint, Entry, Framed, Signed};

impl<E: Entry> ZoneGraph<'_, E> {
    /// Makes a zone with this signature the source zone.
    pub fn restore(&mut self, signature: &[Chunk<E>]) {
        let Framed { frame, zone, .. } = &mut self.source;
        let mut strips = zone.restore(frame, signature).iter();
        for diagonal in &self.abstraction.diagonals {
            if frame.is_square_at(diagonal.left) && frame.is_square_at(diagonal.right) {
                let sides = [(diagonal.left, diagonal.right), (diagonal.right, diagonal.left)];
                for ((left, right), &entry) in sides.into_iter().zip(strips.by_ref()) {
                    let side = Constraint { left, right, bound: Bound(entry.into()) };
                    let kept = entry == E::INFINITY || zone.constrain(frame, &[side]);
                    debug_assert!(kept, "the signed zone lay in this strip");
                }
            }
        }
    }

    /// Passes on the target's signature, or one for each part if diagonal constraints cut it.
    #[inline]
    pub fn signatures(
        &mut self,
        mut visit: impl FnMut(&Memory<'_>, Signed<'_, E>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let Framed { frame, zone, .. } = &self.target;
        if self.abstraction.diagonals.is_empty() {
            zone.sign(frame, &mut self.signature);
            return visit(&self.machine.memory, self.signature.signed());
        }
        let active = self.abstraction.diagonals.iter();
        let active: Vec<_> =
            active.filter(|d| frame.is_square_at(d.left) && frame.is_square_at(d.right)).collect();
        let mut parts = vec![(zone.clone(), Vec::new())];
        while let Some((part, sides)) = parts.pop() {
            let Some(diagonal) = active.get(sides.len() / 2) else {
                part.sign(frame, &mut self.signature);
                sides.into_iter().for_each(|side| self.signature.push(side));
                visit(&self.machine.memory, self.signature.signed())?;
                continue;
            };
            let cut = |bound| Constraint { left: diagonal.left, right: diagonal.right, bound };
            let first = diagonal.cuts.partition_point(|&bound| !part.meets(frame, cut(bound)));
            let last = diagonal.cuts.partition_point(|&bound| part.meets(frame, cut(bound).negated()));
            for strip in (first..=last).map(|index| diagonal.strip(index)) {
                let mut piece = part.clone();
                if strip.iter().flatten().all(|&side| piece.constrain(frame, &[side])) {
                    let entries = strip.map(|side| side.map_or(E::INFINITY, |side| E::narrow(side.bound.0)));
                    parts.push((piece, [&sides[..], &entries].concat()));
                }
            }
        }
        Ok(())
    }
}
