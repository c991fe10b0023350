//! Init, and the masks of the tweakable cipher.

use super::Config;
use super::hash::{self, Domain};
use super::permutation::Pi;
use crate::backend::{Backend, Block, opaque};
use crate::secret::wipe;

/// A message has fewer than `2^INDEX_BITS` blocks.
pub(super) const INDEX_BITS: usize = 38;

/// The result of Init, with what can be computed ahead.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Subkey {
    /// `x^k · L` for each k.
    powers: [[u8; 64]; 2 + INDEX_BITS],
    /// The hash state whose chain is K1.
    pub(super) k1: [u8; 64],
    /// That state after empty associated data.
    pub(super) no_ad: [u8; 64],
    pub(super) config: Config,
    pub(super) pi: Pi,
}

impl Subkey {
    pub(super) fn new(backend: Backend, config: Config, key: &[u8], setup: &[u8]) -> Self {
        let pi = Pi {
            backend,
            permutation: config.permutation(),
        };
        let mut state = [0; 64];
        state[32..44].copy_from_slice(b"Flex AEAD v1");
        state = hash::absorb_one(pi, &state, key, Domain::Init);
        state = hash::absorb_long_joined(pi, &state, &config.to_bytes(), setup, Domain::Init);
        let mut this = Self {
            powers: [[0; 64]; 2 + INDEX_BITS],
            k1: state,
            no_ad: hash::absorb_one(pi, &state, &[], Domain::Ad),
            config,
            pi,
        };
        for (byte, half) in (0..).zip(this.powers[0].chunks_mut(32)) {
            state = hash::absorb_one(pi, &this.k1, &[byte], Domain::Expand);
            half.copy_from_slice(&state[..32]);
        }
        wipe(&mut state);
        let [l, multiples @ ..] = &mut this.powers;
        for (k, multiple) in (1..).zip(multiples) {
            times_power(l, k, multiple);
        }
        this
    }

    /// `(4·gray(i) + j) · L`: the mask of `E[0,i,j]`.
    #[inline(always)]
    pub(super) fn mask<B: Block>(&self, token: B::Token, i: u64, j: u64) -> B {
        // Two sums, so that the first is folded where `j` is a constant.
        self.multiple::<B>(token, j) ^ self.multiple(token, 4 * (i ^ i >> 1))
    }

    #[inline(always)]
    fn multiple<B: Block>(&self, token: B::Token, mut factor: u64) -> B {
        let mut mask = B::zero(token);
        while factor != 0 {
            mask = mask ^ B::load(token, &self.powers[factor.trailing_zeros() as usize]);
            factor &= factor - 1;
        }
        mask
    }

    /// What turns the mask of block `i − 1` into that of block `i`.
    #[inline(always)]
    pub(super) fn mask_step<B: Block>(&self, token: B::Token, i: u64) -> B {
        // The extra bit changes nothing for an index in range, and spares a bounds check.
        let zeros = (opaque(i) | 1 << (INDEX_BITS - 1)).trailing_zeros();
        B::load(token, &self.powers[2 + zeros as usize])
    }

    /// For a `width` that is a power of two, what turns the mask of block `i − width` into that of
    /// block `i`: the XOR of the first result and entry `ntz(i / width)` of the second.
    #[inline(always)]
    pub(super) fn row_steps(&self, width: usize) -> (&[u8; 64], &[[u8; 64]]) {
        let first = 2 + width.ilog2() as usize;
        (&self.powers[first - 1], &self.powers[first..])
    }
}

/// `x^k · element` modulo `x^512 + x^8 + x^5 + x^2 + 1`, for k in `1..56`.
fn times_power(element: &[u8; 64], k: u32, product: &mut [u8; 64]) {
    let words = element.as_chunks().0;
    let over = u64::from_le_bytes(words[7]) >> (64 - k);
    let mut carry = over ^ over << 2 ^ over << 5 ^ over << 8;
    for (word, out) in words.iter().zip(product.as_chunks_mut().0) {
        let word = u64::from_le_bytes(*word);
        *out = (word << k ^ carry).to_le_bytes();
        carry = word >> (64 - k);
    }
}

impl Drop for Subkey {
    fn drop(&mut self) {
        wipe(self.powers.as_flattened_mut());
        wipe(&mut self.k1);
        wipe(&mut self.no_ad);
    }
}
