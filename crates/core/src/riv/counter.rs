//! XOR-CTR, which can hash its output on the way, so that AES and the multiplier work at once.

use core::ops::Range;

use super::clhash::{Hasher, Loaded};
use crate::backend::kernel::{Kernel, load_all, store_all, xor_all};
use crate::backend::{Aes128, AesVector, BlockCipher, FieldVector};
use crate::secret::wipe;

/// XORs `data` with the spec's `stream(base)`.
pub(super) fn apply(cipher: &BlockCipher, base: &[u8; 16], data: &mut [u8]) {
    run(cipher, base, data, (), 0);
}

/// Like [`apply`], and then [`Hasher::absorb_padded`] on the result.
pub(super) fn apply_and_hash(
    cipher: &BlockCipher,
    base: &[u8; 16],
    data: &mut [u8],
    hasher: &mut Hasher,
) {
    let position = hasher.position();
    let rest = run(cipher, base, data, &mut *hasher, position);
    hasher.absorb_padded(rest);
}

/// Returns the bytes after the last whole word, which are encrypted but not hashed.
fn run<'a, 'k>(
    cipher: &BlockCipher,
    base: &[u8; 16],
    data: &'a mut [u8],
    sink: impl Sink<'k>,
    position: usize,
) -> &'a [u8] {
    let (words, rest) = data.as_chunks_mut();
    let (aes, len) = (&cipher.aes, words.len());
    let mut kernel = Counter {
        aes,
        base,
        words,
        sink,
    };
    cipher.backend.run_kernel(&mut kernel, position, len);
    if !rest.is_empty() {
        let mut pad = cipher.encrypt((u128::from_le_bytes(*base) ^ len as u128).to_le_bytes());
        for (byte, pad) in rest.iter_mut().zip(&pad) {
            *byte ^= pad;
        }
        wipe(&mut pad);
    }
    rest
}

/// A hasher or none, known at compile time.
trait Sink<'k> {
    fn hasher(&mut self) -> Option<&mut Hasher<'k>>;
}

impl<'k> Sink<'k> for () {
    #[inline(always)]
    fn hasher(&mut self) -> Option<&mut Hasher<'k>> {
        None
    }
}

impl<'k> Sink<'k> for &mut Hasher<'k> {
    #[inline(always)]
    fn hasher(&mut self) -> Option<&mut Hasher<'k>> {
        Some(self)
    }
}

struct Counter<'a, S> {
    aes: &'a Aes128,
    base: &'a [u8; 16],
    words: &'a mut [[u8; 16]],
    sink: S,
}

const fn word(value: usize) -> [u8; 16] {
    (value as u128).to_le_bytes()
}

impl<'k, S: Sink<'k>> Kernel for Counter<'_, S> {
    #[inline(always)]
    fn run<V: AesVector + FieldVector, const N: usize>(
        &mut self,
        token: V::Token,
        range: Range<usize>,
    ) {
        const LANE_NUMBERS: [[u8; 16]; 4] = [word(0), word(1), word(2), word(3)];
        let (base, step) = (V::splat(token, self.base), V::splat(token, &word(V::LANES)));
        let mut counters = V::load(token, LANE_NUMBERS.as_flattened())
            .add_halves(V::splat(token, &word(range.start)));
        let mut hash = None;
        if let Some(hasher) = self.sink.hasher() {
            hash = Some(Loaded::new(token, hasher));
        }

        for words in self.words[range].chunks_exact_mut(N * V::LANES) {
            let mut vectors = [base; N];
            for vector in &mut vectors {
                *vector = base ^ counters;
                counters = counters.add_halves(step);
            }
            V::encrypt(token, self.aes, &mut vectors);
            xor_all(&mut vectors, &load_all(token, words));
            store_all(&vectors, words);
            if let Some(hash) = &mut hash {
                hash.absorb(token, &vectors);
            }
        }

        if let (Some(hash), Some(hasher)) = (hash, self.sink.hasher()) {
            hash.save(hasher);
        }
    }
}
