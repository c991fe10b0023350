//! Carry-less multiplication, counters and moves between lanes.

#[cfg(arm)]
mod arm;
mod portable;
#[cfg(x86)]
mod x86;

use super::Vector;
use super::pair::Pair;

/// For [`FieldVector::multiply`]: which half of `self`, and then which half of `other`.
pub(crate) mod halves {
    pub(crate) const LOW_LOW: i32 = 0x00;
    pub(crate) const HIGH_LOW: i32 = 0x01;
    pub(crate) const LOW_HIGH: i32 = 0x10;
    pub(crate) const HIGH_HIGH: i32 = 0x11;
}

/// A vector whose lanes are little-endian integers, or polynomials over GF(2), in two halves of
/// 64 bits.
///
/// The default moves between lanes are right for one lane only.
pub(crate) trait FieldVector: Vector {
    /// In each lane, the carry-less product of the two [`halves`] that `HALVES` picks.
    fn multiply<const HALVES: i32>(self, other: Self) -> Self;
    /// Shifts each lane up by 64 bits.
    fn shift_up(self) -> Self;
    /// Adds each half to its partner, with no carry between halves.
    fn add_halves(self, other: Self) -> Self;

    /// The same value, at no cost. On x86, the compiler must then compute pinned
    /// values in the order that they are written.
    #[inline(always)]
    fn pin(self) -> Self {
        self
    }

    /// In each lane, the XOR of that lane and all before it.
    #[inline(always)]
    fn running_xor(self) -> Self {
        const { assert!(Self::LANES == 1) };
        self
    }

    /// The last lane, in every lane.
    #[inline(always)]
    fn repeat_last(self) -> Self {
        const { assert!(Self::LANES == 1) };
        self
    }

    /// The last lane of `before`, and then all lanes of `self` but its last.
    #[inline(always)]
    fn shift_in(self, before: Self) -> Self {
        const { assert!(Self::LANES == 1) };
        before
    }
}

/// The last lane of `vector`.
#[inline(always)]
pub(crate) fn last_lane<V: FieldVector>(vector: V) -> [u8; 16] {
    let mut lanes = [[0; 16]; 4];
    vector.repeat_last().store(lanes.as_flattened_mut());
    lanes[0]
}

/// The XOR of all lanes of `vector`.
#[inline(always)]
pub(crate) fn xor_lanes<V: FieldVector>(vector: V) -> [u8; 16] {
    last_lane(vector.running_xor())
}

impl<V: FieldVector> FieldVector for Pair<V> {
    #[inline(always)]
    fn multiply<const HALVES: i32>(self, other: Self) -> Self {
        Self(
            self.0.multiply::<HALVES>(other.0),
            self.1.multiply::<HALVES>(other.1),
        )
    }

    #[inline(always)]
    fn shift_up(self) -> Self {
        Self(self.0.shift_up(), self.1.shift_up())
    }

    #[inline(always)]
    fn add_halves(self, other: Self) -> Self {
        Self(self.0.add_halves(other.0), self.1.add_halves(other.1))
    }

    #[inline(always)]
    fn running_xor(self) -> Self {
        let low = self.0.running_xor();
        Self(low, self.1.running_xor() ^ low.repeat_last())
    }

    #[inline(always)]
    fn repeat_last(self) -> Self {
        Self(self.1.repeat_last(), self.1.repeat_last())
    }

    #[inline(always)]
    fn shift_in(self, before: Self) -> Self {
        Self(self.0.shift_in(before.1), self.1.shift_in(self.0))
    }
}
