//! Toeplitz CLHASH: two 64-bit hashes whose keys overlap in all but one word.

use core::ops::Range;

use super::BlockSize;
use crate::backend::field::halves::{HIGH_HIGH, HIGH_LOW, LOW_HIGH, LOW_LOW};
use crate::backend::field::{last_lane, xor_lanes};
use crate::backend::kernel::Kernel;
use crate::backend::rounds::Beside;
use crate::backend::{Backend, BlockCipher, FieldVector, Job, Token, Vector};
use crate::secret::wipe;

/// The words of K1 behind the first `b` bytes: one more of KN, two of KP, two of KA, one of KL.
const EXTRA_WORDS: usize = 6;

/// x^128 modulo x^128 + x^2 + x.
const X_128: u128 = 0b110;
/// x^64 modulo x^64 + x^4 + x^3 + x + 1.
const X_64: u64 = 0b1_1011;

#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct HashKey {
    k1: [[u8; 16]; BlockSize::B1024.words() + EXTRA_WORDS],
    /// For each of the two hashes, KP and KP · x^64.
    kp: [[[u8; 16]; 2]; 2],
    block: BlockSize,
}

impl HashKey {
    pub(super) fn derive(master: &BlockCipher, block: BlockSize) -> Self {
        let mut key = Self {
            k1: core::array::from_fn(|i| (i as u128 + 1).to_le_bytes()),
            kp: [[[0; 16]; 2]; 2],
            block,
        };
        master.encrypt_each(&mut key.k1[..block.words() + EXTRA_WORDS]);
        for (i, forms) in key.kp.iter_mut().enumerate() {
            let kp = u128::from_le_bytes(key.k1[block.words() + 1 + i]) & (u128::MAX >> 2);
            let overflow = kp >> 64;
            *forms = [kp, kp << 64 ^ overflow << 2 ^ overflow << 1].map(u128::to_le_bytes);
        }
        key
    }

    pub(super) fn block(&self) -> BlockSize {
        self.block
    }
}

impl Drop for HashKey {
    fn drop(&mut self) {
        wipe(self.k1.as_flattened_mut());
        wipe(self.kp.as_flattened_mut().as_flattened_mut());
    }
}

/// A hash in progress.
pub(super) struct Hasher<'a> {
    key: &'a HashKey,
    backend: Backend,
    /// The spec's O for each of the two hashes, with the open block added in as far as it goes.
    sums: [[u8; 16]; 2],
    /// The words in the open block. A full block stays open until another word comes.
    filled: usize,
    closed_blocks: u64,
}

impl<'a> Hasher<'a> {
    pub(super) fn new(backend: Backend, key: &'a HashKey) -> Self {
        Self {
            key,
            backend,
            sums: [[0; 16]; 2],
            filled: 0,
            closed_blocks: 0,
        }
    }

    /// Where the next word falls in its block.
    pub(super) fn position(&self) -> usize {
        self.filled
    }

    /// Takes `bytes`, and zeros up to a whole word.
    pub(super) fn absorb_padded(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        self.absorb(words);
        if !rest.is_empty() {
            let mut last = [[0; 16]];
            last[0][..rest.len()].copy_from_slice(rest);
            self.absorb(&last);
            wipe(&mut last[0]);
        }
    }

    fn absorb(&mut self, words: &[[u8; 16]]) {
        let (backend, position) = (self.backend, self.filled);
        backend.run_kernel(&mut Absorb(self, words), position, words.len());
    }

    pub(super) fn finish(&self) -> [u8; 16] {
        self.backend.run_narrow(Finish(self))
    }
}

impl Drop for Hasher<'_> {
    fn drop(&mut self) {
        wipe(self.sums.as_flattened_mut());
    }
}

/// A [`Hasher`] in registers. Closing a block is linear, so each lane keeps its own share of the
/// sums, and the lanes meet only in [`Loaded::save`].
pub(super) struct Loaded<'a, V> {
    key: &'a HashKey,
    block_words: usize,
    sums: [V; 2],
    filled: usize,
    closed_blocks: u64,
}

impl<'a, V: FieldVector> Loaded<'a, V> {
    #[inline(always)]
    pub(super) fn new(token: V::Token, hasher: &Hasher<'a>) -> Self {
        let [first, second] = &hasher.sums;
        Self {
            key: hasher.key,
            block_words: hasher.key.block.words(),
            sums: [
                V::load_partial(token, first),
                V::load_partial(token, second),
            ],
            filled: hasher.filled,
            closed_blocks: hasher.closed_blocks,
        }
    }

    /// Starts on one step of a [`Kernel`]. Blocks are whole rows, so it lies within one.
    #[inline(always)]
    pub(super) fn step<'s, const N: usize>(
        &'s mut self,
        token: V::Token,
        words: &'s [[u8; 16]],
    ) -> Step<'s, V> {
        if self.filled >= self.block_words {
            self.close_block(token);
        }
        let keys = &self.key.k1[self.filled..][..=N * V::LANES];
        self.filled += N * V::LANES;
        Step {
            token,
            sums: &mut self.sums,
            keys: keys.as_flattened(),
            data: words[..N * V::LANES].as_flattened(),
        }
    }

    /// O = O · KP, as O's low half times KP plus its high half times KP · x^64.
    #[inline(always)]
    fn close_block(&mut self, token: V::Token) {
        for (sum, [kp, shifted]) in self.sums.iter_mut().zip(&self.key.kp) {
            let (kp, shifted) = (V::splat(token, kp), V::splat(token, shifted));
            let low = sum.multiply::<LOW_LOW>(kp) ^ sum.multiply::<HIGH_LOW>(shifted);
            let high = sum.multiply::<LOW_HIGH>(kp) ^ sum.multiply::<HIGH_HIGH>(shifted);
            let overflow = high.multiply::<HIGH_LOW>(V::splat(token, &X_128.to_le_bytes()));
            *sum = low ^ high.shift_up() ^ overflow;
        }
        self.filled = 0;
        self.closed_blocks += 1;
    }

    #[inline(always)]
    pub(super) fn save(self, hasher: &mut Hasher) {
        hasher.sums = [xor_lanes(self.sums[0]), xor_lanes(self.sums[1])];
        hasher.filled = self.filled;
        hasher.closed_blocks = self.closed_blocks;
    }
}

/// Some vectors of data and their keys, to be hashed one at a time.
pub(super) struct Step<'a, V: Vector> {
    token: V::Token,
    sums: &'a mut [V; 2],
    keys: &'a [u8],
    data: &'a [u8],
}

impl<V: FieldVector> Beside for Step<'_, V> {
    #[inline(always)]
    fn part(&mut self, index: usize) {
        let vector = V::load(self.token, &self.data[index * V::BYTES..]);
        for (shift, sum) in self.sums.iter_mut().enumerate() {
            let key = V::load(self.token, &self.keys[index * V::BYTES + 16 * shift..]);
            *sum = (*sum ^ fold(vector ^ key)).pin();
        }
    }
}

#[inline(always)]
fn fold<V: FieldVector>(vector: V) -> V {
    vector.multiply::<HIGH_LOW>(vector)
}

struct Absorb<'a, 'k>(&'a mut Hasher<'k>, &'a [[u8; 16]]);

impl Kernel for Absorb<'_, '_> {
    #[inline(always)]
    fn run<V: FieldVector, const N: usize>(&mut self, token: V::Token, range: Range<usize>) {
        let mut hash = Loaded::<V>::new(token, self.0);
        for words in self.1[range].chunks_exact(N * V::LANES) {
            let mut step = hash.step::<N>(token, words);
            for index in 0..N {
                step.part(index);
            }
        }
        hash.save(self.0);
    }
}

struct Finish<'a>(&'a Hasher<'a>);

impl Job for Finish<'_> {
    type Output = [u8; 16];

    #[inline(always)]
    fn run<T: Token>(self, token: T) -> [u8; 16] {
        let Self(hasher) = self;
        let block_words = hasher.key.block.words();
        let (ka, kl) = (
            &hasher.key.k1[block_words + 3..],
            &hasher.key.k1[block_words + 5],
        );
        let words = hasher.closed_blocks * block_words as u64 + hasher.filled as u64;
        let len = T::Word::from_u64(token, 16 * words);
        let x_64 = T::Word::from_u64(token, X_64);

        let mut hash = [0; 16];
        for i in 0..2 {
            let mut v = T::Word::splat(token, &hasher.sums[i]);
            if hasher.closed_blocks > 0 {
                v = fold(v ^ T::Word::splat(token, &ka[i]));
            }
            v = v ^ T::Word::load_partial(token, &kl[8 * i..][..8]).multiply::<LOW_LOW>(len);
            // The first reduction overflows by up to four bits, and the second takes those.
            let once = v.multiply::<HIGH_LOW>(x_64);
            let reduced = v ^ once ^ once.multiply::<HIGH_LOW>(x_64);
            hash[8 * i..][..8].copy_from_slice(&last_lane(reduced)[..8]);
        }
        hash
    }
}
