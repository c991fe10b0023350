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

impl FieldVector for Ymm<Vaes256> {
    pin!(__m256i, ymm_reg, "avx");
    within_lanes!(
        _mm256_clmulepi64_epi128,
        _mm256_bslli_epi128,
        _mm256_add_epi64
    );

    #[inline(always)]
    fn shift_in(self, before: Self) -> Self {
        // SAFETY: the token shows AVX2.
        let shifted = unsafe { _mm256_permute2x128_si256::<0x03>(self.0, before.0) };
        Self(shifted, self.1)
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
    fn shift_in(self, before: Self) -> Self {
        // SAFETY: the token shows AVX-512F.
        let shifted = unsafe { _mm512_alignr_epi64::<6>(self.0, before.0) };
        Self(shifted, self.1)
    }
}
