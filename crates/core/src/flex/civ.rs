//! CIV: SIV over a PMAC and a counter mode. The robust mode uses the same two pieces.

use super::TAG_LEN;
use super::engine::Engine;
use super::hash;
use super::lanes::{Lanes, Steps};
use super::pass::{Counter, Cursor, Sum, sweep};
use super::subkey::Subkey;
use crate::backend::Vector;

#[derive(Default)]
pub(super) struct Civ;

impl Steps for Civ {
    #[inline(always)]
    fn run<E: Engine<N>, const N: usize, const OPEN: bool>(
        e: E,
        key: &Subkey,
        contexts: &mut [E::Block; N],
        lanes: &mut Lanes<N>,
    ) {
        let n = lanes.count();
        let mut tags = [e.zero(); N];
        let tags = &mut tags[..n];
        if OPEN {
            for (tag, received) in tags.iter_mut().zip(&lanes.tags) {
                *tag = e.load_partial(received);
            }
            ctr(e, key, tags, &mut lanes.payloads);
        }
        prf(e, key, contexts, &mut lanes.payloads, tags);
        if !OPEN {
            let tag_len = key.config.stretch();
            if tag_len < TAG_LEN {
                // The IV is only what the receiver will have of the tag, and zeros.
                for (tag, whole) in tags.iter_mut().zip(&mut lanes.tags) {
                    tag.store_partial(whole);
                    *tag = e.load_partial(&whole[..tag_len]);
                }
            }
            ctr(e, key, tags, &mut lanes.payloads);
        }
        for (tag, computed) in tags.iter().zip(&mut lanes.tags) {
            tag.store_partial(computed);
        }
    }
}

/// Puts `prf(chains[i], data[i])` in the first half of `outputs[i]`. The data is only read.
#[inline(always)]
pub(super) fn prf<E: Engine<N>, const N: usize>(
    e: E,
    key: &Subkey,
    chains: &[E::Block; N],
    data: &mut [&mut [u8]; N],
    outputs: &mut [E::Block],
) {
    // The padded block goes first: it waits for nothing, so the CPU runs it beside earlier work.
    let mut cursors = [Cursor::new(e.zero(), e.zero()); N];
    let cursors = &mut cursors[..outputs.len()];
    for ((output, cursor), data) in outputs.iter_mut().zip(&mut *cursors).zip(&*data) {
        let (blocks, rest) = data.as_chunks::<64>();
        // The sum starts as this block's mask, which leaves only the permutation's output to add.
        cursor.value = key.mask(e.token(), blocks.len() as u64, 3);
        *output = e.pad(rest) ^ cursor.value;
    }
    // After whole blocks it holds no data, so values of one such width share it.
    let len = data[0].len();
    if N > 1 && len.is_multiple_of(64) && data[..outputs.len()].iter().all(|data| data.len() == len)
    {
        e.permute::<false>(&mut outputs[..1]);
        outputs.fill(outputs[0]);
    } else {
        e.permute::<false>(outputs);
    }

    sweep::<Sum, E, N>(e, key, cursors, data);
    for (output, cursor) in outputs.iter_mut().zip(&*cursors) {
        *output = *output ^ cursor.value;
    }
    hash::tag(e, outputs, chains);
}

/// Replaces `data[i]` with `ctr(iv, data[i])`, where `iv` is the first half of `ivs[i]`.
#[inline(always)]
pub(super) fn ctr<E: Engine<N>, const N: usize>(
    e: E,
    key: &Subkey,
    ivs: &[E::Block],
    data: &mut [&mut [u8]; N],
) {
    let mut cursors = [Cursor::new(key.mask(e.token(), 0, 1), e.zero()); N];
    for (cursor, iv) in cursors.iter_mut().zip(ivs) {
        cursor.value = e.low(*iv);
    }
    sweep::<Counter, E, N>(e, key, &mut cursors[..ivs.len()], data);
}
