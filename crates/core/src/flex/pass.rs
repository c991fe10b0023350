//! Passes of the tweakable cipher over the blocks of a message.
//!
//! A [`Pass`] says what happens to one block. [`sweep`] applies it: a long message fills the
//! vectors with its own blocks, and short ones go block by block beside each other.

use core::mem;

use super::Permutation;
use super::bulk::bulk;
use super::engine::{Engine, Step, no_slices};
use super::permutation::MAX_WIDTH;
use super::subkey::Subkey;
use crate::backend::conveyor::{GROUPS, MAX_LANES};
use crate::backend::{Block, Vector};

/// Where a pass stands in one message.
#[derive(Clone, Copy)]
pub(super) struct Cursor<B> {
    /// The number of blocks done.
    pub(super) index: u64,
    /// Δ of the latest block.
    pub(super) mask: B,
    /// The pass's own value: a running XOR, or the IV.
    pub(super) value: B,
}

impl<B: Block> Cursor<B> {
    #[inline(always)]
    pub(super) fn new(mask: B, value: B) -> Self {
        Self {
            index: 0,
            mask,
            value,
        }
    }

    #[inline(always)]
    pub(super) fn load(token: B::Token, saved: &Cursor<[u8; 64]>) -> Self {
        Self {
            index: saved.index,
            mask: B::load(token, &saved.mask),
            value: B::load(token, &saved.value),
        }
    }

    #[inline(always)]
    pub(super) fn save(self) -> Cursor<[u8; 64]> {
        Cursor {
            index: self.index,
            mask: self.mask.to_bytes(),
            value: self.value.to_bytes(),
        }
    }

    /// Adds `block` to a sum of which only the first half counts.
    #[inline(always)]
    pub(super) fn accumulate(&mut self, block: B) {
        self.value = self.value.xor_low(block);
    }

    /// Moves on to the next block.
    #[inline(always)]
    pub(super) fn advance<P: Pass>(&mut self, token: B::Token, key: &Subkey) {
        self.index += 1;
        if !P::KEYSTREAM {
            self.mask = self.mask ^ key.mask_step(token, self.index);
        }
    }

    /// Moves on to the next block, `data`, and gives the input of the permutation.
    #[inline(always)]
    pub(super) fn enter<P: Pass>(&mut self, token: B::Token, key: &Subkey, data: B) -> B {
        self.advance::<P>(token, key);
        P::input(token, self, data) ^ self.mask
    }
}

pub(super) trait Pass {
    const INVERSE: bool = false;
    /// Whether the data changes. If not, `output` must only accumulate `permuted`.
    const WRITES: bool = true;
    /// Whether the cipher's input is independent of the data, under one mask for all blocks. Only
    /// such a pass takes a short last block.
    const KEYSTREAM: bool = false;

    /// The input of the cipher for the block `data`, which the cursor has just reached.
    fn input<B: Block>(token: B::Token, cursor: &mut Cursor<B>, data: B) -> B;
    /// Takes the output of the cipher, as `permuted ^ mask`. Gives what replaces `data`, if anything.
    fn output<B: Block>(cursor: &mut Cursor<B>, data: B, permuted: B, mask: B) -> Option<B>;
}

/// OCH's `C_i = E[R,i,0](P_i)` or its inverse. The value is the XOR of the plaintext.
pub(super) struct Codebook<const INVERSE: bool>;

impl<const INVERSE: bool> Pass for Codebook<INVERSE> {
    const INVERSE: bool = INVERSE;

    #[inline(always)]
    fn input<B: Block>(_: B::Token, cursor: &mut Cursor<B>, data: B) -> B {
        if !INVERSE {
            cursor.accumulate(data);
        }
        data
    }

    #[inline(always)]
    fn output<B: Block>(cursor: &mut Cursor<B>, _: B, permuted: B, mask: B) -> Option<B> {
        let output = permuted ^ mask;
        if INVERSE {
            cursor.accumulate(output);
        }
        Some(output)
    }
}

/// The whole blocks of `prf`. The value is Σ.
pub(super) struct Sum;

impl Pass for Sum {
    const WRITES: bool = false;

    #[inline(always)]
    fn input<B: Block>(_: B::Token, cursor: &mut Cursor<B>, data: B) -> B {
        // The output's mask is added here, so that it need not be computed again.
        cursor.accumulate(cursor.mask);
        data
    }

    #[inline(always)]
    fn output<B: Block>(cursor: &mut Cursor<B>, _: B, permuted: B, _: B) -> Option<B> {
        cursor.accumulate(permuted);
        None
    }
}

/// `ctr`. The value is the IV and 32 zeros.
pub(super) struct Counter;

impl Pass for Counter {
    const KEYSTREAM: bool = true;

    #[inline(always)]
    fn input<B: Block>(token: B::Token, cursor: &mut Cursor<B>, _: B) -> B {
        cursor.value ^ B::high_u64(token, cursor.index - 1)
    }

    #[inline(always)]
    fn output<B: Block>(_: &mut Cursor<B>, data: B, permuted: B, mask: B) -> Option<B> {
        Some(data ^ permuted ^ mask)
    }
}

/// Runs pass `P` over `data[i]` from `cursors[i]`. A short last block is left alone unless the pass
/// takes it.
#[inline(always)]
pub(super) fn sweep<P: Pass, E: Engine<N>, const N: usize>(
    e: E,
    key: &Subkey,
    cursors: &mut [Cursor<E::Block>],
    data: &mut [&mut [u8]; N],
) {
    let least = if P::KEYSTREAM { 1 } else { 64 };

    let (mut rests, mut steps) = (no_slices::<N>(), 0);
    for ((cursor, data), rest) in cursors.iter_mut().zip(data).zip(&mut rests) {
        *rest = data;
        let wide = for_wide_kernel::<N>(key, cursor.index, rest.len() / 64);
        if wide > 0 {
            let (blocks, tail) = mem::take(rest).split_at_mut(64 * wide);
            let mut saved = cursor.save();
            bulk::<P>(key, &mut saved, blocks.as_chunks_mut().0);
            (*cursor, *rest) = (Cursor::load(e.token(), &saved), tail);
        }
        steps = steps.max((rest.len() + 64 - least) / 64);
    }

    let mut step = Step::<_, N>::new(e.zero());
    for offset in (0..steps).map(|step| 64 * step) {
        for (cursor, rest) in cursors.iter_mut().zip(&rests) {
            if rest.len() >= offset + least {
                let data = if P::KEYSTREAM {
                    e.zero()
                } else {
                    Vector::load(e.token(), &rest[offset..])
                };
                step.push(cursor.enter::<P>(e.token(), key, data));
            }
        }
        if P::INVERSE {
            step.permute::<true>(e)
        } else {
            step.permute::<false>(e)
        }
        for (cursor, rest) in cursors.iter_mut().zip(&mut rests) {
            if rest.len() >= offset + least {
                let (rest, permuted, mask) = (&mut rest[offset..], step.pop(), cursor.mask);
                if !P::KEYSTREAM || rest.len() >= 64 {
                    if let Some(block) =
                        P::output(cursor, Vector::load(e.token(), rest), permuted, mask)
                    {
                        block.store(rest);
                    }
                } else if let Some(block) = P::output(cursor, e.load_partial(rest), permuted, mask)
                {
                    block.store_partial(rest);
                }
            }
        }
    }
}

/// How many of a message's next `blocks`, which follow block `index`, are better off in `bulk`.
#[inline(always)]
fn for_wide_kernel<const N: usize>(key: &Subkey, index: u64, blocks: usize) -> usize {
    let (fewest, past_row) = match key.pi.permutation {
        _ if N > 1 => (MAX_WIDTH, 0),
        // The CPU overlaps a few calls of Simpira by itself, sooner than a row would take them.
        Permutation::Simpira => (
            5,
            (index as usize).wrapping_add(blocks) % (GROUPS * MAX_LANES),
        ),
        Permutation::Sparkle => (3, 0),
    };
    match past_row {
        _ if blocks < fewest => 0,
        1 | 2 => blocks - past_row,
        _ => blocks,
    }
}
