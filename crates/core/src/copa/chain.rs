//! The core on whole blocks: a layer of AES, a running XOR, and a second layer.

use core::ops::Range;

use zeroize::Zeroize;

use super::block::Block;
use super::key::Key;
use super::masks::Masks;
use crate::backend::field::{last_lane, xor_lanes};
use crate::backend::kernel::{Kernel, load_all, store_all, xor_all, xor_each};
use crate::backend::rounds::Rounds;
use crate::backend::{Aes128, FieldVector, opaque_ref};
use crate::secret::wipe;

/// What 2^(i-1) · L is multiplied by to mask the plaintext of block i, and its ciphertext.
pub(super) const PLAIN: Block = 3;
const SEALED: Block = 2;

pub(super) const DECRYPT: u8 = 0;
/// Encryption as far as the running XOR. It adds up the state but never uses it, so it can run
/// before the blocks ahead of it have.
pub(super) const FIRST_LAYER: u8 = 1;
/// The rest of encryption.
pub(super) const SECOND_LAYER: u8 = 2;
pub(super) const ENCRYPT: u8 = FIRST_LAYER | SECOND_LAYER;

/// Where a message stands after i blocks. Any mask gives L away, so this is wiped.
#[derive(Clone)]
pub(super) struct Progress {
    /// 2^i · L.
    pub(super) mask: Block,
    /// The spec's Si.
    pub(super) state: Block,
    /// The XOR of the plaintext, if it is kept. COPE has no use for it.
    pub(super) sum: Block,
    pub(super) keeps_sum: bool,
}

impl Progress {
    /// Before any plaintext.
    pub(super) fn new(mask: Block, state: Block, keeps_sum: bool) -> Self {
        Self {
            mask,
            state,
            sum: 0,
            keeps_sum,
        }
    }

    /// Takes the next `blocks` through the part of the core that `WORK` names.
    ///
    /// Returns the position at which that leaves `masks`.
    pub(super) fn run<const WORK: u8>(
        &mut self,
        key: &Key,
        masks: Masks,
        blocks: &mut [[u8; 16]],
    ) -> usize {
        let (position, len) = (masks.position(), blocks.len());
        let mut layers = Layers::<WORK> {
            aes: &key.cipher.aes,
            masks,
            state: self.state.to_be_bytes(),
            sum: self.sum.to_be_bytes(),
            keeps_sum: self.keeps_sum,
            blocks,
        };
        key.cipher.backend.run_kernel(&mut layers, position, len);
        self.mask = layers.masks.current();
        self.state = Block::from_be_bytes(layers.state);
        self.sum = Block::from_be_bytes(layers.sum);
        wipe(&mut layers.state);
        wipe(&mut layers.sum);
        layers.masks.position()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.mask.zeroize();
        self.state.zeroize();
        self.sum.zeroize();
    }
}

struct Layers<'a, 'm, const WORK: u8> {
    aes: &'a Aes128,
    masks: Masks<'m>,
    state: [u8; 16],
    sum: [u8; 16],
    keeps_sum: bool,
    blocks: &'a mut [[u8; 16]],
}

impl<const WORK: u8> Kernel for Layers<'_, '_, WORK> {
    #[inline(always)]
    fn run<V: Rounds + FieldVector, const N: usize>(
        &mut self,
        token: V::Token,
        range: Range<usize>,
    ) {
        let (aes, keeps_sum) = (self.aes, self.keeps_sum);
        let mut states = States::new(token, &self.state);
        // What the first layer alone adds to the state, and the sum, are spread over the lanes.
        let mut added = V::zero(token);
        let mut sum = V::load_partial(token, &self.sum);

        for words in self.blocks[range].chunks_exact_mut(N * V::LANES) {
            let mut masks = self.masks.step::<V, N>(token);
            let mut vectors = load_all::<V, N>(token, words);
            if const { WORK & FIRST_LAYER != 0 } {
                if keeps_sum {
                    sum = xor_each(sum, &vectors);
                }
                xor_all(&mut vectors, &masks.times::<PLAIN>());
                V::cipher::<N, false>(token, aes, &mut vectors, &mut masks);
            }
            if const { WORK == FIRST_LAYER } {
                added = xor_each(added, &vectors);
            }
            if const { WORK & SECOND_LAYER != 0 } {
                for vector in &mut vectors {
                    *vector = states.add(*vector);
                }
                if const { WORK == SECOND_LAYER } {
                    V::cipher::<N, false>(token, aes, &mut vectors, &mut masks);
                } else {
                    // Hidden, or the round keys would come from the first layer through the stack.
                    V::cipher::<N, false>(token, opaque_ref(aes), &mut vectors, &mut ());
                }
                xor_all(&mut vectors, &masks.times::<SEALED>());
            }
            if const { WORK == DECRYPT } {
                xor_all(&mut vectors, &masks.times::<SEALED>());
                V::cipher::<N, true>(token, aes, &mut vectors, &mut masks);
                for vector in &mut vectors {
                    *vector = states.differences(*vector);
                }
                V::cipher::<N, true>(token, opaque_ref(aes), &mut vectors, &mut ());
                xor_all(&mut vectors, &masks.times::<PLAIN>());
                if keeps_sum {
                    sum = xor_each(sum, &vectors);
                }
            }
            store_all(&vectors, words);
        }

        self.state = last_lane(states.last ^ V::splat(token, &xor_lanes(token, added)));
        self.sum = xor_lanes(token, sum);
    }
}

/// The running XOR, a vector at a time.
struct States<V> {
    /// The latest states, one in each lane.
    last: V,
    /// The latest inputs, moved up by no lane, by one and by two.
    inputs: [V; 3],
}

impl<V: FieldVector> States<V> {
    #[inline(always)]
    fn new(token: V::Token, state: &[u8; 16]) -> Self {
        Self {
            last: V::splat(token, state),
            inputs: [V::zero(token); 3],
        }
    }

    /// The states after each of `inputs`. Each is the last state in its own lane plus the inputs
    /// since, so that no move between lanes has to wait for a state.
    #[inline(always)]
    fn add(&mut self, mut inputs: V) -> V {
        let mut since = inputs;
        for before in &mut self.inputs[..V::LANES - 1] {
            (inputs, *before) = (inputs.shift_in(*before), inputs);
            since = since ^ inputs;
        }
        self.last = self.last ^ since;
        self.last
    }

    /// The inverse of [`States::add`].
    #[inline(always)]
    fn differences(&mut self, states: V) -> V {
        let inputs = states ^ states.shift_in(self.last);
        self.last = states;
        inputs
    }
}
