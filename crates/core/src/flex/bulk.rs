//! The inner loop of every mode: a pass over many blocks of one message.

use core::marker::PhantomData;

use super::Permutation;
use super::conveyed::conveyed;
use super::pass::{Cursor, Pass};
use super::permutation::{MAX_WIDTH, Row};
use super::subkey::Subkey;
use crate::backend::conveyor::GROUPS;
use crate::backend::{AesVector, Block, Job, Token, Vector};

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
        let Self {
            key,
            cursor: saved,
            blocks,
            ..
        } = self;
        let simpira = key.pi.permutation == Permutation::Simpira;
        let conveyor = T::Wide::CONVEYOR.filter(|_| simpira);
        // A conveyor starts where a row does, and then takes all the rest.
        let to_row = saved.index.wrapping_neg() as usize % (GROUPS * T::Wide::LANES);
        let (mut head, rest) = blocks.split_at_mut(match conveyor {
            Some(_) => to_row.min(blocks.len()),
            None => blocks.len(),
        });

        if !head.is_empty() {
            let mut cursor = Cursor::load(token, saved);
            // Simpira is cheap enough that a trip through memory would show. Sparkle is not.
            if simpira && T::Wide::CONVEYOR.is_none() {
                head = in_registers::<P, T>(token, key, &mut cursor, head);
            }
            if !head.is_empty() {
                through_memory::<P, T>(token, key, &mut cursor, head);
            }
            *saved = cursor.save();
        }
        if let (Some(conveyor), false) = (conveyor, rest.is_empty()) {
            conveyed::<P, _>(token, conveyor, key, saved, rest);
        }
    }
}

/// Takes rows of blocks through Simpira. Returns what is left over: at most half a row, which the
/// narrower kernel does sooner.
#[inline(always)]
fn in_registers<'a, P: Pass, T: Token>(
    token: T,
    key: &Subkey,
    cursor: &mut Cursor<Wide<T>>,
    blocks: &'a mut [[u8; 64]],
) -> &'a mut [[u8; 64]] {
    let (lanes, groups) = (T::Wide::LANES, Row::<T::Wide>::GROUPS);
    let width = lanes * groups;
    if blocks.len() <= width / 2 {
        return blocks;
    }
    let mut trail = *cursor;
    let mut row = Row::<T::Wide>::new(token);
    let mut work = [cursor.mask; 4];
    let work = &mut work[..lanes];
    // A pass that only adds up first halves does so word by word, and saves the shuffles.
    let mut sum = [T::Wide::zero(token); 4];

    // Written out, since the row stays in registers only if every index is a constant.
    macro_rules! each_group {
        ($g:ident => $body:block) => { each_group!($g => $body, 0 1 2 3) };
        ($g:ident => $body:block, $($n:literal)*) => {$(
            let $g = $n;
            if $g < groups $body
        )*};
    }

    // The next row is read before this one is written. It waits for nothing, so the CPU gets it
    // ready during the last rounds.
    macro_rules! exchange {
        ($old:expr, $new:expr) => {
            let (old, new) = ($old, $new);
            each_group!(g => {
                let done = row.get(g);
                enter::<P, _>(token, key, cursor, new, g * lanes, work);
                row.set(g, T::Wide::gather(work));
                if P::WRITES {
                    T::Wide::scatter(done, work);
                    leave::<P, _>(token, key, cursor, &mut trail, old, g * lanes, work);
                } else {
                    (sum[0], sum[1]) = (sum[0] ^ done[0], sum[1] ^ done[1]);
                }
            });
        };
    }

    let (mut current, mut rest) = blocks.split_at_mut(width.min(blocks.len()));
    each_group!(g => {
        enter::<P, _>(token, key, cursor, current, g * lanes, work);
        row.set(g, T::Wide::gather(work));
    });
    loop {
        if P::INVERSE {
            row.permute::<true>(token, groups)
        } else {
            row.permute::<false>(token, groups)
        }
        if rest.len() <= width / 2 {
            break;
        }
        let next;
        (next, rest) = rest.split_at_mut(width.min(rest.len()));
        // Only the last row can be short. Known to be full, the others need no branches.
        if next.len() == width {
            exchange!(&mut current[..width], &next[..width]);
        } else {
            exchange!(&mut current[..width], &*next);
        }
        current = next;
    }
    each_group!(g => {
        T::Wide::scatter(row.get(g), work);
        leave::<P, _>(token, key, cursor, &mut trail, current, g * lanes, work);
    });
    if !P::WRITES {
        T::Wide::scatter(sum, work);
        for block in work {
            cursor.accumulate(*block);
        }
    }
    rest
}

#[inline(always)]
fn through_memory<P: Pass, T: Token>(
    token: T,
    key: &Subkey,
    cursor: &mut Cursor<Wide<T>>,
    blocks: &mut [[u8; 64]],
) {
    let mut work = [Vector::zero(token); MAX_WIDTH];
    let mut trail = *cursor;
    for blocks in blocks.chunks_mut(MAX_WIDTH) {
        let work = &mut work[..blocks.len()];
        enter::<P, _>(token, key, cursor, blocks, 0, work);
        let bytes = Block::as_bytes_mut(work);
        if P::INVERSE {
            key.pi.many::<true>(bytes)
        } else {
            key.pi.many::<false>(bytes)
        }
        leave::<P, _>(token, key, cursor, &mut trail, blocks, 0, work);
    }
}

/// Fills `work` with the inputs of the permutation for `blocks[start..]`, as far as they go.
#[inline(always)]
fn enter<P: Pass, B: Block>(
    token: B::Token,
    key: &Subkey,
    cursor: &mut Cursor<B>,
    blocks: &[[u8; 64]],
    start: usize,
    work: &mut [B],
) {
    for (i, input) in work.iter_mut().enumerate() {
        if let Some(block) = blocks.get(start + i) {
            *input = cursor.enter::<P>(token, key, B::load(token, block));
        }
    }
}

/// Takes the outputs of the permutation from `work`. A second cursor trails the first and computes
/// the masks again, which is cheaper than keeping them.
#[inline(always)]
fn leave<P: Pass, B: Block>(
    token: B::Token,
    key: &Subkey,
    cursor: &mut Cursor<B>,
    trail: &mut Cursor<B>,
    blocks: &mut [[u8; 64]],
    start: usize,
    work: &[B],
) {
    for (i, output) in work.iter().enumerate() {
        if let Some(block) = blocks.get_mut(start + i) {
            if P::WRITES {
                trail.advance::<P>(token, key);
            }
            if let Some(new) = P::output(cursor, B::load(token, block), *output, trail.mask) {
                new.store(block);
            }
        }
    }
}
