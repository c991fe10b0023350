//! The core on whole blocks: a layer of AES, a running XOR, and a second layer.

use core::ops::Range;

use super::key::{Block, Key};
use super::masks::Masks;
use crate::backend::field::{last_lane, xor_lanes};
use crate::backend::kernel::{Kernel, load_all, store_all, xor_all};
use crate::backend::rounds::Rounds;
use crate::backend::{FieldVector, Vector};
use crate::secret::wipe;

/// Where a message stands after i blocks.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    /// 2^i · L.
    pub(super) mask: Block,
    /// The spec's Si.
    pub(super) state: Block,
    /// The XOR of the plaintext. COPE has none.
    pub(super) sum: Block,
}

/// A message in progress.
pub(super) struct Chain<'a> {
    masks: Masks,
    pub(super) key: &'a Key,
    state: [u8; 16],
    sum: [u8; 16],
    keeps_sum: bool,
}

impl<'a> Chain<'a> {
    #[inline(always)]
    pub(super) fn new(key: &'a Key, masks: Masks, state: Block, keeps_sum: bool) -> Self {
        Self {
            masks,
            key,
            state: state.to_be_bytes(),
            sum: [0; 16],
            keeps_sum,
        }
    }

    pub(super) fn progress(&self) -> Progress {
        Progress {
            mask: self.masks.current(),
            state: Block::from_be_bytes(self.state),
            sum: Block::from_be_bytes(self.sum),
        }
    }

    pub(super) fn encrypt(&mut self, blocks: &mut [[u8; 16]]) {
        self.run::<ENCRYPT>(blocks);
    }

    pub(super) fn decrypt(&mut self, blocks: &mut [[u8; 16]]) {
        self.run::<DECRYPT>(blocks);
    }

    /// Encryption as far as the running XOR. It adds up the state but never uses it, so it can run
    /// before the blocks ahead of it have.
    #[cfg(feature = "parallel")]
    pub(super) fn first_layer(&mut self, blocks: &mut [[u8; 16]]) {
        self.run::<FIRST_LAYER>(blocks);
    }

    /// The rest of encryption, on a new chain that starts where that of `first_layer` did.
    #[cfg(feature = "parallel")]
    pub(super) fn second_layer(&mut self, blocks: &mut [[u8; 16]]) {
        self.run::<SECOND_LAYER>(blocks);
    }

    fn run<const WORK: u8>(&mut self, blocks: &mut [[u8; 16]]) {
        let (backend, position) = (self.key.cipher.backend, self.masks.position());
        let len = blocks.len();
        backend.run_kernel(&mut Layers::<WORK>(self, blocks), position, len);
    }
}

impl Drop for Chain<'_> {
    fn drop(&mut self) {
        wipe(&mut self.state);
        wipe(&mut self.sum);
    }
}

const DECRYPT: u8 = 0;
const FIRST_LAYER: u8 = 1;
const SECOND_LAYER: u8 = 2;
const ENCRYPT: u8 = FIRST_LAYER | SECOND_LAYER;

struct Layers<'a, 'k, const WORK: u8>(&'a mut Chain<'k>, &'a mut [[u8; 16]]);

impl<const WORK: u8> Kernel for Layers<'_, '_, WORK> {
    #[inline(always)]
    fn run<V: Rounds + FieldVector, const N: usize>(
        &mut self,
        token: V::Token,
        range: Range<usize>,
    ) {
        let chain = &mut *self.0;
        let (aes, keeps_sum) = (&chain.key.cipher.aes, chain.keeps_sum);
        // The state is in the last lane, and the sum is spread over all.
        let mut state = V::splat(token, &chain.state);
        let mut sum = V::load_partial(token, &chain.sum);

        for words in self.1[range].chunks_exact_mut(N * V::LANES) {
            let [plain_masks, cipher_masks] = chain.masks.step::<V, N>(token);
            let mut vectors = load_all::<V, N>(token, words);
            if const { WORK & FIRST_LAYER != 0 } {
                if keeps_sum {
                    sum = total(sum, &vectors);
                }
                xor_all(&mut vectors, &plain_masks);
                V::cipher::<N, false>(token, aes, &mut vectors, &mut ());
            }
            if const { WORK == FIRST_LAYER } {
                state = state ^ total(V::zero(token), &vectors).running_xor();
            }
            if const { WORK & SECOND_LAYER != 0 } {
                for vector in &mut vectors {
                    state = state.repeat_last() ^ vector.running_xor();
                    *vector = state;
                }
                V::cipher::<N, false>(token, aes, &mut vectors, &mut ());
                xor_all(&mut vectors, &cipher_masks);
            }
            if const { WORK == DECRYPT } {
                xor_all(&mut vectors, &cipher_masks);
                V::cipher::<N, true>(token, aes, &mut vectors, &mut ());
                for vector in &mut vectors {
                    (*vector, state) = (*vector ^ vector.shift_in(state), *vector);
                }
                V::cipher::<N, true>(token, aes, &mut vectors, &mut ());
                xor_all(&mut vectors, &plain_masks);
                if keeps_sum {
                    sum = total(sum, &vectors);
                }
            }
            store_all(&vectors, words);
        }

        chain.state = last_lane(state);
        chain.sum = xor_lanes(sum);
    }
}

#[inline(always)]
fn total<V: Vector, const N: usize>(mut sum: V, vectors: &[V; N]) -> V {
    for &vector in vectors {
        sum = sum ^ vector;
    }
    sum
}
