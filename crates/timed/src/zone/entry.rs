//! The integer types that a matrix can keep its bounds in.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{BitAnd, BitOr};

/// The entries that the kernels handle at once.
pub(crate) const LANES: usize = 16;

pub(crate) type Chunk<E> = [E; LANES];

/// A [`Bound`](super::Bound) in fewer bits. The greatest value means no bound.
pub(crate) trait Entry:
    Copy
    + Ord
    + Hash
    + Debug
    + Default
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Into<i64>
    + Send
    + Sync
    + 'static
{
    const INFINITY: Self;
    const LEAST: Self;
    /// `<= 0`, which is also the bit that makes a bound weak.
    const WEAK: Self;
    /// All bits but that one.
    const VALUE: Self;

    /// The caller has chosen a type that `raw` fits in.
    fn narrow(raw: i64) -> Self;

    fn saturating_add(self, other: Self) -> Self;

    /// The sum of two bounds.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let sum = (self & (Self::VALUE | other)).saturating_add(other & Self::VALUE);
        if self.max(other) == Self::INFINITY { Self::INFINITY } else { sum }
    }
}

macro_rules! entries {
    ($($int:ty)*) => {$(
        impl Entry for $int {
            const INFINITY: Self = Self::MAX;
            const LEAST: Self = Self::MIN;
            const WEAK: Self = 1;
            const VALUE: Self = !1;

            #[inline(always)]
            fn narrow(raw: i64) -> Self {
                debug_assert!(Self::try_from(raw).is_ok(), "{raw} does not fit");
                raw as Self
            }

            #[inline(always)]
            fn saturating_add(self, other: Self) -> Self {
                <$int>::saturating_add(self, other)
            }
        }
    )*};
}

entries!(i16 i32 i64);
