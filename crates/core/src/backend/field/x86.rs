//! [`FieldVector`] with PCLMULQDQ and VPCLMULQDQ.

use core::arch::asm;
use core::arch::x86_64::*;

use super::FieldVector;
use crate::backend::x86::{HasAesNi, Vaes256, Xmm, Ymm, Zmm};

/// The methods that stay within a lane, given their instructions.
macro_rules! within_lanes {
    ($multiply:ident, $shift:ident, $add:ident) => {
        #[inline(always)]
        fn multiply<const HALVES: i32>(self, other: Self) -> Self {
            // SAFETY: the token shows carry-less multiplication at this width.
            Self(unsafe { $multiply::<HALVES>(self.0, other.0) }, self.1)
        }

        #[inline(always)]
        fn shift_up(self) -> Self {
            // SAFETY: the token shows SSE2, AVX2 or AVX-512BW, as this width needs.
            Self(unsafe { $shift::<8>(self.0) }, self.1)
        }

        #[inline(always)]
        fn add_halves(self, other: Self) -> Self {
            // SAFETY: the token shows SSE2, AVX2 or AVX-512F, as this width needs.
            Self(unsafe { $add(self.0, other.0) }, self.1)
        }
    };
}

/// [`FieldVector::pin`], given the register's type and class, and the feature that it needs.
macro_rules! pin {
    ($register:ty, $class:ident, $feature:literal) => {
        #[inline(always)]
        fn pin(self) -> Self {
            #[inline]
            #[target_feature(enable = $feature)]
            fn pin(mut value: $register) -> $register {
                // SAFETY: the assembly is empty.
                unsafe { asm!("/* {} */", inout($class) value, options(nomem, nostack, preserves_flags)) };
                value
            }
            // SAFETY: the token shows that feature.
            Self(unsafe { pin(self.0) }, self.1)
        }
    };
}

impl<T: HasAesNi> FieldVector for Xmm<T> {
    pin!(__m128i, xmm_reg, "sse2");
    within_lanes!(_mm_clmulepi64_si128, _mm_bslli_si128, _mm_add_epi64);
}

impl Ymm<Vaes256> {
    /// Each four bits of `PICK` choose a lane: 0 and 1 of `self`, 2 and 3 of `other`, 8 for zeros.
    #[inline(always)]
    fn pick_lanes<const PICK: i32>(self, other: Self) -> Self {
        // SAFETY: the token shows AVX2.
        let picked = unsafe { _mm256_permute2x128_si256::<PICK>(self.0, other.0) };
        Self(picked, self.1)
    }
}

impl FieldVector for Ymm<Vaes256> {
    pin!(__m256i, ymm_reg, "avx");
    within_lanes!(
        _mm256_clmulepi64_epi128,
        _mm256_bslli_epi128,
        _mm256_add_epi64
    );

    #[inline(always)]
    fn running_xor(self) -> Self {
        self ^ self.pick_lanes::<0x08>(self)
    }

    #[inline(always)]
    fn repeat_last(self) -> Self {
        self.pick_lanes::<0x11>(self)
    }

    #[inline(always)]
    fn shift_in(self, before: Self) -> Self {
        self.pick_lanes::<0x03>(before)
    }
}

impl FieldVector for Zmm {
    pin!(__m512i, zmm_reg, "avx512f");
    within_lanes!(
        _mm512_clmulepi64_epi128,
        _mm512_bslli_epi128,
        _mm512_add_epi64
    );

    #[inline(always)]
    fn running_xor(self) -> Self {
        // SAFETY: the token shows AVX-512F.
        unsafe {
            let zero = _mm512_setzero_si512();
            let pairs = self ^ Self(_mm512_alignr_epi64::<6>(self.0, zero), self.1);
            pairs ^ Self(_mm512_alignr_epi64::<4>(pairs.0, zero), self.1)
        }
    }

    #[inline(always)]
    fn repeat_last(self) -> Self {
        // SAFETY: the token shows AVX-512F.
        let last = unsafe { _mm512_shuffle_i64x2::<0xff>(self.0, self.0) };
        Self(last, self.1)
    }

    #[inline(always)]
    fn shift_in(self, before: Self) -> Self {
        // SAFETY: the token shows AVX-512F.
        let shifted = unsafe { _mm512_alignr_epi64::<6>(self.0, before.0) };
        Self(shifted, self.1)
    }
}
