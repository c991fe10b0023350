//! The inner loop of every mode: a pass over many blocks of one message.

use core::marker::PhantomData;

use super::Permutation;
use super::pass::{Cursor, Pass};
use super::permutation::{MAX_WIDTH, Row};
use super::subkey::Subkey;
use crate::backend::{Block, Job, Token, Vector};

type Wide<T> = <<T as Token>::Wide as Vector>::Block;

#[inline(never)]
pub(super) fn bulk<P: Pass>(key: &Subkey, cursor: &mut Cursor<[u8; 64]>, blocks: &mut [[u8; 64]]) {
    key.pi.backend.run(Bulk::<P> {
        key,
        cursor,
        blocks,
        pass: PhantomData,
    });
}

struct Bulk<'a, P> {
    key: &'a Subkey,
    cursor: &'a mut Cursor<[u8; 64]>,
    blocks: &'a mut [[u8; 64]],
    pass: PhantomData<P>,
}

impl<P: Pass> Job for Bulk<'_, P> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let Self { key, blocks, .. } = self;
        let mut cursor = Cursor::load(token, self.cursor);
        // Simpira is cheap enough that a trip through memory would show. Sparkle is not.
        let rest = match key.pi.permutation {
            Permutation::Simpira => in_registers::<P, T>(token, key, &mut cursor, blocks),
            Permutation::Sparkle => blocks,
        };
        if !rest.is_empty() {
            through_memory::<P, T>(token, key, &mut cursor, rest);
        }
        *self.cursor = cursor.save();
    }
}

/// Takes whole rows through Simpira, and returns the blocks left over.
#[inline(always)]
fn in_registers<'a, P: Pass, T: Token>(
    token: T,
    key: &Subkey,
    cursor: &mut Cursor<Wide<T>>,
    blocks: &'a mut [[u8; 64]],
) -> &'a mut [[u8; 64]] {
    let width = Row::<T::Wide>::WIDTH;
    if blocks.len() < width {
        return blocks;
    }
    let (mut current, mut rest) = blocks.split_at_mut(width);
    let (mut work, mut masks) = ([cursor.mask; MAX_WIDTH], [cursor.mask; MAX_WIDTH]);
    let work = &mut work[..width];
    enter::<P, _>(token, key, cursor, current, work, &mut masks);
    let mut row = Row::<T::Wide>::gather(token, work);
    loop {
        if P::INVERSE {
            row.permute::<true>(token)
        } else {
            row.permute::<false>(token)
        }
        let (done, done_masks) = (row, masks);
        // The next row is read before this one is written. It waits for nothing, so the CPU gets it
        // ready during the last rounds.
        if rest.len() < width {
            done.scatter(work);
            leave::<P, _>(token, cursor, current, work, &done_masks);
            return rest;
        }
        let next;
        (next, rest) = rest.split_at_mut(width);
        enter::<P, _>(token, key, cursor, next, work, &mut masks);
        row = Row::gather(token, work);
        done.scatter(work);
        leave::<P, _>(token, cursor, current, work, &done_masks);
        current = next;
    }
}

#[inline(always)]
fn through_memory<P: Pass, T: Token>(
    token: T,
    key: &Subkey,
    cursor: &mut Cursor<Wide<T>>,
    blocks: &mut [[u8; 64]],
) {
    let (mut work, mut masks) = (
        [Vector::zero(token); MAX_WIDTH],
        [Vector::zero(token); MAX_WIDTH],
    );
    for blocks in blocks.chunks_mut(MAX_WIDTH) {
        let work = &mut work[..blocks.len()];
        enter::<P, _>(token, key, cursor, blocks, work, &mut masks);
        let bytes = Block::as_bytes_mut(work);
        if P::INVERSE {
            key.pi.many::<true>(bytes)
        } else {
            key.pi.many::<false>(bytes)
        }
        leave::<P, _>(token, cursor, blocks, work, &masks);
    }
}

/// Fills `work` with the inputs of the permutation.
#[inline(always)]
fn enter<P: Pass, B: Block>(
    token: B::Token,
    key: &Subkey,
    cursor: &mut Cursor<B>,
    blocks: &[[u8; 64]],
    work: &mut [B],
    masks: &mut [B; MAX_WIDTH],
) {
    for i in 0..work.len() {
        work[i] = P::enter(token, key, cursor, B::load(token, &blocks[i])) ^ cursor.mask;
        masks[i] = cursor.mask;
    }
}

/// Takes the outputs of the permutation from `work`.
#[inline(always)]
fn leave<P: Pass, B: Block>(
    token: B::Token,
    cursor: &mut Cursor<B>,
    blocks: &mut [[u8; 64]],
    work: &[B],
    masks: &[B; MAX_WIDTH],
) {
    for i in 0..work.len() {
        if let Some(block) = P::leave(cursor, B::load(token, &blocks[i]), work[i] ^ masks[i]) {
            block.store(&mut blocks[i]);
        }
    }
}
