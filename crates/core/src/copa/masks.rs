//! GF(2^128), and the masks 2^i · L of a message's blocks.

use crate::backend::Vector;
use crate::secret::wipe;

/// x^128 in the field.
const X_128: u128 = 0x87;

pub(super) const fn double(value: u128) -> u128 {
    value << 1 ^ (value >> 127).wrapping_neg() & X_128
}

pub(super) const fn halve(value: u128) -> u128 {
    value >> 1 ^ (value & 1).wrapping_neg() & (1 << 127 | X_128 >> 1)
}

/// The product of a secret `value` and a public `factor`.
#[inline]
pub(super) const fn times(mut value: u128, mut factor: u128) -> u128 {
    let mut product = 0;
    while factor != 0 {
        if factor & 1 != 0 {
            product ^= value;
        }
        (value, factor) = (double(value), factor >> 1);
    }
    product
}

/// `base` to the power `exponent`. Both are public.
pub(super) const fn power(base: u128, mut exponent: usize) -> u128 {
    let mut result = 1;
    while exponent > 0 {
        (result, exponent) = (times(result, base), exponent - 1);
    }
    result
}

const RING: usize = 128;
/// How far past its own slot a step reads.
const REACH: usize = 7;

/// The next 128 masks, in a ring.
///
/// Write D(i) for 2^i · L. Since x^128 = x^7 + x^2 + x + 1,
///
/// ```text
/// D(i + 128) = D(i) + D(i + 1) + D(i + 2) + D(i + 7)
/// ```
///
/// So a mask that has been used is replaced by XORs alone, in any byte order and at any width.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Masks {
    /// The ring, and then a copy of its start, so that no read has to wrap.
    slots: [[u8; 16]; RING + REACH],
    at: usize,
}

impl Masks {
    pub(super) fn starting_at(mut mask: u128) -> Self {
        let mut slots = [[0; 16]; RING + REACH];
        for slot in &mut slots[..RING] {
            *slot = mask.to_be_bytes();
            mask = double(mask);
        }
        Self { slots, at: 0 }
    }

    /// The blocks done, modulo 128.
    pub(super) fn position(&self) -> usize {
        self.at
    }

    /// D(i), after i blocks.
    pub(super) fn current(&self) -> u128 {
        u128::from_be_bytes(self.slots[self.at % RING])
    }

    /// The masks for the plaintext and for the ciphertext of the next `N` vectors of blocks.
    #[inline(always)]
    pub(super) fn step<V: Vector, const N: usize>(&mut self, token: V::Token) -> [[V; N]; 2] {
        let (at, words) = (self.at, N * V::LANES);
        let slots = self.slots[at..at + words + REACH].as_flattened_mut();
        let (mut plain, mut cipher) = ([V::zero(token); N], [V::zero(token); N]);
        for i in 0..N {
            let slots = &mut slots[i * V::BYTES..];
            cipher[i] = V::load(token, &slots[16..]);
            plain[i] = V::load(token, slots) ^ cipher[i];
            let next = plain[i] ^ V::load(token, &slots[2 * 16..]);
            (next ^ V::load(token, &slots[REACH * 16..])).store(slots);
        }
        self.at = (at + words) % RING;
        // Every step size divides this point, which is far from the writes and from the reads.
        if self.at == RING / 2 {
            self.slots.copy_within(..REACH, RING);
        }
        [plain, cipher]
    }
}

impl Drop for Masks {
    fn drop(&mut self) {
        wipe(self.slots.as_flattened_mut());
    }
}
