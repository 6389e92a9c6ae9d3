//! A matrix together with what its rows and columns mean.

use std::cell::RefCell;

use fearless_simd::Level;

use super::{Bound, Clock, Constraint, Dbm, Entry, Frame, Restricted};

/// A zone and the clocks that it ranges over.
pub(crate) struct Framed<E> {
    pub frame: Frame<E>,
    pub zone: Dbm<E>,
    scratch: RefCell<Dbm<E>>,
}

impl<E: Entry> Framed<E> {
    pub fn new(clocks: usize, level: Level) -> Self {
        Self { frame: Frame::new(clocks), zone: Dbm::new(level), scratch: RefCell::new(Dbm::new(level)) }
    }

    pub fn valuations(&self) -> Restricted<'_, E> {
        Restricted { zone: &self.zone, frame: &self.frame, scratch: &self.scratch }
    }

    /// The bound on `left - right` in the part of the zone that lies in `piece`, which is not empty.
    pub fn bound_in(&self, piece: &[Constraint], left: Clock, right: Clock) -> Option<Bound> {
        let mut part = self.scratch.borrow_mut();
        part.copy_from(&self.zone);
        part.constrain(&self.frame, piece).then(|| part.bound(&self.frame, left, right)).flatten()
    }
}
