//! A pass over many blocks, through a back end's own loop for Simpira.
//!
//! The cursor is the result of a chain of permutation calls, and another chain waits for it. So it
//! comes in last, and is read word by word as it was written, which spares a stall.

use super::pass::{Cursor, Pass};
use super::permutation::simpira_constants;
use super::subkey::Subkey;
use crate::backend::conveyor::{Conveyor, Counters, GROUPS, MAX_LANES, Masks, Work};
use crate::backend::kernel::{load_all, xor_all};
use crate::backend::{Block, Vector};

/// Takes at least one block, from a cursor that stands at the end of a row.
#[inline(always)]
pub(super) fn conveyed<P: Pass, V: Vector>(
    token: V::Token,
    conveyor: Conveyor<V>,
    key: &Subkey,
    cursor: &mut Cursor<[u8; 64]>,
    blocks: &mut [[u8; 64]],
) {
    let (width, len) = (GROUPS * V::LANES, blocks.len());
    let (rows, last) = blocks.split_at_mut((len - 1) / width * width);
    let last_len = last.len();
    let mut filled;
    let (last, short) = if last_len < width {
        filled = [V::Block::zero(token); GROUPS * MAX_LANES];
        for (i, slot) in filled[..width - 1].iter_mut().enumerate() {
            if let Some(block) = last.get(i) {
                *slot = Vector::load(token, block);
            }
        }
        (Block::as_bytes_mut(&mut filled[..width]), Some(last))
    } else {
        (last, None)
    };

    let constants = simpira_constants(P::INVERSE);
    if P::KEYSTREAM {
        let work = Work::Keystream(&mut counters(token, cursor));
        conveyor(token, constants, work, rows, last);
    } else {
        let mut masks = masks(token, key, cursor, last_len);
        let work = match (P::WRITES, P::INVERSE) {
            (true, false) => Work::Encrypt(&mut masks),
            (true, true) => Work::Decrypt(&mut masks),
            (false, _) => Work::Sum(&mut masks),
        };
        conveyor(token, constants, work, rows, last);
        finish(token, &masks, cursor, last_len - 1);
    }
    cursor.index += len as u64;

    if let (true, Some(short)) = (P::WRITES, short) {
        for (i, slot) in last[..width - 1].iter().enumerate() {
            if let Some(block) = short.get_mut(i) {
                *block = *slot;
            }
        }
    }
}

#[inline(always)]
fn counters<V: Vector>(token: V::Token, cursor: &Cursor<[u8; 64]>) -> Counters<V> {
    let mut counters = [V::Block::zero(token); MAX_LANES];
    for (i, counter) in (0..).zip(&mut counters) {
        *counter = Block::high_u64(token, cursor.index + i);
    }
    Counters {
        mask: words(token, &cursor.mask),
        input: xor_words(token, words(token, &cursor.mask), &cursor.value),
        counter: V::gather(&counters)[2],
        increment: V::splat(token, &(V::LANES as u128).to_le_bytes()),
    }
}

#[inline(always)]
fn masks<'k, V: Vector>(
    token: V::Token,
    key: &'k Subkey,
    cursor: &Cursor<[u8; 64]>,
    last_len: usize,
) -> Masks<'k, V> {
    static LIVE: [[[u8; 16]; GROUPS * MAX_LANES]; 2] = [[[0xff; 16]; _], [[0; 16]; _]];

    let width = GROUPS * V::LANES;
    let (shared, steps) = key.row_steps(width);
    let row = cursor.index / width as u64;
    let step = &steps[(row + 1).trailing_zeros() as usize];

    let mut offset = V::Block::zero(token);
    // Written out, so that the compiler knows the steps within a row: they are those of the first.
    macro_rules! groups {
        ($($g:literal)*) => {[$({
            let mut offsets = [offset; MAX_LANES];
            for (i, lane) in ($g * V::LANES + 1..).zip(&mut offsets[..V::LANES]) {
                let within = &key.row_steps(1).1[i.trailing_zeros() as usize];
                offset = offset ^ Vector::load(token, if i < width { within } else { step });
                *lane = offset;
            }
            xor_words(token, V::gather(&offsets), &cursor.mask)
        }),*]};
    }
    Masks {
        masks: groups!(0 1 2 3),
        step: xor_words(token, words(token, shared), step),
        shared: words(token, shared),
        steps,
        row,
        sums: [V::zero(token); 2],
        live: load_all(token, &LIVE.as_flattened()[GROUPS * MAX_LANES - last_len..]),
    }
}

/// Gives the cursor the sums, and the mask of block `i` of the last row.
#[inline(always)]
fn finish<V: Vector>(token: V::Token, masks: &Masks<V>, cursor: &mut Cursor<[u8; 64]>, i: usize) {
    let mut lanes = [V::Block::zero(token); MAX_LANES];
    let [low, high] = masks.sums;
    V::scatter([low, high, low, high], &mut lanes);
    let mut sum = V::Block::load(token, &cursor.value);
    for lane in &lanes[..V::LANES] {
        sum = sum.xor_low(*lane);
    }
    sum.store(&mut cursor.value);
    V::scatter(masks.masks[i / V::LANES], &mut lanes);
    lanes[i % V::LANES].store(&mut cursor.mask);
}

/// A group in which every lane has `block`.
#[inline(always)]
fn words<V: Vector>(token: V::Token, block: &[u8; 64]) -> [V; 4] {
    let mut group = [V::zero(token); 4];
    for (vector, word) in group.iter_mut().zip(block.as_chunks().0) {
        *vector = V::splat(token, word);
    }
    group
}

/// XORs `block` into every lane of `group`.
#[inline(always)]
fn xor_words<V: Vector>(token: V::Token, mut group: [V; 4], block: &[u8; 64]) -> [V; 4] {
    xor_all(&mut group, &words(token, block));
    group
}
