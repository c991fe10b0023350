//! XOR-CTR, which can hash its output on the way, so that AES and the multiplier work at once.

use core::ops::Range;

use super::clhash::{Hasher, Loaded};
use crate::backend::field::{first_lane, from_integer};
use crate::backend::kernel::{Kernel, ROW, load_all, store_all, whole_rows, xor_all};
use crate::backend::rounds::{Beside, Rounds};
use crate::backend::{BlockCipher, FieldVector};

/// The spec's `stream(base)`.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    pub(super) cipher: &'a BlockCipher,
    /// In little-endian.
    pub(super) base: u128,
}

impl Stream<'_> {
    /// XORs the stream into `data`.
    pub(super) fn apply(self, data: &mut [u8]) {
        self.apply_from(0, data);
    }

    /// Like [`Stream::apply`], and then [`Hasher::absorb_padded`] on the result.
    pub(super) fn apply_and_hash(self, data: &mut [u8], hasher: &mut Hasher) {
        let rows = whole_rows(hasher.position(), data.len() / 16);
        if rows.len() < 2 * ROW {
            self.apply(data);
            return hasher.absorb_padded(data);
        }
        // The stream keeps a row or two ahead of the hash, so that each is aligned to its own rows.
        let lead = rows.start.next_multiple_of(ROW) + ROW;
        let shared = (data.len() / 16 - lead) / ROW * ROW;
        self.apply(&mut data[..16 * lead]);
        hasher.absorb_padded(&data[..16 * rows.start]);
        let mut both = Both {
            stream: self,
            words: data.as_chunks_mut().0,
            hasher,
            lag: lead - rows.start,
        };
        self.cipher
            .backend
            .run_by_rows(&mut both, lead..lead + shared);
        self.apply_from(lead + shared, &mut data[16 * (lead + shared)..]);
        hasher.absorb_padded(&data[16 * (rows.start + shared)..]);
    }

    /// XORs the stream into `data`, from its word `first` on.
    pub(super) fn apply_from(self, first: usize, data: &mut [u8]) {
        let (backend, len) = (self.cipher.backend, data.len() / 16);
        backend.run_kernel(&mut Alone(self, data, first), first, len);
    }
}

/// A [`Stream`] in registers.
struct Counters<'a, V: Rounds> {
    token: V::Token,
    cipher: &'a BlockCipher,
    base: V,
    next: V,
}

const fn word(value: usize) -> [u8; 16] {
    (value as u128).to_le_bytes()
}

impl<'a, V: Rounds + FieldVector> Counters<'a, V> {
    #[inline(always)]
    fn new(token: V::Token, stream: Stream<'a>, first: usize) -> Self {
        const LANE_NUMBERS: [[u8; 16]; 4] = [word(0), word(1), word(2), word(3)];
        let lane_numbers = V::load(token, LANE_NUMBERS.as_flattened());
        Self {
            token,
            cipher: stream.cipher,
            base: V::splat(token, &first_lane(from_integer::<V>(token, stream.base))),
            next: lane_numbers.add_halves(V::splat(token, &word(first))),
        }
    }

    /// XORs the next `N` vectors of the stream into `words`. They start at a multiple of their
    /// length, so within them XOR does for addition.
    #[inline(always)]
    fn step<const N: usize>(&mut self, words: &mut [[u8; 16]], work: &mut impl Beside) {
        let mut vectors = [self.base ^ self.next; N];
        for (i, vector) in vectors.iter_mut().enumerate() {
            *vector = *vector ^ V::splat(self.token, &word(i * V::LANES));
        }
        self.next = self
            .next
            .add_halves(V::splat(self.token, &word(N * V::LANES)));
        V::cipher::<N, false>(self.token, &self.cipher.aes, &mut vectors, work);
        xor_all(&mut vectors, &load_all(self.token, words));
        store_all(&vectors, words);
    }
}

/// The stream, some data, and the index in the stream of its first word.
struct Alone<'a>(Stream<'a>, &'a mut [u8], usize);

impl Kernel for Alone<'_> {
    #[inline(always)]
    fn run<V: Rounds + FieldVector, const N: usize>(
        &mut self,
        token: V::Token,
        range: Range<usize>,
    ) {
        let mut counters = Counters::<V>::new(token, self.0, self.2 + range.start);
        for words in self.1.as_chunks_mut().0[range].chunks_exact_mut(N * V::LANES) {
            counters.step::<N>(words, &mut ());
        }
    }

    #[inline(always)]
    fn end<V: Rounds + FieldVector>(&mut self, token: V::Token) {
        let (words, rest) = self.1.as_chunks_mut::<16>();
        if !rest.is_empty() {
            let mut last = [first_lane(V::load_partial(token, rest))];
            Counters::<V>::new(token, self.0, self.2 + words.len()).step::<1>(&mut last, &mut ());
            V::splat(token, &last[0]).store_partial(rest);
        }
    }
}

/// Encrypts each word, and hashes the one that lies `lag` before it.
struct Both<'a, 'k> {
    stream: Stream<'a>,
    words: &'a mut [[u8; 16]],
    hasher: &'a mut Hasher<'k>,
    lag: usize,
}

impl Kernel for Both<'_, '_> {
    #[inline(always)]
    fn run<V: Rounds + FieldVector, const N: usize>(
        &mut self,
        token: V::Token,
        range: Range<usize>,
    ) {
        let mut counters = Counters::<V>::new(token, self.stream, range.start);
        let mut hash = Loaded::<V>::new(token, self.hasher);
        let lag = self.lag;
        let mut ahead = &mut self.words[range.start - lag..range.end];
        while ahead.len() >= lag + N * V::LANES {
            let (behind, words) = ahead.split_at_mut(lag);
            let words = &mut words[..N * V::LANES];
            counters.step::<N>(words, &mut hash.step::<N>(token, behind));
            ahead = &mut ahead[N * V::LANES..];
        }
        hash.save(token, self.hasher);
    }
}
