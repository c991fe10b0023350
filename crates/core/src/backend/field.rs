//! Carry-less multiplication, counters and moves between lanes.

#[cfg(arm)]
mod arm;
mod portable;
#[cfg(x86)]
mod x86;

use super::pair::Pair;
use super::{Vector, opaque};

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
/// The default move between lanes is right for one lane only.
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

    /// The last lane of `before`, and then all lanes of `self` but its last.
    #[inline(always)]
    fn shift_in(self, before: Self) -> Self {
        const { assert!(Self::LANES == 1) };
        before
    }
}

/// `value`, little-endian, in the first lane, and zeros in any others.
///
/// The halves go from register to register. As one load they would wait for their two stores to
/// reach the cache.
#[inline(always)]
pub(crate) fn from_integer<V: FieldVector>(token: V::Token, value: u128) -> V {
    let (low, high) = (opaque(value as u64), opaque((value >> 64) as u64));
    V::from_u64(token, low) ^ V::from_u64(token, high).shift_up()
}

/// The lanes of `vector`, and then zeros.
#[inline(always)]
fn lanes<V: Vector>(vector: V) -> [[u8; 16]; 4] {
    let mut lanes = [[0; 16]; 4];
    vector.store(lanes.as_flattened_mut());
    lanes
}

/// The first lane of `vector`.
#[inline(always)]
pub(crate) fn first_lane<V: Vector>(vector: V) -> [u8; 16] {
    lanes(vector)[0]
}

/// The last lane of `vector`.
#[inline(always)]
pub(crate) fn last_lane<V: Vector>(vector: V) -> [u8; 16] {
    lanes(vector)[V::LANES - 1]
}

/// The XOR of all lanes of `vector`.
#[inline(always)]
pub(crate) fn xor_lanes<V: Vector>(token: V::Token, vector: V) -> [u8; 16] {
    let mut sum = V::zero(token);
    for lane in &lanes(vector)[..V::LANES] {
        sum = sum ^ V::splat(token, lane);
    }
    first_lane(sum)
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
    fn shift_in(self, before: Self) -> Self {
        Self(self.0.shift_in(before.1), self.1.shift_in(self.0))
    }
}
