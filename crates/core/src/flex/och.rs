//! OCH: OCB3 over the tweakable cipher, with a hashed tag.

use super::engine::{Engine, Step, no_slices};
use super::hash::{self, Domain};
use super::lanes::{Lanes, Steps};
use super::pass::{Codebook, Cursor, sweep};
use super::subkey::Subkey;
use crate::backend::{Block, Vector};

#[derive(Default)]
pub(super) struct Och;

impl Steps for Och {
    #[inline(always)]
    fn run<E: Engine<N>, const N: usize, const OPEN: bool>(
        e: E,
        key: &Subkey,
        contexts: &mut [E::Block; N],
        lanes: &mut Lanes<N>,
    ) {
        let mut cursors = [Cursor::new(e.zero(), e.zero()); N];
        let cursors = &mut cursors[..lanes.count()];
        for (cursor, context) in cursors.iter_mut().zip(&*contexts) {
            cursor.mask = context.repeat_low();
        }
        blocks::<E, N, OPEN>(e, key, contexts, cursors, &mut lanes.payloads);
        finish::<E, N, OPEN>(e, key, contexts, cursors, lanes);
    }
}

/// Encrypts or decrypts the whole blocks of each payload. With a hidden nonce there is at least one.
#[inline(always)]
pub(super) fn blocks<E: Engine<N>, const N: usize, const OPEN: bool>(
    e: E,
    key: &Subkey,
    contexts: &mut [E::Block; N],
    cursors: &mut [Cursor<E::Block>],
    payloads: &mut [&mut [u8]; N],
) {
    let (n, hidden) = (cursors.len(), key.config.hidden_nonce_len());
    let first_len = if hidden > 0 && cursors[0].index == 0 {
        64
    } else {
        0
    };
    let (mut firsts, mut rests) = (no_slices::<N>(), no_slices::<N>());
    for (i, payload) in payloads[..n].iter_mut().enumerate() {
        (firsts[i], rests[i]) = payload.split_at_mut(first_len);
    }

    if first_len > 0 {
        sweep::<Codebook<OPEN>, E, N>(e, key, cursors, &mut firsts);
        // After one block the checksum is that block's plaintext, which starts with the nonce.
        let mut plain = [[0; 32]; N];
        let mut nonces = [&[][..]; N];
        for (i, plain) in plain[..n].iter_mut().enumerate() {
            cursors[i].value.store_partial(plain);
            nonces[i] = &plain[..hidden];
        }
        hash::absorb(e, &mut contexts[..n], &nonces, Domain::Nonce);
        for (cursor, context) in cursors.iter_mut().zip(&*contexts) {
            cursor.mask = context.repeat_low() ^ key.mask(e.token(), 1, 0);
        }
    }
    sweep::<Codebook<OPEN>, E, N>(e, key, cursors, &mut rests);
}

/// Encrypts or decrypts what follows the whole blocks of each payload, and computes the tag.
#[inline(always)]
pub(super) fn finish<E: Engine<N>, const N: usize, const OPEN: bool>(
    e: E,
    key: &Subkey,
    contexts: &[E::Block; N],
    cursors: &[Cursor<E::Block>],
    lanes: &mut Lanes<N>,
) {
    let one = key.mask(e.token(), 0, 1);
    let (mut pads, mut any_rest) = (Step::<_, N>::new(e.zero()), false);
    for (cursor, payload) in cursors.iter().zip(&lanes.payloads) {
        if !payload.len().is_multiple_of(64) {
            pads.push(cursor.mask ^ one);
            any_rest = true;
        }
    }
    if any_rest {
        pads.permute::<false>(e);
    }

    let (mut sums, mut masks) = ([e.zero(); N], [e.zero(); N]);
    for (i, cursor) in cursors.iter().enumerate() {
        let rest = lanes.payloads[i].as_chunks_mut::<64>().1;
        sums[i] = e.low(cursor.value);
        masks[i] = key.mask(e.token(), cursor.index, if rest.is_empty() { 2 } else { 3 });
        if !rest.is_empty() {
            let (input, pad) = (e.pad(rest), pads.pop() ^ cursor.mask ^ one);
            (input ^ pad).store_partial(rest);
            sums[i] = sums[i] ^ if OPEN { e.pad(rest) } else { input };
        }
    }
    let sums = &mut sums[..cursors.len()];
    e.cipher::<false>(sums, &masks);
    hash::tag(e, sums, contexts);
    for (tag, computed) in sums.iter().zip(&mut lanes.tags) {
        tag.store_partial(computed);
    }
}
