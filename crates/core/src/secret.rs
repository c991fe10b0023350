//! Wiping, comparing and publishing secrets.

use subtle::{Choice, ConstantTimeEq};

/// Zeroes `bytes` even if nothing reads them again.
///
/// This is `memset` and a barrier. Volatile stores would go a byte at a time, which costs more
/// than encrypting.
#[inline(always)]
pub(crate) fn wipe(bytes: &mut [u8]) {
    bytes.fill(0);
    zeroize::optimization_barrier(bytes);
}

/// Whether two tags are equal, found without looking at where they differ.
#[inline(never)]
pub(crate) fn equal<const N: usize>(a: &[u8; N], b: &[u8; N]) -> Choice {
    const { assert!(N.is_multiple_of(8)) };
    let mut difference = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        difference |= u64::from_ne_bytes(*a) ^ u64::from_ne_bytes(*b);
    }
    difference.ct_eq(&0)
}

/// Makes public a value that was computed from secrets: a verdict, or an accepted length.
///
/// Nothing may branch on such a value before it has passed through here. The function stays out
/// of line so that a leakage checker can find it in a release build.
#[inline(never)]
pub(crate) fn declassify(value: usize) -> usize {
    core::hint::black_box(value)
}

/// Publishes the decision to accept or reject.
#[inline(always)]
pub(crate) fn accepted(verdict: Choice) -> bool {
    declassify(verdict.unwrap_u8().into()) != 0
}
