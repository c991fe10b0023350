//! [`FieldVector`] with integer multiplication: no table and no branch.
//!
//! It leaks on a CPU whose multiplier finishes early on small operands, such as the Cortex-M3.

use super::{FieldVector, last_lane};
use crate::backend::portable::Plain;
use crate::backend::{Token, Vector};

impl<T: Token> Plain<T> {
    #[inline(always)]
    fn halves(self) -> [u64; 2] {
        let value = u128::from_le_bytes(last_lane(self));
        [value as u64, (value >> 64) as u64]
    }

    #[inline(always)]
    fn with_value(self, value: u128) -> Self {
        Self::splat(self.1, &value.to_le_bytes())
    }
}

impl<T: Token> FieldVector for Plain<T> {
    #[inline(always)]
    fn multiply<const HALVES: i32>(self, other: Self) -> Self {
        let a = self.halves()[usize::from(HALVES & 1 != 0)];
        let b = other.halves()[usize::from(HALVES & 0x10 != 0)];
        self.with_value(carryless_product(a, b))
    }

    #[inline(always)]
    fn shift_up(self) -> Self {
        self.with_value(u128::from(self.halves()[0]) << 64)
    }

    #[inline(always)]
    fn add_halves(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.halves(), other.halves());
        self.with_value(u128::from(a.wrapping_add(c)) | u128::from(b.wrapping_add(d)) << 64)
    }
}

/// Splits each operand five ways, keeping every fifth bit. A column of an integer product of two
/// such parts adds at most 13 bits, so its carries stay in the gap before the next column.
#[inline(never)]
fn carryless_product(a: u64, b: u64) -> u128 {
    const EVERY_FIFTH: u128 = 0x2108_4210_8421_0842_1084_2108_4210_8421;
    let part = |value: u64, i: usize| u128::from(value) & (EVERY_FIFTH << i);
    let mut product = 0;
    for column in 0..5 {
        let mut sum = 0;
        for i in 0..5 {
            sum ^= part(a, i).wrapping_mul(part(b, (5 + column - i) % 5));
        }
        product |= sum & (EVERY_FIFTH << column);
    }
    product
}
