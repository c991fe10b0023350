//! Loops over 16-byte words that are written once and run at two widths.

use core::ops::Range;

use super::rounds::Rounds;
use super::{Backend, FieldVector, Job, Token, Vector};

/// The words that wide vectors take at a time, on every back end.
pub(crate) const ROW: usize = 16;

/// A loop over a run of words. The rules for a [`Job`] hold here too.
pub(crate) trait Kernel {
    /// Takes the words in `range`, in steps of `N` vectors. A step divides both the range and
    /// [`ROW`], and never crosses the end of a row.
    fn run<V: Rounds + FieldVector, const N: usize>(
        &mut self,
        token: V::Token,
        range: Range<usize>,
    );

    /// Follows the last word in [`Backend::run_kernel`], to take a fraction of one. `V` has one
    /// lane.
    #[inline(always)]
    fn end<V: Rounds + FieldVector>(&mut self, _token: V::Token) {}
}

/// Which of `len` words fill whole rows, if the first has the index `position` in its stream.
#[inline(always)]
pub(crate) fn whole_rows(position: usize, len: usize) -> Range<usize> {
    let start = position.next_multiple_of(ROW) - position;
    start..start + len.saturating_sub(start) / ROW * ROW
}

impl Backend {
    /// Runs `kernel` on `len` words, of which the first has the index `position` in its stream.
    ///
    /// Whole rows of the stream go through wide vectors, and the ragged ends a word at a time.
    #[inline(always)]
    pub(crate) fn run_kernel(self, kernel: &mut impl Kernel, position: usize, len: usize) {
        self.run_narrow(Whole(self, kernel, position, len));
    }

    /// Runs `kernel` on wide vectors. `range` holds whole rows.
    #[inline(always)]
    pub(crate) fn run_by_rows(self, kernel: &mut impl Kernel, range: Range<usize>) {
        self.run(Rows(kernel, range));
    }
}

struct Rows<'a, K>(&'a mut K, Range<usize>);

impl<K: Kernel> Job for Rows<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        if const { T::Wide::LANES == 4 } {
            self.0.run::<T::Wide, 4>(token, self.1);
        } else {
            self.0.run::<T::Wide, 8>(token, self.1);
        }
    }
}

/// The arguments of [`Backend::run_kernel`].
struct Whole<'a, K>(Backend, &'a mut K, usize, usize);

impl<K: Kernel> Job for Whole<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let Self(backend, kernel, position, len) = self;
        let (rows, mut done) = (whole_rows(position, len), 0);
        if !rows.is_empty() {
            kernel.run::<T::Word, 1>(token, 0..rows.start);
            done = rows.end;
            backend.run_by_rows(kernel, rows);
        }
        kernel.run::<T::Word, 1>(token, done..len);
        kernel.end::<T::Word>(token);
    }
}

/// The first `N` vectors of `words`.
#[inline(always)]
pub(crate) fn load_all<V: Vector, const N: usize>(token: V::Token, words: &[[u8; 16]]) -> [V; N] {
    let bytes = words[..N * V::LANES].as_flattened();
    let mut vectors = [V::zero(token); N];
    for (i, vector) in vectors.iter_mut().enumerate() {
        *vector = V::load(token, &bytes[i * V::BYTES..]);
    }
    vectors
}

/// The inverse of [`load_all`].
#[inline(always)]
pub(crate) fn store_all<V: Vector, const N: usize>(vectors: &[V; N], words: &mut [[u8; 16]]) {
    let bytes = words[..N * V::LANES].as_flattened_mut();
    for (i, vector) in vectors.iter().enumerate() {
        vector.store(&mut bytes[i * V::BYTES..]);
    }
}

/// XORs each of `others` into its partner in `vectors`.
#[inline(always)]
pub(crate) fn xor_all<V: Vector, const N: usize>(vectors: &mut [V; N], others: &[V; N]) {
    for i in 0..N {
        vectors[i] = vectors[i] ^ others[i];
    }
}

/// `sum` with each of `vectors` XORed in.
#[inline(always)]
pub(crate) fn xor_each<V: Vector, const N: usize>(mut sum: V, vectors: &[V; N]) -> V {
    for &vector in vectors {
        sum = sum ^ vector;
    }
    sum
}
