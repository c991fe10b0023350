//! AES on several vectors, with the order of its instructions pinned.
//!
//! Given two layers of AES in one straight run of code, the compiler saves registers by finishing
//! some vectors before it starts others, and the AES units idle. Here each round is pinned.
//! Other work can be spread among the rounds too, where the CPU sees both at once.

use super::portable::Plain;
use super::vector::AesInstructions;
use super::{Aes128, FieldVector, Token, Vector};

/// Work to do among the rounds, in as many parts as there are vectors.
pub(crate) trait Beside {
    fn part(&mut self, index: usize);
}

impl Beside for () {
    #[inline(always)]
    fn part(&mut self, _: usize) {}
}

pub(crate) trait Rounds: Vector {
    /// Encrypts `vectors`, or decrypts them, and does all of `work`. `N` divides eight.
    fn cipher<const N: usize, const INVERSE: bool>(
        token: Self::Token,
        key: &Aes128,
        vectors: &mut [Self; N],
        work: &mut impl Beside,
    );
}

impl<V: AesInstructions + FieldVector> Rounds for V {
    #[inline(always)]
    fn cipher<const N: usize, const INVERSE: bool>(
        token: V::Token,
        key: &Aes128,
        vectors: &mut [V; N],
        work: &mut impl Beside,
    ) {
        let [first, eight @ .., ninth, last] = if INVERSE { &key.inverse } else { &key.forward };
        for vector in vectors.iter_mut() {
            *vector = *vector ^ V::splat(token, first);
        }
        // Written out, since the compiler would keep a loop, and its branches cost a tenth.
        macro_rules! rounds {
            ($($i:literal)*) => {$(
                round::<V, N, INVERSE>(V::splat(token, &eight[$i]), vectors);
                if const { ($i + 1usize).is_multiple_of(8 / N) } {
                    work.part($i / (8 / N));
                }
            )*};
        }
        rounds!(0 1 2 3 4 5 6 7);
        round::<V, N, INVERSE>(V::splat(token, ninth), vectors);
        for vector in vectors.iter_mut() {
            *vector = match INVERSE {
                false => vector.last_round(V::splat(token, last)),
                true => vector.inverse_last_round(V::splat(token, last)),
            };
        }
    }
}

#[inline(always)]
fn round<V: AesInstructions + FieldVector, const N: usize, const INVERSE: bool>(
    key: V,
    vectors: &mut [V; N],
) {
    for vector in vectors {
        *vector = match INVERSE {
            false => vector.round(key),
            true => vector.inverse_round(key),
        }
        .pin();
    }
}

impl<T: Token> Rounds for Plain<T> {
    #[inline(always)]
    fn cipher<const N: usize, const INVERSE: bool>(
        _: T,
        key: &Aes128,
        vectors: &mut [Self; N],
        work: &mut impl Beside,
    ) {
        Self::aes::<N, INVERSE>(key, vectors);
        (0..N).for_each(|index| work.part(index));
    }
}
