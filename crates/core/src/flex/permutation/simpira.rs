//! Simpira v2 with b = 4 (Gueron and Mouha, 2016). See `docs/spec/permutations.md`.

use super::{BlockOf, Kernel};
use crate::backend::conveyor::{Constants, Work};
use crate::backend::{AesVector, Token, opaque_ref};

pub(super) struct Simpira;

impl Kernel for Simpira {
    type Vector<T: Token> = T::Wide;
    const TAKES_HALF: bool = true;

    #[inline(always)]
    fn permute<T: Token, const INVERSE: bool>(token: T, blocks: &mut [BlockOf<Self, T>]) {
        permute::<T::Wide, INVERSE>(token, blocks);
    }

    #[inline(always)]
    fn head_start<T: Token, const INVERSE: bool>(
        token: T,
        blocks: &mut [[u8; 64]],
    ) -> &mut [[u8; 64]] {
        let width = Self::width::<T>();
        match T::Wide::CONVEYOR {
            Some(conveyor) if blocks.len() >= width => {
                let (rows, rest) = blocks.split_at_mut(blocks.len() / width * width);
                let (rows, last) = rows.split_at_mut(rows.len() - width);
                conveyor(token, constants(INVERSE), Work::Permute, rows, last);
                rest
            }
            _ => blocks,
        }
    }
}

/// Permutes one to four times `V::LANES` blocks.
#[inline(always)]
pub(super) fn permute<V: AesVector, const INVERSE: bool>(token: V::Token, blocks: &mut [V::Block]) {
    let (mut row, groups) = (Row::<V>::new(token), blocks.len() / V::LANES);
    for g in 0..groups {
        row.set(g, V::gather(&blocks[g * V::LANES..]));
    }
    row.permute::<INVERSE>(token, groups);
    for g in 0..groups {
        V::scatter(row.get(g), &mut blocks[g * V::LANES..]);
    }
}

/// One to four groups of `V::LANES` blocks, word by word. Each group is two independent chains of
/// AES rounds; two AES units with a latency of four cycles take eight.
pub(in crate::flex) struct Row<V> {
    // Every round updates the odd words from the even ones, or the other way round.
    even: [V; 8],
    odd: [V; 8],
}

impl<V: AesVector> Row<V> {
    /// The best number of groups for a loop that keeps other values too. In 16 registers, a fourth
    /// loses more to spills than it gains.
    pub(in crate::flex) const GROUPS: usize = if V::FEW_REGISTERS { 3 } else { 4 };

    #[inline(always)]
    pub(in crate::flex) fn new(token: V::Token) -> Self {
        Self {
            even: [V::zero(token); 8],
            odd: [V::zero(token); 8],
        }
    }

    #[inline(always)]
    pub(in crate::flex) fn set(&mut self, g: usize, words: [V; 4]) {
        [
            self.even[2 * g],
            self.odd[2 * g],
            self.even[2 * g + 1],
            self.odd[2 * g + 1],
        ] = words;
    }

    #[inline(always)]
    pub(in crate::flex) fn get(&self, g: usize) -> [V; 4] {
        [
            self.even[2 * g],
            self.odd[2 * g],
            self.even[2 * g + 1],
            self.odd[2 * g + 1],
        ]
    }

    /// Permutes the blocks of the first `groups` groups.
    #[inline(always)]
    pub(in crate::flex) fn permute<const INVERSE: bool>(&mut self, token: V::Token, groups: usize) {
        let constants = &opaque_ref(constants(INVERSE)).0;
        let (even, odd) = (&mut self.even[..2 * groups], &mut self.odd[..2 * groups]);
        // The pattern repeats every four rounds. There are 15, so the last turn has three.
        for turn in 0..4 {
            round::<V, 0>(token, &constants[8 * turn..], even, odd);
            round::<V, 1>(token, &constants[8 * turn..], odd, even);
            round::<V, 2>(token, &constants[8 * turn..], even, odd);
            if turn < 3 {
                round::<V, 3>(token, &constants[8 * turn..], odd, even);
            }
        }
    }
}

/// Round `r = 4·turn + R` in each group: `x[r+1] ^= F(2r + 1, x[r])`, `x[r+3] ^= F(2r + 2, x[r+2])`.
#[inline(always)]
fn round<V: AesVector, const R: usize>(
    token: V::Token,
    constants: &[[[u8; 16]; 2]],
    sources: &[V],
    targets: &mut [V],
) {
    let constants = &constants[2 * R..][..2];
    let (first, second) = (
        V::splat(token, &constants[0][0]),
        V::splat(token, &constants[1][0]),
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

/// The constants of each round, first for the source `x[r]` and then for `x[r+2]`.
///
/// The inverse is the same rounds with other constants. Its round `r` undoes round `14 − r`, which has
/// the same two sources: in the same order if `r` is odd, and otherwise swapped.
#[inline(always)]
pub(in crate::flex) fn constants(inverse: bool) -> &'static Constants {
    static FORWARD: Constants = table(false);
    static INVERSE: Constants = table(true);
    if inverse { &INVERSE } else { &FORWARD }
}

const fn table(inverse: bool) -> Constants {
    let mut table = [[[0; 16]; 2]; 30];
    let mut i = 0;
    while i < 30 {
        let (r, second) = (i / 2, i % 2);
        let c = 1 + if inverse {
            2 * (14 - r) + (second + r + 1) % 2
        } else {
            i
        };
        let mut column = 0;
        while column < 4 {
            table[i][0][4 * column] = ((0x10 * column) ^ c ^ 4) as u8;
            column += 1;
        }
        table[i][1] = table[i][0];
        i += 1;
    }
    Constants(table)
}
