//! Simpira v2 with b = 4 (Gueron and Mouha, 2016). See `docs/spec/permutations.md`.

use super::{BlockOf, Kernel};
use crate::backend::{AesVector, Token};

pub(in crate::flex) struct Simpira;

impl Kernel for Simpira {
    type Vector<T: Token> = T::Wide;
    const TAKES_HALF: bool = true;

    #[inline(always)]
    fn permute<T: Token, const INVERSE: bool>(token: T, blocks: &mut [BlockOf<Self, T>]) {
        permute::<T::Wide, INVERSE>(token, blocks);
    }
}

/// Permutes one to four times `V::LANES` blocks. Four times gives eight independent chains of AES
/// rounds, which is what two AES units with a latency of four cycles need.
#[inline(always)]
pub(in crate::flex) fn permute<V: AesVector, const INVERSE: bool>(
    token: V::Token,
    blocks: &mut [V::Block],
) {
    let groups = blocks.len() / V::LANES;
    // Every round updates the odd words from the even ones, or the other way round.
    let (mut even, mut odd) = ([V::zero(token); 8], [V::zero(token); 8]);
    for g in 0..groups {
        [even[2 * g], odd[2 * g], even[2 * g + 1], odd[2 * g + 1]] =
            V::gather(&blocks[g * V::LANES..]);
    }

    let (even, odd) = (&mut even[..2 * groups], &mut odd[..2 * groups]);
    // The pattern repeats every four rounds. There are 15, so the last turn has three.
    for turn in 0..4 {
        let turn = if INVERSE { 3 - turn } else { turn };
        if INVERSE {
            if turn < 3 {
                round::<V, 3>(token, turn, odd, even);
            }
            round::<V, 2>(token, turn, even, odd);
            round::<V, 1>(token, turn, odd, even);
            round::<V, 0>(token, turn, even, odd);
        } else {
            round::<V, 0>(token, turn, even, odd);
            round::<V, 1>(token, turn, odd, even);
            round::<V, 2>(token, turn, even, odd);
            if turn < 3 {
                round::<V, 3>(token, turn, odd, even);
            }
        }
    }

    for g in 0..groups {
        V::scatter(
            [even[2 * g], odd[2 * g], even[2 * g + 1], odd[2 * g + 1]],
            &mut blocks[g * V::LANES..],
        );
    }
}

/// Round `r = 4·turn + R` in each group: `x[r+1] ^= F(2r + 1, x[r])`, `x[r+3] ^= F(2r + 2, x[r+2])`.
#[inline(always)]
fn round<V: AesVector, const R: usize>(
    token: V::Token,
    turn: usize,
    sources: &[V],
    targets: &mut [V],
) {
    let constants = &CONSTANTS[2 * (4 * turn + R)..][..2];
    let (first, second) = (
        V::splat(token, &constants[0]),
        V::splat(token, &constants[1]),
    );
    let (mut inputs, mut keys) = ([first; 8], [first; 8]);
    for i in 0..targets.len() {
        // The word before an odd word has the same place among the even ones. The word before an
        // even word has the other place.
        let source = i ^ (R % 2);
        inputs[i] = sources[source];
        keys[i] = if source % 2 == R / 2 { first } else { second };
    }
    V::double_rounds(&inputs[..targets.len()], &keys[..targets.len()], targets);
}

/// K(1) to K(30).
const CONSTANTS: [[u8; 16]; 30] = {
    let mut constants = [[0; 16]; 30];
    let mut i = 0;
    while i < 30 * 4 {
        let (c, column) = (i / 4, i % 4);
        constants[c][4 * column] = ((0x10 * column) ^ (c + 1) ^ 4) as u8;
        i += 1;
    }
    constants
};
