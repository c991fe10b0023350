//! [`FieldVector`] with PMULL.

use core::arch::aarch64::*;

use super::FieldVector;
use crate::backend::arm::{Armv8, Quad};

impl Quad<Armv8> {
    #[inline(always)]
    fn half(self, high: bool) -> u64 {
        // SAFETY: the target has NEON.
        unsafe {
            let halves = vreinterpretq_u64_u8(self.0);
            if high {
                vgetq_lane_u64::<1>(halves)
            } else {
                vgetq_lane_u64::<0>(halves)
            }
        }
    }
}

impl FieldVector for Quad<Armv8> {
    #[inline(always)]
    fn multiply<const HALVES: i32>(self, other: Self) -> Self {
        let (a, b) = (self.half(HALVES & 1 != 0), other.half(HALVES & 0x10 != 0));
        // SAFETY: the token shows PMULL.
        Self(unsafe { vreinterpretq_u8_p128(vmull_p64(a, b)) }, self.1)
    }

    #[inline(always)]
    fn shift_up(self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe { vextq_u8::<8>(vdupq_n_u8(0), self.0) }, self.1)
    }

    #[inline(always)]
    fn add_halves(self, other: Self) -> Self {
        // SAFETY: the target has NEON.
        let sum = unsafe {
            let (a, b) = (vreinterpretq_u64_u8(self.0), vreinterpretq_u64_u8(other.0));
            vreinterpretq_u8_u64(vaddq_u64(a, b))
        };
        Self(sum, self.1)
    }
}
